"""Words that several indicators' messages share."""

from collections.abc import Mapping

from clinic.i18n import N_, _, all_of
from clinic.records import Role, Session


def listing(counts: Mapping[str, int], most: int = 4) -> str:
    """The most frequent names in words: "bash (4 times), read (once) and 2 others"."""
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    is_counted = any(count > 1 for count in counts.values())
    items = [counted(name, count) if is_counted else name for name, count in ranked[:most]]
    if rest := [count for _name, count in ranked[most:]]:
        others = _("{count:other|others}", count=len(rest))
        items.append(counted(others, sum(rest)) if sum(rest) > len(rest) else others)
    return all_of(items) if items else ""


def counted(name: str, count: int) -> str:
    return _(
        N_("{name} (once)") if count == 1 else N_("{name} ({count} times)"), name=name, count=count
    )


def worker(session: Session) -> str:
    """What to call a session in a finding that is about it alone."""
    return _("the subagent") if session.role is Role.SUBAGENT else _("the session")


def no_tools_used(sessions: int) -> str:
    return _("The agent used no tools in the {sessions:session|sessions} read.", sessions=sessions)


def too_few_sessions(sessions: int, needed: int) -> str:
    return _(
        "It takes {needed} sessions with tool calls to judge, which is {more} more than these logs "
        "have.",
        needed=needed,
        more=needed - sessions,
    )
