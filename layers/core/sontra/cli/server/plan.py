"""What each of a server's processes is told, and how it answers by that."""

import socket
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import partial

from msgspec import Struct

from sontra.web.context import Context
from sontra.web.request_log import Detail
from sontra.web.server.listener import serving
from sontra.web.server.loads import Loads
from sontra.web.server.rate_limit import RateLimit
from sontra.web.server.shared import Shared
from sontra.web.server.wsgi import wsgi_app

LOG_FORMAT = "%(asctime)s %(levelname)s %(message)s"


class Plan(Struct, frozen=True, kw_only=True):
    data: str
    stack: str | None
    region: str
    processes: int
    """At most, with the main one."""
    prefix: str
    rate_limit: int
    proxies: tuple[str, ...]
    groups_header: str
    origins: tuple[str, ...]
    own_names: tuple[str, ...]
    log: str | None
    log_also: tuple[Detail, ...]


def answering(
    plan: Plan,
    context: Context,
    listener: socket.socket,
    file_origins: Callable[[], Iterable[str]],
    shared: Shared | None,
    place: int = 0,
) -> AbstractContextManager[None]:
    """`place` tells the processes apart; the main one's is 0. One that is alone shares nothing."""
    node = context.node
    limit, loads = RateLimit(plan.rate_limit, node.clock), Loads()
    if shared:
        node.root_changes.share(shared.root_changes)
        limit.share(shared.clients, shared.locked)
        context.router.collection.health_check.on_doubt = partial(shared.doubts.__setitem__, place)
        loads = Loads(shared.loads[: plan.processes], place)
    application = wsgi_app(
        context,
        plan.prefix,
        limit,
        plan.proxies,
        plan.origins,
        plan.own_names,
        file_origins,
        plan.log_also,
        plan.groups_header,
    )
    return serving(listener, application, node.platform.server_threads, waits=node.platform.networked, loads=loads)
