import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sontra.kernel.chunk_table import ChunkTable, KnownChunks

CHUNK = re.compile(rb"[^\0 ]{1,1024}[\x80-\xbf]*")
PIECES = st.sampled_from([" ", "\0", "a", "b", "abcdefg", "abcdefgh", "ầ", "x" * 1022])


def check(*texts):
    table, numbers = ChunkTable(b"\0 "), {}
    for text in texts:
        expected = [(numbers.setdefault(one[0], len(numbers)), one.start()) for one in CHUNK.finditer(text)]
        assert list(zip(*table.number(text), strict=True)) == expected
    assert table.joined() == b"".join(chunk + b"\0" for chunk in numbers)


@given(st.lists(st.lists(PIECES).map("".join).map(str.encode), max_size=3))
def test_chunks_are_numbered_in_the_order_of_their_first_use(texts):
    check(*texts)


def test_chunks_keep_their_numbers_as_the_table_grows():
    text = b" ".join(b"%s%d" % (start, number) for number in range(3000) for start in (b"", b"the-same-start-"))
    check(text, text)


def test_a_long_run_is_cut_between_characters():
    table = ChunkTable(b"\0")
    table.number(("x" * 1023 + "ầy").encode())
    assert table.joined().decode() == "x" * 1023 + "ầ\0y\0"


def test_spans_share_the_numbers_of_chunks_and_must_lie_in_the_text():
    table = ChunkTable(b" ")
    table.number(b"a b")
    assert table.number_spans(b"ab", np.array([[1, 2], [0, 2], [0, 1]])).tolist() == [1, 2, 0]
    for span in [1, 1], [1, 3], [-1, 1]:
        with pytest.raises(ValueError, match="do not fit"):
            table.number_spans(b"ab", np.array([span]))


def test_only_whole_known_chunks_are_found():
    known = KnownChunks(b" ", b"a b a c d e f g h something-long")
    texts = [b"b ab something-lone b something-long", b"", b"a", b"c"]
    assert known.among(texts).tolist() == [[1 << 1 | 1 << 8], [0], [1], [1 << 2]]
