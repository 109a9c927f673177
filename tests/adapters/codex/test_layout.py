import pytest

from clinic.adapters.codex import ADAPTER
from clinic.logs.files import File
from tests.adapters.codex import rollouts as r

FIRST = f"live/01/rollout-2026-05-01T09-00-00-{r.THREAD}.jsonl"
AFTER_UNDO = f"live/02/rollout-2026-05-02T09-00-00-{r.THREAD}_{r.uuid7(70)}.jsonl.zst"
OTHER = f"live/01/rollout-2026-05-01T08-00-00-{r.PARENT}.jsonl"


def groups(sizes):
    files = [File(path, size, "") for path, size in sizes.items()]
    return sorted([file.path for file in group] for group in ADAPTER.storage.group(files))


def test_names():
    assert all(map(ADAPTER.storage.is_log, (FIRST, AFTER_UNDO)))
    assert not any(map(ADAPTER.storage.is_log, ("history.jsonl", "auth.json", f"{FIRST}.tmp")))


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (r.header(), True),
        ({"id": "a", "timestamp": "2025-09-01T09:00:00Z", "instructions": None}, True),
        ({"type": "session", "id": "a", "createdAt": 1}, False),
        ({"type": [], "payload": 1}, False),
    ],
)
def test_first_rows(row, expected):
    assert ADAPTER.storage.formats[0].recognises(row) is expected


def test_a_threads_files_go_together_in_order():
    assert groups({AFTER_UNDO: 9, OTHER: 5, FIRST: 1}) == [[OTHER], [FIRST, AFTER_UNDO]]


def test_the_plain_twin_wins():
    assert groups({f"{FIRST}.zst": 9, FIRST: 1}) == [[FIRST]]


def test_a_backup_and_a_renamed_log_stay_apart():
    backup = FIRST.replace("live", "backup")
    sizes = {backup: 1, FIRST: 2, AFTER_UNDO: 1, "a.jsonl": 1}
    assert groups(sizes) == [["a.jsonl"], [backup], [FIRST, AFTER_UNDO]]
