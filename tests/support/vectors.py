"""Documents with vectors, and shards that are searched with a given vector whatever the router would choose."""

import numpy as np
from msgspec.structs import replace

from sontra.index.vectors.keeping import digest_of, with_rows
from sontra.index.vectors.rows import quantised
from sontra.search.messages import Similarity
from sontra.text.passages import passages_of
from tests.support.index import Index
from tests.support.models import vector_of

MODEL = "model@1"


def embedded(record, embed=vector_of, model=MODEL):
    def with_vectors(document):
        texts = [passage.text for passage in passages_of(document)]
        rows = quantised(np.array(list(map(embed, texts)), np.float32))
        return with_rows(document, model, dict(zip(map(digest_of, texts), map(bytes, rows), strict=True)))

    return replace(record, documents=tuple(map(with_vectors, record.documents)))


def similarity(vector, model=MODEL, **fields):
    return Similarity(model, (vector / np.linalg.norm(vector)).astype("<f4").tobytes(), **fields)


class VectorIndex(Index):
    """`answers` are those of the last round of calls."""

    meaning = None

    def scatter(self, query, deadline=None):
        gathered = super().scatter(replace(query, meaning=self.meaning), deadline)
        self.answers = gathered.answers
        return gathered

    def near(self, text, floor=0.2, weight=10.0, **fields):
        self.meaning = similarity(vector_of(text), floor=floor, weight=weight, **fields)
        return self
