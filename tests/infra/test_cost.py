import json

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from sontra.cli.cost import cost_command
from sontra_infra import assets
from sontra_infra.cost import CRAWL_GB, Crawl, Measured, Workload, bill, read_measured
from sontra_infra.optional_usage import EMBED_GB, OCR_GB, RENDER_GB
from sontra_infra.usage import Usage
from tests.benchmarks.usage import crawl
from tests.support.lambdas import declared_functions

NOTHING = Crawl(Usage(), Usage())
FREE = Measured(1, Usage(), NOTHING, NOTHING, Usage(), Usage(), 0, 0, 0)


def test_a_bill_worked_out_by_hand():
    eight_writes = Crawl(Usage(write_units=8), Usage(write_units=4))
    measured = Measured(1, Usage(gets=5), eight_writes, eight_writes, Usage(), Usage(gets=10), 0, 2**20, 0)
    found = bill(Workload(pages=1024, hosts=100, revisit_days=365 / 12, queries=1000, visits=0, cached=0), measured)
    assert found.monthly == pytest.approx(
        {
            "alarms": 0.2,
            "schedule": 43_800 * 5 * 0.4e-6,
            "storage": 0.023,
            "revisits": 1024 * 4 * 0.625e-6,
            "queries": 1000 * (10 * 0.4e-6 + 1e-6),
            "pages": 0,
            "transfer": 0,
            # The schedule's copy is retired every two hours. A query in 44 minutes finds none 80% of the time.
            "start-up": (365 + 1000 * 0.79588 + 365 * 0.20412) * 2 * 0.0000166667,
            "log storage": 44_800 * 700 / 2**30 * 14 / (365 / 12) * 0.03,
            "statistics": 1000 * 3 * 5.4e-6,
        },
        rel=1e-4,
    )
    assert (found.first_crawl, found.unseen_queries_per_dollar) == pytest.approx((1024 * 8 * 0.625e-6, 200_000), 1e-4)


def test_bytes_sent_are_billed():
    found = bill(Workload(visits=0, cached=2**20, cached_kb=1.024), FREE)
    assert found.monthly["transfer"] == pytest.approx(0.09)


def test_waiting_is_billed_and_a_host_cannot_be_revisited_faster_than_its_delay_allows():
    assert declared_functions()["crawl"]["MemorySize"] == CRAWL_GB * 1024
    always_running = 365 / 12 * 86_400 * 0.0000166667
    found = bill(Workload(pages=10**7, hosts=1, delay=10, revisit_days=1), FREE)
    assert found.monthly["revisits"] == pytest.approx(always_running, rel=0.01)


def test_optional_functions_are_priced_at_their_memory_and_only_rendering_is_repeated_for_unchanged_pages():
    memory = [declared_functions()[name]["MemorySize"] / 1024 for name in ("embed", "render", "ocr")]
    assert memory == [EMBED_GB, RENDER_GB, OCR_GB]
    still = Workload(pages=1000, hosts=1, delay=0.75, revisit_days=365 / 12, changed=0, queries=0)
    plain, found = bill(still, FREE), bill(replace(still, meaning=True, rendered=100, scanned=100), FREE)
    assert found.monthly.keys() - plain.monthly.keys() == {"meaning", "rendering", "scans"}
    assert found.monthly["rendering"] == pytest.approx(100 * (0.62 + 2 * 1) * 2 * 0.0000166667)
    assert found.monthly["scans"] == 0 and found.monthly["meaning"] < 0.1
    embedded = bill(replace(still, meaning=True), FREE).first_crawl - plain.first_crawl
    assert embedded == pytest.approx(10_000 * 0.034 * (1769 / 1024 + 0.5) * 0.0000166667, rel=0.02)


@pytest.mark.parametrize(
    ("name", "options"), [("meaning", "--meaning"), ("rendering", "--rendered 10000"), ("scans", "--scanned 10000")]
)
def test_the_cost_page_shows_what_each_optional_function_adds(name, options):
    plain, found = (json.loads(CliRunner().invoke(cost_command, f"--json {given}").stdout) for given in ("", options))
    first = found["first_crawl"] - plain["first_crawl"]
    row = f"`{options}` | ${first:.2f} | ${found['monthly'][name]:.2f} | ${found['flood_day'][name]:,.0f} |"
    assert row in (assets.ROOT / "docs" / "reference" / "cost.md").read_text()


def test_the_measured_bills_are_within_budget():
    typical, idle = (bill(workload, read_measured()) for workload in (Workload(), Workload(pages=0, queries=0)))
    assert typical.total < 5
    assert idle.total < 0.5
    assert typical.warm_queries_per_dollar >= 100_000


def test_the_cost_page_shows_what_the_command_prints():
    page = (assets.ROOT / "docs" / "reference" / "cost.md").read_text()
    for options in ([], ["--hosts", "1"], ["--pages", "0", "--queries", "0"]):
        assert f"${json.loads(CliRunner().invoke(cost_command, [*options, '--json']).stdout)['total']:.2f}" in page


@pytest.mark.parametrize(
    "options",
    [["--hosts", "0"], ["--changed", "2"], ["--delay", "nan"], ["--revisit-days", "0"], ["--rendered", "100001"]],
)
def test_an_impossible_workload_is_wrong_usage(options):
    assert CliRunner().invoke(cost_command, options).exit_code == 2


def test_an_idle_tick_still_makes_no_more_requests_than_were_priced():
    _, tick, _ = crawl([b"<p>page %d</p>" % number for number in range(4)], 1)
    priced = read_measured().tick
    assert (tick.puts, tick.write_units) == (0, 0)
    assert tick.gets <= priced.gets + 0.5
    assert tick.read_units <= priced.read_units + 0.5
