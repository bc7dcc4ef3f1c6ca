import numpy as np
import pytest

from sontra.errors import Damaged
from sontra.kernel.document_counts import count_by_topic

TOPICS = np.array([1, 0, -1, 1])


def test_a_document_counts_once_for_a_term_whatever_its_fields():
    gaps = np.array([0, 0, 1, 1, 1, 0, 2, 0, 3])
    assert count_by_topic(gaps, np.array([6, 2, 0, 1]), TOPICS, 2).tolist() == [[0, 1, 2], [0, 0, 1], [3, 1, 1]]


@pytest.mark.parametrize(("gaps", "sizes"), [([2, 2], [2]), ([1], [2])])
def test_postings_that_lead_outside_are_damage(gaps, sizes):
    with pytest.raises(Damaged):
        count_by_topic(np.array(gaps), np.array(sizes), TOPICS, 2)
