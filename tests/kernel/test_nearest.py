import numpy as np
import pytest

from sontra.errors import Damaged
from sontra.index.vectors.rows import quantised, restored, with_words
from sontra.kernel.document_sets import DocumentSet
from sontra.kernel.nearest import MOST_DIMENSIONS, UNSEEN, QueryVector, RowBlock, compare_rows


def unit_vectors(count, dimensions, seed=1):
    vectors = np.random.default_rng(seed).normal(size=(count, dimensions)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def everyone(size):
    return DocumentSet.where(np.ones(size, bool))


@pytest.mark.parametrize("dimensions", [2, 31, 32, 33, 100, 384])
def test_each_allowed_document_gets_the_cosine_and_word_of_its_nearest_row(dimensions):
    vectors, query = unit_vectors(60, dimensions), unit_vectors(1, dimensions, seed=2)[0]
    rows, owners = quantised(vectors), np.arange(60, dtype=np.uint32) % 20
    blocks = [RowBlock(with_words(rows[first : first + 30], np.arange(first, first + 30)), first) for first in (30, 0)]
    allowed = np.arange(21) != 3
    similarities, words = compare_rows(QueryVector(query), blocks, owners, DocumentSet.where(allowed))
    seen = allowed[:20].nonzero()[0]
    assert similarities[[3, 20]].tolist() == [UNSEEN, UNSEEN]
    assert similarities[seen] == pytest.approx((vectors @ query).reshape(3, 20).max(axis=0)[seen], abs=0.01)
    assert similarities[seen] == pytest.approx((restored(rows) @ query)[words[seen]], abs=0.001)


def test_the_largest_products_do_not_overflow():
    ones = np.ones((1, MOST_DIMENSIONS), np.float32)
    block = with_words(quantised(-ones), np.zeros(1))
    assert compare_rows(QueryVector(ones[0]), [RowBlock(block, 0)], np.zeros(1), everyone(1))[0] == pytest.approx([-1])


def test_of_equal_rows_the_earlier_passage_wins():
    rows = quantised(unit_vectors(1, 8).repeat(3, axis=0))
    block = with_words(rows, np.array([9, 4, 7]))
    assert compare_rows(QueryVector(unit_vectors(1, 8)[0]), [RowBlock(block, 0)], np.zeros(3), everyone(1))[1] == [4]


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_a_query_without_a_direction_is_near_nothing(value):
    block = with_words(quantised(unit_vectors(1, 8)), np.zeros(1))
    assert compare_rows(QueryVector(np.full(8, value, np.float32)), [RowBlock(block, 0)], np.zeros(1), everyone(1))[
        0
    ] == [0]


@pytest.mark.parametrize(("cut", "first", "owner"), [(1, 0, 0), (0, 1, 0), (0, 0, 5)])
def test_rows_that_do_not_fit_their_directory_are_damage(cut, first, owner):
    block = with_words(quantised(unit_vectors(2, 8)), np.zeros(2))[cut:]
    with pytest.raises(Damaged):
        compare_rows(QueryVector(unit_vectors(1, 8)[0]), [RowBlock(block, first)], np.full(2, owner), everyone(5))
