"""Reading one log again by its path, for what is shown to a person and never stored."""

from clinic import redact
from clinic.errors import ClinicError
from clinic.i18n import N_, _, all_of
from clinic.indicators.base import group_by
from clinic.logs.database import is_database, split_unit
from clinic.logs.reader import LogReader
from clinic.pipeline.analysis import Cut, load_sessions
from clinic.pipeline.discover import discover
from clinic.pipeline.options import Options
from clinic.records import Compaction, Injection, Outcome, Prompt, Reply, Request, Session, ToolCall

_LINES_AHEAD = 200  # a request's usage and a cell's outcomes are logged after their first line


def headings(path: str, last_line: int) -> dict[int, str]:
    """Who speaks on a log's lines up to that one, and what requests used; empty for other files."""
    speakers = {
        Prompt: _("Prompt"),
        Reply: _("Agent"),
        Injection: _("Added by the harness"),
        Compaction: _("Compaction"),
    }
    found: dict[int, str] = {}
    used = {}
    sessions = _sessions_in(path, LogReader(last_line=last_line + _LINES_AHEAD))
    events = [e for session in sessions for e in session.events if e.path == path]
    calls = [event for event in events if type(event) is ToolCall]
    for line, own in group_by(calls, lambda call: call.result_line).items():
        is_fine = any(call.outcome in (Outcome.OK, Outcome.UNKNOWN) for call in own)
        message = N_("Result of {tool}") if is_fine else N_("Error from {tool}")
        found[line] = _(message, tool=_tools(own))
    for line, own in group_by(calls, lambda call: call.line).items():
        found[line] = _("Call to {tool}", tool=_tools(own))
    for event in events:
        if type(event) in speakers:
            found.setdefault(event.line, speakers[type(event)])
        elif type(event) is Request:
            used[event.line] = _(
                "{context} tokens in ({cached} from the cache), {output} out",
                context=event.context,
                cached=event.cache_read,
                output=event.output,
            )
    return found | {n: f"{found[n]} · {text}" if n in found else text for n, text in used.items()}


def _tools(calls: list[ToolCall]) -> str:
    return all_of(list(dict.fromkeys(redact.label(call.name) for call in calls)))


def _sessions_in(path: str, reader: LogReader) -> list[Session]:
    file, _session = split_unit(path)
    try:
        sources = discover(Options(paths=(file if is_database(file) else path,))).sources
    except ClinicError:
        return []
    own = (source for source in sources if any(unit.path == path for unit in source.files))
    return [session for source in own for session in load_sessions(source, Cut(), reader)]
