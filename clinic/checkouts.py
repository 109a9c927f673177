"""Which checkout a folder is in, by `.git` on this machine or by where tools put their worktrees.

Git is never run, since a repository's config can make it run anything. The hook uses this module,
so it imports little.
"""

import os
import re
import stat
from collections.abc import Iterator
from typing import NamedTuple

from clinic.paths import below, identity, is_home, resolve

_MOST_CHARS = 1 << 20
# Patterns are compiled when they are used, which in the hook is seldom.
_WORKTREE = (
    r"(?P<holder>.*?[^/])"
    r"(?:/\.[\w-]+[/-]worktrees|/\.(?:worktrees?|trees|conductor)|[._-]worktrees"
    r"|/conductor/workspaces)/(?P<first>[^/]+)(?:/(?P<second>[^/]+))?"
)
_WORKTREE_ID = r"[0-9a-f-]{4,}"
_DRAWN_AT_RANDOM = r"(?=.*\d)(?=.*[a-f])[0-9a-f]{4}"
_REMOTE = r'(?ims)^\s*\[remote\s+"([^"\n]+)"\][^\[]*?^\s*url\s*=\s*"?([^"\s]+)'
_URL = r"(?:[\w+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?[/:]|(?:[^/]*@)?([\w.-]{2,}):(?!//))([^?#]+)"
# What differs between two ways to one repository: a host for SSH, a name for a second account in
# the SSH config (`github.com-work`), and Azure's paths.
_WAY_IN = (
    r"^ssh\.(?=dev\.azure\.com/)|(?<=azure\.com)/v3(?=/)|/_git(?=/)"
    r"|^(?:www|ssh|altssh)\.(?=[^/.]+\.[^/.]+/)|(?<=\.com|\.org)-[\w-]+(?=/.+/)"
)


class Checkout(NamedTuple):
    top: str
    """The folder that holds `.git`."""
    main: str
    """The repository's first checkout, which for a worktree is another folder; empty if unknown."""
    git_folder: str = ""
    """Where the repository's config is, if it is on this machine."""
    name: str = ""
    """The name of the main checkout, for a worktree that tells no more than that."""


def is_local(folder: str) -> bool:
    """Whether a logged path may be looked up here. A log must not lead to a network share."""
    return os.path.isabs(folder) and not folder.startswith(("//", "\\\\")) and "\0" not in folder


def upwards(folder: str, home: str = "") -> Iterator[str]:
    """A folder and its parents, up to the user's home, whose dotfiles are no part of a project."""
    folder = os.path.normpath(folder)
    yield folder
    while folder != home and not is_home(folder):
        folder = os.path.dirname(folder)
        if folder in (home, os.path.dirname(folder)) or is_home(folder):
            return
        yield folder


def on_disk(folder: str, home: str = "") -> Checkout | None:
    """The checkout that holds a folder on this machine. The folder itself may be gone."""
    for top in upwards(folder, home) if is_local(folder) else ():
        git = os.path.join(top, ".git")
        # A sandbox can leave a `.git` in a folder that everyone shares, such as /tmp.
        if os.path.isdir(git) and not os.stat(top).st_mode & stat.S_ISVTX:
            return Checkout(top, top, git)
        if own := _followed(top, _read(git).partition("gitdir:")[2]):
            if shared := _followed(own, _read(os.path.join(own, "commondir"))):
                holder, name = os.path.split(shared)
                return Checkout(top, holder if name.startswith(".") else shared, shared)
            # A submodule, or else a worktree that git has forgotten.
            holder, is_worktree, _name = own.partition(f"{os.sep}.git{os.sep}worktrees{os.sep}")
            return Checkout(top, holder if is_worktree else top, own)
    return None


def by_convention(folder: str, home: str = "") -> Checkout | None:
    """The worktree that holds a folder, going by its path alone."""
    if not (found := re.match(_WORKTREE, path := resolve(folder))):
        return None
    holder, first, second = found.group("holder", "first", "second")
    is_a_tools = second and re.fullmatch(_DRAWN_AT_RANDOM, first) and "/worktrees/" in found[0]
    if not (is_a_tools or is_home(holder) or identity(holder) == identity(home)):
        return Checkout(path[: found.end("first")], holder)
    # A tool keeps the worktrees of all repositories together, by id and name in either order.
    name = second if second and re.fullmatch(_WORKTREE_ID, first) else first
    return Checkout(found[0], "", name=name)


def in_main_checkout(folder: str) -> str:
    """A worktree's folder as it is called in the main checkout. Any other folder is itself."""
    checkout = on_disk(folder)
    if not checkout or checkout.main == checkout.top:
        checkout = by_convention(folder)
    if not (checkout and checkout.main):
        return folder
    return resolve(checkout.main, below(folder, checkout.top) or "")


def remote_of(checkout: Checkout) -> str:
    """The name of the checkout's remote: `origin`, or else the first."""
    config = _read(os.path.join(checkout.git_folder, "config")) if checkout.git_folder else ""
    urls = dict(re.findall(_REMOTE, config))
    return remote_name(urls.get("origin") or next(iter(urls.values()), ""))


def remote_name(url: str) -> str:
    """A remote as `host/owner/name`, without credentials; empty unless it is on a host."""
    if not (parts := re.match(_URL, url.strip())) or "@" in parts[3]:
        return ""
    name = f"{parts[1] or parts[2]}/{parts[3].strip('/')}".lower().removesuffix(".git")
    return re.sub(_WAY_IN, "", name)


def _followed(folder: str, link: str) -> str:
    path = os.path.normpath(os.path.join(folder, link.strip()))
    return path if link.strip() and is_local(path) else ""


def _read(path: str) -> str:
    if not os.path.isfile(path):  # a pipe would never end
        return ""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MOST_CHARS)
    except OSError:
        return ""
