"""What the indicators about failures share: suspicion, unknown outcomes, cost and overlap."""

import json
import re
import shlex

import pytest

from clinic.fixtures import HARNESSES, write_home
from clinic.fixtures.script import Read, Run
from clinic.records import Kind, Outcome
from clinic.stores import dismissals
from tests.lessons import helpers
from tests.sessions import analyse, call, edit, judge, read, request, run, session, status

ABSENT = "zsh:1: command not found: cider"
MISSING = run("cider press", ABSENT, 127)


def lost(command, output, **fields):
    return run(command, output, None, outcome=Outcome.UNKNOWN, **fields)


def gone(path):
    return read(path, "File does not exist.", outcome=Outcome.FAILED)


def thrice(*steps):
    return [session(*steps) for _ in range(3)]


class TestSuspicion:
    @pytest.mark.parametrize(
        "failure",
        [
            lost("cider press", ABSENT),
            lost("cider press; git status", "bash: line 1: cider: command not found\nOn branch a"),
            lost("./make.sh", "./make.sh: line 3: cider: command not found\r\n"),
            lost("cider press", "'cider' is not recognized as an internal or external command,"),
            lost("cider press", "cider: The term 'cider' is not recognized as a name of a cmdlet."),
            run("cider press 2>&1 | tail -5", "/bin/sh: 1: cider: not found"),
        ],
    )
    def test_an_error_at_the_end_of_the_output_is_suspected(self, failure):
        (finding,) = judge("K3", *thrice(failure)).findings
        assert (finding.subject, finding.confidence) == ("cider: command not found", "medium")
        assert "These failures are only suspected" in finding.summary
        assert analyse(session(failure)).summary.tool_errors == 0

    @pytest.mark.parametrize(
        "innocent",
        [
            lost("tail build.log", ABSENT),
            lost("gh run view 7 --log | tail", ABSENT),
            lost("cider press", ABSENT + "\nmore" * 5),
            lost("./notes", f"It said {ABSENT} once"),
            lost("command -v cider; cider --version", ABSENT),
            run("./install", ABSENT),
            run("git symbolic-ref HEAD || true", "fatal: ref HEAD is not a symbolic ref"),
        ],
    )
    def test_what_only_quotes_or_probes_is_not(self, innocent):
        assert judge("K3", *thrice(innocent)).findings == []

    def test_a_suspected_loop_is_never_high(self):
        (finding,) = judge("E1", session([run("pytest | tail", "3 failed in 2s")] * 6)).findings
        assert (finding.severity, "suspected" in finding.summary) == ("medium", True)


class TestUnknownOutcomes:
    @pytest.mark.parametrize("indicator", ["E1", "E2", "E5", "K3", "N1"])
    @pytest.mark.parametrize(("unknown", "expected"), [(2, "clear"), (3, "insufficient")])
    def test_over_a_fifth_cannot_clear(self, indicator, unknown, expected):
        calls = [(lost if n < unknown else run)(f"./step {n}", "done") for n in range(10)]
        result = judge(indicator, *thrice(calls))
        assert (result.status, result.coverage[0].logged) == (expected, 3 * (unknown == 2))
        for text in (result.reason, result.coverage[0].note):
            assert ("9 of 30" in text) is (unknown == 3)

    def test_only_the_outcomes_that_a_rule_needs_count(self):
        calls = [edit(), lost("./a", "done"), [read()] * 8]
        assert [status(id_, *calls) for id_ in ("E6", "E1", "N1")] == ["clear"] * 2 + [
            "insufficient"
        ]


class TestFailingCommands:
    @pytest.mark.parametrize(
        "ordinary",
        [
            run("rg -n x src gone", "rg: gone: No such file or directory\nsrc/a.py:4:x", 2),
            run("git fetch && grep -r x a b", "a/c.py:x\ngrep: b: No such file or directory", 2),
            run("rg found a b", "a/c.py:3:not found\nrg: b: No such file or directory", 2),
            run("find a b -name '*.py'", "a/c.py\nfind: 'b': No such file or directory", 1),
            run("for f in a b; do [ -f $f ] && cat $f; done", "on: push\nname: cannot fail", 1),
            run("gh release view v2 2>/dev/null", code=1),
            run("git rev-parse --verify -q topic", code=1),
        ],
    )
    def test_searches_that_matched_and_silent_probes_are_ordinary(self, ordinary):
        assert status("N1", [ordinary] * 3) == "clear"

    @pytest.mark.parametrize(
        ("error", "cause"),
        [
            ("gh: Not Found (HTTP 404)", "not found on the server (3 times)"),
            (
                "curl: (22) The requested URL returned error: 404",
                "not found on the server (3 times)",
            ),
            ("create failed: HTTP 503: Service Unavailable", "server down or busy (3 times)"),
            ('Unknown JSON field: "x"\nAvailable fields:', "wrong arguments (3 times)"),
            ("fail-fast: false", "other error (3 times)"),
        ],
    )
    def test_the_cause_is_named(self, error, cause):
        (finding,) = judge("N1", session([run("gh api x", error, 1)] * 3)).findings
        assert (cause in finding.summary, finding.severity) == (True, "low")
        assert "fail-fast" not in finding.evidence[0].note


def test_the_count_of_failed_commands_includes_those_that_are_excused():
    (finding,) = judge(
        "N1", session([MISSING] * 3, run("pytest", "1 failed", 1), run("ls"))
    ).findings
    assert re.match(r"4 of the session's 5 commands failed\. .* that is 3 ", finding.summary)


class TestCost:
    def cost(self, *responses):
        steps = [step for calls in [*responses, []] for step in (request(input=1000), *calls)]
        (finding,) = judge("K3", *thrice(steps)).findings
        return finding.cost.usd / 3

    def test_a_failure_costs_its_request_and_those_on_the_way_round(self):
        assert self.cost([MISSING], [run("which uvx")], [run("uvx cider press")]) == pytest.approx(
            0.02
        )

    def test_without_a_way_round_later_work_is_not_charged(self):
        assert self.cost([MISSING], [read()], [run("git status")]) == pytest.approx(0.01)

    def test_calls_made_together_share_their_request(self):
        assert self.cost([MISSING, read()]) == pytest.approx(0.005)


class TestWayRound:
    @pytest.mark.parametrize(
        ("failure", "then", "right"),
        [
            (MISSING, "mise x -- cider press", "mise x -- cider"),
            (MISSING, "bin/cider press", "bin/cider"),
            (run("python a.py", "bash: python: command not found", 127), "python3 b.py", "python3"),
            (run("rg -n x", "bash: rg: command not found", 127), "grep -n x", "grep"),
            (MISSING, "brew install cider", None),
            (MISSING, "which cider", None),
            (MISSING, "git status", None),
            (run("python a.py", "bash: python: command not found", 127), "cat a.py", None),
        ],
    )
    def test_only_a_call_that_does_the_same_job_is_named(self, failure, then, right):
        sessions = list(thrice(failure, run(then)))
        for made in sessions:
            for each in made.events:
                each.path = made.id
        (finding,) = judge("K3", *sessions).findings
        assert re.findall("went on to use `(.*)`", finding.summary) == [right] * bool(right)
        assert len(finding.evidence) == 3 + bool(right)

    @pytest.mark.parametrize("root", ["/src-app", "/home/ada/app", "/workspace"])
    def test_paths_under_one_wrong_root_are_one_failure(self, root):
        sessions = (
            session(gone(f"{root}/lib/{n}.py"), read(f"/src/app/lib/{n}.py")) for n in "abc"
        )
        (finding,) = judge("K3", *sessions).findings
        assert (finding.subject.startswith(f"{root}: "), len(finding.former_ids)) == (True, 3)

    @pytest.mark.parametrize(
        ("wrong", "right"),
        [("/src-app", None), ("/home/app", None), ("/src/app/app", "/src/app"), ("lib", "web/lib")],
    )
    def test_two_files_under_a_wrong_root_are_not_two_findings(self, wrong, right):
        found = [read(f"{right}/{name}.py") for name in "ab" if right]
        sessions = thrice(gone(f"{wrong}/a.py"), gone(f"{wrong}/b.py"), read("x.md"), found)
        (finding,) = judge("K3", *sessions).findings
        assert "at least 6 times" in finding.summary

    def test_one_file_that_has_moved_is_no_wrong_root(self):
        (finding,) = judge("K3", *thrice(gone("lib/a.py"), read("src/a.py"))).findings
        assert (finding.subject, finding.former_ids) == ("lib/a.py: does not exist", [])

    def test_a_folder_in_which_something_was_found_is_not_wrong(self):
        found = call("read", Kind.READ, targets=("/other/x.py",))
        sessions = (session(found, gone(f"/other/{n}.py"), read(f"/src/app/{n}.py")) for n in "abc")
        assert judge("K3", *sessions).findings == []


def write(home, *steps, harness="claude-code"):
    write_home(home, harness, [helpers.session(day, *steps) for day in (3, 2, 1)])


def findings(report, indicator):
    return next(result.findings for result in report.indicators if result.id == indicator)


def test_one_cause_is_priced_and_answered_once(tmp_path):
    write(tmp_path, *[helpers.MISSING] * 9)
    report = helpers.report(tmp_path)
    (cause,) = findings(report, "K3")
    repeats = [finding for id_ in ("E1", "E2", "N1") for finding in findings(report, id_)]
    assert [(each.same_as, each.cost) for each in repeats] == [(cause.id, None)] * 9
    assert {each.indicator for each in report.prescriptions} == {"K3"}
    assert findings(helpers.report(tmp_path, only=("N1",)), "N1")[0].cost


def test_what_names_a_merged_finding_applies_to_the_one_that_holds_it(tmp_path):
    wrong, right = "/synthetic/src-orchard/lib/a.py", f"{helpers.PROJECT}/lib/a.py"
    write(tmp_path, Run(f"cat {wrong}", f"cat: {wrong}: No such file or directory", 1), Read(right))
    (former,) = findings(helpers.report(tmp_path), "K3")[0].former_ids
    helpers.save({"id": "old", "title": "Mind the root", "findings": [former]})
    dismissals.add(former, "known")
    report = helpers.report(tmp_path)
    assert (findings(report, "K3")[0].dismissed, report.prevention[0].lessons) == (True, ["old"])


@pytest.mark.parametrize("harness", HARNESSES)
def test_every_lesson_command_of_a_report_saves_advice_that_would_be_delivered(tmp_path, harness):
    write(
        tmp_path,
        helpers.MISSING,
        helpers.FIX,
        Run("cat lint.yml", "cat: lint.yml: No such file or directory", 1),
        Run("cat lint.yaml", "rules"),
        Run("psql shop", "psql: error: connection refused on port 5432", 2),
        harness=harness,
    )
    text = helpers.run("report", "--home", tmp_path, "--format", "json").stdout
    assert len(json.loads(text)["prevention"]) == 3
    for command in set(re.findall(r"`[^`]*clinic (lesson add [^`]*)`", text)):
        result = helpers.run(*shlex.split(json.loads(f'"{command}"')))
        assert (result.exit_code, "matches 3 of" in result.stdout) == (0, True)
    assert {entry["body"] for entry in helpers.stored()["projects"][helpers.PROJECT]} == {
        "Run `uvx cider` instead of `cider`.",
        "Use the path `lint.yaml`, not `lint.yml`.",
    }


def test_a_launcher_that_names_the_package_and_the_program_is_quoted_whole(tmp_path):
    write(tmp_path, helpers.MISSING, Run("mise x cider -- cider install"))
    offered = helpers.report(tmp_path, only=("K3",)).prescriptions
    lines = [line.text for each in offered for line in each.lines]
    assert lines == ["Run `mise x cider -- cider` instead of `cider`."]


@pytest.mark.parametrize("then", [helpers.FIX, Run("git status")])
def test_a_line_is_offered_only_with_the_command_that_worked(tmp_path, then):
    write(tmp_path, helpers.MISSING, then)
    offered = helpers.report(tmp_path, only=("K3",)).prescriptions
    lines = [line.text for each in offered for line in each.lines]
    assert lines == ["Run `uvx cider` instead of `cider`."] * (then is helpers.FIX)
    assert [bool(each.lines) for each in offered if each.saving] == [then is helpers.FIX]


def test_a_baseline_that_names_a_merged_finding_holds_for_the_whole(tmp_path):
    wrong, right = "/synthetic/src-orchard/lib/a.py", f"{helpers.PROJECT}/lib/a.py"
    write(tmp_path, Run(f"cat {wrong}", f"cat: {wrong}: No such file or directory", 1), Read(right))
    command = ("report", "--home", tmp_path, "--only", "K3", "--format", "json")
    old = json.loads(helpers.run(*command).stdout)
    (finding,) = old["indicators"][0]["findings"]
    baseline = tmp_path / "baseline.json"
    for id_, exit_code in ((finding["former_ids"][0], 0), ("K3-0123456789", 1)):
        finding |= {"id": id_, "former_ids": []}
        baseline.write_text(json.dumps(old))
        gated = helpers.run(*command, "--baseline", baseline, "--fail-on", "low")
        assert gated.exit_code == exit_code
