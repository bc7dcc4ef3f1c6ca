import sys

import pytest

from sontra.errors import BadInput
from sontra.ledger.sources import SourceOptions
from sontra.operations.sources.options import amended_options, locate
from tests.support.site import Site, links, page

PLACE = locate("https://site.test/")


def test_a_shell_is_reported_with_the_option_that_would_read_it(commands):
    with Site({"/": page("Front " + links("/app")), "/app": page("Đang tải...<script src=a.js></script>")}) as site:
        summary = commands("crawl", site.url(), "--delay", 0)
        assert f"1 page needs JavaScript. To read it, run `sontra crawl {site.url()} --render`" in summary
        assert "--render" in commands("why", site.url("/app")) and "--render" not in commands("why", site.url())
        assert site.url("/app") in commands("status", "--cause", "needs_render")


@pytest.mark.parametrize("setting", ["PATH", "SONTRA_CHROMIUM"])
def test_a_missing_browser_is_an_error_before_the_crawl(commands, monkeypatch, tmp_path, setting):
    monkeypatch.delenv("SONTRA_CHROMIUM", raising=False)
    monkeypatch.setenv(setting, str(tmp_path / "nothing"))
    if sys.platform == "darwin" and setting == "PATH":
        pytest.skip("applications are found beside the path")
    with Site({"/": page("Front")}) as site:
        assert "apt install chromium" in commands.refusal("crawl", site.url(), "--render")
        assert site.log == [] and not commands.data.exists()


def test_hosts_are_taken_as_people_write_them():
    given = ["https://CDN.example.com/npm/docsify@5", "//a.test:8080, *.b.test", "cdn.example.com"]
    hosts = amended_options(SourceOptions(), {"render_hosts": given}, PLACE).render_hosts
    assert hosts == ("cdn.example.com", "a.test:8080", "*.b.test")
    with pytest.raises(BadInput, match="is not a host"):
        amended_options(SourceOptions(), {"render_hosts": "*"}, PLACE)


def test_no_render_ends_all_rendering():
    assert not amended_options(SourceOptions(render_all=True), {"render": False}, PLACE).renders


@pytest.mark.browser
def test_the_summary_names_the_host_to_allow(commands):
    with (
        Site() as other,
        Site({"/": page(f'<div id="app"></div><script src="{other.url("/a.js")}"></script>')}) as site,
    ):
        assert f"add `--render-host 127.0.0.1:{other.port}`" in commands("crawl", site.url(), "--delay", 0, "--render")
