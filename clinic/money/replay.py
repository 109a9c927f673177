"""What sessions would have cost, had something been different."""

from collections.abc import Mapping

from msgspec import Raw, Struct

from clinic.money.changes import ORDER, Change
from clinic.money.steps import Run, unpack


class Saving(Struct, frozen=True):
    """The difference that changes make. Where they cost more than they spare, it is negative."""

    usd: float = 0
    tokens: float = 0  # no longer sent
    summaries: int = 0  # that the replay had to write


class Replay:
    """The period's requests, ready to be priced again. `runs` are packed, by their session's id."""

    def __init__(self, runs: Mapping[str, Raw]) -> None:
        self._packed = runs
        self._logged: dict[str, tuple[Run, float, float]] = {}
        self._savings: dict[tuple[str, tuple[Change, ...]], Saving] = {}

    def __call__(self, *changes: Change) -> Saving:
        """What the changes would have saved together."""
        by_session: dict[str, list[Change]] = {}
        for change in sorted(changes, key=lambda change: ORDER.index(type(change))):
            for session in change.sessions:
                by_session.setdefault(session, []).append(change)
        savings = [
            self._saving(session, tuple(by_session[session]))
            for session in sorted(by_session)
            if session in self._packed
        ]
        return Saving(
            sum(saving.usd for saving in savings),
            sum(saving.tokens for saving in savings),
            sum(saving.summaries for saving in savings),
        )

    def run(self, session: str) -> Run:
        """The session's requests as they were logged."""
        if session not in self._logged:
            run = unpack(self._packed[session])
            self._logged[session] = run, run.usd, run.tokens
        return self._logged[session][0]

    def _saving(self, session: str, changes: tuple[Change, ...]) -> Saving:
        # Choosing the top actions asks again and again about sessions that a new one leaves alone.
        if (session, changes) not in self._savings:
            run = self.run(session)
            for change in changes:
                run = change.apply(session, run)
            logged, usd, tokens = self._logged[session]
            self._savings[session, changes] = (
                Saving()
                if run is logged
                else Saving(usd - run.usd, tokens - run.tokens, run.added_summaries)
            )
        return self._savings[session, changes]
