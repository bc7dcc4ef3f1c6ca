"""Abbreviations that a collection defines, and the initials of its common phrases."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sontra.extract.content import extract
from sontra.records import Record
from sontra.text.definitions import defining_lines, definitions, translated_names
from tests.support.index import Index, record


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Nộp thẻ bảo hiểm y tế (BHYT) tại quầy.", [("BHYT", "bảo hiểm y tế")]),
        ("Các CLB (câu lạc bộ) họp tối nay.", [("CLB", "câu lạc bộ")]),
        ("Bộ Giáo dục và Đào tạo (GD&ĐT)", [("GD&ĐT", "giáo dục và đào tạo")]),
        ("ở Thành phố Hồ Chí Minh (TP.HCM)", [("TP.HCM", "thành phố hồ chí minh")]),
        ("Ủy ban nhân dân (sau đây gọi là “UBND”)", [("UBND", "ủy ban nhân dân")]),
        ("Keep the write-ahead log (WAL) apart.", [("WAL", "write ahead log")]),
        ("in the Extensible Markup Language (XML)", [("XML", "extensible markup language")]),
        ("two virtual machines (VMs)", [("VM", "virtual machines")]),
        ("the Department of Energy (DoE, for short)", [("DoE", "department of energy")]),
        ("Ask for an electrocardiogram (ECG).", [("ECG", "electrocardiogram")]),
        ("The Intensive Care Unit, or ICU, is shut.", [("ICU", "intensive care unit")]),
        ("our Patient Advice Service [PAS] helps", [("PAS", "patient advice service")]),
        ("Phục hồi chức năng - PHCN", [("PHCN", "phục hồi chức năng")]),
        ("giấy phép lái xe, viết tắt là GPLX, hết hạn", [("GPLX", "giấy phép lái xe")]),
        ("UBND: Ủy ban nhân dân; SV: sinh viên", [("UBND", "ủy ban nhân dân"), ("SV", "sinh viên")]),
        ("Viết tắt\n12 HSTC Hồi sức tích cực Intensive care", [("HSTC", "hồi sức tích cực")]),
        ("KSNK\nKiểm soát nhiễm khuẩn", [("KSNK", "kiểm soát nhiễm khuẩn")]),
        ("ID: is defined below", []),
        ("Give the SQL Server Query Language a try", []),
        ("a parking (PKG) space", []),
        ("Tải mẫu đơn (PDF) ở đây", []),
        ("It was Paris. Dogs fly (PDF)", []),
        ("SELECT MAX (the largest value)", []),
    ],
)
def test_definitions(text, found):
    assert list(definitions(text)) == list(definitions(only_defining(text))) == found


def only_defining(text):
    encoded = f"\n{text}\n".encode()
    return b"\n\n".join(encoded[start:end] for start, end in defining_lines(encoded)).decode()


MEANINGS = [("ICU", "Intensive care unit"), ("ĐHƯ", "Đại học ứng dụng"), ("GD&ĐT", "giáo dục và đào tạo")]
MEANINGS += [("DoE", "department of energy"), ("TP.HCM", "Thành phố Hồ Chí Minh"), ("WB", "Ngân hàng Thế giới")]
JOINTS = [" (", "(", "s (", " (“", " (gọi là: ", " [", ": ", " : ", " = ", " – ", " - ", " ", "\n", ", or ", " hay "]
JOINTS += [" known as ", " viết tắt ", " gọi tắt là ", "\n\n"]
EDGES = st.sampled_from(["", " ", "\n", "\n• ", "\n12. ", ")", "s)", "”);", "]", ". ", "\nx\n"])


@given(st.lists(st.tuples(EDGES, st.sampled_from(MEANINGS).flatmap(st.permutations), st.sampled_from(JOINTS), EDGES)))
def test_the_lines_that_are_passed_over_define_nothing(pieces):
    text = "".join(before + joint.join(forms) + after for before, forms, joint, after in pieces)
    for find in definitions, translated_names:
        assert list(find(only_defining(text))) == list(find(text))


def test_a_body_may_go_by_foreign_letters():
    text = "Theo báo cáo của Tổ chức Y tế Thế giới (WHO), hãy tải mẫu đơn (PDF)."
    assert list(translated_names(text)) == [("WHO", "tổ chức y tế thế giới")]
    index = Index.of({"a": text, "b": "Khuyến cáo của tổ chức y tế thế giới.", "c": "Xem WHO."})
    assert found(index, "WHO") == ["a", "b", "c"]


def found(index, query, **options):
    return sorted(index.ids(query, **options))


@pytest.mark.parametrize("shards", [1, 3])
def test_a_defined_abbreviation_and_its_long_form_find_each_other(shards):
    texts = {"a": "ĐRL (điểm rèn luyện) chấm mỗi kỳ.", "b": "Cách tính điểm rèn luyện.", "c": "Phúc khảo ĐRL."}
    index = Index.of(texts | {"d": "Rèn dao, luyện thép, điểm danh."}, shards=shards)
    assert found(index, "ĐRL") == found(index, "drl") == ["a", "b", "c"]
    assert "c" in found(index, "diem ren luyen", match="all")
    assert found(index, '"ĐRL"') == found(index, "đrl", ranking="bm25") == ["a", "c"]


def test_markup_defines_one_too():
    marked = record("a", "Ask the HR desk.", abbreviations=(("HR", "Personnel Office"),))
    index = Index([marked, record("b", "The personnel office is shut.")])
    assert found(index, "hr") == found(index, "personnel office") == ["a", "b"]


def test_one_that_is_also_an_ordinary_word_counts_only_in_capitals():
    texts = {"a": "A controller area network (CAN) joins them.", "b": "Wire the controller area network."}
    texts |= {"c": "Random access memory (RAM) is dear.", "d": "Buy random access memory."}
    index = Index.of(texts | {f"e{n}": f"A ram can butt {n} sheep." for n in range(5)})
    assert "b" in found(index, "CAN")
    assert "b" not in found(index, "can")
    assert "d" in found(index, "RAM")
    assert "d" not in found(index, "ram")
    assert found(index, "random access memory") == ["c", "d"]


def test_initials_find_a_common_phrase_unless_they_are_a_word():
    texts = {
        "a": "Đề tài nghiên cứu khoa học của sinh viên. Hội thao mùa xuân.",
        "b": "Giải thưởng nghiên cứu khoa học, và hội thao mùa xuân. Công an huyện.",
        "c": "Đại học quốc gia mời công an huyện. Mua sách giáo khoa.",
        "d": "Thư viện đại học quốc gia dùng htmx.",
    }
    index = Index.of(texts)
    assert found(index, "nckh") == ["a", "b"]
    assert index.search("nckh").did_you_mean is None
    assert found(index, "ĐHQG") == found(index, "dhqg") == ["c", "d"]
    assert found(index, "htmx") == ["d"]
    assert found(index, "sgk") == found(index, "ca") == []


def test_a_definition_that_is_never_shown_or_is_gone_defines_nothing():
    text = "The night watch rota (NWR) is secret."
    others = [record("long", "night watch rota"), record("a", text, nosnippet=((0, len(text)),))]
    index = Index([*others, record("b", text, snippet_limit=0), record("c", text)])
    assert "long" in found(index, "nwr")
    index.add([Record("c", (1, 2), ())]).settle()
    assert "long" not in found(index, "nwr")


@pytest.mark.parametrize("origin", ["", "https://a.example/"])
@pytest.mark.parametrize("shards", [1, 3])
def test_an_abbreviation_lapses_with_its_last_definition_before_any_upkeep(origin, shards):
    texts = {"a": "We keep a night watch rota (NWR).", "b": "NWR: night watch rota", "short": "Sign the NWR."}
    records = [record(origin + key, text) for key, text in texts.items()]
    index = Index([*records, record("long", "night watch rota", filetype="pdf")], shards=shards)
    index.add([Record(origin + "a", (1, 2), ())])
    assert "long" in found(index, "nwr")
    assert found(index, "nwr filetype:pdf") == ["long"]
    index.add([Record(origin + "b", (1, 2), ())])
    assert found(index, "nwr") == [origin + "short"]
    assert found(index, "nwr filetype:pdf") == []
    assert found(index, "night watch rota") == ["long"]


def test_initials_that_pages_use_without_defining_them_find_the_subject_of_a_page():
    records = [record("a", "Tải TKB ở đây."), record("b", title="Thời khóa biểu"), record("c", "Đổi thời khóa biểu.")]
    firms = "Doanh nghiệp sản xuất ở bắc bán cầu. " * 2 + "Doanh nghiệp, nông nghiệp sản lượng cao, " * 9
    index = Index([*records, record("d", "Đặt lại DNS, theo BBC."), record("e", firms, title="Doanh nghiệp sản xuất")])
    assert found(index, "tkb") == ["a", "b", "c"]
    assert found(index, "dns") == found(index, "bbc") == ["d"]


def test_a_name_that_holds_one_is_still_corrected():
    index = Index.of({"a": "The write-ahead log (WAL) obeys max_wal_size.", "b": "A write-ahead log."})
    assert index.search("max_wal_szie").did_you_mean == "max_wal_size"
    assert found(index, "wal") == ["a", "b"]


def test_an_abbr_element_reaches_the_lexicon():
    page = b'<p>Ask the <abbr title="Student Union">SU</abbr> for a locker.</p>'
    marked = Record("a", (1, 1), extract(page, "https://a.example/a").documents)
    assert found(Index([marked, record("b", "The student union bar.")]), "SU") == ["b", "https://a.example/a"]
