"""What AWS would bill for crawling, revisiting and searching: the figures behind `sontra cost`.

python -m tests.benchmarks.usage FOLDER_OF_HTML [--pages N] [--write]

The real handlers run in simulated time on the folder's pages, spread over made-up hosts with their links redirected
to each other. The hosts send no validators, so every revisit downloads its page again.
"""

import argparse
import gzip
import os
import random
import re
import zlib
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlencode

import msgspec

from sontra.cluster.copies import all_shard_copies
from sontra.crawl.fetch.fetcher import FetchResponse
from sontra.index.shard import read_records
from sontra.maintenance.settings import update_settings
from sontra.operations.membership import configure
from sontra.operations.sources.managing import add_source
from sontra.web.context import Context
from sontra.web.gateway import lambda_handler
from sontra.web.routes import ROUTES
from sontra_infra import assets
from sontra_infra.cost import MANY_HOSTS, Crawl, Measured, Workload, bill
from sontra_infra.usage import Usage
from tests.support.lambdas import http_event
from tests.support.metering import MeteredRegion

WEEK = 7 * 86_400
_QUERIES = 100
_QUIET_MINUTES = 70
"""Long enough for ranking and for garbage to be collected."""


class Web:
    def __init__(self, bodies, hosts):
        self.hosts = [f"https://site{number}.example/" for number in range(hosts)]
        self.week = self.fetched = 0
        self._bodies, self._each = bodies, len(bodies) // hosts
        self.pages = self._each * hosts

    def address_of(self, hostname):
        return hostname

    def fetch(self, request):
        found = re.fullmatch(r"https://site(\d+)\.example/(?:p(\d+)\.html)?", request.url)
        if not found:
            return FetchResponse(404)
        self.fetched += 1
        number = int(found[2] or 0)
        body = self._bodies[int(found[1]) * self._each + number]
        body = re.sub(rb'href="([^"#]+)', lambda link: self._href(zlib.crc32(link[1]) % self._each), body)
        extra = b"".join(
            b'<a %s">next</a>' % self._href(n) for n in range(number * 8, number * 8 + 9) if n < self._each
        )
        if number % 10 == 1:
            extra += b"<p>Changed in week %d.</p>" % self.week
        return FetchResponse(200, {"content-type": "text/html"}, body + extra)

    def _href(self, number):
        return b'href="/p%d.html' % number if number else b'href="/'


def visit_all(region, web, tick):
    """Usage for a page, beyond what the schedule costs anyway."""
    web.fetched = 0
    region.take()
    before = None
    while web.fetched != before:
        before = web.fetched
        region.pass_minutes(_QUIET_MINUTES)
    assert web.fetched >= 0.9 * web.pages, f"only {web.fetched} of {web.pages} pages were fetched"
    usage, ticks = region.take()
    return (usage + tick * -ticks) * (1 / web.fetched)


def crawl(bodies, hosts):
    web = Web(bodies, hosts)
    region = MeteredRegion(web)
    configure(region.node("admin"))
    region.pass_minutes(_QUIET_MINUTES)
    region.take()
    region.pass_minutes(120)
    tick = region.take()[0] * (1 / 120)
    for host in web.hosts:
        add_source(region.node("admin"), host, {"reread": WEEK})
    new = visit_all(region, web, tick)
    web.week += 1
    region.skip(WEEK + 86_400)
    return region, tick, Crawl(new, visit_all(region, web, tick))


def drawn_queries(region):
    """One to five neighbouring words of some page."""
    [shard_copy] = all_shard_copies(region.node("admin"))
    records = (record for some in read_records(shard_copy, originals=False) for record in some if record.documents)
    texts = [words for record in records if len(words := re.findall(r"\w+", record.documents[0].text)) > 5]
    chance = random.Random(1)
    for words in chance.choices(texts, k=_QUERIES):
        start = chance.randrange(len(words) - 5)
        yield " ".join(words[start : start + chance.randint(1, 5)])


def search(region):
    """Each query is asked of a new function that has answered one other, and then again, half a minute apart."""
    # A router writes its counts and its latency by the clock and not by the query, so the bill has a line for those.
    update_settings(region.node("admin"), lambda settings: msgspec.structs.replace(settings, count_queries=False))
    unseen, warm, sent = Usage(), Usage(), 0
    queries = list(drawn_queries(region))
    for number, query in enumerate(queries):
        router = lambda_handler(Context(replace(region.node("router"))), ROUTES)
        usages = []
        for asked in (queries[number - 1], query, query):
            region.skip(30)
            region.take()
            with region.billed("router"):
                reply = router(http_event("/search", urlencode({"q": asked})), None)
            assert reply["statusCode"] == 200, reply
            usages.append(msgspec.structs.replace(region.take()[0], puts=0) * (1 / len(queries)))
        unseen, warm = unseen + usages[1], warm + usages[2]
        sent += len(gzip.compress(reply["body"].encode()))
    return warm, unseen, sent / len(queries)


def measure(bodies):
    _, _, one_host = crawl(bodies[: max(len(bodies) // 5, 20)], 1)
    region, tick, many_hosts = crawl(bodies, MANY_HOSTS)
    stored = sum(each.size for each in region.bucket.listing("")), sum(region.table.sizes.values())
    return Measured(len(bodies), tick, one_host, many_hosts, *search(region), *(size / len(bodies) for size in stored))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, default=3000)
    parser.add_argument("--write", action="store_true", help="make these the figures that `sontra cost` uses")
    options = parser.parse_args()
    paths = sorted(Path(top, name) for top, _, names in os.walk(options.folder, followlinks=True) for name in names)
    paths = [path for path in paths if path.suffix == ".html"]
    chosen = random.Random(1).sample(paths, min(options.pages, len(paths)))
    measured = measure([path.read_bytes() for path in chosen])
    rounded = msgspec.json.Decoder(float_hook=lambda text: float(f"{float(text):.4g}"))
    text = msgspec.json.format(msgspec.json.encode(rounded.decode(msgspec.json.encode(measured)))).decode()
    print(text, bill(Workload(), measured), sep="\n")
    if options.write:
        Path(assets.__file__).with_name("usage.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
