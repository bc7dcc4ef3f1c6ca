"""Grouping a segment's vectors by spherical k-means, so that a query need read only the groups nearest to it."""

import numpy as np

from sontra.index.sequences import Floats, Ints, run_starts
from sontra.index.vectors.rows import Rows, restored

CLUSTER_ROWS = 128
"""On average."""
_SAMPLED_ROWS = 32
"""For each cluster."""
_ROUNDS = 5
_CHUNK_ROWS = 4096


def clustered(rows: Rows) -> tuple[Floats, Ints]:
    """The centroids, with near ones side by side, and each row's cluster. None is empty."""
    count, random = max(len(rows) // CLUSTER_ROWS, 1), np.random.default_rng(0)
    centroids = restored(rows[random.choice(len(rows), count, replace=False)])
    for _ in range(_ROUNDS):
        sample = rows[random.choice(len(rows), min(count * _SAMPLED_ROWS, len(rows)), replace=False)]
        centroids = _means(sample, _nearest(sample, centroids), centroids)
    clusters = _nearest(rows, centroids)
    centroids = _means(rows, clusters, centroids)
    order = _chained(centroids, np.bincount(clusters).nonzero()[0])
    numbers = np.zeros(count, np.int64)
    numbers[order] = np.arange(len(order))
    return centroids[order], numbers[clusters]


def _nearest(rows: Rows, centroids: Floats) -> Ints:
    chunks = (restored(rows[first : first + _CHUNK_ROWS]) for first in range(0, len(rows), _CHUNK_ROWS))
    return np.concatenate([(chunk @ centroids.T).argmax(axis=1) for chunk in chunks])


def _means(rows: Rows, clusters: Ints, former: Floats) -> Floats:
    """Of unit length. A cluster without rows keeps its former centroid."""
    order, sums = clusters.argsort(kind="stable"), former.copy()
    for members in np.split(order, run_starts(clusters[order])[1:]):
        sums[clusters[members[0]]] = restored(rows[members]).sum(axis=0)
    means: Floats = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
    return means


def _chained(centroids: Floats, used: Ints) -> list[int]:
    """An order in which neighbours are alike, so that the clusters which a query reads join into few ranges.

    Links are made from the most alike pair down, between the ends of chains.
    """
    likeness = centroids[used] @ centroids[used].T
    likeness = np.maximum(likeness, likeness.T)  # rounding must not leave every pair one-sided
    np.fill_diagonal(likeness, -np.inf)
    chains = {end: [end] for end in range(len(used))}
    while len(next(iter(chains.values()))) < len(used):
        ends = np.array(list(chains))
        among = likeness[np.ix_(ends, ends)]
        partners = among.argmax(axis=1)
        for at in (partners[partners] == np.arange(len(ends))).nonzero()[0].tolist():
            one, other = int(ends[at]), int(ends[partners[at]])
            if one in chains and other in chains and chains[one] is not chains[other]:
                head, tail = chains.pop(one), chains.pop(other)
                joined = (head if head[-1] == one else head[::-1]) + (tail if tail[0] == other else tail[::-1])
                chains[joined[0]] = chains[joined[-1]] = joined
                likeness[joined[0], joined[-1]] = likeness[joined[-1], joined[0]] = -np.inf
    order: list[int] = used[next(iter(chains.values()))].tolist()
    return order
