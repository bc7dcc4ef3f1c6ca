import random

from sontra.records import Document, Heading
from sontra.text.passages import MOST_PASSAGES, cut_passages, passages_of


def prose(rng, lines):
    def sentence():
        return " ".join("w" * rng.randint(1, 9) + str(rng.randrange(99)) for _ in range(rng.randint(1, 25))) + "."

    return [" ".join(sentence() for _ in range(rng.choice([1, 1, 2, 9]))) for _ in range(lines)]


def test_passages_hold_every_word_once_and_are_short():
    for seed in range(30):
        text = "\n".join(prose(random.Random(seed), 20))
        pieces = [text[start:end] for start, end in cut_passages(text)]
        assert " ".join(pieces).split() == text.split()
        assert max(map(len, pieces)) <= 560


def test_a_long_line_is_cut_between_sentences():
    text = "The library opens late on Fridays, but not in summer. " * 30
    assert all(text[start:end].endswith("summer.") for start, end in cut_passages(text))


def test_text_without_spaces_is_cut_too():
    assert list(cut_passages("x" * 1200)) == [(0, 400), (400, 800), (800, 1200)]


def test_an_edit_changes_few_passages():
    lines = prose(random.Random(1), 200)
    before, after = (
        {passage.text for passage in passages_of(Document("a", text="\n".join(some)))}
        for some in (lines, [*lines[:5], "A new sentence.", *lines[5:]])
    )
    assert 1 <= len(after - before) <= 5


def test_a_passage_is_embedded_with_its_title_and_heading():
    opening, rule = "An opening line. " * 6, "Two warnings end a course of study. " * 20
    text = f"{opening}\nDismissal\n{rule}"
    document = Document("a", title="Rules", text=text, headings=(Heading("Dismissal", "d", len(opening) + 1),))
    first, second, third = passages_of(document)
    assert first.text == f"Rules\n{opening.strip()}"
    assert second.text.startswith("Rules\nDismissal\nTwo warnings")
    assert third.text == f"Rules\nDismissal\n{text[third.start : third.end]}"


def test_a_document_without_text_is_embedded_by_its_title():
    assert passages_of(Document("a", title="A red car", description="Parked")) == [(0, 0, "A red car\nParked")]
    assert passages_of(Document("a", text=" \n")) == []


def test_a_huge_document_has_a_bounded_number():
    assert len(passages_of(Document("a", text=("word " * 60 + "\n") * 3000))) == MOST_PASSAGES
