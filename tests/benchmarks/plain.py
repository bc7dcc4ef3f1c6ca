"""Plain BM25, top ten with a count, beside tantivy-py, bm25s and rank-bm25.

    python -m tests.benchmarks.plain DATA [--python-peers]

Every word counts; the queries are timed with and without their stop words.
Sontra also reads the ten ids and titles; the peers give only numbers.
bm25s and rank-bm25 take minutes and gigabytes to build, so they run only when asked.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import sontra
from sontra.index.cache import Cache
from sontra.kernel.scored_terms import ScoredTerm
from sontra.text.english import STOP_WORDS
from tests.benchmarks.peer import Tantivy, documents_of
from tests.benchmarks.workload import drawn, in_turns, milliseconds, summary


class CompressedOnly(Cache):
    def put_all(self, kind, items):
        super().put_all(kind, [item for item in items if not isinstance(item[1], ScoredTerm)])


def searcher(engine, cache):
    engine.router.collection.roots.cache = cache
    return partial(engine.search, ranking="bm25", snippets=False, facets=False)


def time_python_peers(documents, queries):
    import bm25s
    import Stemmer
    from rank_bm25 import BM25Okapi

    def tokens(texts, **options):
        return bm25s.tokenize(texts, stopwords=None, stemmer=stemmer, show_progress=False, **options)

    stemmer = Stemmer.Stemmer("english")
    corpus = tokens([f"{document.title} {document.text}" for document in documents])
    reference = BM25Okapi(corpus.ids)
    numbered = [
        ([corpus.vocab.get(word) for word in tokens(text, return_ids=False)[0]], {}) for text, _ in queries[:20]
    ]
    yield (
        "rank-bm25 (20 queries)",
        milliseconds(lambda words: np.argpartition(reference.get_scores(words), -10), numbered),
    )
    reference = None
    sparse = bm25s.BM25()
    sparse.index(corpus, show_progress=False)
    search = lambda text: sparse.retrieve(tokens(text, return_ids=False), k=10, show_progress=False)  # noqa: E731
    yield "bm25s (no count)", milliseconds(search, queries)


def compare(data, peer, queries, others=()):
    with sontra.open(data) as one, sontra.open(data) as other:
        searches = [peer.top_ten, searcher(one, Cache(2 << 30)), searcher(other, CompressedOnly())]
        in_turns(searches, queries)
        theirs, decoded, compressed = in_turns(searches, queries)
    rows = [
        ("tantivy", theirs),
        ("sontra, postings decoded", decoded),
        ("sontra, compressed only", compressed),
        *others,
    ]
    for name, times in rows:
        print(f"{name:26} {summary(times)} | {times.mean() / theirs.mean():.2f} times tantivy's")


def main(scratch, data, python_peers=""):
    with sontra.open(data) as engine:
        documents = documents_of(engine)
    queries = drawn(documents, 1000, seed=3)["words"]
    peer = Tantivy(Path(scratch), documents)
    print("Without stop words")
    telling = (" ".join(word for word in text.split() if word not in STOP_WORDS) for text, _ in queries)
    compare(data, peer, [(text, {}) for text in telling if text])
    print("As drawn")
    compare(data, peer, queries, time_python_peers(documents, queries) if python_peers else ())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder, *sys.argv[1:])
