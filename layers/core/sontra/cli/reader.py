"""The options that say which engine a command reads texts from, and with whose rights."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, NamedTuple

import click

from sontra.cli.groups import named_groups
from sontra.cli.target import Target, with_target
from sontra.search.texts.results import DocumentText, Passages


class Reader(NamedTuple):
    passages: Callable[..., Passages]
    document: Callable[..., DocumentText]


def with_reader(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--url`, `--key`, the groups and the target, and pass them on as `reader`."""

    @click.option("--url", "urls", multiple=True, metavar="URL", help="Ask a served engine; repeat it for each region.")
    @click.option("--key", envvar="SONTRA_KEY", help="A search key or a login's token, for --url.")
    @click.option("--groups", multiple=True, metavar="A,B", callback=named_groups, help="Read as a member of these.")
    @click.option("--all-groups", is_flag=True, help="Read everything that is restricted as well.")
    @with_target
    @wraps(command)
    def run(target: Target, urls: tuple[str, ...], key: str | None, **options: Any) -> None:
        rights = {name: value for name in ("groups", "all_groups") if (value := options.pop(name))}
        if rights and urls:
            raise click.UsageError("with --url, groups come from the --key alone. `sontra grant` makes one")
        with _connected(urls, key) if urls else target.open() as engine:
            command(Reader(partial(engine.passages, **rights), partial(engine.document, **rights)), **options)

    return run


def _connected(urls: tuple[str, ...], key: str | None) -> Any:
    from sontra.client import Client

    return Client(urls, key=key)
