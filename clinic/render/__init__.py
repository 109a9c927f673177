"""The formats of a report. Each is a function of the `Report` alone, and knows no indicator."""

import msgspec

from clinic.i18n import speaking
from clinic.report import Report


def render(report: Report, format_: str, *, verbose: bool = False) -> str:
    """The report in a format. Each is imported on use, as the template engine loads slowly."""
    with speaking(report.language):
        match format_:
            case "html":
                from clinic.render.html import render_html

                return render_html(report)
            case "md":
                from clinic.render.markdown import render_markdown

                return render_markdown(report)
            case "text":
                from clinic.render.text import render_text

                return render_text(report, verbose=verbose)
            case "summary":
                from clinic.render.digest import render_digest

                return render_digest(report)
    return _json(report).decode() + "\n"


def _json(report: Report) -> bytes:
    try:
        return msgspec.json.encode(report)
    except UnicodeEncodeError:  # a file's name that is not UTF-8
        from clinic.render.anonymize import map_texts

        return msgspec.json.encode(
            map_texts(report, lambda text, _field: text.encode(errors="backslashreplace").decode())
        )
