from copy import deepcopy

import pytest

from clinic.fixtures import NOW
from clinic.fixtures.month import write_month
from clinic.records import Problem
from clinic.render.anonymize import map_texts
from clinic.render.excerpts import embed_excerpts
from clinic.report import (
    Confidence,
    CostRow,
    FollowUp,
    Incidence,
    Metric,
    Prescription,
    Prevention,
    PreventionStatus,
    SettingChange,
    Side,
    Snippet,
    TopAction,
    Trend,
    Unit,
    Withdrawn,
)
from clinic.verify.trials import diagnose_synthetic

ATTACK = (
    "</pre></code></title></script><img src=x onerror=alert(1)><x-evil>\"' onclick='evil "
    "[link](https://evil.example) www.evil.example **bold** _em_ ~~gone~~ | ``` `"
    "\n\n# Heading\n```\n\x1b]0;title\x07\x1b[31m\r\u202e"
)


@pytest.fixture(scope="session")
def _month(tmp_path_factory):
    home = tmp_path_factory.mktemp("month")
    write_month(home)
    return diagnose_synthetic(home, "en")


@pytest.fixture
def month(_month):
    return deepcopy(_month)


@pytest.fixture
def full(month):
    """The month, with something in every section."""
    result = next(result for result in month.indicators if result.findings)
    finding = result.findings[0]
    month.prescriptions.append(
        Prescription(
            id="rx-1",
            indicator=result.id,
            harness="codex",
            title="Lower the limit",
            findings=[finding.id],
            rationale="It is too high.",
            steps=["Run `tune`."],
            snippets=[Snippet("/home/ada/config.toml", "limit = 1\n\n\n\n# the end")],
            settings=[SettingChange("limit", "9", "shipped default", "1")],
            risk="Less room.",
            confidence=Confidence.LOW,
            check="Look again.",
            source="The manual.",
            applicable=True,
        )
    )
    month.top_actions = [TopAction(prescription="rx-1", title="Lower the limit", reason="Saves.")]
    month.withdrawn = [
        Withdrawn(id="E3-x", indicator="C8", harness="dsh", title="Wait", reason="No gain.")
    ]
    metric = Metric(
        name="cost",
        label="Cost a request",
        unit=Unit.USD,
        verdict=Trend.WORSE,
        before=Side(9, 1),
        after=Side(9, 2),
        summary="It doubled.",
    )
    month.follow_up = [
        FollowUp(
            prescription="E3-codex-shell",
            change="Longer cache",
            indicator="C8",
            harness="codex",
            applied=NOW,
            metric=metric,
            also_changed=["The model changed."],
        )
    ]
    month.prevention = [
        Prevention(
            finding=finding.id,
            subject="tox: not found",
            status=PreventionStatus.RECURRED,
            label="Recurred",
            reason="Twice since.",
            lessons=["use-uv"],
            before=Incidence(4, 9),
            after=Incidence(2, 7),
            evidence=finding.evidence[:1],
        )
    ]
    month.ledger.by_home = [CostRow("/home/ada", 2), CostRow("/home/bob", 1)]
    month.problems = [Problem("/home/ada/torn.jsonl", "a frame is corrupt")]
    return month


@pytest.fixture
def hostile(full):
    """Every text that can come from a log or a user's file tries to become something else."""
    embed_excerpts(full)
    days = {row.name for row in full.ledger.by_day}
    return map_texts(
        full, lambda text, field: text if field == "language" or text in days else text + ATTACK
    )
