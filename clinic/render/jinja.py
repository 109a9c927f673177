"""The template engine, as the page and the Markdown both use it."""

from collections.abc import Callable

import jinja2

from clinic import commands, i18n
from clinic.render import breakdowns, wording
from clinic.render.outline import IN_FULL, outline
from clinic.report import Report


def load(
    name: str, report: Report, finalize: Callable[[object], object], **helpers: object
) -> jinja2.Template:
    """The template, set up for this report."""
    return load_bare(name, finalize, report=report, outline=outline(report), **helpers)


def load_bare(
    name: str, finalize: Callable[[object], object], **helpers: object
) -> jinja2.Template:
    """A template that needs no report. `finalize` sees every value on its way out."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("clinic.templates", ""),
        autoescape=jinja2.select_autoescape(["html.j2"]),
        finalize=finalize,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(usd=i18n.usd, duration=i18n.duration, grouped="{:,}".format)
    environment.globals.update(
        _=i18n._,
        say=wording,
        commands=commands,
        breakdowns=breakdowns,
        IN_FULL=IN_FULL,
        **helpers,
    )
    return environment.get_template(name)
