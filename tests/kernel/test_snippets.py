import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sontra.errors import Damaged
from sontra.kernel.snippets import AROUND, LENGTH, ROWS, START
from sontra.search.execute.highlighting import snippet_kernel
from sontra.text.terms import analyse_text

PIECES = "dying tables e-mail don't closePeriod XMLHttp sha256 wal_size os.path Việt hoà Nam 東京都 C++ — café-crème"
TEXTS = st.lists(st.sampled_from([*PIECES.split(), " ", " ", ", ", *"-_.'#+s…·¶“”‘–"]), max_size=25).map("".join)
quick = settings(max_examples=60, deadline=None, derandomize=True)


def cut(text, word=0, kind=AROUND, limit=LENGTH, hidden=()):
    data = text if isinstance(text, bytes) else text.encode()
    return snippet_kernel().cut([(data, kind, limit, 0, len(data), word, hidden)])[0]


def test_a_snippet_begins_with_its_sentence_or_else_with_an_ellipsis():
    assert cut("Một câu. Rồi max_wal_size — và đích\0next", 7) == "Rồi max_wal_size — và đích"
    assert cut("word " * 30 + "target", 30) == "…" + "word " * 13 + "target"


@quick
@given(TEXTS)
def test_words_are_counted_as_the_analyser_counts_them(text):
    assert cut(f"{text}\ntarget\nnext", len(analyse_text(text).words)) == "target · next"


def test_a_word_is_found_inside_a_long_chunk():
    assert cut("東" * 100 + "。京都", 101) == "京都"


def test_lines_and_cells_are_parted_unless_punctuation_or_wrapping_does_it():
    full = "a line that is long enough to have been wrapped"
    assert cut("Fee\t100\nNote:\n\n  due\x07 soon", kind=START) == "Fee · 100 · Note: due soon"
    assert cut(f"{full}\nở đây {full}\nỞ đây", kind=START) == f"{full} ở đây {full} · Ở đây"


def test_a_long_text_ends_at_a_word_within_its_limit():
    assert cut("one two\tthree", kind=START, limit=12) == "one two…"
    assert cut("x" * 300, kind=START) == "x" * (LENGTH - 1) + "…"
    assert cut("one", limit=0) == ""


def test_spaces_are_pythons():
    spaces = "".join(filter(str.isspace, map(chr, range(sys.maxunicode)))).replace("\t", "").replace("\n", "")
    assert cut(f"{spaces}a{spaces}b\u200bc{spaces}", kind=START) == "a b\u200bc"


def test_rows_are_given_as_they_are_from_the_words_own():
    assert cut("a\tb\nc\td\ne\0f", 3, ROWS) == "c\td\ne"


@quick
@given(st.lists(st.tuples(TEXTS, st.integers(1, 80)), max_size=5), st.integers(0, 90), st.sampled_from([AROUND, ROWS]))
def test_hidden_stretches_are_never_shown(parts, word, kind):
    text, hidden = b"", []
    for shown, secrets in parts:
        text += shown.encode()
        hidden.append((len(text), len(text := text + b" QQ" * secrets)))
    assert "Q" not in cut(text, word, kind, hidden=hidden)


@quick
@given(st.binary(max_size=400), st.integers(0, 9), st.integers(0, LENGTH))
def test_any_bytes_give_text_within_the_limit(data, word, limit):
    assert len(cut(data, word, limit=limit)) <= limit


@pytest.mark.parametrize(
    ("start", "end", "hidden"),
    [(0, 9, ()), (3, 2, ()), (-1, 2, ()), (0, 4, [(2, 9)]), (0, 4, [(2, 3), (0, 1)]), (0, 4, [(-1, 3)])],
)
def test_offsets_outside_the_text_are_damage(start, end, hidden):
    with pytest.raises(Damaged):
        snippet_kernel().cut([(b"text", AROUND, LENGTH, start, end, 0, hidden)])


def terms_with_spans(text):
    words, compounds = analyse_text(text)
    found = [(term, word.start, word.end) for word in words for term in (word.term, word.exact, *word.subwords)]
    return found + [(one.term, words[one.first].start, words[one.first + one.size - 1].end) for one in compounds]


@quick
@given(st.lists(TEXTS, min_size=1, max_size=3))
def test_every_term_is_marked_wherever_the_analyser_finds_it(texts):
    analysed = list(map(terms_with_spans, texts))
    for sought in {term for term, *_ in analysed[0]}:
        for terms, spans in zip(analysed, snippet_kernel().mark(texts, [(sought,)]), strict=True):
            expected = {at for term, start, end in terms if term == sought for at in range(start, end)}
            assert [at for span in spans for at in range(*span)] == sorted(expected)


def test_a_word_is_marked_however_stemming_respells_it():
    text = "dying skies lying cried possibility happy hoping ugly early rationalization sensitivity decency biologist"
    for word in analyse_text(text).words:
        assert snippet_kernel().mark([text], [(word.term,)]) == [[(word.start, word.end)]]


def test_a_phrase_is_marked_only_where_its_words_follow_each_other():
    texts = ["đỏ: red, wines", "red old wine", "wine red", "red", "wine"]
    assert snippet_kernel().mark(texts, [("red", "wine")]) == [[(4, 7), (9, 14)], [], [], [], []]
