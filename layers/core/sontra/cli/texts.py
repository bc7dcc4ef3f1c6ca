"""`sontra passages` and `sontra document`."""

from typing import Any

import click

from sontra.cli.reader import Reader, with_reader
from sontra.cli.search import BY_WORDS_ALONE, search_command
from sontra.cli.terminal import plain, show, show_json, tell, with_json
from sontra.operations.wording import counted
from sontra.search.texts.request import DOCUMENT_BUDGET, NOT_FOR_PASSAGES, PASSAGES_BUDGET
from sontra.web.parameters import boost


@click.command("passages", context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1, required=True)
@with_json
@click.option("--limit", default=10, show_default=True, help="The most passages.")
@click.option("--budget", default=PASSAGES_BUDGET, show_default=True, help="The most characters of text in all.")
@with_reader
def passages_command(reader: Reader, query: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Show the whole passages that best answer a query."""
    if strays := [word for word in query if word.startswith("--") and len(query) > 1]:
        raise click.UsageError(f"no such option: {strays[0]} (to search for it, put the whole query in quotes)")
    options["boosts"] = dict(map(boost, options["boosts"]))
    found = reader.passages(" ".join(query), **options)
    if as_json:
        return show_json(found)
    if found.did_you_mean:
        tell(f"{'No hits; showing those for' if found.corrected else 'Did you mean'}: {found.did_you_mean}")
    if found.meaning == "unavailable":
        tell(BY_WORDS_ALONE)
    for number, passage in enumerate(found.passages, 1):
        names = dict.fromkeys([" ".join(passage.title.split()) or passage.id, *passage.headings])
        click.echo(f"{number}. {click.style(plain(' > '.join(names)), bold=True)}")
        click.echo(click.style(plain(passage.section_url or passage.url or passage.id), fg="green"))
        show(f"{passage.text}\n")
    tell(f"{counted(len(found.passages), 'passage')} from {counted(found.total, 'hit')} in {found.took_ms:.0f} ms")
    if found.partial:
        tell(f"Partial results. Missing: {'; '.join(found.missing)}")
    return None


_taken = NOT_FOR_PASSAGES | {option.name for option in passages_command.params}
passages_command.params += [option for option in search_command.params if option.name not in _taken]


@click.command("document")
@click.argument("name", metavar="ID")
@with_json
@click.option("--offset", default=0, help="Characters to skip.")
@click.option("--budget", type=int, help=f"The most characters. By default all, or with --json {DOCUMENT_BUDGET}.")
@with_reader
def document_command(reader: Reader, name: str, as_json: bool, offset: int, budget: int | None) -> None:
    """Print the text of a document."""
    part = reader.document(name, offset=offset, budget=DOCUMENT_BUDGET if budget is None else budget)
    if as_json:
        return show_json(part)
    while budget is None and part.next_offset:
        click.echo(plain(part.text), nl=False)
        part = reader.document(name, offset=part.next_offset)
    show(part.text.removesuffix("\n"))
    if part.next_offset:
        tell(f"There is more, from --offset {part.next_offset}")
    return None
