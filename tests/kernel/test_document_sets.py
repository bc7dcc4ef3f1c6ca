import numpy as np
import pytest

from sontra.errors import Damaged
from sontra.kernel.document_sets import Codes, DocumentSet, count_renumbered


@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.uint32, np.int64])
@pytest.mark.parametrize("size", [0, 1, 64, 65, 1000])
def test_a_set_answers_as_its_flags_would(size, kind):
    rng = np.random.default_rng(size)
    flags, others, table = rng.random(size) < 0.6, rng.random(size) < 0.5, rng.random(200) < 0.5
    codes = rng.integers(200, size=size).astype(kind)
    documents = DocumentSet.where(flags)
    for found, wanted in [
        (DocumentSet.of(size, flags.nonzero()[0]), flags),
        (DocumentSet.full(size), flags | True),
        (DocumentSet.full(size) - documents, ~flags),
        (documents & DocumentSet.where(others), flags & others),
        (documents - DocumentSet.where(others), flags & ~others),
        (documents.without(others.nonzero()[0]), flags & ~others),
        (documents.filtered(Codes(codes), table), flags & table[codes]),
    ]:
        assert (len(found), found.listed().tolist()) == (wanted.sum(), wanted.nonzero()[0].tolist())
    assert documents.code_counts(Codes(codes), 200).tolist() == np.bincount(codes[flags], minlength=200).tolist()


@pytest.mark.parametrize("codes", [[0, 1, 2], [0, 1]])
def test_a_column_with_an_unknown_code_or_too_few_is_damaged(codes):
    documents, column = DocumentSet.where(np.ones(3, bool)), Codes(np.array(codes, np.uint8))
    with pytest.raises(Damaged):
        documents.filtered(column, np.ones(2, bool))
    with pytest.raises(Damaged):
        documents.code_counts(column, 2)


@pytest.mark.parametrize("share", [0, 0.02, 0.5, 1])
def test_several_sets_are_counted_together_under_new_numbers(share):
    rng, sets, expected = np.random.default_rng(0), [], np.zeros(7, np.int64)
    for size, kind in ((4200, np.uint8), (65, np.uint16)):
        flags, codes = rng.random(size) < share, rng.integers(5, size=size).astype(kind)
        numbers = rng.integers(7, size=5).astype(np.uint32)
        sets.append((DocumentSet.where(flags), Codes(codes), Codes(numbers)))
        expected += np.bincount(numbers[codes[flags]], minlength=7)
    assert count_renumbered(sets, 7).tolist() == expected.tolist()
