"""Noticing scans, and what becomes of recognised lines. None of it needs Tesseract."""

import gzip
import zlib
from datetime import UTC, datetime

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from sontra.extract.content import extract_fetched
from sontra.extract.dispatch import read_body
from sontra.extract.results import Fetched, Options, Unreadable
from sontra.extract.scans.pictures import ImagePictures, PdfPictures
from sontra.extract.scans.straightening import cleaned, turns_for
from sontra.extract.scans.tesseract import reading_of
from sontra.records import ScannedLine, ScannedPage
from tests.support.files import extracted, pdf
from tests.support.scans import PROSE, printed, saved, scan_pdf, scanned, text_layer

SHEET = printed(PROSE * 3, dpi=100)
STAMP = "Signed by: Department of Education Time: 14.03.2024 09:12"
MISREAD = "CQNG HoA xA HQI cHU NGHIA VIET NAM DQc lfp Tg do H?nh phric Th6ng b6o v€ viQc thu hqc phi ndm hqc " * 9


def photograph(grain):
    blobs = np.random.default_rng(1).integers(0, 255, (SHEET.height // grain, SHEET.width // grain), np.uint8)
    return Image.fromarray(blobs).resize(SHEET.size, Image.Resampling.BICUBIC).filter(ImageFilter.GaussianBlur(0.5))


def ruled():
    sheet = Image.new("L", SHEET.size, 240)
    for at in range(50, 800, 25):
        ImageDraw.Draw(sheet).rectangle((at, 900 - at, at + 15, 1000), 60, 0)
    return sheet


def read(body, *pages, ocr=False):
    return extract_fetched(
        Fetched(body, "https://example.com/tb-12", {}, Options(ocr=ocr), recognised=pages), read_body
    )


def recognised(number, *rows):
    """A row is a line, or the lines that stand side by side."""
    cells = [(at, column, cell) for at, row in enumerate(rows) for column, cell in enumerate(row.split("\t"))]
    # Tesseract reads a column to its end.
    ordered = sorted(cells, key=lambda cell: -cell[1])
    return ScannedPage(
        number, tuple(ScannedLine(cell, 1000 * column, 70 * at + column, 40) for at, column, cell in ordered)
    )


@pytest.mark.parametrize(
    "page",
    [
        SHEET,
        scanned(printed(PROSE * 3, dpi=150), 3),
        SHEET.rotate(90, expand=True),
        (SHEET, text_layer(STAMP)),
        (printed(PROSE, dpi=100), text_layer(f"{STAMP} " * 4, top=300)),
        (printed(PROSE, dpi=100), text_layer("SAO Y; Phong Hanh chinh; Thoi gian ky: 16.08.2024 " * 20, top=300)),
        (SHEET, text_layer(MISREAD, visible=False)),
    ],
    ids=["bare", "noisy", "sideways", "stamped", "short with stamps", "many stamps", "misread"],
)
def test_a_scan_is_noticed(page):
    found = extracted(scan_pdf(page), "tb-12.pdf")
    assert (found.scans, found.needs, found.documents[0].title) == ((0,), "ocr", "tb-12.pdf")


@pytest.mark.parametrize(
    "page",
    [
        [],
        ["A short page"],
        (SHEET, text_layer(PROSE * 3, visible=False)),
        (printed(PROSE, dpi=100), text_layer(PROSE, visible=False)),
        (printed(PROSE, dpi=100), text_layer(PROSE, visible=False, top=710) + text_layer(STAMP, top=300)),
        (photograph(60), text_layer(STAMP)),
        (photograph(60), text_layer("Our campus")),
        photograph(8),
        photograph(3),
        ruled(),
        scanned(printed("", dpi=150)),
    ],
    ids=[
        "empty",
        "short",
        "recognised",
        "short and recognised",
        "recognised and signed",
        "signed photograph",
        "slide",
        "photograph",
        "gravel",
        "chart",
        "blank",
    ],
)
def test_other_pages_raise_no_alarm(page):
    assert extracted(scan_pdf(page)).needs == ""


def test_a_picture_without_text_is_read_though_it_is_not_reported():
    too_dark = SHEET.point(lambda shade: shade // 3)
    found = extracted(scan_pdf(too_dark, (too_dark, text_layer("A caption"))))
    assert (found.scans, found.needs) == ((0,), "")


def test_only_the_scanned_pages_of_a_mixed_file_are_listed():
    assert extracted(scan_pdf(["Typed"], SHEET, ["Typed too"], SHEET, SHEET)).scans == (1, 3, 4)


def test_letters_that_are_drawn_as_shapes_or_have_no_meaning_need_recognising():
    shapes = "".join(
        f"{72 + 6 * x} {700 - 14 * y} m {74 + 6 * x} {707 - 14 * y} l {76 + 6 * x} {700 - 14 * y} l S "
        for x in range(60)
        for y in range(5)
    )
    assert extracted(pdf(zlib.compress(shapes.encode()))).scans == (0,)
    assert extracted(pdf([r"\005\006\007\016\017\020 " * 12])).scans == (0,)


def test_recognised_text_has_the_anchor_of_its_page():
    found = read(scan_pdf(["Typed"], SHEET, SHEET), recognised(1, "Học phí"))
    [document] = found.documents
    assert (document.text, found.scans) == ("Typed\nHọc phí", (2,))
    assert [(heading.anchor, heading.offset) for heading in document.headings] == [("page=2", 6)]


def test_a_stamp_is_kept_once_and_a_misread_layer_is_replaced():
    body = scan_pdf((SHEET, text_layer(STAMP)), (SHEET, text_layer(MISREAD, visible=False)))
    found = read(body, recognised(0, STAMP.replace("14", "I4"), "Học phí"), recognised(1, "Thông báo"))
    assert (found.documents[0].text, found.needs) == (f"Học phí\n{STAMP}\nThông báo", "")


@pytest.mark.parametrize(
    ("dateline", "day"),
    [
        ("Huế, ngày 05 tháng 3 năm 2021", (2021, 3, 5)),
        ("Hué, ngay5 thang 3 naăm 2021", (2021, 3, 5)),
        ("Huế, ngày 05/03/2021", (2021, 3, 5)),
        ("Hue, March 5, 2021", (2021, 3, 5)),
        ("Huế, ngày tháng 3 năm 2021", (2024, 3, 14)),
    ],
)
def test_a_notice_has_the_title_and_date_that_it_shows(dateline, day):
    rows = [
        "ĐẠI HỌC HUẾ\tCỘNG HÒA XÃ HỘI CHỦ NGHĨA VIỆT NAM",
        "TRƯỜNG ĐẠI HỌC LUẬT\tĐộc lập - Tự do - Hạnh phúc",
        f"Số: 12/TB-ĐHL\t{dateline}",
        "THÔNG BÁO",
        "Về việc thu học phí",
        "Căn cứ Quyết định số 7 của Hiệu trưởng, ngày 01 tháng 2 năm 2019",
    ]
    [document] = read(scan_pdf(SHEET), recognised(0, *rows)).documents
    assert document.title == "THÔNG BÁO Về việc thu học phí"
    assert document.date == datetime(*day, tzinfo=UTC).timestamp()


COVERS = {
    "black box": {"over": "0 g 0 0 612 792 re f"},
    "white box": {"over": "1 g 0 0 612 792 re f"},
    "nearly opaque box": {"over": "/Veil gs 1 g 0 0 612 792 re f"},
    "nearly opaque black box": {"over": "/Veil gs 0 g 0 0 612 792 re f"},
    "annotation": {"on_page": "/Annots[<</Subtype/Square/Rect[0 0 612 792]/IC[0 0 0]/C[0 0 0]>>]"},
    "polygon": {"on_page": "/Annots[<</Subtype/Polygon/Rect[0 0 612 792]/IC[0 0 0]/Vertices[0 0 0 1600 1300 0]>>]"},
    "marked for redaction": {"on_page": "/Annots[<</Subtype/Redact/Rect[0 0 612 792]>>]/Rotate 90"},
    "cropped": {"on_page": "/CropBox[0 0 612 300]"},
}


@pytest.mark.parametrize("cover", COVERS)
def test_what_is_covered_is_not_in_the_picture_that_is_recognised(cover):
    def shades(over="", on_page=""):
        body = scan_pdf((SHEET, over), on_page=on_page, resources="/ExtGState<</Veil<</ca 0.93>>>>")
        darkest, lightest = cleaned(PdfPictures(body).page(0).reduce(3)).getextrema()
        return lightest - darkest

    assert shades(**COVERS[cover]) == 0
    assert cover != "cropped" or shades() > 100


def test_a_scan_with_a_cover_is_not_handed_out():
    bodies = scan_pdf(SHEET), scan_pdf((SHEET, "0 g 72 690 100 14 re f"))
    assert [extracted(body).documents[0].downloadable for body in bodies] == [True, False]


@pytest.mark.parametrize("degrees", [0, 2.5, -7, 93])
def test_a_page_is_turned_until_its_lines_are_level(degrees):
    turns = turns_for(cleaned(SHEET.rotate(degrees, expand=True, fillcolor=255)))
    assert min(abs((turn + degrees + 180) % 360 - 180) for turn in turns[:2]) < 0.3


def test_a_scanners_black_border_does_not_pass_for_the_lines():
    askew = SHEET.rotate(3, fillcolor=255)
    ImageDraw.Draw(askew).rectangle((0, 0, *askew.size), outline=0, width=40)
    assert turns_for(cleaned(askew))[0] == pytest.approx(-3, abs=0.3)


def test_images_are_scans_only_with_the_option_and_in_the_shape_of_paper():
    tiff = saved(SHEET.convert("1"), "TIFF", save_all=True, append_images=[SHEET.convert("1")], compression="group4")
    bodies = tiff, gzip.compress(tiff), saved(SHEET, "JPEG"), saved(SHEET.rotate(90, expand=True), "PNG")
    assert [read(body, ocr=True).scans for body in bodies] == [(0, 1), (0, 1), (0,), (0,)]
    for body, ocr in ((tiff, False), (saved(SHEET.resize((1200, 900)), "JPEG"), True), (b"\xff\xd8\xff\xe0", True)):
        with pytest.raises(Unreadable, match="not supported"):
            read(body, ocr=ocr)


def test_an_image_is_drawn_as_a_viewer_shows_it():
    tags = Image.Exif()
    tags[0x0112] = 6
    small = SHEET.reduce(8)
    turned, fax = saved(small, "JPEG", exif=tags), saved(small.resize((100, 70)), "TIFF", dpi=(200, 100))
    assert [round(one.height / one.width, 1) for one in (ImagePictures(body).page(0) for body in (turned, fax))] == [
        0.7,
        1.4,
    ]
    assert ImagePictures(saved(Image.new("RGBA", (10, 14)), "PNG")).page(0).getextrema() == (255, 255)


def test_specks_and_doubtful_lines_are_left_out():
    words = [(1, 96, "Học"), (1, 30, "phí"), (2, 90, "|"), (2, 50, "ee"), (3, 10, "Wvlỳ")]
    tsv = "".join(
        f"5\t1\t1\t1\t{line}\t1\t{100 * at}\t0\t90\t30\t{sure}\t{text}\n" for at, (line, sure, text) in enumerate(words)
    )
    assert [line.text for line in reading_of("level\ttext\n" + tsv).lines] == ["Học phí"]


def read_across(*rows):
    """The lines of a page on which Tesseract has taken each row for one line. Cells are parted by "|"."""
    tsv = ""
    for number, row in enumerate(rows):
        for column, cell in enumerate(row.split("|")):
            for at, word in enumerate(cell.split()):
                tsv += f"5\t1\t1\t1\t{number}\t1\t{1000 * column + 100 * at}\t{60 * number}\t90\t30\t96\t{word}\n"
    return [line.text.replace("\t", "|") for line in reading_of(tsv).lines]


def test_columns_of_running_text_are_read_one_after_the_other():
    head, foot = (
        "BỘ GIÁO DỤC VÀ ĐÀO TẠO|CỘNG HÒA XÃ HỘI CHỦ NGHĨA",
        "Quy chế này có hiệu lực kể từ ngày ký và thay thế quy chế cũ.",
    )
    left = ["Bạn đọc được mượn tối đa năm", "cuốn sách trong thời gian ba", "tuần và có thể gia hạn thêm", "một lần."]
    right = ["Phòng máy tính mở cửa từ bảy", "giờ sáng đến chín giờ tối các", "ngày trong tuần."]
    rows = [*map("|".join, zip(left, right, strict=False)), left[-1]]
    assert read_across(head, foot, *rows, foot) == [head, foot, *left, *right, foot]


@pytest.mark.parametrize(
    "row", ["Khoa Công nghệ thông tin|Phòng họp số hai tầng ba", "học phí|năm triệu đồng một học kỳ", "1|An|5.000"]
)
def test_a_table_stays_in_rows(row):
    assert read_across(*[row] * 4) == [row] * 4
