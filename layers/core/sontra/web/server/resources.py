"""How many processes this machine, or this container, has room for."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_PROCESS_BYTES = 900 << 20
"""The interpreter, a full cache and a search's working memory."""
_MEANING_BYTES = 700 << 20
"""A model, and what vectors add to the cache."""


def room_for_processes(meaning: bool = False) -> int:
    """One on Windows, where a socket and a lock cannot be inherited as they are here."""
    if os.name != "posix":
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return within_limits(cores, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), Path("/"), meaning)


def within_limits(cores: int, memory: int, root: Path, meaning: bool = False) -> int:
    """A process for each core, unless memory or the quotas of a control group allow fewer. See cgroups(7)."""
    each = _PROCESS_BYTES + _MEANING_BYTES * meaning
    allowed = [cores, memory // each]
    for group in _control_groups(root):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            if len(quota := _numbers(group, names)) == 2:
                allowed.append(math.ceil(quota[0] / quota[1]))
        limits = _numbers(group, ["memory.max", "memory.high", "memory.limit_in_bytes"])
        allowed += [limit // each for limit in limits]
    return max(1, min(allowed))


def _control_groups(root: Path) -> Iterator[Path]:
    """This process's and all above them. A container may see only the top, under which its own is mounted."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            path = PurePosixPath(name.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / each for each in (path, *path.parents))


def _numbers(group: Path, names: list[str]) -> list[int]:
    """No limit is written as `max` or -1, and gives no number."""
    words = []
    for name in names:
        with suppress(OSError):
            words += (group / name).read_text().split()
    return [int(word) for word in words if word.isdigit()]
