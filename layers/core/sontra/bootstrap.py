"""Putting the logic on a backend: an engine in a folder, or a deployed one."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from sontra.backends.folder import Folder
from sontra.backends.local_invoker import LocalInvoker
from sontra.cluster.root import ROOT, read_root
from sontra.errors import Damaged, Unavailable
from sontra.handlers import bind
from sontra.ledger.membership import has_membership
from sontra.node import Changes, Handler, Node
from sontra.platforms import EMBEDDED
from sontra.ports import Invoker

if TYPE_CHECKING:
    from sontra.backends.stack import Deployment
    from sontra.engine import Engine

DEFAULT_REGION = "local"


def open_folder(
    path: Path | str,
    *,
    create: bool = False,
    regions: Sequence[str] = (),
    replicas: str | None = None,
    invoking: Callable[[Invoker], Invoker] = lambda invoker: invoker,
) -> "Engine":
    """The embedded engine in a folder. With `create`, it is made if need be, and given these regions and replicas.

    `invoking` may put something in front of the invoker that runs functions in this process.
    """
    from sontra.engine import Engine

    folder = Folder(Path(path))
    folder.open(create=create)
    nodes: dict[str, Node] = {}
    root_changes = Changes()

    def node_of(region: str) -> Node:
        return nodes.get(region) or nodes.setdefault(
            region, Node(region, folder.table, folder.bucket_of, invoking(invoker), EMBEDDED, root_changes=root_changes)
        )

    def close() -> None:
        invoker.close()
        folder.table.close()

    invoker = LocalInvoker(cache(lambda region, function: bind(node_of(region), function)))
    region = _working_region(folder) or (*folder.used_regions(), *regions, *folder.regions(), DEFAULT_REGION)[0]
    if create:
        from sontra.operations.membership import configure

        try:
            working = configure(node_of(region), regions, replicas).working
            region = region if region in working else next(iter(working), region)
            folder.mark()
        except BaseException:
            close()
            raise
    return Engine(node_of(region), node_of, close)


def open_stack(name: str) -> "Engine":
    """A deployed engine, reached through boto3's usual settings."""
    from sontra.backends.stack import find_stack
    from sontra.cluster.upgrading import UpgradeGuard
    from sontra.engine import Engine

    stack = find_stack(name)
    if not stack.deployment.ledger_regions:
        _set_up(stack.node, stack.deployment)
    guard = UpgradeGuard(stack.node)
    node_of = cache(lambda region: guard.around(stack.node_of(region)))
    return Engine(node_of(stack.node.region), node_of, lambda: None)


def once_set_up(handle: Handler) -> Handler:
    """For the schedule, whose events begin before `sontra deploy` has joined the regions."""
    from sontra.backends.stack import read_environment

    ready = False

    def when_ready(node: Node, payload: bytes, deadline: float) -> bytes:
        nonlocal ready
        ready = ready or _set_up(node, read_environment(os.environ))
        return handle(node, payload, deadline) if ready else b""

    return when_ready


def _set_up(node: Node, deployment: "Deployment") -> bool:
    """Whether the region is part of an engine. One that `sam deploy` made has nobody to join it, so starts its own."""
    if any(node.bucket.listing(ROOT)):
        return True
    if deployment.ledger_regions:
        return has_membership(node)
    from sontra.operations.membership import configure

    configure(node)
    return True


def _working_region(folder: Folder) -> str | None:
    """Found without the ledger, which a search does not need and `sontra recover` does not have."""
    known = {}
    for region in folder.regions():
        with suppress(Damaged, Unavailable):
            known[region] = read_root(folder.bucket_of(region)).membership
    if not known:
        return None
    newest = max(known.values(), key=lambda membership: membership.version)
    return next(region for region in [*newest.working, *newest.names, *known] if region in known)
