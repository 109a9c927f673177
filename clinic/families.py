"""Sessions together with their subagents."""

from collections.abc import Sequence

from clinic.report import SessionSummary


def families(sessions: Sequence[SessionSummary]) -> list[list[SessionSummary]]:
    """Each session followed by its subagents, at any depth. One with no caller here is a head."""
    by_id = {(each.home, each.harness, each.id): each for each in sessions}
    found: dict[int, list[SessionSummary]] = {}
    for session in sessions:
        line = {id(session): (head := session)}
        while caller := by_id.get((head.home, head.harness, head.parent or "")):
            if id(caller) in line:  # a damaged log can make a circle
                head = session
                break
            line[id(caller)] = head = caller
        family = found.setdefault(id(head), [head])
        if session is not head:
            family.append(session)
    return list(found.values())
