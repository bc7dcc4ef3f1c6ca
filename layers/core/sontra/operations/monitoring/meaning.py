"""How search by meaning stands: its model, and how many documents have their vectors."""

from contextlib import suppress

from sontra.cluster.copies import reachable_shard_copies
from sontra.cluster.state import read_cluster_state
from sontra.errors import Unavailable
from sontra.ledger.settings import read_settings
from sontra.maintenance.lacking_vectors import count_lacking, is_withheld
from sontra.maintenance.task_state import read_state
from sontra.node import Node
from sontra.operations.changes import MeaningStatus


def meaning_status(node: Node) -> MeaningStatus:
    """From the manifests, so counts are estimates while there is work left."""
    if (meaning := read_settings(node).meaning) is None:
        return MeaningStatus(False)
    cluster = read_cluster_state(node)
    segments = [one for copy in reachable_shard_copies(node, cluster) for part in copy.parts for one in part.segments]
    withheld = sum(one.searchable for one in segments if is_withheld(one, meaning))
    waiting = sum(min(count_lacking(one, meaning), max(one.searchable, 1)) for one in segments)
    embedded = max(sum(one.searchable for one in segments) - withheld - waiting, 0)
    failures = []
    for region in cluster.membership.live if waiting else ():
        with suppress(Unavailable):
            failures.append(read_state(node, region).embedding_failure)
    endpoint = meaning.endpoint.partition("?")[0] or None
    return MeaningStatus(True, meaning.name, endpoint, embedded, waiting, withheld, next(filter(None, failures), None))
