"""The flags that set a source's options. One that is not given leaves what the source remembers."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from sontra.cli.groups import with_groups
from sontra.cli.target import Target
from sontra.ledger.sources import SourceOptions
from sontra.operations.sources.options import CUMULATIVE, changed_options, is_address, locate, without_removals
from sontra.operations.sources.readers import require_readers


def _headers(context: click.Context, parameter: click.Parameter, lines: tuple[str, ...]) -> dict[str, str] | None:
    if lines == ("",):
        return {}
    if any(":" not in line for line in lines):
        raise click.BadParameter("write each as 'Name: value'")
    return {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)} or None


def _text_of(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    if not name:
        return name
    click.Path(exists=True, dir_okay=False).convert(name, parameter, context)
    return Path(name).read_text("utf-8-sig", "replace")


def _switch(name: str, help: str) -> Callable[[Any], Any]:
    return click.option(f"--{name}/--no-{name}", default=None, help=help)


def _removal(name: str, metavar: str) -> Callable[[Any], Any]:
    return click.option(f"--remove-{name}", multiple=True, metavar=metavar, help=f"Take out an earlier --{name}.")


_FLAGS: list[Callable[[Any], Any]] = [
    click.option(
        "--delay", metavar="SECONDS", help="Between requests to a host (default 1; 0 also allows parallel ones)."
    ),
    click.option("--max-pages", metavar="N", help="Index at most so many pages of a source."),
    click.option("--max-depth", metavar="N", help="Follow links so far from the start."),
    click.option("--include", multiple=True, metavar="PATTERN", help="Only addresses that hold this; * is anything."),
    click.option("--exclude", multiple=True, metavar="PATTERN", help="No addresses that hold this. Both add up."),
    _removal("include", "PATTERN"),
    _removal("exclude", "PATTERN"),
    click.option("--scope", metavar="folder|host|domain", help="What a URL covers (default folder)."),
    _switch("linked-documents", "Also read the PDF and office files that pages link to elsewhere."),
    click.option("--base-url", metavar="URL", help="The public address that a local folder stands for."),
    click.option("--sitemap", "sitemaps", multiple=True, metavar="URL", help="One that robots.txt does not name."),
    click.option("--order", metavar="priority|breadth|depth|random", help="Default priority."),
    click.option("--reread", metavar="TIME", help="Revisit everything this often, as 12h or 7d, instead of adapting."),
    click.option("--fetchers", metavar="N", help="Workers on one host at once, each with its own delay."),
    click.option("--timeout", metavar="SECONDS", help="For a whole fetch (default 30)."),
    click.option("--keep", multiple=True, metavar="SELECTOR", help="Index only these elements of a page."),
    click.option("--drop", multiple=True, metavar="SELECTOR", help="Leave these elements out. Both add up."),
    _removal("keep", "SELECTOR"),
    _removal("drop", "SELECTOR"),
    click.option(
        "--fields",
        "--field",
        multiple=True,
        metavar="A,B|A=RULE",
        help="Keep these fields; a rule is like fee=css:.price.",
    ),
    click.option("--remove-field", "remove_fields", multiple=True, metavar="NAME", help="Take out an earlier field."),
    _switch("articles", "Index only each page's main article, as suits a news site."),
    _switch("media", "Index the images and videos that pages show (default)."),
    _switch("keep-assets", "Keep pages' images and styles for the cached copy."),
    _switch("render", "Run the scripts of the pages that need it, in Chromium."),
    _switch("render-all", "Render every page, whether or not it seems to need it."),
    _switch("render-images", "Fetch images and fonts too while rendering."),
    click.option("--render-host", "render_hosts", multiple=True, metavar="HOST", help="Let pages load from it too."),
    _switch("ocr", "Recognise the text of scanned pages, with Tesseract."),
    click.option("--header", "headers", multiple=True, metavar="'NAME: VALUE'", callback=_headers, help="For a login."),
    click.option("--remove-header", "remove_headers", multiple=True, metavar="NAME", help="Take out a --header."),
    with_groups,
    click.option("--ca", metavar="FILE", callback=_text_of, help="Also trust these PEM certificates."),
    _switch("verify-tls", "Check the site's certificate (default)."),
    _switch("allow-private", "Allow connections to private and loopback addresses."),
    click.option("--allow-network", "allow_networks", multiple=True, metavar="CIDR", help="Allow just these."),
    click.option("--pin", metavar="A,B", help="Crawl and keep the source in these regions only."),
    click.option("--name", help="A short name for the source."),
]


with_separate = click.option(
    "--separate", is_flag=True, help="Make a source of its own, though it lies inside another one."
)


def check_source(target: Target, location: str, changes: dict[str, object]) -> None:
    """Refuse bad input before an engine is made. Only an engine can tell whether a path lies in one of its folders."""
    if is_address(location) or Path(location).expanduser().is_dir() or not (target.stack or target.data.exists()):
        options = changed_options(SourceOptions(), without_removals(changes), locate(location))
        if not target.stack:
            require_readers(options)


def with_source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags, and pass those that were given on as `changes`. An empty value is passed as None."""

    @wraps(command)
    def run(**options: Any) -> None:
        # `--regions` is the engine's, so a source's own are given as `--pin`.
        names = (*SourceOptions.__struct_fields__, *(f"remove_{name}" for name in CUMULATIVE))
        given = {name: options.pop("pin" if name == "regions" else name) for name in names}
        changes = {
            name: None if value in ("", ("",)) else value for name, value in given.items() if value not in (None, ())
        }
        command(changes=changes | ({"groups": []} if given["groups"] == () else {}), **options)

    for flag in reversed(_FLAGS):
        run = flag(run)
    return run
