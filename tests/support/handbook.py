"""Documents with sections, and one for each way in which a page can withhold its text."""

from msgspec.structs import replace

from sontra.records import Heading, Record
from tests.support.web import record

SITE = "https://school.example"
RULES, LONG, STAFF = f"{SITE}/rules", f"{SITE}/long", f"{SITE}/staff"
EXPULSION = (
    "Sinh viên bị buộc thôi học khi bị cảnh báo học tập ba lần liên tiếp. "
    + "Hội đồng họp vào cuối mỗi kỳ để xem xét từng trường hợp. " * 6
    + "Quyết định được gửi về gia đình."
)
FILLER = "The committee then went through the other items on its list, and found nothing to add."
LONG_TEXT = "\n".join(
    "The zeppelin hangar opens at dawn." if number == 1700 else f"Mục {number} 🍐. {FILLER}" for number in range(2000)
)
WITHHELD = f"A walrus lives here. {FILLER * 4} The combination is swordfish."


def with_headings(url, title, lines, **fields):
    """A line is text, or a heading as (level, text, anchor)."""
    text, headings = "", []
    for line in lines:
        if isinstance(line, tuple):
            headings.append(Heading(line[1], line[2], len(text), line[0]))
        text += f"{line[1] if isinstance(line, tuple) else line}\n"
    return record(url, title, text.rstrip(), headings=tuple(headings), **fields)


def partly_hidden():
    lines = ["The otter costs 77 dollars a day.", (2, "Otter passwords", "otter-passwords"), "Otter code hunter2."]
    page = with_headings(f"{SITE}/partly", "Otters", [*lines, "Otters eat fish."])
    text = page.documents[0].text
    price = text.index("77 dollars")
    hidden = (price, price + len("77 dollars")), (text.index("Otter passwords"), text.index("\nOtters eat"))
    return replace(page, documents=(replace(page.documents[0], nosnippet=hidden),))


def handbook():
    rules = [
        (1, "Chương 2", "chuong 2"),
        (2, "Điều 5. Học phí", "dieu-5"),
        "Học phí được nộp vào đầu mỗi kỳ.",
        (2, "Điều 6. Xử lý", ""),
        EXPULSION,
        (1, "Chương 3", ""),
        "Thư viện mở cửa cả tuần.",
    ]
    return [
        with_headings(RULES, "Quy chế", rules, language="vi"),
        record(LONG, "Minutes", LONG_TEXT),
        record("https://other.example/hangar.pdf", "Hangars", "A hangar keeps the rain off.", filetype="pdf"),
        replace(record(STAFF, "Salaries", "The narwhal bonus is paid in May."), groups=("staff",)),
        replace(record(f"{SITE}/noarchive", "Unarchived", WITHHELD), archived=False),
        record(f"{SITE}/nosnippet", "Unquoted", WITHHELD.replace("here", "there"), snippet_limit=0),
        record(f"{SITE}/short", "Brief", WITHHELD.replace("here", "near"), snippet_limit=30),
        partly_hidden(),
        Record(f"{SITE}/old-rules", (1, 1), moved_to=RULES),
    ]
