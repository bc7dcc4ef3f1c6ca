"""`sontra search`."""

from contextlib import ExitStack
from typing import Any

import click

from sontra.cli.groups import named_groups
from sontra.cli.target import Target, with_target
from sontra.cli.terminal import plain, show_json, tell
from sontra.operations.wording import counted
from sontra.schema.fields import ATTRIBUTES
from sontra.schema.values import Values, as_keyword, each
from sontra.search.results import Hit, Results
from sontra.web.parameters import boost

BY_WORDS_ALONE = "The model was late or failed, so these hits are by words alone"


@click.command("search", context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print the reply of GET /search.")
@click.option("--limit", default=10, show_default=True, help="Hits to show.")
@click.option("--offset", default=0, help="Hits to skip.")
@click.option(
    "--match",
    type=click.Choice(["any", "all", "auto"]),
    default="any",
    show_default=True,
    help="Of the words. auto widens all if few.",
)
@click.option("--typing", is_flag=True, help="The last word may be unfinished.")
@click.option("--site", default="", metavar="HOST", help="Only this host and its subdomains.")
@click.option("--type", default="", metavar="TYPE", help="web, file, image or video.")
@click.option("--topic", default="", metavar="TOPIC", help="Only this topic and its branches.")
@click.option("--language", default="", metavar="CODE", help="Such as vi or en.")
@click.option("--filetype", default="", metavar="TYPE", help="Such as pdf.")
@click.option("--after", default="", metavar="DATE", help="Not older than this year, month or day.")
@click.option("--before", default="", metavar="DATE", help="Older than this year, month or day.")
@click.option("--filter", multiple=True, metavar="TEXT", help="Such as 'fee < 500 AND campus = Huế'. Repeatable.")
@click.option("--facet", multiple=True, metavar="FIELD", help="Count the hits by this field. Repeatable.")
@click.option("--facet-limit", default=100, show_default=True, help="The most values in each of those.")
@click.option("--sort", default="", metavar="ORDER", help="relevance, date, oldest, or a field: fee or fee:desc.")
@click.option("--ranking", type=click.Choice(["default", "bm25"]), default="default", show_default=True)
@click.option(
    "--prefix", "--prefixes", "prefixes", multiple=True, metavar="URL", help="Only addresses that start so. Repeatable."
)
@click.option("--excluded-prefixes", multiple=True, metavar="URL", help="No addresses that start so. Repeatable.")
@click.option("--boosts", multiple=True, metavar="FACTOR:URL", help="Multiply the scores under a prefix. Repeatable.")
@click.option("--profile", default="", metavar="NAME", help="Search within this profile.")
@click.option("--facets/--no-facets", default=True, help="Count the hits by type, topic, site, language and format.")
@click.option("--snippets/--no-snippets", default=True, help="Show the passage that matched.")
@click.option("--explain", is_flag=True, help="Show the parts of each score.")
@click.option("--correct/--no-correct", default=True, help="Offer spellings, and use one when nothing is found.")
@click.option("--meaning/--no-meaning", default=True, help="Search by meaning too, after `sontra meaning on`.")
@click.option("--url", "urls", multiple=True, metavar="URL", help="Ask a served engine; repeat it for each region.")
@click.option("--key", envvar="SONTRA_KEY", help="A search key or a login's token, for --url.")
@click.option("--groups", multiple=True, metavar="A,B", callback=named_groups, help="Search as a member of these.")
@click.option("--all-groups", is_flag=True, help="Search everything that is restricted as well.")
@with_target
def search_command(
    target: Target, query: tuple[str, ...], as_json: bool, urls: tuple[str, ...], key: str | None, **options: Any
) -> None:
    """Search the index."""
    if strays := [word for word in query if word.startswith("--") and len(query) > 1]:
        raise click.UsageError(f"no such option: {strays[0]} (to search for it, put the whole query in quotes)")
    if not (query or any(options[name] for name in ("filter", "facet", "sort", "profile"))):
        raise click.UsageError("give a QUERY, or a --filter to list its matches")
    options["boosts"] = dict(map(boost, options["boosts"]))
    rights = {name: value for name in ("groups", "all_groups") if (value := options.pop(name))}
    if rights and urls:
        raise click.UsageError("with --url, groups come from the --key alone. `sontra grant` makes one")
    with ExitStack() as stack:
        searcher = _searcher(stack, target, urls, key)
        results = searcher.search(" ".join(query), **options, **rights)
        if not (urls or rights or as_json or results.total or target.stack):
            _mention_restricted(searcher.search(" ".join(query), **options | {"limit": 0}, all_groups=True))
    if as_json:
        show_json(results)
    else:
        _show(results, options["offset"])
        _show_facets(results, options["facet"])


def _mention_restricted(everything: Results) -> None:
    if everything.total:
        tell(f"Restricted to groups: {counted(everything.total, 'hit')}. Add --groups or --all-groups to see them")


def _searcher(stack: ExitStack, target: Target, urls: tuple[str, ...], key: str | None) -> Any:
    if urls:
        from sontra.client import Client

        return stack.enter_context(Client(urls, key=key))
    engine = stack.enter_context(target.open())
    if target.stack:
        from sontra.serving.nearest import NearestRouter

        return NearestRouter(engine.node, engine.node_of)
    return engine


def _show(results: Results, offset: int) -> None:
    if results.did_you_mean:
        tell(f"{'No hits; showing those for' if results.corrected else 'Did you mean'}: {results.did_you_mean}")
    if results.widened:
        also = ", or a similar meaning" * (results.meaning == "used")
        tell(f"Few or no documents have all the words; showing those with any{also}")
    if results.meaning == "unavailable":
        tell(BY_WORDS_ALONE)
    for number, hit in enumerate(results.hits, offset + 1):
        title = click.style(plain(" ".join(hit.title.split()) or hit.id), bold=True)
        click.echo(f"{number}. {title}{' (by meaning)' * hit.by_meaning}")
        click.echo(f"   {click.style(plain(hit.section_url or hit.url or hit.id), fg='green')}")
        if hit.snippet:
            click.echo(f"   {_marked(hit)}")
        if hit.fields:
            click.echo(f"   {plain('; '.join(f'{name}: {_listed(values)}' for name, values in hit.fields.items()))}")
        for part, value in (hit.explanation or {}).items():
            click.echo(f"   {value:9.3f} {plain(part)}")
    tell(f"{counted(results.total + results.pinned, 'hit')} in {results.took_ms:.0f} ms")
    if results.partial:
        tell(f"Partial results. Missing: {'; '.join(results.missing)}")


def _show_facets(results: Results, asked: tuple[str, ...]) -> None:
    """The built-in ones are always counted, and shown only if they were asked for."""
    named = {name.partition(":")[0].strip().lower() for text in asked for name in text.split(",")}
    for name, counts in results.facets.items():
        if name in named or name not in ATTRIBUTES:
            values = [f"{value} ({size:,})" for value, size in counts.items()] + ["…"] * (name in results.more_values)
            click.echo(plain(f"{name}: {', '.join(values) or 'no values'}"))


def _listed(values: Values) -> str:
    return ", ".join(map(as_keyword, each(values)))


def _marked(hit: Hit) -> str:
    text, pieces, at = plain(hit.snippet), [], 0
    for start, end in hit.highlights:
        pieces += [text[at:start], click.style(text[start:end], fg="yellow", bold=True)]
        at = end
    return "".join([*pieces, text[at:]])
