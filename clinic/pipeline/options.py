"""What a run is asked to do."""

import os
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, tzinfo
from math import inf
from pathlib import Path

from msgspec import Struct, field

from clinic.errors import ClinicError
from clinic.logs.paths import canonical, is_remote
from clinic.provenance import own
from clinic.report import Scope
from clinic.setups import Home

_OWN_VARIABLES = "AGENT_CLINIC_"


class Options(Struct, frozen=True, kw_only=True):
    paths: tuple[str, ...] = ()
    homes: tuple[str, ...] = ()
    """The homes to read. With neither these nor paths, the user's own is read."""
    harnesses: tuple[str, ...] = ()
    project: str = ""
    repo: str = ""
    since: datetime | None = None
    until: datetime | None = None
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    now_is_given: bool = False
    zone: tzinfo = UTC
    """The time zone in which days begin, and times are shown."""
    zone_is_given: bool = False
    only: tuple[str, ...] = ()
    thresholds: Mapping[str, object] = {}
    """The thresholds given by names such as `E3.min_count`; these win over the config files."""
    model: str = ""
    """The model behind headless output that names none."""
    language: str = "en"
    titles: bool = False
    """Whether the report names sessions by their titles, which are conversation text."""
    cache: bool = True
    jobs: int = 1
    scheduler: str = ""
    """The address of a Dask scheduler, whose workers then read the logs."""
    isolated: bool = False
    """Neither read nor write the user's config, stores, cache or environment variables."""

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise ClinicError("The period is empty: --since is later than --until.")
        if "" in (*self.paths, *self.homes):  # as from a variable that is not set
            raise ClinicError("A path or a home is empty. For the current folder, give a dot.")

    @property
    def reads_own_home(self) -> bool:
        return not (self.paths or self.homes)

    @property
    def period(self) -> tuple[float, float]:
        """Its start and end, in seconds since the epoch."""
        since, until = self.since, self.until
        return since.timestamp() if since else 0, until.timestamp() if until else inf

    @property
    def scope(self) -> Scope:
        return Scope(
            paths=tuple(map(canonical, self.paths)),
            homes=tuple(map(canonical, self.homes)),
            harnesses=self.harnesses,
            project=self.project,
            repo=self.repo,
            since=self.since,
            until=self.until,
            now=self.now if self.now_is_given else None,
            model=self.model,
            timezone=own(str(self.zone)) if self.zone_is_given else "",
            thresholds={name: str(value) for name, value in self.thresholds.items()},
        )

    def variable(self, name: str) -> str:
        return "" if self.isolated else os.environ.get(name, "")

    def is_set(self, switch: str) -> bool:
        return self.variable(switch).lower() not in ("", "0", "false", "no")

    def resolved_homes(self) -> list[Home]:
        """The homes that are folders on this machine. Only their settings are read or changed."""
        if self.reads_own_home:
            return [Home(Path.home(), dict(os.environ))]
        # A named home is someone else's, so the harnesses' variables do not apply to it.
        ours = {name: self.variable(name) for name in os.environ if name.startswith(_OWN_VARIABLES)}
        paths = dict.fromkeys(map(canonical, self.homes))
        return [Home(Path(path), ours) for path in paths if not is_remote(path)]

    def remote_homes(self) -> list[str]:
        """The homes that are behind a URL or in an archive."""
        return list(filter(is_remote, dict.fromkeys(map(canonical, self.homes))))

    def sole_home(self) -> Home | None:
        """The one home whose settings apply; None if logs are named by path, or are of many."""
        homes = self.resolved_homes()
        return homes[0] if len(homes) == 1 and not (self.paths or self.remote_homes()) else None

    def covers_harness(self, harness: str) -> bool:
        return not self.harnesses or harness in self.harnesses


def names(given: str | Iterable[str]) -> tuple[str, ...]:
    """Ids or harnesses as people list them: one by one, or with commas, in any letter case."""
    text = given if isinstance(given, str) else ",".join(given)
    return tuple(text.lower().replace(",", " ").split())
