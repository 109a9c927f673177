import click

from clinic.i18n import _

_PAGE_LINES = 200
_MAX_PAGE_LINES = 5000


@click.command(short_help="Print the lines behind a piece of evidence.")
@click.argument("locator")
@click.option("--raw", is_flag=True, help="Print each line whole, as it is in the file.")
@click.option(
    "--offset",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Skip this many lines of the range.",
)
@click.option(
    "--limit",
    type=click.IntRange(1, _MAX_PAGE_LINES),
    default=_PAGE_LINES,
    show_default=True,
    metavar="N",
    help="Print at most this many lines of the file.",
)
def show(locator: str, raw: bool, offset: int, limit: int) -> None:
    """Print the lines behind a piece of evidence, with secrets masked.

    A log reads as a transcript, without its bookkeeping; --raw has every line whole.

    LOCATOR is path#L12 or path#L12-L40, as a report gives it, or a path for the whole file.
    """
    from clinic.errors import ClinicError
    from clinic.locators import STDIN, Locator
    from clinic.logs import paths
    from clinic.pipeline.lookup import headings
    from clinic.render import evidence
    from clinic.render.transcript import transcript

    whole = Locator.parse(locator)
    page = Locator(paths.canonical(whole.path), whole.first + offset, whole.last)
    if page.path == STDIN:
        raise ClinicError(
            "These lines came on standard input, which clinic does not keep. If you saved it, put "
            f"that file's path in place of {STDIN}: the line numbers are the same."
        )
    if page.last is not None and page.first > page.last:
        raise ClinicError(f"--offset {offset} is past the end of the range.")
    following, rows, more = 0, [], ""
    for number, line in evidence.read_lines(page):
        if number < following:  # it lies within an object of a document that has been shown whole
            continue
        if number >= page.first + limit:
            shown = max(offset + limit, following - whole.first)
            more = _("There is more: add --offset {offset}.", offset=str(shown))
            break
        following = number + line.rstrip().count(b"\n") + 1
        rows.append((number, line))
    if raw:
        click.echo("\n".join(evidence.raw(line) for _number, line in rows))
    else:
        passages = transcript(rows, headings(page.path, following))
        click.echo("\n".join(passages))
        if left_out := len(rows) - len(passages):
            note = _("{count:line|lines} with no new text left out; --raw has all.", count=left_out)
            click.echo(note, err=True)
    if more:
        click.echo(more, err=True)
