"""Vectors for more passages than a small machine can embed, and how they compare with the model's own.

    python -m tests.benchmarks.stand_ins CACHE BEIR_FOLDER...

A text's stand-in is the mean of the default model's input rows for its tokens, less the mean of all passages. This
embeds the folders' passages and queries both ways, and gives the share of the exact top ten that clusters find.
"""

import json
import sys
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from sontra.index.vectors.clustering import clustered
from sontra.index.vectors.rows import quantised, restored
from sontra.meaning.bundle import read_bundle
from sontra.meaning.encoder import Encoder
from sontra.meaning.messages import unit_rows
from sontra.meaning.preparing import prepare
from sontra.records import Document
from sontra.text.passages import passages_of

SHARES = (0.08, 0.16, 1.0)


def token_means(bundle, texts):
    tokenizer = Tokenizer.from_str(bundle.tokenizer)
    tokenizer.padding = None
    tokenizer = tokenizer.compile()
    scales = np.frombuffer(bundle.token_scales, np.float32)
    rows = np.frombuffer(bundle.tokens, np.int8).reshape(len(scales), -1)
    means = np.empty((len(texts), rows.shape[1]), np.float16)
    for number, text in enumerate(texts):
        tokens = np.array(tokenizer.encode(text).ids[: bundle.usage.most_tokens])
        means[number] = scales.take(tokens) / len(tokens) @ rows.take(tokens, axis=0).astype(np.float32)
    return means


def centred(passages, queries):
    centre = passages.mean(axis=0, dtype=np.float64).astype(np.float32)
    return unit_rows(passages - centre), unit_rows(queries - centre)


def cached(path, make):
    if not path.exists():
        np.save(path, make())
    return np.load(path)


def lines_of(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def texts_of(folder):
    """Its distinct passages, and its first 300 queries."""
    documents = (
        Document("", title=one.get("title", ""), text=one["text"]) for one in lines_of(folder / "corpus.jsonl")
    )
    passages = dict.fromkeys(passage.text for one in documents for passage in passages_of(one))
    return list(passages), [one["text"] for one in lines_of(folder / "queries.jsonl")[:300]]


def recalls(passages, queries):
    """For each share of the rows that is read."""
    rows = quantised(passages)
    centroids, clusters = clustered(rows)
    order, sizes = (-queries @ centroids.T).argsort(axis=1), np.bincount(clusters)
    before = np.take_along_axis(sizes[order].cumsum(axis=1) - sizes[order], order.argsort(axis=1), 1)[:, clusters]
    exact, seen = queries @ passages.T, queries @ restored(rows).T
    tenth = np.partition(exact, -10, axis=1)[:, [-10]]
    found = (np.where(before < share * len(rows), seen, -2).argpartition(-10, axis=1)[:, -10:] for share in SHARES)
    return [(np.take_along_axis(exact, best, 1) >= tenth).mean() for best in found]


def main(kept, *folders):
    prepared = prepare()
    bundle = read_bundle(prepared.meaning.stored, prepared.data)
    encoder, real, cheap = Encoder(bundle), ([], []), ([], [])
    for folder in map(Path, folders):
        for number, (kind, texts) in enumerate(zip(("passage", "query"), texts_of(folder), strict=True)):
            file = Path(kept, f"{folder.name}-{kind}.npy")
            real[number].append(cached(file, lambda texts=texts, kind=kind: unit_rows(encoder.embed(texts, kind))))
            cheap[number].append(token_means(bundle, texts))
    passages, queries = map(np.concatenate, real)
    print(f"{len(passages):,} passages, {len(queries):,} queries; reading", *(f"{share:.0%}" for share in SHARES))
    for name, vectors in (("real", (passages, queries)), ("stand-ins", centred(*map(np.concatenate, cheap)))):
        print(f"{name:10}", *(f"{recall:.3f}" for recall in recalls(*vectors)))


if __name__ == "__main__":
    main(*sys.argv[1:])
