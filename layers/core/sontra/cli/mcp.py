"""`sontra mcp`."""

from importlib.util import find_spec

import click

from sontra.cli.reader import Reader, with_reader
from sontra.errors import SontraError


@click.command("mcp")
@click.option("--profile", default="", metavar="NAME", help="Search within this profile.")
@with_reader
def mcp_command(reader: Reader, profile: str) -> None:
    """Serve the tools search and fetch to an assistant, on standard input and output."""
    if not find_spec("mcp"):
        raise SontraError("this needs the extra `mcp`: run `pip install '.[mcp]'` in Sontra's folder")
    from sontra.web.mcp.stdio import serve
    from sontra.web.mcp.tools import Library

    serve(
        Library(
            lambda query: reader.passages(query, profile=profile),
            lambda name, offset: reader.document(name, offset=offset),
        )
    )
