import pytest

from sontra.extract.scans.tesseract import SETTING
from tests.cli.conftest import Commands
from tests.support.files import warc
from tests.support.scans import PROSE, printed, scan_pdf
from tests.support.tesseract import StandIn

SCAN = scan_pdf(printed(PROSE * 3, dpi=100))


@pytest.fixture
def tesseract(tmp_path, monkeypatch):
    stand_in = StandIn(tmp_path)
    monkeypatch.setenv(SETTING, str(stand_in.path))
    return stand_in


def test_without_tesseract_no_engine_is_made(tmp_path, tesseract):
    tesseract.path.unlink()
    run = Commands(tmp_path / "data")
    assert "apt install tesseract-ocr" in run.refusal("crawl", tmp_path, "--ocr")
    assert "apt install tesseract-ocr" in run.refusal("import", "-", "--ocr")
    assert not run.data.exists()


@pytest.mark.slow
def test_the_scans_of_an_archive_are_counted_and_read_when_asked(tmp_path, tesseract):
    run, archive = Commands(tmp_path / "data"), tmp_path / "site.warc"
    archive.write_bytes(b"".join(warc(("https://example.com/a.pdf", 200, {}, SCAN))))
    assert "1 with scanned pages, which --ocr reads" in run("import", archive)
    run("reindex")
    run("work", "--once")
    assert tesseract.calls == 0
    run("import", archive, "--ocr")
    assert "tuition" in run.texts()["https://example.com/a.pdf"]


@pytest.mark.slow
def test_a_restored_scan_is_not_recognised_again(tmp_path, tesseract):
    (folder := tmp_path / "notices").mkdir()
    (folder / "a.pdf").write_bytes(SCAN)
    run, other = Commands(tmp_path / "data"), Commands(tmp_path / "other")
    assert f"sontra crawl {folder} --ocr" in run("crawl", folder)
    summary = run("crawl", "--ocr", "--json")
    assert (summary["recognised"], summary["status"]["causes"]) == (1, {})
    run("backup", tmp_path / "backup")
    other("restore", tmp_path / "backup")
    assert other("crawl", "--again", "--json")["status"]["causes"] == {}
    assert (["tuition" in text for text in other.texts().values()], tesseract.calls) == ([True], 1)
