"""Words that several indicators' messages share."""

from collections.abc import Mapping

from clinic.i18n import _


def listing(counts: Mapping[str, int], most: int = 4) -> str:
    """The counts as text, largest first: `bash ×4, read ×2`."""
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return ", ".join(f"{name} ×{count:,}" for name, count in ranked[:most]) + (
        ", …" if len(ranked) > most else ""
    )


def no_tools_used(sessions: int) -> str:
    return _("The agent used no tools in the {sessions:session|sessions} read.", sessions=sessions)


def too_few_sessions(sessions: int, needed: int) -> str:
    return _(
        "It takes {needed} sessions with tool calls; {more} more needed.",
        needed=needed,
        more=needed - sessions,
    )
