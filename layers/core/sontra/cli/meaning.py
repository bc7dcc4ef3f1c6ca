"""`sontra meaning`."""

import os

import click

from sontra.cli.embedding import EmbeddingProgress, describe_meaning
from sontra.cli.target import Target, with_target
from sontra.cli.terminal import show, show_json, tell, with_json
from sontra.operations.changes import MeaningStatus
from sontra.operations.config.meaning import choose_model, turn_off, turn_on
from sontra.operations.monitoring.meaning import meaning_status
from sontra.operations.upkeep import settle

_KEY = "SONTRA_EMBEDDING_KEY"


@click.group("meaning")
def meaning_command() -> None:
    """Search by meaning as well as by words."""


@meaning_command.command("on")
@click.option("--model", default="", metavar="NAME", help="A name on the hub, a folder, or the endpoint's name for it.")
@click.option("--endpoint", default="", metavar="URL", help=f"An OpenAI-compatible API. Its key comes from ${_KEY}.")
@click.option(
    "--send-restricted/--no-send-restricted", default=None, help="Whether the endpoint gets restricted documents too."
)
@click.option("--no-wait", is_flag=True, help="Leave the embedding to a server or a stack.")
@with_json
@with_target
def _on(target: Target, model: str, endpoint: str, send_restricted: bool | None, no_wait: bool, as_json: bool) -> None:
    """Embed every document, while searches go on. Run again, it resumes."""
    with target.create() as engine:
        tell("Preparing the model")
        turn_on(engine.node, choose_model(engine.node, model, endpoint, os.environ.get(_KEY, ""), send_restricted))
        if not no_wait:
            settle(engine.node, embedding=EmbeddingProgress(engine.node.clock))
        _report(meaning_status(engine.node), as_json)


@meaning_command.command("off")
@with_target
def _off(target: Target) -> None:
    """Search by words alone. Documents keep their vectors until they change."""
    with target.open() as engine:
        turn_off(engine.node)
    _report(MeaningStatus(False), as_json=False)


@meaning_command.command("status")
@with_json
@with_target
def _status(target: Target, as_json: bool) -> None:
    """Show the model, and how many documents have their vectors."""
    with target.open() as engine:
        _report(meaning_status(engine.node), as_json)


def _report(status: MeaningStatus, as_json: bool) -> None:
    if as_json:
        show_json(status)
    else:
        show(describe_meaning(status))
