import re

from hypothesis import given
from hypothesis import strategies as st

from sontra.kernel.cues import Cues, Step

LETTERS = st.text("abc", min_size=1, max_size=2)
PATTERNS = st.lists(st.lists(st.tuples(LETTERS, st.text("abc", max_size=2)), min_size=1, max_size=4), max_size=3)


@given(PATTERNS, st.text("abcd", max_size=12))
def test_cues_end_where_the_same_regular_expressions_do(patterns, text):
    cues = Cues(*([Step(first.encode(), more.encode()) for first, more in pattern] for pattern in patterns))
    sources = ["".join(f"[{first}][{more}-]*" for first, more in one[:-1]) + f"[{one[-1][0]}]$" for one in patterns]
    expected = [end for end in range(len(text)) if any(re.search(source, text[: end + 1]) for source in sources)]
    assert cues.ends(text.encode()).tolist() == expected
