"""Scans on their way into the index. A script stands in for Tesseract, except where a test says otherwise."""

import dataclasses

import msgspec
import pytest

import sontra
from sontra.cluster.copies import find_record
from sontra.crawl.frontier.editing import refetch
from sontra.errors import BadInput
from sontra.extract.isolation import MEMORY_BYTES
from sontra.extract.scans.recogniser import Recogniser
from sontra.extract.scans.tesseract import SETTING, has_tesseract
from sontra.maintenance.recognition import Report, Request
from sontra.operations.pages.cached import cached_copy, reading_view
from sontra.operations.pages.explaining import explain
from sontra.operations.reindex import reindex
from sontra.operations.working import work_here
from tests.support.crawling import MadeUpWeb
from tests.support.scans import PROSE, VIETNAMESE_FONT, printed, saved, scan_pdf, scanned, text_layer
from tests.support.site import Reply, links, page
from tests.support.tesseract import READS, StandIn

SHEET = printed(PROSE * 3, dpi=100)
SCAN = MadeUpWeb.ORIGIN + "/scan.pdf"


@pytest.fixture
def tesseract(tmp_path, monkeypatch):
    stand_in = StandIn(tmp_path)
    monkeypatch.setenv(SETTING, str(stand_in.path))
    return stand_in


def site_with(*pages, kind=MadeUpWeb):
    scan = Reply(scan_pdf(*pages), headers={"Content-Type": "application/pdf"})
    return kind({"/": page("notices " + links("/scan.pdf")), "/scan.pdf": scan})


def test_what_is_missing_is_named_before_anything_is_stored(tmp_path, tesseract):
    with sontra.open(tmp_path / "data", create=True) as engine:
        tesseract.does(READS, languages="eng osd")
        with pytest.raises(BadInput, match=r"lacks vie.*apt install tesseract-ocr tesseract-ocr-vie"):
            engine.crawl(tmp_path, ocr=True)
        tesseract.path.unlink()
        with pytest.raises(BadInput, match=r"is no program.*apt install"):
            engine.crawl(tmp_path, ocr=True)
        assert not engine.status().sources


@pytest.mark.slow
def test_a_scan_is_noticed_then_recognised_once_and_kept(tesseract):
    web = site_with(["Typed"], SHEET)
    web.add()
    web.run()
    web.minutes(2)
    assert (web.status.causes, tesseract.calls) == ({"needs_ocr": 1}, 0)
    assert "--ocr" in explain(web.node(), SCAN).reason

    web.add(ocr=True)
    web.run()
    web.minutes(2)
    for change in (lambda: None, lambda: reindex(web.node()), lambda: web.add(ocr=False), lambda: web.add(ocr=True)):
        change()
        web.run()
        assert [hit.section_url for hit in web.search("tuition").hits] == [SCAN + "#page=2"]
        assert (web.status.causes, tesseract.calls) == ({}, 1)
    assert "<p>&lt;b&gt; tuition đ</p>" in reading_view(cached_copy(web.node(), SCAN))

    web.minutes(3)
    web.accesses.clear()
    web.minutes(2)
    assert not [one for one in web.accesses if one.subject == "ocr"]


class WithoutFunction(MadeUpWeb):
    def node(self, region="a"):
        return dataclasses.replace(super().node(region), lacks=frozenset({"ocr"}))


@pytest.mark.slow
def test_a_long_scan_goes_on_across_invocations_and_on_an_operators_machine(tesseract):
    web = site_with(*[SHEET] * 5, kind=WithoutFunction)
    web.add(ocr=True)
    web.run()
    web.minutes(2)
    assert (tesseract.calls, web.status.sources[0].unserved) == (0, ("ocr",))

    report = msgspec.json.decode(web.invoke("a", "ocr", msgspec.json.encode(Request(seconds=0)), 60), type=Report)
    assert 0 < report.pages == 5 - len(find_record(web.node(), SCAN).scans) < 5
    assert (web.search("tuition").total, web.status.causes["needs_ocr"]) == (1, 1)

    assert work_here(web.node(), lambda *_: None) == {"Recognised": 5 - report.pages}
    assert (tesseract.calls, web.status.causes, web.status.sources[0].unserved) == (5, {}, ())


@pytest.mark.slow
def test_a_page_that_fails_is_reported_and_tried_again_only_when_asked(tesseract):
    tesseract.does("exit 3")
    web = site_with(SHEET)
    web.add(ocr=True)
    web.run()
    web.minutes(2)
    tesseract.does(READS)
    web.minutes(2)
    assert (web.status.causes, tesseract.calls) == ({"ocr_failed": 1}, 0)
    assert "Page 1 could not be recognised (Tesseract failed with status 3)" in explain(web.node(), SCAN).reason
    refetch(web.node(), [SCAN])
    web.run()
    web.minutes(2)
    assert (web.status.causes, web.search("tuition").total) == ({}, 1)


@pytest.mark.slow
def test_a_file_that_changes_while_it_is_recognised_gets_none_of_the_old_text(tesseract):
    web = site_with(SHEET, kind=WithoutFunction)
    web.add(ocr=True)
    web.run()

    def change(access):
        if tesseract.calls:
            web.before = lambda access: None
            web.pages["/scan.pdf"] = Reply(scan_pdf(SHEET, ["Replaced"]), headers={"Content-Type": "application/pdf"})
            refetch(web.node(), [SCAN])
            web.run()

    web.before = change
    web.invoke("a", "ocr", msgspec.json.encode(Request(once=True)))
    record = find_record(web.node(), SCAN)
    assert (record.documents[0].text, record.scans, web.status.causes) == ("Replaced", (0,), {"needs_ocr": 1})


@pytest.mark.slow
def test_the_program_is_held_to_a_time_and_a_size_and_sees_no_credentials(tesseract):
    recogniser = Recogniser(str(tesseract.path), scan_pdf(SHEET), seconds=2)
    tesseract.does("exec sleep 60")
    assert recogniser.page(0).failure == "it takes longer than the limit of 2 seconds"
    word = "$(ulimit -v)/$OMP_THREAD_LIMIT/$AWS_SECRET_ACCESS_KEY"
    tesseract.does(rf'printf "5\t1\t1\t1\t1\t1\t0\t0\t90\t30\t96\t{word}\n"')
    recogniser = Recogniser(str(tesseract.path), scan_pdf(SHEET))
    assert recogniser.page(0).lines[0].text == f"{MEMORY_BYTES // 1024}/1/"
    assert "broken" in recogniser.page(7).failure
    recogniser.close()


@pytest.mark.slow
def test_tesseract_itself_reads_a_folder_of_scans(tmp_path):
    if not has_tesseract():
        pytest.skip("Tesseract is not installed")
    notice = [
        (0.7, 0.8, "ĐẠI HỌC HUẾ"),
        (3.3, 0.8, "CỘNG HÒA XÃ HỘI CHỦ NGHĨA VIỆT NAM"),
        (0.7, 1.05, "TRƯỜNG ĐẠI HỌC LUẬT"),
        (3.9, 1.05, "Độc lập - Tự do - Hạnh phúc"),
        (0.7, 1.5, "Số: 12/TB-ĐHL"),
        (3.9, 1.5, "Huế, ngày 05 tháng 3 năm 2021"),
        (3.5, 2.1, "THÔNG BÁO"),
        (3.2, 2.35, "Về việc thu học phí"),
        (1, 2.9, "Sinh viên nộp học phí tại phòng tài vụ trước kỳ thi cuối năm."),
        (1, 5, "Bí mật quốc gia"),
    ]
    sheet = scanned(printed(notice, font=VIETNAMESE_FONT), 2).rotate(180)
    (folder := tmp_path / "scans").mkdir()
    (folder / "a.pdf").write_bytes(scan_pdf((sheet, "0 g 0 310 612 70 re f " + text_layer("Signed by: Registry"))))
    (folder / "b.tif").write_bytes(saved(printed(""), "TIFF", save_all=True, append_images=[printed(PROSE)]))
    with sontra.open(tmp_path / "data", create=True) as engine:
        assert engine.crawl(folder, ocr=True).causes == {}
        [hit] = engine.search('"phòng tài vụ" registry').hits
        assert (hit.title, str(hit.date)[:10]) == ("THÔNG BÁO Về việc thu học phí", "2021-03-05")
        assert "quốc gia" not in find_record(engine.node, hit.id).documents[0].text
        assert [hit.section_url.rpartition("/")[2] for hit in engine.search('"borrow five books"').hits] == [
            "b.tif#page=2"
        ]


@pytest.mark.slow
def test_notices_that_a_site_publishes_as_pictures_are_read(tesseract):
    def picture(image, kind="JPEG"):
        return Reply(saved(image, kind), headers={"Content-Type": f"image/{kind.lower()}"})

    web = MadeUpWeb(
        {
            "/": page("notices " + links("/linked.jpg", "/photo.jpg", "/holiday", "/story", "/unlisted")),
            "/holiday": page('<h1>Holiday</h1><img src="/shown.png"><img src="/small.png" width="90">'),
            "/story": page(f'<p>{PROSE * 6}</p><img src="/illustration.jpg">'),
            "/unlisted": page('<meta name="robots" content="noindex"><img src="/unlisted.jpg">'),
            **dict.fromkeys(["/linked.jpg", "/small.png", "/illustration.jpg", "/unlisted.jpg"], picture(SHEET)),
            "/shown.png": picture(SHEET.rotate(1), "PNG"),
            "/photo.jpg": picture(SHEET.resize((1200, 900))),
        }
    )
    web.add()
    web.run()
    web.minutes(2)
    assert "--ocr" in explain(web.node(), web.ORIGIN + "/linked.jpg").reason
    web.add(ocr=True)
    web.run()
    web.minutes(2)
    assert tesseract.calls == 2
    for path in ("/linked.jpg", "/shown.png"):
        assert "tuition" in find_record(web.node(), web.ORIGIN + path).documents[0].text
    assert "shape and size of a scanned sheet" in explain(web.node(), web.ORIGIN + "/photo.jpg").reason
