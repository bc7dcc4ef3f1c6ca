import pytest

from sontra.kernel.library import ffi, lib

BODY, NEXT_BODY = 9 << 32, 25 << 32


def best(*marks, sections=(), edges=()):
    lists = [*marks, (sections, 0), (edges, 0)]
    held = [(ffi.new("int64_t[]", [BODY + at for at in words]), len(words), weight) for words, weight in lists]
    chosen = ffi.new("int64_t[]", [BODY, NEXT_BODY])
    assert lib.choose_passages(held, len(held), chosen, 2) == lib.OK
    own, other = chosen
    assert other == NEXT_BODY
    return own - BODY


def test_the_window_with_most_weight_wins_and_of_equals_the_first():
    assert best(([5, 100, 200], 1.0), ([103, 203], 1.0)) == 100
    assert best(([5, 100], 1.0), ([103], 1.0), ([300], 3.0)) == 300


def test_words_count_more_when_close_repeated_or_under_a_heading():
    assert best(([5, 100], 1.0), ([20, 101], 1.0)) == 100
    assert best(([5, 100, 110], 1.0)) == 100
    assert best(([5, 100], 1.0), sections=[98]) == 100
    assert best(([5, 100], 1.0), sections=[102]) == 5


def test_a_word_beyond_the_window_adds_nothing():
    assert best(([5, 100], 1.0), ([29, 123], 1.0)) == 100


def test_hidden_words_are_never_chosen():
    assert best(([10, 19, 20], 1.0), edges=[10, 20]) == 20
    assert best(([12], 1.0), edges=[10]) == 0
    assert best(([3], 1.0), edges=[0, 7]) == 7


def test_only_a_terms_first_positions_are_weighed():
    assert best((range(0, 30_000, 100), 1.0), ([29_901], 0.5)) == 0


@pytest.mark.parametrize(("body", "lists"), [(-1, 2), (BODY, 1)])
def test_arguments_that_lead_outside_are_refused(body, lists):
    assert lib.choose_passages([()] * lists, lists, [body], 1) == lib.BAD_ARGUMENT
