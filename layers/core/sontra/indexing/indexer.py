"""The index function: brings every shard that this region holds up to date, as its home or as a replica.

It is told nothing and works out what is left to do, so it may run at any time, twice, or beside itself.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count

from sontra.cluster.placement import possible_holders, with_new_epoch
from sontra.cluster.publishing import sync_root
from sontra.cluster.repair.lost_shards import is_a_loss, record_emptied, record_rollback, was_rolled_back
from sontra.cluster.repair.objects import repair_object
from sontra.cluster.replication import drop_copies, follow, lagging_replicas, newer_copy, surplus_copies, went_back
from sontra.cluster.root import Root, read_root
from sontra.cluster.state import ClusterState, read_cluster_state, read_other_roots
from sontra.errors import Conflict, Damaged, SontraError, Unavailable
from sontra.indexing.batches import Batch, start_indexing, waiting_batches
from sontra.indexing.shard_writer import STEP_BYTES, Writer
from sontra.ledger.duty_locks import duty_lock
from sontra.ledger.membership import Shard, change_membership
from sontra.node import Node

Step = Callable[[], None]

_STEP_SECONDS = 120
_TURN_SECONDS = 300
_CROWDED_PARTS = 24
_FAILED_ROUNDS = 3


def handle(node: Node, payload: bytes, deadline: float) -> bytes:
    # What does not fit in its time is left to the next tick.
    catch_up(node, deadline, hops=int(payload or 0))
    return b""


def catch_up(node: Node, deadline: float, rounds: int | None = None, hops: int = 0) -> bool:
    """Work until nothing is left, and say whether that is so. If another function is at it, leave it to that one.

    Whoever has the turn looks again after giving it up, so a batch that came meanwhile is not overlooked.
    """
    failures: list[SontraError] = []
    for done in count():
        cluster = read_other_roots(node, sync_root(node, node.region))
        if done:
            start_indexing(node, lagging_replicas(node, cluster), hops + 1)
        steps = _pending_steps(node, cluster)
        if not steps:
            return True
        if done == rounds or len(failures) == _FAILED_ROUNDS or (done and not has_time(node, deadline)):
            break
        with duty_lock(node, "shards", _TURN_SECONDS) as mine:
            if not mine:
                return False
            _record_rollbacks(node, cluster)
            errors = [error for step in steps if (error := _attempt(node, step))]
        failures = [*failures, errors[0]] if len(errors) == len(steps) else []
    if failures and not isinstance(failures[-1], Conflict):
        raise failures[-1]
    return False


def has_time(node: Node, deadline: float) -> bool:
    """Whether another step may be begun."""
    return node.clock.now() + _STEP_SECONDS <= deadline


@contextmanager
def pausing_writes(node: Node, deadline: float) -> Iterator[Root]:
    """Wait for the index function to finish its step and keep it out, then start it for what came meanwhile.

    Gives the root, into which the ledger has just been mirrored.
    """
    began = node.clock.now()
    while True:
        with duty_lock(node, "shards", _TURN_SECONDS) as mine:
            if mine:
                yield sync_root(node, node.region)
                break
        if node.clock.now() > deadline:
            raise Conflict("the index function was busy for all of upkeep's time")
        # Each pause is a small share of the wait so far, since a command ends that much later.
        node.clock.sleep(min(0.005 + (node.clock.now() - began) / 50, 1))
    cluster = read_cluster_state(node)
    start_indexing(node, lagging_replicas(node, cluster))
    if _pending_steps(node, cluster):
        start_indexing(node, [node.region])


def _pending_steps(node: Node, cluster: ClusterState) -> list[Step]:
    """At most one step for each shard."""
    shards = cluster.membership.shards
    waiting = waiting_batches(node, cluster) if any(shard.home == node.region for shard in shards) else []
    steps = [
        _home_step(node, cluster, shard, waiting) if shard.home == node.region else _replica_step(node, cluster, shard)
        for shard in shards
        if node.region in shard.holders
    ]
    if surplus := surplus_copies(node, cluster):
        steps.append(partial(drop_copies, node, cluster, surplus))
    return [step for step in steps if step]


def _record_rollbacks(node: Node, cluster: ClusterState) -> None:
    """Before a home publishes, after which its manifest no longer shows it."""
    for shard in cluster.membership.shards:
        if shard.home == node.region and was_rolled_back(node, cluster, shard):
            record_rollback(node, shard)


def _attempt(node: Node, step: Step) -> SontraError | None:
    try:
        step()
    except Damaged as error:
        repair_object(node, node.region, read_root(node.bucket), error.name)
        return error
    except (Conflict, Unavailable) as error:
        return error
    return None


def _replica_step(node: Node, cluster: ClusterState, shard: Shard) -> Step | None:
    newer = newer_copy(node, cluster, shard)
    return partial(follow, node, cluster, shard, *newer) if newer else None


def _home_step(node: Node, cluster: ClusterState, shard: Shard, waiting: list[Batch]) -> Step | None:
    writer = Writer(node, cluster.roots[node.region], shard)
    own = cluster.manifest(node.region, shard)
    if own is None:
        return _first_step(writer, cluster)
    if own.epoch != shard.epoch:
        return partial(writer.adopt, cluster) if own.epoch < shard.epoch else None
    if went_back(node, cluster, shard):
        return partial(_raise_epoch, node, shard)
    if step := _taking_step(writer, cluster):
        return step
    if not {batch.name for batch in waiting} <= set(own.batches):
        return partial(_index_and_merge, writer, cluster, waiting)
    if (given_up := own.slots - {*shard.slots, *shard.taking}) and cluster.agreed:
        return partial(writer.advance, slots=own.slots - given_up)
    return None


def _first_step(writer: Writer, cluster: ClusterState) -> Step | None:
    """Starting from nothing is right only if no region has anything of the shard, so all must have been asked."""
    shard, membership = writer.shard, cluster.membership
    if shard.slots and (cluster.unreachable or cluster.is_orphaned(shard)):
        return None
    if shard.slots and not cluster.highest(shard, cluster.roots):
        if not cluster.roots.keys() >= set(membership.live):
            return None
        if possible_holders(membership, shard) - set(membership.live) and is_a_loss(writer.node, membership, shard):
            # Whatever copy comes back with such a region is an old one, so the loss is told all the same.
            return None if shard.id in membership.emptied else partial(record_emptied, writer.node, shard)
    return partial(writer.adopt, cluster)


def _raise_epoch(node: Node, shard: Shard) -> None:
    change_membership(node, lambda current: with_new_epoch(current, shard.id) if shard in current.shards else current)


def _taking_step(writer: Writer, cluster: ClusterState) -> Step | None:
    lacking = set(writer.shard.taking) - writer.manifest.slots
    givers = [shard for shard in cluster.membership.shards if shard.pool == writer.shard.pool]
    if unowned := lacking.difference(*(giver.slots for giver in givers)):
        return partial(writer.take, None, frozenset(unowned))
    for giver in givers:
        slots = sorted(lacking.intersection(giver.slots))
        found = cluster.highest(giver, sorted(giver.replicas, key=lambda region: region != writer.node.region))
        if slots and found and found[1].epoch == giver.epoch:
            region, manifest = found
            weight = sum(part.weight for part in manifest.parts)
            some = frozenset(slots[: max(1, STEP_BYTES * len(manifest.slots) // (weight + 1))])
            return partial(writer.take, manifest.shard_copy(writer.node.bucket_of(region), some), some)
    return None


def _index_and_merge(writer: Writer, cluster: ClusterState, waiting: list[Batch]) -> None:
    """New pages come before merging, until there are so many parts that queries would suffer."""
    writer.index(waiting)
    while len(writer.manifest.parts) > 1:
        more = {batch.name for batch in waiting_batches(writer.node, cluster)} - set(writer.manifest.batches)
        if (more and len(writer.manifest.parts) <= _CROWDED_PARTS) or not writer.merge():
            return
