"""Topics are paths in a tree: health/heart is a branch of health."""

import re
from functools import lru_cache
from itertools import accumulate
from urllib.parse import unquote

_LEVELS = 2
_FOLDERS = re.compile(r"[a-z]+://[^/]*/([^?#]*/)")
_NOT_A_SECTION = re.compile(r"[\W\d_]*|v\d[\d.x]*|.{41,}")


@lru_cache(maxsize=4096)
def branches(topic: str) -> tuple[str, ...]:
    """The topic's ancestors from the top down, then the topic."""
    return tuple(accumulate(topic.split("/"), lambda path, name: f"{path}/{name}")) if topic else ()


def is_within(topic: str, branch: str) -> bool:
    return f"{topic}/".casefold().startswith(f"{branch}/".casefold())


def section_topic(url: str | None) -> str:
    """The site's own section: the first two folders of the path that are not dates, numbers or versions."""
    match = _FOLDERS.match(url or "")
    if not match or match[0].startswith("file:"):
        return ""
    return _section(match[1])


@lru_cache(maxsize=1024)
def _section(path: str) -> str:
    folders = (unquote(folder).lower().replace(",", " ").replace("/", " ").strip() for folder in path.split("/"))
    return "/".join([folder for folder in folders if not _NOT_A_SECTION.fullmatch(folder)][:_LEVELS])
