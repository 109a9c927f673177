import pytest

from clinic.records import Guard, Kind, Outcome, Retry, Role
from clinic.setups import InstructionFile, LessonText, Setup
from tests.sessions import call, edit, event, judge, prompt, read, reply, run, session

QUESTION = "How do I start the staging server?"
MISSING = run("cider --press", "bash: line 1: cider: command not found", 127)


def asking(text, *after):
    return session(prompt(text), reply(), *after)


class TestAmnesia:
    @pytest.mark.parametrize(
        ("texts", "expected"),
        [
            ([QUESTION, QUESTION.upper(), f"  {QUESTION[:-1]}\r\n"], "finding"),
            (["怎样才能启动预发布环境的服务器"] * 3, "finding"),
            ([QUESTION, QUESTION, "Something else entirely, this time round"], "clear"),
            (["commit and push everything"] * 3, "clear"),
            (["a b c d e f"] * 3, "clear"),
            (["请提交并推送"] * 3, "clear"),
            ([QUESTION] * 2, "insufficient"),
        ],
    )
    def test_three_sessions(self, texts, expected):
        assert judge("K1", *map(asking, texts)).status == expected

    def test_repeats_within_a_session_and_inherited_ones_count_once(self):
        fork = asking(QUESTION, prompt())
        fork.events[0].inherited = True
        assert (
            judge("K1", asking(QUESTION, prompt(QUESTION)), asking(QUESTION), fork).status
            == "clear"
        )

    @pytest.mark.parametrize("id_", ["K1", "K2"])
    def test_not_judged_without_the_store(self, id_):
        result = judge(id_, *map(asking, [QUESTION] * 3), environment={"prompts": None})
        assert (result.status, "switched off" in result.reason) == ("insufficient", True)


class TestReopened:
    @pytest.mark.parametrize("setback", [MISSING, event(Retry, code="429")])
    def test_it_is_about_the_later_session(self, setback):
        first, later = asking(QUESTION), asking(QUESTION, setback)
        (finding,) = judge("K2", first, later).findings
        assert (finding.sessions, finding.severity) == ([later.id], "low")
        assert "may have been forgotten" in finding.summary

    @pytest.mark.parametrize(
        ("first", "later"),
        [
            ([MISSING], [MISSING]),
            ([], []),
            ([], [run("pytest", code=1)]),
            ([], [prompt(), MISSING]),
        ],
    )
    def test_quiet(self, first, later):
        assert judge("K2", asking(QUESTION, first), asking(QUESTION, later)).status == "clear"

    def test_a_prompt_that_got_no_answer_was_not_solved(self):
        assert judge("K2", session(prompt(QUESTION)), asking(QUESTION, MISSING)).status == "clear"


class TestRecurringFailure:
    def test_shells_word_one_failure_differently(self):
        zsh = run("cd x && cider", "zsh:1: command not found: cider", 127)
        fixed = session(MISSING, run("ls"), run("npx cider --press"))
        (finding,) = judge("K3", fixed, session(zsh), session(MISSING)).findings
        assert finding.subject == "cider: command not found"
        assert "worked next: npx cider" in [evidence.note for evidence in finding.evidence]

    def test_one_wrong_guess_at_a_file_by_any_tool_in_any_clone(self):
        gone = {"outcome": Outcome.FAILED}
        guesses = [
            [read("/a/app/lint.yml", "File does not exist.", **gone), read("/a/app/lint.yaml")],
            [read("/b/app/lint.yml", "File does not exist.", **gone), read("/b/app/other.c")],
            [call("grep", Kind.SEARCH, result="Path does not exist: /c/app/lint.yml", **gone)],
        ]
        clones = (session(g, project=f"/{x}/app") for x, g in zip("abc", guesses, strict=True))
        (finding,) = judge("K3", *clones).findings
        assert finding.subject == "app/lint.yml: does not exist"
        assert finding.evidence[1].note == "worked next: read a/app/lint.yaml"

    @pytest.mark.parametrize(
        ("failure", "expected"),
        [
            (read("src/index.ts", "File does not exist.", outcome=Outcome.FAILED), "clear"),
            (run("cat package.json", "cat: package.json: No such file or directory", 1), "clear"),
            (read("/etc/cider.conf", "File does not exist.", outcome=Outcome.FAILED), "finding"),
            (run("./go.sh", "/bin/bash: ./go.sh: No such file or directory", 127), "clear"),
            (run("cat /etc/c.ini", "cat: /etc/c.ini: No such file or directory", 1), "finding"),
            (run("npx vite", "env: node: No such file or directory", 127), "finding"),
            (MISSING, "finding"),
        ],
    )
    def test_across_projects_only_what_lies_outside_them(self, failure, expected):
        sessions = (session(failure, project=f"/src/{name}") for name in ("shop", "blog", "game"))
        assert judge("K3", *sessions).status == expected

    @pytest.mark.parametrize(
        "failure",
        [
            run("pytest", "ImportError: cannot import name 'x'", 1),
            run("./deploy", "error: exit status 1", 1),
            run("./deploy", "", 1),
            run("python -c x", "json.decoder.JSONDecodeError: Expecting value: line 1", 1),
            call(result="Request failed with status code 404", outcome=Outcome.FAILED),
            call(result="TimeoutError: click: Timeout 5000ms exceeded.", outcome=Outcome.FAILED),
            call("stop", Kind.POLL, result="Task 7 is not running", outcome=Outcome.FAILED),
            run("./deploy", "error: the user said no", outcome=Outcome.REFUSED),
            edit(result="old_string was not found", outcome=Outcome.GUARDED, guard=Guard.NO_MATCH),
            call(result="Error: invalid arguments: missing query", outcome=Outcome.FAILED),
        ],
    )
    def test_only_attributable_and_specific_failures(self, failure):
        assert judge("K3", *(session(failure) for _ in range(3))).status == "clear"

    def test_what_worked_is_named_from_where_the_call_ran(self):
        gone = read("/src/app/lint.yml", "File does not exist.", outcome=Outcome.FAILED)
        found = read("/src/app/lint.yaml", cwd="/src/app")
        (finding,) = judge("K3", *(session(gone, found) for _ in range(3))).findings
        assert finding.evidence[1].note == "worked next: read lint.yaml"

    def test_tests_that_lack_a_module_are_not_red(self):
        failure = run("uv run pytest", "E   ModuleNotFoundError: No module named 'pears'", 2)
        (finding,) = judge("K3", *(session(failure) for _ in range(3))).findings
        assert "No module named 'pears'" in finding.subject

    def test_a_session_and_its_subagents_are_one(self):
        main = session(MISSING)
        child = session(MISSING, role=Role.SUBAGENT, parent=main.id)
        assert judge("K3", main, child, session(MISSING), session(read())).status == "clear"


class TestStaleInstructions:
    @pytest.fixture
    def judged(self, tmp_path):
        (tmp_path / "pkg/src").mkdir(parents=True)
        (tmp_path / "pkg/src/here.py").touch()

        def judged(text, *events):
            (tmp_path / "AGENTS.md").write_bytes(text.encode())
            files = [InstructionFile(str(tmp_path / "AGENTS.md"), str(tmp_path))]
            setups = [Setup(harness="one", home="/home", instructions=files)]
            return judge(
                "K4", session(*events, project=str(tmp_path)), environment={"setups": setups}
            )

        return judged

    @pytest.mark.parametrize(
        "line",
        ["See `docs/gone.md`.", "See docs/gone.md.", "[Guide](docs/gone.md#top)", "@docs/gone.md"],
    )
    def test_a_missing_path(self, judged, line):
        (finding,) = judged(f"\ufeff# App\r\n\r\n{line}\r\n").findings
        assert (finding.subject, finding.severity) == ("docs/gone.md", "low")
        assert finding.evidence[0].locator.endswith("AGENTS.md#L3")

    def test_a_script_is_the_projects_if_its_folder_is(self, judged):
        assert judged("See `src/gone.js`.").status == "finding"

    def test_a_path_may_start_above_the_project(self, judged, tmp_path):
        assert judged(f"See `{tmp_path.name}/pkg/src/here.py`.").status == "clear"

    def test_medium_if_a_session_failed_on_it(self, judged):
        failure = run("cat docs/gone.md", "cat: docs/gone.md: No such file or directory", 1)
        assert judged("See `docs/gone.md`.", failure).findings[0].severity == "medium"

    @pytest.mark.parametrize(
        "text",
        [
            "See `pkg/src/here.py` and `src/here.py`.",
            "Use `gone.py`, and/or https://example.org/docs/gone.md",
            "Import `github.com/acme/tool.go`; see `/etc/gone.conf` and `~/x/gone.md`.",
            "Tests are `tests/*.py`, `src/<name>/a.py` and `path/to/file.py`.",
            "Import `lodash/fp.js`, include `sys/types.h`, call `net/http.get`; Express/Three.js.",
            "Logs go to `logs/app.log`, and the key is in `config/master.key`.",
            "Migrations are `db/NNNN_title.sql`, and components `src/ComponentName.tsx`.",
            "For example `docs/gone.md`.",
            "Never commit `config/keys.json`.",
            "The bundle is `dist/app.js`.",
            "```\ncat docs/gone.md\n```",
        ],
    )
    def test_only_unmistakable_paths(self, judged, text):
        assert judged(f"Read `src/here.py`.\n\n{text}").status == "clear"

    def test_checking_none_of_the_paths_is_not_clear(self, judged):
        assert judged("For example `docs/gone.md`.").status == "insufficient"

    def test_a_project_elsewhere_is_not_judged(self):
        assert judge("K4", session(read())).status == "insufficient"

    def test_a_lesson_that_cites_nothing_clears_nothing(self, tmp_path):
        lessons = [LessonText("lessons.json", str(tmp_path), "a", [(1, "Weights are in grams.")])]
        result = judge("K4", session(read()), environment={"lessons": lessons})
        assert result.status == "insufficient"
