"""Homes to prescribe for."""

from clinic.fixtures import NOW, write_home
from clinic.fixtures.scenarios.model import session
from clinic.fixtures.script import Read, Run, Say
from clinic.pipeline.assemble import build_report
from clinic.pipeline.options import Options

LOUD = session([Run(f"seq {n}", f"{n}" * 20_000) for n in range(6)], Run("ls", "a" * 4500))
LONG_READS = session([Read(f"doc_{n}.md", 20_000) for n in range(6)])
OLD = session(Run("ls"), name="old", days_ago=40)
HEAVY = session(
    [Say(context=n) for n in range(20_000, 165_000, 12_000)],
    [Say(context=160_000 + n * 100) for n in range(40)],
)


def diagnose(home, harness=None, contents=(), files=None, **options):
    if harness:
        write_home(home, harness, contents)
    for name, text in (files or {}).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text, encoding="utf-8")
    options = options or {"homes": (str(home),)}
    return build_report(Options(now=NOW, **options))


def given(report, id_):
    (prescription,) = (each for each in report.prescriptions if each.id == id_)
    return prescription


def values(prescription):
    return [
        (s.key, s.current, s.origin.replace("\\", "/").split("/")[-1], s.suggested)
        for s in prescription.settings
    ]


def reasons(report, indicator):
    return " ".join(each.reason for each in report.withdrawn if each.indicator == indicator)


def ids(report):
    return [prescription.id for prescription in report.prescriptions]
