"""Which repository each working folder belongs to.

The logged remote decides, else `.git` on this machine, else the usual folders of worktrees. What
one session logged holds for the others in its checkout. A shared name alone merges nothing.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from xxhash import xxh32_hexdigest

from clinic.checkouts import Checkout, by_convention, is_local, on_disk, remote_of
from clinic.paths import below, home_of, identity, is_home, last_name, resolve
from clinic.provenance import is_marking
from clinic.report import Repository, SessionSummary


class Place(NamedTuple):
    """Where a session worked, as its log has it."""

    folder: str
    home: str = ""
    remote: str = ""
    """As `checkouts.remote_name` gives it."""
    has_branch: bool = False
    is_here: bool = True
    """False if the log came from an archive or a URL, so that its folders are another machine's."""


class Repositories:
    """The repositories of one run."""

    def __init__(self, places: Iterable[Place] = ()) -> None:
        """`places` has one item for each session, oldest first."""
        sessions = Counter(places)
        self._tops: dict[tuple[str, str], Place] = {}
        """The tops of the checkouts that the logs tell of, by home and folder."""
        for place in sorted(sessions, key=lambda place: len(identity(place.folder))):
            self._learn(place)
        self._checkouts = {place: self._checkout(place) for place in sessions}
        self._remotes = {
            _id(place.home, checkout.main or checkout.top): place.remote
            for place, checkout in self._checkouts.items()
            if place.remote and place.folder
        }
        self._in_main: dict[str, str] = {}
        self._keys: dict[Place, str] = {}
        self._spellings: dict[str, str] = {}
        # Worktrees that know only a name come last, when the checkouts of that name are known.
        for place in sorted(sessions, key=lambda place: bool(self._checkouts[place].name)):
            self._keys[place] = self._key(place, self._checkouts[place])
        self._by_folder = {identity(place.folder): place for place in sessions}
        self._roots: defaultdict[str, Counter[tuple[bool, str]]] = defaultdict(Counter)
        for place, count in sessions.items():
            if main := self._checkouts[place].main:
                is_here = place.is_here and is_local(main) and os.path.isdir(main)
                self._roots[self._keys[place]][is_here, main] += count
        names = _short_names(set(self._keys.values()))
        self.by_key = {key: self._describe(key, names[key]) for key in sorted(names)}
        self._by_name: defaultdict[str, list[Repository]] = defaultdict(list)
        for repository in self.by_key.values():
            self._by_name[_folder_name(repository)].append(repository)

    def of(self, sessions: Iterable[SessionSummary]) -> list[Repository]:
        return [self.by_key[key] for key in sorted({session.repo for session in sessions})]

    def key(self, place: Place) -> str:
        return self._keys.get(place) or self._key(place, self._checkout(place))

    def key_of_folder(self, folder: str) -> str:
        """The repository of any folder, whether or not a session of this run worked in it."""
        return self.key(self._place(folder))

    def top(self, folder: str) -> str:
        """The top of the checkout or worktree that holds a folder."""
        return self._checkout_of(folder).top

    def roots(self, key: str) -> list[str]:
        """The main checkouts of a repository, of which each clone is one."""
        return [root for _is_here, root in self._roots.get(key, ())]

    def clone_name(self, key: str) -> str:
        """The name of a repository's folder, which its clones in other users' homes likely share.

        If a namesake is known to be another repository, it is a longer name that tells them apart.
        """
        if not (own := self.by_key.get(key)):
            return ""
        namesakes = (other for other in self._by_name[_folder_name(own)] if other is not own)
        return own.name if any(_differ(own, other) for other in namesakes) else _folder_name(own)

    def spelled_out(self, id_: str) -> str:
        """A prescription's id with its repository's name, if an anonymized report gave a hash."""
        start, _dash, ending = id_.rpartition("-")
        hashed = (each for each in self.by_key.values() if hash_in_ids(each.key) == ending)
        return next((f"{start}-{name_in_ids(each)}" for each in hashed), id_)

    def in_main_checkout(self, folder: str) -> str:
        """A worktree's folder as it is called in the main checkout. Any other folder is itself."""
        if folder not in self._in_main:
            self._in_main[folder] = self._find_in_main(folder)
        return self._in_main[folder]

    def _find_in_main(self, folder: str) -> str:
        checkout = self._checkout_of(folder)
        if checkout.main == checkout.top:
            return folder
        known = self.by_key.get(self.key_of_folder(folder))
        main = checkout.main or (known and known.root)
        return resolve(main, below(folder, checkout.top) or "") if main else folder

    def _place(self, folder: str) -> Place:
        return self._by_folder.get(identity(folder)) or Place(folder)

    def _checkout_of(self, folder: str) -> Checkout:
        place = self._place(folder)
        return self._checkouts.get(place) or self._checkout(place)

    def _learn(self, place: Place) -> None:
        """Note a checkout that need not be on this machine, so that its subfolders can join it."""
        if worktree := by_convention(place.folder, place.home):
            top = worktree.main
        elif (place.remote or place.has_branch) and not _is_a_home(place):
            outer = self._enclosing(place)
            is_part = outer and (not place.remote or place.remote == outer.remote)
            top = "" if is_part else place.folder
        else:
            return
        if top:
            self._tops.setdefault(_id(place.home, top), place._replace(folder=top))

    def _enclosing(self, place: Place) -> Place | None:
        folder = identity(place.folder)
        while folder:
            if found := self._tops.get((place.home, folder)):
                return found
            folder = folder.rpartition("/")[0]
        return None

    def _checkout(self, place: Place) -> Checkout:
        found = on_disk(place.folder, place.home) if place.is_here else None
        worktree = by_convention(place.folder, place.home)
        # Above a worktree that has been deleted there is only its main checkout to find.
        if found and not (worktree and below(worktree.top, found.top)):
            return found
        if worktree:
            return found._replace(top=worktree.top) if found else worktree
        top = outer.folder if (outer := self._enclosing(place)) else place.folder
        return Checkout(top, top)

    def _key(self, place: Place, checkout: Checkout) -> str:
        folder = checkout.main or checkout.top
        if remote := place.remote or self._remotes.get(_id(place.home, folder)):
            return remote
        if remote := remote_of(checkout):
            return remote
        if checkout.name:
            return self._key_by_name(place, checkout)
        return self._spellings.setdefault(identity(folder), resolve(folder)) if folder else ""

    def _key_by_name(self, place: Place, worktree: Checkout) -> str:
        """A tool's worktree is of the user's one checkout of that name, if there is just one."""
        namesakes = {
            key
            for other, key in self._keys.items()
            if other.home == place.home
            and worktree.name
            in (last_name(self._checkouts[other].main), self._checkouts[other].name)
        }
        if len(namesakes) == 1:
            return namesakes.pop()
        return f"{worktree.top.rsplit('/', 2)[0]}/*/{worktree.name}"

    def _describe(self, key: str, name: str) -> Repository:
        roots = self._roots[key]
        is_here, root = max(roots, key=lambda each: (each[0], roots[each]), default=(False, ""))
        return Repository(key=key, name=name, root=root, is_here=is_here)


def _id(home: str, folder: str) -> tuple[str, str]:
    return home, identity(folder)


def _is_a_home(place: Place) -> bool:
    return is_home(place.folder) or identity(place.folder) in (identity(place.home), "/")


def _folder_name(repository: Repository) -> str:
    return last_name(repository.root or repository.key)


def _differ(one: Repository, other: Repository) -> bool:
    """Whether two repositories have different remotes, or are both one user's."""
    if is_remote_name(one.key) and is_remote_name(other.key):
        return True
    return home_of(one.root) == home_of(other.root) != ""


def name_in_ids(repository: Repository) -> str:
    """A repository as one word of a prescription's id. An anonymized report gets a hash of it."""
    if is_marking():
        return hash_in_ids(repository.key)
    return _as_one_word(repository.name) or hash_in_ids(repository.key)


def hash_in_ids(key: str) -> str:
    return xxh32_hexdigest(key.encode(errors="replace"))


def shown_id(stored: str, keys: Iterable[str]) -> str:
    """A stored prescription's id. An anonymized report gets a hash for its repository's name."""
    for key in keys if is_marking() else ():
        for name in map(_as_one_word, reversed(list(_endings(key)))):
            if name and stored.endswith(f"-{name}"):
                return stored.removesuffix(name) + hash_in_ids(key)
    return stored


def _as_one_word(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name).strip("-")


def is_remote_name(key: str) -> bool:
    return re.match(r"[\w.-]+/", key) is not None


def _short_names(keys: Iterable[str]) -> Mapping[str, str]:
    """For each key, its shortest ending that no other key has."""
    endings = {key: list(_endings(key)) for key in keys}
    uses = Counter(ending.casefold() for own in endings.values() for ending in own)
    return {
        key: next((ending for ending in own if uses[ending.casefold()] == 1), key)
        for key, own in endings.items()
    }


def _endings(key: str) -> Iterator[str]:
    parts = key.split("/")
    return ("/".join(parts[-count:]) for count in range(1, len(parts) + 1))
