"""The `sontra` command: finds the subcommand, and turns errors into messages and exit statuses."""

import gc
import importlib
import sys

import click

from sontra.cli.terminal import tell
from sontra.errors import BadInput, SontraError

COLLECTION_THRESHOLD = 50_000
"""Indexing makes millions of small objects and no cycles; by default the collector would go through them often."""

# Command to the module of `sontra.cli` that defines it, as `NAME_command`. Only the one that runs is imported.
COMMANDS = {
    "serve": "serve",
    "crawl": "crawl",
    "import": "importing",
    "search": "search",
    "passages": "texts",
    "document": "texts",
    "mcp": "mcp",
    "status": "status",
    "source": "source",
    "why": "pages",
    "forget": "pages",
    "reindex": "reindex",
    "work": "work",
    "topics": "topics",
    "fields": "fields",
    "meaning": "meaning",
    "eval": "evaluate",
    "token": "access",
    "key": "access",
    "grant": "grants",
    "jwt": "grants",
    "region": "region",
    "verify": "verify",
    "recover": "verify",
    "deploy": "deploy",
    "destroy": "deploy",
    "cost": "cost",
    "backup": "backup",
    "restore": "backup",
    "push": "backup",
    "pull": "backup",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"sontra.cli.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="sontra")
def sontra() -> None:
    """Crawl the sites you name and search them."""


def main() -> None:
    gc.set_threshold(COLLECTION_THRESHOLD)
    try:
        sontra(prog_name="sontra")
    except (SontraError, OSError) as error:
        tell(f"Error: {error}")
        sys.exit(2 if isinstance(error, BadInput) else 1)
    finally:
        # Otherwise the interpreter would go through every object several times as it ends.
        gc.freeze()
