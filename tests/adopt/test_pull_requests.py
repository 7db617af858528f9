import os
import time

import pytest

from azdrift.adopt.hosts import host_of
from azdrift.model.errors import InputError
from azdrift.model.times import timestamp
from tests.adopt.hosts import AzureRepos, GitHub, git
from tests.adopt.project import GROUPS

IT = "azurerm_resource_group.it"
MAIN = 'variable "tags" {}\nresource "azurerm_resource_group" "it" {\n  tags = var.tags\n}\n'
VARIABLES = '# Ours\ntags = { env = "a" }\n'


@pytest.fixture(params=[GitHub, AzureRepos])
def host(request, project, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    git(tmp_path, "init", "--bare", "-b", "main", "remote.git")
    with request.param(tmp_path / "remote.git") as host:
        for name, value in host.environment.items():
            monkeypatch.setenv(name, value)
        project.write({"main.tf": MAIN, "terraform.tfvars": VARIABLES, ".gitignore": "*.tfstate\nown.*\n"})
        project.groups({IT: ({"env": "a"}, {"env": "b"})})
        # The code is in a subfolder of the repository.
        (tmp_path / ".gitignore").write_text("remote.git\n")
        for command in (
            ("init", "-b", "main"),
            ("config", "user.name", "Pat"),
            ("config", "user.email", "pat@example.com"),
            ("config", f"url.{host.bare}.insteadOf", host.remote),
            ("remote", "add", "origin", host.remote),
            ("add", "."),
            ("commit", "-m", "Begin"),
            ("push", "origin", "main"),
        ):
            git(tmp_path, *command)
        yield host
        assert host.violations == []


def branch_of(host):
    [branch] = git(host.bare, "branch", "--list", "azdrift/*").split()
    return branch


def test_it_opens_one_pull_request_and_leaves_the_checkout_alone(project, host):
    project.write({"terraform.tfvars": "# Mine\n" + VARIABLES, "unfinished.tf": "resource {"})
    git(project.folder, "add", "terraform.tfvars")

    def checkout():
        commands = (("status", "--porcelain", "--branch"), ("branch",), ("rev-parse", "HEAD"))
        return project.snapshot(), [git(project.folder, *command) for command in commands]

    before, main = checkout(), git(host.bare, "rev-parse", "main")
    run = project.run("adopt", "--pull-request")
    assert (run.status, run.out.decode().strip()) == (0, host.page), run.err
    branch = branch_of(host)
    assert git(host.bare, "diff", "--name-only", "main", branch) == "code/terraform.tfvars\n"
    assert git(host.bare, "show", f"{branch}:code/terraform.tfvars") == VARIABLES.replace('"a"', '"b"')

    commit = git(host.bare, "rev-parse", branch)
    assert project.run("adopt", "--pull-request").status == 0
    assert git(host.bare, "rev-parse", branch) == commit

    project.groups({IT: ({"env": "a"}, {"env": "@all"})})
    assert project.run("adopt", "--pull-request").status == 0
    [pull] = host.pulls
    assert '`"a"` | `"@all"`' in pull[host.text]
    assert git(host.bare, "rev-parse", f"{branch}^") == main == git(host.bare, "rev-parse", "main")
    assert checkout() == before


def test_it_says_who_changed_what_within_the_room_that_there_is(project, host, monkeypatch):
    row = {
        "target": f"{GROUPS}/rg-0".lower(),
        "changedBy": "sam@example.com",
        "changedAt": timestamp(time.time()),
    }
    monkeypatch.setattr("azdrift.arm.client.Arm.query_graph", lambda *_: [row | {"paths": ["tags.env"]}])
    project.groups({IT: ({"env": "a"}, {"env": "b"} | {f"tag{n}": "word " * 20 for n in range(20)})})
    assert project.run("adopt", "--pull-request").status == 0
    assert (
        f'tags["env"]` | `"a"` | `"b"` | `sam@example.com at {row["changedAt"]}`' in host.pulls[0][host.text]
    )


def test_an_unmanaged_resource_gets_a_pull_request_that_names_its_maker(project, host, monkeypatch):
    made = f"{GROUPS}/rg-0/providers/Microsoft.Network/networkSecurityGroups/Web"
    project.azure.put({"id": made, "location": "westeurope", "properties": {}})
    row = {"target": made.lower(), "changedBy": "sam@example.com", "changedAt": timestamp(time.time())}
    monkeypatch.setattr("azdrift.adopt.authors.read_history", lambda *_: [row])
    run = project.run("adopt", "--unmanaged", "--pull-request")
    assert run.status == 0, run.err
    assert made in git(host.bare, "show", f"{branch_of(host)}:code/adopted.tf")
    assert "`absent` | `exists` | `sam@example.com at" in host.pulls[0][host.text]


def test_a_persons_commit_on_the_branch_is_kept(project, host):
    project.run("adopt", "--pull-request")
    branch = branch_of(host)
    git(project.folder, "commit", "--allow-empty", "-m", "Mine")
    git(project.folder, "push", "--force", "origin", f"HEAD:refs/heads/{branch}")
    run = project.run("adopt", "--pull-request")
    assert (run.status, git(host.bare, "log", "-1", "--format=%s", branch)) == (1, "Mine\n")
    assert "someone else's commit" in run.err


def test_a_var_file_that_git_ignores_is_not_committed(project, host):
    project.write({"own.auto.tfvars": VARIABLES})
    run = project.run("adopt", "--pull-request")
    assert (run.status, host.pulls, git(host.bare, "branch").split()) == (2, [], ["*", "main"])
    assert "no file of the branch main" in run.err


def test_a_wrong_token_leaves_no_branch(project, host, monkeypatch):
    monkeypatch.setenv(host.variable, "CANARY-wrong")
    run = project.run("adopt", "--pull-request")
    assert (run.status, git(host.bare, "branch").split()) == (1, ["*", "main"])
    assert "401" in run.err
    assert "CANARY" not in run.err


@pytest.mark.parametrize(
    ("remote", "project_url"),
    [
        ("https://acme@dev.azure.com/acme/shop/_git/infra", "https://dev.azure.com/acme/shop"),
        ("https://dev.azure.com/acme/_git/infra", "https://dev.azure.com/acme/infra"),
        ("git@ssh.dev.azure.com:v3/acme/shop/infra", "https://dev.azure.com/acme/shop"),
        ("https://acme.visualstudio.com/shop/_git/infra", "https://acme.visualstudio.com/shop"),
    ],
)
def test_each_form_of_an_azure_repos_remote_is_read(remote, project_url):
    host = host_of(remote, {"SYSTEM_ACCESSTOKEN": "t"})
    assert (host.project, host.name) == (project_url, "infra")


@pytest.mark.parametrize(
    ("remote", "said"),
    [("https://git.example.com/a/b.git", "neither"), ("https://github.com/a/b", "GITHUB_TOKEN")],
)
def test_another_service_or_no_token_is_refused(remote, said):
    with pytest.raises(InputError, match=said):
        host_of(remote, {})
