"""Who is named for drift that only a sweep found."""

import pytest

from azdrift.model.times import timestamp
from azdrift.sandbox.messages import Response
from azdrift.server.change_history import history_query, read_history
from tests.lifecycle.stories import ENV, SOURCE, authors
from tests.support.estate import GROUP, INLINE_GROUP, SPLIT_GROUP


class Graph:
    def __init__(self, bench):
        self.bench, self.rows, self.queries, self.status = bench, [], [], 200
        self.meanwhile = lambda: None
        bench.sandbox.routes.append(self.answer)
        self.changed_at = bench.now
        bench.edit(INLINE_GROUP, ENV, "test")
        bench.edit(SPLIT_GROUP, "/tags/owner", "me")
        bench.work(after=3600)

    def answer(self, request):
        if "microsoft.resourcegraph" not in request.path.lower():
            return None
        self.queries.append(request.json()["query"])
        self.meanwhile()
        return Response(self.status, {"data": self.rows})

    def wrote(self, name, after, path="tags.env"):
        self.rows.append(
            {
                "target": INLINE_GROUP.lower(),
                "changedBy": name,
                "changedByType": "User",
                "clientType": "Azure Portal",
                "changedAt": timestamp(self.changed_at + after),
                "paths": [path],
            }
        )

    def named_after(self, seconds):
        self.bench.now += seconds
        self.bench.watcher.change_history.keep_up()
        [finding] = [item for item in self.bench.findings() if item["address"].endswith(".inline")]
        return finding["actor"] and finding["actor"]["name"]


def test_one_query_after_the_notices_names_the_writer_though_the_history_lags(either, receiver):
    graph = Graph(either)
    assert (len(receiver.notices), graph.queries) == (2, [])
    graph.wrote("before the clean check", -600)
    graph.wrote("earlier", 100)
    graph.wrote("another property's", 300, "properties.flushConnection")
    graph.wrote("after the drift was seen", 3700)
    graph.rows.append({"target": INLINE_GROUP, "changedBy": "nobody", "changedAt": "soon"})
    assert graph.named_after(10) == "earlier"
    [query] = graph.queries
    assert INLINE_GROUP.lower() in query
    assert SPLIT_GROUP.lower() in query
    graph.wrote("the writer", 200)
    assert graph.named_after(120) == "the writer"
    either.work(after=3600)
    assert (graph.named_after(0), len(receiver.notices)) == ("the writer", 2)


def test_a_refusal_costs_nothing_and_the_asking_ends(bench):
    graph = Graph(bench)
    graph.status = 403
    assert {graph.named_after(seconds) for seconds in (10, 120, 300, 600, 600, 600)} == {None}
    assert len(graph.queries) == 4


@pytest.mark.parametrize("value", ["test", "other"])
def test_what_a_check_writes_during_the_query_stands(bench, value):
    graph = Graph(bench)
    graph.wrote("from the history", 100)
    graph.meanwhile = lambda: bench.change(INLINE_GROUP, ENV, value, by="from an event")
    assert graph.named_after(10) == "from an event"


def test_an_id_stays_text_in_the_query():
    assert 'in ("/a\\"b\\\\\'c")' in history_query("resourcechanges", ["/a\"b\\'c"], 0)


def test_azure_itself_is_named_only_when_nobody_else_wrote(bench):
    graph = Graph(bench)
    graph.wrote("System", 200)
    graph.rows[0]["changedByType"] = "System"
    assert graph.named_after(10) == "System"
    graph.wrote("the writer", 100)
    assert graph.named_after(120) == "the writer"


def test_each_change_that_a_sweep_found_gets_its_own_author(bench):
    bench.edit(INLINE_GROUP, SOURCE, "*")
    graph = Graph(bench)
    graph.wrote("opener", 100, "properties.securityRules[1].properties.sourceAddressPrefix")
    graph.wrote("tagger", 200)
    assert graph.named_after(10) == "opener"
    bench.work(after=3600)
    [finding] = [item for item in bench.findings() if item["address"].endswith(".inline")]
    assert authors(finding) == ["opener", "tagger"]


def test_groups_and_resources_are_asked_of_their_own_tables(bench):
    graph, group, resource = Graph(bench), GROUP.lower(), INLINE_GROUP.lower()
    read_history(
        bench.watcher.arm, [resource, group, "/providers/microsoft.management/managementgroups/a"], 0
    )
    assert [
        (query.split()[0], f'in ("{root}")' in query)
        for query, root in zip(graph.queries, (group, resource), strict=True)
    ] == [
        ("resourcecontainerchanges", True),
        ("resourcechanges", True),
    ]
    assert "union" not in "".join(graph.queries)
