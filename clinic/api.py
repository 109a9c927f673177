"""The Python API."""

import os
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

from clinic.errors import ClinicError
from clinic.i18n import LANGUAGES
from clinic.moments import parse_moment
from clinic.pipeline.assemble import build_report
from clinic.pipeline.options import Options
from clinic.report import Report


def diagnose(
    *paths: str | os.PathLike[str],
    home: str | os.PathLike[str] | None = None,
    harnesses: Iterable[str] = (),
    project: str = "",
    since: datetime | str | None = None,
    until: datetime | str | None = None,
    now: datetime | str | None = None,
    only: Iterable[str] = (),
    thresholds: Mapping[str, float] | None = None,
    language: str = "en",
    cache: bool = True,
    jobs: int = 1,
) -> Report:
    """Read logs and return the diagnosis; each argument is like the option of `clinic report`.

    With neither `paths` nor `home`, the user's own logs are read. Raises `ClinicError` if the call
    cannot be carried out. A log that cannot be read is not an error: see `Report.problems`.
    """
    if language not in LANGUAGES:
        raise ClinicError(f"There is no language {language!r}. Choose from {', '.join(LANGUAGES)}.")
    clock = parse_moment(now or datetime.now(UTC), datetime.now(UTC))
    return build_report(
        Options(
            paths=tuple(os.fspath(path) for path in paths),
            homes=() if home is None else (os.fspath(home),),
            harnesses=tuple(harnesses),
            project=project,
            since=parse_moment(since, clock) if since else None,
            until=parse_moment(until, clock, end_of_day=True) if until else None,
            now=clock,
            only=tuple(only),
            thresholds=dict(thresholds or {}),
            language=language,
            cache=cache,
            jobs=max(1, jobs),
        )
    )
