"""Words that several indicators' messages share."""

from collections.abc import Mapping

from clinic.i18n import N_, _, all_of


def listing(counts: Mapping[str, int], most: int = 4) -> str:
    """The most frequent names in words: "bash (4 times), read (once) and 2 others"."""
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    is_counted = any(count > 1 for count in counts.values())
    items = [counted(name, count) if is_counted else name for name, count in ranked[:most]]
    if others := len(ranked[most:]):
        items.append(_("{count:other|others}", count=others))
    return all_of(items) if items else ""


def counted(name: str, count: int) -> str:
    return _(
        N_("{name} (once)") if count == 1 else N_("{name} ({count} times)"), name=name, count=count
    )


def no_tools_used(sessions: int) -> str:
    return _("The agent used no tools in the {sessions:session|sessions} read.", sessions=sessions)


def too_few_sessions(sessions: int, needed: int) -> str:
    return _(
        "It takes {needed} sessions with tool calls to judge, which is {more} more than these logs "
        "have.",
        needed=needed,
        more=needed - sessions,
    )
