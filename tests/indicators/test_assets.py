import pytest

from clinic.records import AuxiliaryRequest, Kind, Outcome, Problem, Purpose, Role, SkillUse
from clinic.setups import Asset, Setup
from tests.sessions import (
    DAY,
    START,
    call,
    event,
    judge,
    prompt,
    read,
    request,
    run,
    session,
    status,
)


def setup(harness="one", **fields):
    return Setup(harness=harness, home="/home", **fields)


class TestIdleServer:
    def judged(self, *events, days=30, server=None, **environment):
        servers = [Asset(name="road-map", path="config", line=7, **server or {})]
        environment = {"setups": [setup(servers=servers)], "now": START + days * DAY} | environment
        return judge("A1", session(request(time=START), *events), environment=environment)

    def test_the_evidence_is_the_config_line(self):
        (finding,) = self.judged(
            call("mcp__road__map", Kind.MCP), run("echo mcp__road-map__x")
        ).findings
        assert (finding.subject, finding.evidence[0].locator) == ("road-map", "config#L7")
        assert "1 session on 1 day" in finding.summary

    def test_under_30_days_it_says_how_many_remain(self):
        result = self.judged(days=27.5)
        assert (result.status, "again in 3 days" in result.reason) == ("insufficient", True)

    def test_waiting_does_not_help_a_short_period(self):
        assert "--since" in self.judged(days=27.5, since=START).reason
        assert "Try again" in self.judged(days=27.5, since=START - 9 * DAY).reason

    @pytest.mark.parametrize(
        "use",
        [call("mcp__road_map__find", Kind.MCP), call("resource", Kind.MCP, server="road-map")],
    )
    def test_a_call_is_a_use(self, use):
        assert self.judged(use).status == "clear"

    @pytest.mark.parametrize(
        ("server", "expected"),
        [
            ({"enabled": False}, "clear"),
            ({"enabled": None}, "insufficient"),
            ({"project": "/other"}, "insufficient"),
        ],
    )
    def test_off_unknown_or_elsewhere(self, server, expected):
        result = self.judged(server=server)
        assert (result.status, result.set_aside[0].count) == (expected, 1)

    @pytest.mark.parametrize(
        "environment",
        [
            {"partial": True},
            {"setups": [setup()]},
            {"setups": [setup(problems=[Problem("config", "bad")])]},
        ],
    )
    def test_missing_data_is_not_clear(self, environment):
        assert self.judged(**environment).status == "insufficient"


class TestIdleSkill:
    skill = Asset(name="prune", path="/skills/trim/SKILL.md")

    def judged(self, *sessions, skill=skill, **environment):
        environment = {"setups": [setup(h, skills=[skill]) for h in ("one", "two")]} | environment
        return judge("A2", *sessions, environment=environment)

    def test_a_shared_skill_is_one_finding(self):
        (finding,) = self.judged(session(prompt()), session(prompt(), harness="two")).findings
        assert (finding.subject, finding.harness, len(finding.evidence)) == ("prune", "", 1)

    @pytest.mark.parametrize(
        "use",
        [
            event(SkillUse, name="prune"),
            read("/skills/trim/SKILL.md"),
            run("cat ~/s/trim/SKILL.md"),
        ],
    )
    def test_a_use_in_any_harness_clears_it(self, use):
        assert self.judged(session(prompt()), session(use, harness="two")).status == "clear"

    def test_a_harness_that_was_not_read_may_have_used_it(self):
        unread = [setup("two", skills=[self.skill])]
        assert self.judged(session(prompt()), unread_setups=unread).status == "insufficient"

    def test_the_harnesss_own_count_is_a_use(self):
        used = Asset(name="prune", path="p", last_used=START + DAY)
        assert self.judged(session(prompt()), skill=used).status == "clear"

    def test_it_says_if_the_skill_is_new(self):
        new = Asset(name="prune", path="p", installed=START + 38 * DAY)
        (finding,) = self.judged(session(prompt()), skill=new).findings
        assert (finding.confidence, "2 days ago" in finding.caveat) == ("low", True)


class TestManualSequence:
    find, fetch = call("find", Kind.MCP), call("fetch", Kind.MCP)

    def test_mirror_pairs_merge_across_sessions(self):
        sessions = [session(self.find, self.fetch) for _ in range(3)]
        sessions += [session(self.fetch, self.find) for _ in range(2)]
        (finding,) = judge("A3", *sessions).findings
        assert (finding.severity, len(finding.sessions)) == ("low", 5)
        assert judge("A3", *sessions[1:]).status == "clear"

    def test_three_steps_within_a_turn_without_planning(self):
        turn = [prompt(), self.find, run("ls"), call("todo", Kind.PLAN), self.fetch]
        assert [f.subject for f in judge("A3", session(turn * 5)).findings] == [
            "find → bash → fetch"
        ]
        assert status("A3", [prompt(), self.find, prompt(), self.fetch] * 5) == "clear"

    def test_driving_a_browser_is_no_routine(self):
        steps = [call(f"mcp__web__browser_{verb}", Kind.MCP) for verb in ("type", "snapshot")]
        assert status("A3", steps * 9) == "clear"

    def test_one_malformed_call_does_not_make_the_shell_specific(self):
        malformed = call("bash", outcome=Outcome.FAILED)
        assert status("A3", malformed, [run("ls"), self.find] * 9) == "clear"

    def test_generic_tools_form_no_sequence(self):
        assert status("A3", [read(), run("ls"), self.find, self.find] * 9) == "clear"
        assert judge("A3", *(session(self.find, self.fetch) for _ in range(10))).status == "clear"


@pytest.mark.parametrize(
    ("tokens", "role", "expected"),
    [
        (401, Role.SUBAGENT, "finding"),
        (400, Role.SUBAGENT, "clear"),
        (9000, Role.AUXILIARY, "clear"),
    ],
)
def test_subagent_overhead(tokens, role, expected):
    sessions = session(request(input=600)), session(request(input=tokens), role=role)
    assert judge("A4", *sessions).status == expected


def test_auxiliary_requests_without_usage_give_a_bound():
    title = event(AuxiliaryRequest, purpose=Purpose.TITLE, max_tokens=64)
    cost = judge("A5", session([title] * 10), session([title] * 10)).findings[0].cost
    assert (cost.basis, cost.tokens, cost.usd) == ("bound", 1280, None)
    assert status("A5", [title] * 19, request(input=1, purpose=Purpose.COMPACTION)) == "clear"
