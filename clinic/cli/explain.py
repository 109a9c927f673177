import click

from clinic.i18n import _, current_language


@click.command(short_help="Explain an indicator, or list them all.")
@click.argument("indicator", metavar="[ID]", required=False)
def explain(indicator: str | None) -> None:
    """Explain an indicator: its rule, thresholds, known false alarms and remedies.

    Without an ID, list them all with their thresholds.
    """
    from clinic.columns import aligned
    from clinic.indicators import manual
    from clinic.pipeline.config import indicator_id, load_config
    from clinic.pipeline.options import Options

    indicators = load_config(Options()).indicators
    if indicator is None:
        rows = []
        for each in indicators.values():
            settings = (f"{name}={value:g}" for name, value, _default in manual.thresholds(each))
            rows.append((each.id, _(each.title), " ".join(settings)))
        click.echo("\n".join(aligned(rows)))
        return
    # A finding's id begins with its indicator's.
    chosen = indicators[indicator_id(indicator.partition("-")[0])]
    page = click.HelpFormatter(max_width=100)
    page.write_text(f"{chosen.id}  {_(chosen.title)}")
    if current_language() != "en":
        page.write_text(_("The manual below is in English only."))
    for heading, text in manual.paragraphs(type(chosen)):
        with page.section(heading):
            page.write_text(text)
    if settings_ := manual.thresholds(chosen):
        with page.section(_("Thresholds")):
            page.write_dl(
                [
                    (name, f"{value:g}" if value == default else f"{value:g} (default {default:g})")
                    for name, value, default in settings_
                ]
            )
    click.echo(page.getvalue(), nl=False)
