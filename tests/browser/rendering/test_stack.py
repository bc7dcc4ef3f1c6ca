import msgspec
import pytest

from sontra.crawl.frontier.leasing import Leasing
from sontra.ledger.hosts import read_hosts
from sontra.ledger.membership import read_membership
from sontra.operations.sources.managing import recrawl_source
from sontra.operations.upkeep import settle
from sontra.operations.working import work_here
from tests.support.applications import data, shell
from tests.support.site import Site, links, page

pytestmark = pytest.mark.browser


def crawl_as_the_schedule_does(node, source):
    for region, job in Leasing(node, read_membership(node), {source.id: source}).jobs(read_hosts(node, source.id)):
        assert job.function == "crawl"
        node.invoker.call(region, job.function, msgspec.msgpack.encode(job), 900)
    settle(node)


def test_an_operators_machine_renders_for_a_stack_without_the_function(crawler):
    pages = {"/": page("Front " + links("/app")), "/app": shell('show(await (await fetch("/a")).json())')}
    with Site(pages | {"/a": data("First")}) as site:
        node = crawler.node
        node.lacks = frozenset({"render"})
        source = crawler.add(site.url(), render=True)
        for before, after in (("", "First"), ("First", "Second")):
            site.pages["/a"] = data(after)
            recrawl_source(node, source.id)
            crawl_as_the_schedule_does(node, source)
            assert (crawler.texts(site.origin)["/app"], crawler.source.unserved) == (before, ("render",))
            assert work_here(node, lambda *_: None) == {"Rendered": 1}
            assert (crawler.texts(site.origin)["/app"], crawler.source.causes) == (after, {})
        assert work_here(node, lambda *_: None) == {}
