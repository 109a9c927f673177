"""The Python API."""

import os
from collections.abc import Iterable, Mapping
from datetime import date

from clinic.errors import ClinicError
from clinic.i18n import LANGUAGES
from clinic.moments import parse_period, parse_zone
from clinic.pipeline.assemble import build_report
from clinic.pipeline.options import Options, names
from clinic.report import Report

_Path = str | os.PathLike[str]


def diagnose(
    *paths: _Path,
    home: _Path | Iterable[_Path] | None = None,
    harnesses: str | Iterable[str] = (),
    project: _Path = "",
    repo: _Path = "",
    since: date | str | None = None,
    until: date | str | None = None,
    now: date | str | None = None,
    tz: str = "UTC",
    only: str | Iterable[str] = (),
    thresholds: Mapping[str, float] | None = None,
    model: str = "",
    language: str = "en",
    cache: bool = True,
    jobs: int = 1,
) -> Report:
    """Read logs and return the diagnosis; each argument is like the option of `clinic report`.

    With neither `paths` nor `home`, the user's own logs are read. Raises `ClinicError` if the call
    cannot be carried out. A log that cannot be read is not an error: see `Report.problems`.
    """
    if language.lower() not in LANGUAGES:
        raise ClinicError(f"There is no language {language!r}. Choose from {', '.join(LANGUAGES)}.")
    homes = [home] if isinstance(home, str | os.PathLike) else home or ()
    return build_report(
        Options(
            paths=tuple(os.fspath(path) for path in paths),
            homes=tuple(os.fspath(path) for path in homes),
            harnesses=names(harnesses),
            project=os.fspath(project),
            repo=os.fspath(repo),
            **parse_period(since, until, now, parse_zone(tz)),
            only=names(only),
            thresholds=dict(thresholds or {}),
            model=model.strip(),
            language=language.lower(),
            cache=cache,
            jobs=max(1, jobs),
        )
    )
