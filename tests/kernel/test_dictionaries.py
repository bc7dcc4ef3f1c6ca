import random

import msgspec
import pytest

from sontra.errors import Damaged
from sontra.kernel.dictionaries import find_row, find_terms

rng = random.Random(0)
SUFFIXED = [f"ab\x04{number:02}" for number in range(12)]
TERMS = sorted(["a", "ab", "abc", "b\x04al", "việt", "x" * 40, "y" * 300, *SUFFIXED])
COUNTS = [[rng.getrandbits(rng.choice([6, 8, 16, 32, 40])) for _ in TERMS] for _ in range(2)]
FIRSTS = [0, 3, 4, 16]
SPANS = [[(rng.getrandbits(34), rng.getrandbits(12)) for _ in FIRSTS] for _ in range(2)]
BLOCK = msgspec.msgpack.encode([TERMS, *COUNTS, FIRSTS, *SPANS])


def found(term, with_suffixes, block=BLOCK):
    return [entry for *_, entry in find_terms([block], [(None, "the-object", term.encode(), with_suffixes)])]


def entry(term, has_suffix):
    at = TERMS.index(term)
    group = max(number for number, first in enumerate(FIRSTS) if first <= at)
    postings, positions = ((*SPANS[n][group], sum(COUNTS[n][FIRSTS[group] : at]), COUNTS[n][at]) for n in range(2))
    return has_suffix, *postings, *positions


@pytest.mark.parametrize("term", [*TERMS[:3], *TERMS[-5:], "", "b", "abcd", "viet"])
def test_a_term_is_found_with_its_suffixes_only_if_they_are_wanted(term):
    own = [entry(term, False)] if term in TERMS else []
    assert found(term, False) == own
    assert found(term, True) == own + [entry(one, True) for one in TERMS if one.startswith(term + "\x04")]
    row = [counts[TERMS.index(term)] for counts in COUNTS] if own else None
    assert find_row(BLOCK, "the-object", term.encode(), 2) == row


def test_a_block_that_is_cut_short_or_of_another_shape_is_an_error_that_names_the_object():
    shapes = [TERMS], [[1], *COUNTS, FIRSTS, *SPANS], [TERMS, [], [], FIRSTS, *SPANS], [TERMS, *COUNTS, [5], *SPANS]
    for block in [*(BLOCK[:size] for size in range(0, len(BLOCK), 7)), *map(msgspec.msgpack.encode, shapes)]:
        with pytest.raises(Damaged, match="the-object"):
            found("ab", True, block)
