"""Reading one log again by its path, for what is shown to a person and never stored."""

from clinic import redact
from clinic.errors import ClinicError
from clinic.i18n import _
from clinic.logs.database import is_database, split_unit
from clinic.logs.reader import LogReader
from clinic.pipeline.analysis import Cut, load_sessions
from clinic.pipeline.discover import discover
from clinic.pipeline.options import Options
from clinic.records import Compaction, Injection, Outcome, Prompt, Reply, Request, Session, ToolCall


def headings(path: str) -> dict[int, str]:
    """Who speaks on each line of a log, and what a request there used; empty for other files."""
    speakers = {
        Prompt: _("Prompt"),
        Reply: _("Agent"),
        Injection: _("Added by the harness"),
        Compaction: _("Compaction"),
    }
    found, used = {}, {}
    for event in (e for session in _sessions_in(path) for e in session.events if e.path == path):
        if type(event) is ToolCall:
            name = redact.label(event.name)
            if event.outcome in (Outcome.OK, Outcome.UNKNOWN):
                found[event.result_line] = _("Result of {tool}", tool=name)
            else:
                found[event.result_line] = _("Error from {tool}", tool=name)
            found[event.line] = _("Call to {tool}", tool=name)
        elif type(event) in speakers:
            found.setdefault(event.line, speakers[type(event)])
        elif type(event) is Request:
            used[event.line] = _(
                "{context} tokens in ({cached} from the cache), {output} out",
                context=event.context,
                cached=event.cache_read,
                output=event.output,
            )
    return found | {n: f"{found[n]} · {text}" if n in found else text for n, text in used.items()}


def _sessions_in(path: str) -> list[Session]:
    file, _session = split_unit(path)
    try:
        sources = discover(Options(paths=(file if is_database(file) else path,))).sources
    except ClinicError:
        return []
    own = (source for source in sources if any(unit.path == path for unit in source.files))
    return [session for source in own for session in load_sessions(source, Cut(), LogReader())]
