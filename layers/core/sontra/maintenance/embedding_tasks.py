"""When upkeep embeds: a step for somebody who waits, or what the schedule has due."""

from sontra.cluster.repair.objects import repair_anywhere
from sontra.cluster.root import Root, read_root
from sontra.cluster.state import read_cluster_state
from sontra.errors import Conflict, Damaged, SontraError
from sontra.index.parts import OBJECTS
from sontra.indexing.indexer import has_time
from sontra.logs import log
from sontra.maintenance.lacking_vectors import parts_to_embed
from sontra.maintenance.task_state import TaskState, read_state, write_state
from sontra.node import Node

_TURN_SECONDS = 300
_RETRY_SECONDS = 300
_STUDY_SECONDS = 300
"""Crawled pages wait so long for their site to be studied, since that changes their passages."""


def embed_awaited(node: Node, deadline: float) -> bool:
    """One step, so that the caller can tell how far it is. Says whether nothing is left."""
    from sontra.maintenance.embedding import embed_some

    try:
        worked = embed_some(node, deadline, is_awaited=True)
    except (Conflict, Damaged):
        raise  # the task repairs what it can, and runs again
    except SontraError as error:
        _note_failure(node, str(error))
        raise
    if worked is None:
        node.clock.sleep(node.platform.poll_interval)
    else:
        _note_failure(node, "")
    return not parts_to_embed(read_root(node.bucket), node.region)


def _note_failure(node: Node, reason: str) -> None:
    """For the status, since no schedule may ever run here."""
    if (state := read_state(node)).embedding_failure != reason:
        state.embedding_failure = reason
        write_state(node, state)


def is_embedding_due(root: Root, region: str, state: TaskState, now: float) -> bool:
    return state.embed_after <= now and bool(parts_to_embed(root, region))


def embed_if_due(node: Node, root: Root, state: TaskState, deadline: float) -> None:
    """It stops early, since the other tasks wait for its turn to end."""
    if not is_embedding_due(root, node.region, state, now := node.clock.now()):
        return
    from sontra.maintenance.embedding import embed_some

    # Recorded beforehand, so that work which kills its function is not paid for again every minute.
    state.embed_after = now + _RETRY_SECONDS
    write_state(node, state)
    crawled = not 0 < state.rank_at <= now + _STUDY_SECONDS
    try:
        while node.clock.now() < now + _TURN_SECONDS and has_time(node, deadline):
            if not embed_some(node, deadline, is_awaited=False, crawled=crawled):
                break
    except SontraError as error:
        if not _is_passing(node, error):
            state.embed_after, state.embedding_failure = node.clock.now() + _RETRY_SECONDS, str(error)
            log("embedding_failed", reason=str(error))
            return
    state.embed_after, state.embedding_failure = 0, ""


def _is_passing(node: Node, error: SontraError) -> bool:
    if isinstance(error, Damaged) and error.name.startswith(OBJECTS):
        return repair_anywhere(node, read_cluster_state(node), error.name)
    return isinstance(error, Conflict)
