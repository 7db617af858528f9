"""Who hears of a finding."""

from dataclasses import replace

import pytest

from azdrift.ledger import findings
from azdrift.model.errors import InputError
from azdrift.notify.payloads import Payloads
from azdrift.notify.traits import traits_of
from azdrift.settings.loading import load_settings
from azdrift.settings.matchers import Matcher
from azdrift.settings.schema import Settings
from tests.notify.desk import GROUP, RECEIVERS, SUBSCRIPTION, a_finding

PAGER_IF_CRITICAL = [{"receivers": "pager", "severity": "critical"}, {"receivers": ["chat"]}]


def test_with_no_routes_everyone_hears_everything(either_desk):
    either_desk.open("a")
    either_desk.update("a")
    either_desk.resolve("a")
    for name in ("webhook", *RECEIVERS):
        assert either_desk.heard(name) == ["opened a", "updated a", "resolved a"]
        assert [row.payload["data"]["sequence"] for row in either_desk.rows(name)] == [1, 2, 3]


@pytest.mark.parametrize(
    ("condition", "fitting", "unfitting"),
    [
        ("severity", ["low", "high"], "medium"),
        ("min_severity", "high", "critical"),
        ("kind", "changed", "deleted"),
        ("state", "states/shop.tfstate", "hop.tfstate"),
        ("state", "sh*", "states*"),
        ("owner", "Team-*", "team"),
        ("subscription", f"/subscriptions/{SUBSCRIPTION.upper()}", "bbbb*"),
        ("type", "azurerm_network_*", "azurerm_network"),
        ("address", "azurerm_network_security_group.a", "module.a"),
        ("resource_id", GROUP, GROUP[:-1]),
        ("finding", "f_a", "f_b"),
        ("path", "tags.env", "tags.other"),
        ("tag", {"ENV": ["dev", "prod"]}, {"env": "prod", "tier": "*"}),
        ("label", {"tier": 1}, {"tier": 2}),
    ],
)
def test_each_condition_tells_findings_apart(condition, fitting, unfitting):
    finding = a_finding("a", severity="high", owner="team-shop", tags={"Env": "prod"}, labels={"tier": "1"})
    assert Matcher(**{condition: fitting}).covers(traits_of(finding))
    assert not Matcher(**{condition: unfitting}).covers(traits_of(finding))


def test_a_receiver_follows_a_finding_from_when_it_matches_to_the_end(desk):
    desk.start(routes=PAGER_IF_CRITICAL)
    desk.open("a", "b")
    desk.update("a", severity="critical")
    desk.update("a", severity="low")
    desk.resolve("a", "b")
    assert desk.heard("pager") == ["opened a", "updated a", "resolved a"]
    assert desk.heard("tickets") == []
    assert len(desk.heard("webhook")) == len(desk.heard("chat")) == 6


def test_a_route_that_names_the_webhook_narrows_it(desk):
    desk.start(routes=[{"receivers": "webhook", "kind": "deleted"}] * 2)
    desk.open("a")
    desk.open("b", kind="deleted")
    assert desk.heard("webhook") == ["opened b"]


def test_changed_routes_open_for_the_new_and_still_resolve_for_the_old(either_desk):
    either_desk.start(routes=[{"receivers": "pager"}])
    either_desk.open("a")
    either_desk.start(routes=[{"receivers": "chat"}])
    assert either_desk.heard("chat") == ["opened a"]
    either_desk.resolve("a")
    assert either_desk.heard("pager") == either_desk.heard("chat") == ["opened a", "resolved a"]


def test_a_new_owner_hears_though_the_finding_has_no_news(desk):
    desk.start(routes=[{"receivers": "chat", "owner": "shop"}])
    desk.open("a")
    with desk.ledger.transaction() as connection:
        findings.save(connection, replace(findings.latest(connection, "f_a"), owner="shop"))
    desk.wait(60)
    assert desk.heard("chat") == ["opened a"]


def test_a_worker_routes_as_serve_does(desk):
    desk.start(routes=PAGER_IF_CRITICAL)
    desk.notifier = desk.another_process(webhook=None, receivers={})
    desk.open("a")
    assert [desk.heard(name) for name in ("webhook", "chat", "pager")] == [["opened a"], ["opened a"], []]


def test_reminders_go_where_a_route_asks_for_them(desk):
    desk.start(routes=[{"receivers": "chat", "remind_seconds": 3600}])
    desk.open("a")
    desk.wait(9000, step=600)
    desk.resolve("a")
    desk.wait(9000)
    assert desk.heard("chat") == ["opened a", "reminder a", "reminder a", "resolved a"]
    assert desk.heard("webhook") == ["opened a", "resolved a"]


@pytest.mark.parametrize(
    ("route", "message"),
    [
        (
            'receivers = "webhok"',
            r"routes\[0\].receivers: 'webhok' is not a receiver; did you mean webhook\?",
        ),
        ('kind = "changed"', r"routes\[0\].receivers: must name at least one receiver; known receivers: web"),
        ('receiver = "webhook"', r"routes\[0\].receiver: is not a setting; did you mean receivers\?"),
        ('receivers = "webhook"\nseverity = "grave"', r"routes\[0\].severity\[0\]: input should be 'low'"),
    ],
)
def test_a_bad_route_is_refused_with_its_place(tmp_path, route, message):
    file = tmp_path / "azdrift.toml"
    file.write_text(f'webhook = "http://127.0.0.1:9"\n[[routes]]\n{route}\n')
    with pytest.raises(InputError, match=message):
        load_settings({}, file)


def test_links_lead_to_the_clouds_portal_and_to_the_page():
    environment = {"ARM_ENVIRONMENT": "usgovernment", "ARM_TENANT_ID": "tenant"}
    payloads = Payloads(Settings(public_url="https://drift.example.com/"), environment)
    portal = f"https://portal.azure.us/#@tenant/resource{GROUP}"
    assert payloads.links(replace(a_finding("a (b)>"), number=7)) == {
        "portal": f"{portal}/providers/Microsoft.Network/networkSecurityGroups/a%20%28b%29%3E",
        "finding": "https://drift.example.com/findings/f_a (b)>?opening=7",
    }
    assert payloads.links(a_finding("a", kind="deleted"))["portal"] == portal
    unknown = Payloads(Settings(), {"ARM_ENVIRONMENT": "private"})
    assert unknown.links(a_finding("a")) == {"portal": None, "finding": None}
