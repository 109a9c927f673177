"""The ids that version 0.1.0 gave. Lessons, dismissals, baselines and scripts hold them.

Never change an id here. If a scenario has to change, keep a copy of the old one for this test.
"""

import pytest
from xxhash import xxh3_64_hexdigest

from clinic.fixtures import write_home
from clinic.fixtures.scenarios import SUITES
from clinic.fixtures.scenarios.model import on_days
from clinic.fixtures.script import Run
from tests.prescriptions.clinics import diagnose

# By scenario and harness: the id of the finding, then those of its prescriptions.
IDS = {
    "2,000 tokens a request against 100 and 250": {
        "dsh": "C1-a5eacfa23a C1-dsh-effort",
        "claude-code": "C1-c826c8b6c1 C1-claude-code-effort",
        "codex": "C1-473bbd0c06 C1-codex-brevity",
    },
    "just over tenfold, uncached": {
        "dsh": "C2-a5eacfa23a C2-dsh-by-hand C2-cache",
        "claude-code": "C2-c826c8b6c1 C2-claude-code-by-hand C2-cache",
        "codex": "C2-473bbd0c06 C2-codex-by-hand C2-cache",
    },
    "201 messages": {
        "dsh": "C3-a5eacfa23a C3-split",
        "claude-code": "C3-c826c8b6c1 C3-split",
        "codex": "C3-473bbd0c06 C3-split",
    },
    "3 compactions": {
        "dsh": "C5-a5eacfa23a C5-split",
        "claude-code": "C5-c826c8b6c1 C5-split",
        "codex": "C5-473bbd0c06 C5-split",
    },
    "5 uncalled tools in 20,200 characters": {
        "dsh": "C6-7e8a69d42b C6-dsh-review",
        "claude-code": "C6-ca8665fb3b C6-claude-code-review",
        "codex": "C6-08f5b81b8d C6-codex-review",
    },
    "20 injections, 100,000 characters": {
        "dsh": "C7-a5eacfa23a C7-trim",
        "claude-code": "C7-c826c8b6c1 C7-trim",
        "codex": "C7-473bbd0c06 C7-trim",
    },
    "3 returns to a cold cache": {
        "dsh": "C8-523cc528b2 C8-dsh-idle",
        "claude-code": "C8-94faddeea5 C8-claude-code-idle",
        "codex": "C8-ae3e0b6469 C8-codex-idle",
    },
    "10 requests of 150,001 tokens": {
        "dsh": "C9-7e8a69d42b C9-dsh-by-hand",
        "claude-code": "C9-ca8665fb3b C9-claude-code-by-hand",
        "codex": "C9-08f5b81b8d C9-codex-by-hand",
    },
    "3 identical failures": {
        "dsh": "E1-6849266d57 E1-stop",
        "claude-code": "E1-96bd8b5ecf E1-stop",
        "codex": "E1-ac4428de7c E1-stop",
    },
    "4 of 13 calls fail": {
        "dsh": "E2-a5eacfa23a E2-facts",
        "claude-code": "E2-c826c8b6c1 E2-facts",
        "codex": "E2-473bbd0c06 E2-facts",
    },
    "5 results of 8,200 characters": {
        "dsh": "E3-a5eacfa23a E3-dsh-output",
        "claude-code": "E3-c826c8b6c1 E3-claude-code-shell",
        "codex": "E3-473bbd0c06 E3-codex-output",
    },
    "5 calls after an untouched plan": {
        "dsh": "E4-a5eacfa23a E4-plan",
        "claude-code": "E4-c826c8b6c1 E4-plan",
        "codex": "E4-473bbd0c06 E4-plan",
    },
    "3 identical commands": {
        "dsh": "E5-545fb8c777 E5-reuse",
        "claude-code": "E5-dbda5a2307 E5-reuse",
        "codex": "E5-4efebcf91d E5-reuse",
    },
    "5 edits stopped": {
        "dsh": "E6-a5eacfa23a E6-reread",
        "claude-code": "E6-c826c8b6c1 E6-reread",
        "codex": "E6-473bbd0c06 E6-reread",
    },
    "five words in 3 sessions": {
        "dsh": "K1-efda271ae3 K1-remember",
        "claude-code": "K1-c8d035724e K1-remember",
        "codex": "K1-d5babc4b11 K1-remember",
    },
    "fails the second time": {
        "dsh": "K2-1e76b90877 K2-remember",
        "claude-code": "K2-100d68a354 K2-remember",
        "codex": "K2-c1f411ce9b K2-remember",
    },
    "a missing program in 3 sessions": {
        "dsh": "K3-1a3727d7eb K3-fix",
        "claude-code": "K3-1a3727d7eb K3-fix",
        "codex": "K3-1a3727d7eb K3-fix",
    },
    "a path that is gone": {
        "dsh": "K4 K4-paths",
        "claude-code": "K4 K4-paths",
        "codex": "K4 K4-paths",
    },
    "a program, a permission and the network": {
        "dsh": "N1-a5eacfa23a N1-repair",
        "claude-code": "N1-c826c8b6c1 N1-repair",
        "codex": "N1-473bbd0c06 N1-repair",
    },
    "rm -rf": {
        "dsh": "N2-7139985523 N2-dsh-instruct",
        "claude-code": "N2-2f4acf950d N2-claude-code-ask",
        "codex": "N2-e5a8834822 N2-codex-ask",
    },
    "5 questions": {
        "dsh": "N3-a5eacfa23a N3-dsh-workspace",
        "claude-code": "N3-c826c8b6c1 N3-claude-code-allow",
        "codex": "N3-473bbd0c06 N3-codex-workspace",
    },
    "3 retries, with 59 seconds of back-off": {
        "dsh": "N4-a5eacfa23a N4-load",
        "claude-code": "N4-c826c8b6c1 N4-load",
    },
    "one of two servers is never called": {
        "dsh": "A1 A1-dsh-servers",
        "claude-code": "A1 A1-claude-code-servers",
        "codex": "A1 A1-codex-servers",
    },
    "one of two skills is never used": {
        "dsh": "A2 A2-dsh-skills",
        "claude-code": "A2 A2-claude-code-skills",
        "codex": "A2 A2-codex-skills",
    },
    "a pair 5 times": {
        "dsh": "A3-abbb025083 A3-dsh-skill",
        "claude-code": "A3-e9622987e7 A3-claude-code-skill",
        "codex": "A3-adc9bbee25 A3-codex-skill",
    },
    "41% of the tokens": {
        "dsh": "A4-7e8a69d42b A4-dsh-delegate-less",
        "claude-code": "A4-ca8665fb3b A4-claude-code-model",  # the latest Sonnet is cheaper
        "codex": "A4-08f5b81b8d A4-codex-model",
    },
    "20 requests": {
        "dsh": "A5-7e8a69d42b A5-dsh-titles",
        "claude-code": "A5-ca8665fb3b A5-claude-code-titles",
        "codex": "A5-08f5b81b8d A5-codex-causes",
    },
}
FAILURES = {
    "K3-33d7d352f4": ("psql shop", "psql: error: connection refused on port 5432"),
    "K3-e90bf36a0e": ("./start", "Error: cannot load /opt/app/2.1.240/app: bad image"),
    "K3-c34d9bb103": ("./deploy", "│ Error: the bucket is locked by another run │"),
    "K3-3732a951c2": ("./deploy", "ValueError: bad config {'pwd': 'hunter2'}"),
    "K3-8d633620f3": ("./deploy", "Error: token=hunter2 was rejected"),
    "K3-fb1fc0b8d7": ("git show", "fatal: bad object 9fceb02d0ae598e95dc970b74767f19372d61af8"),
    "K3-524b48f38f": ("./migrate", "TypeError: Column(primary_key=True) is not allowed here"),
    "K3-52967fd2c7": ("./seed", "seed: data/2024/rows.csv: No such file or directory"),
    "K3-0af70d5db1": ("pytest", "ModuleNotFoundError: No module named 'boto3'"),
}


def id_with_a_path(indicator, home, harness):
    """These ids are hashed from a path, which differs in every test."""
    instructions = "CLAUDE.md" if harness == "claude-code" else "AGENTS.md"
    key = {
        "A1": (harness, "atlas", str(home)),
        "A2": ("pruning", str(home)),
        "K4": (str(home / "src/orchard" / instructions), "docs/grafting.md"),
    }[indicator]
    return f"{indicator}-{xxh3_64_hexdigest(repr(key).encode())[:10]}"


def finding_ids(report):
    return {finding.id for result in report.indicators for finding in result.findings}


@pytest.mark.parametrize(("name", "harness"), [(n, h) for n in IDS for h in IDS[n]])
def test_a_finding_and_its_prescriptions_keep_their_ids(tmp_path, name, harness):
    finding, *prescriptions = IDS[name][harness].split()
    indicator, _dash, digest = finding.partition("-")
    (scenario,) = (each for each in SUITES[indicator].scenarios if each.name == name)
    report = diagnose(tmp_path, harness, scenario.contents)
    assert (finding if digest else id_with_a_path(indicator, tmp_path, harness)) in finding_ids(
        report
    )
    assert set(prescriptions) <= {prescription.id for prescription in report.prescriptions}


def test_a_recurring_failure_keeps_its_id_however_its_error_is_shown(tmp_path):
    runs = [Run(command, error, 2) for command, error in FAILURES.values()]
    write_home(tmp_path, "claude-code", on_days(3, runs))
    assert set(FAILURES) <= finding_ids(diagnose(tmp_path))
