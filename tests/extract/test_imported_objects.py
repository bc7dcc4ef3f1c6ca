import pytest

from sontra.errors import BadInput
from sontra.extract.imports.findings import Findings
from sontra.extract.imports.objects import ImportRules, record_from
from sontra.schema.values import tidy


def imported(**fields):
    return record_from({"id": "1", "title": "Tea", **fields}, ImportRules(), Findings()).documents[0]


@pytest.mark.parametrize(("name", "value"), [("body_html", "<p>Hot"), ("markdown", "# Hot"), ("story", "hot " * 40)])
def test_content_that_would_not_be_indexed_is_refused(name, value):
    with pytest.raises(BadInput, match=f"only in `{name}`"):
        imported(**{name: value})
    assert imported(text="Green", **{name: value}).text == "Green"


def test_a_title_may_stand_with_other_short_fields():
    assert imported(price=3, author="A. Writer").title == "Tea"


@pytest.mark.parametrize("control", ["\0", "\x07", "\x1b", "\x7f", "\x9b"])
def test_labels_lose_their_control_characters(control):
    odd, names = f"trà {control}xanh{control}", ("title", "description", "keywords", "topic", "filetype")
    document = imported(**dict.fromkeys(names, odd))
    assert {getattr(document, name) for name in names} == {tidy(odd)} == {"trà xanh"}


def test_a_pages_title_and_headings_lose_their_control_characters():
    page = imported(title="", html="<title>Green\x1b tea\x07</title><h2>Hot\x1b water</h2><p>Pour it over the leaves.")
    assert (page.title, page.headings[0].text) == ("Green tea", "Hot water")
