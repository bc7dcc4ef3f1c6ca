"""`sontra work`."""

import time

import click

from sontra.cli.target import Target, with_target
from sontra.cli.terminal import show, tell
from sontra.errors import Conflict, Unavailable
from sontra.operations.wording import counted
from sontra.operations.working import work_here

_PAUSE_SECONDS = 30


@click.command("work")
@click.option("--once", is_flag=True, help="Stop when nothing is left, instead of waiting for more.")
@with_target
def work_command(target: Target, once: bool) -> None:
    """Render pages and recognise scans on this machine, for a stack that has no functions to do it."""
    with target.open() as engine:
        if not once:
            tell("Working until Ctrl-C, which loses nothing that was stored.")
        while True:
            try:
                done = work_here(engine.node, lambda what, pages: tell(f"{what}: {counted(pages, 'page')} so far"))
                for what, pages in done.items():
                    show(f"{what} {counted(pages, 'page')}")
                if once:
                    tell("Nothing is left to do.")
                    return
            except (Unavailable, Conflict) as error:
                if once:
                    raise
                tell(f"Work is paused, and will resume by itself: {error}")
            time.sleep(_PAUSE_SECONDS)
