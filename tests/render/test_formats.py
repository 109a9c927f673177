import json
import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace
from rich.cells import cell_len

from clinic.commands import verbose_command
from clinic.records import Problem
from clinic.render import breakdowns, render
from clinic.render.anonymize import map_texts
from clinic.render.terminal import print_summary
from clinic.report import Basis, Cost, Evidence, Status

FOR_PEOPLE = ["text", "md", "html"]
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\u202e]")


def only(report, id_):
    report.indicators = [result for result in report.indicators if result.id == id_]
    return report.indicators[0]


def multiply(result, count):
    result.findings = [
        replace(result.findings[0], id=f"{result.id}-{n}", summary=f"Number {n}.", minor=False)
        for n in range(count)
    ]


def markup(page):
    """The names of its elements and attributes."""
    names = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: names.update([tag, *dict(attributes)])
    parser.feed(page)
    return names


def markdown_tokens(text):
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    return [token for block in blocks for token in (block, *(block.children or ()))]


@pytest.mark.parametrize("format_", ["md", "html"])
def test_every_section_is_shown(full, format_):
    text = render(full, format_)
    expected = [
        *("Lower the limit", "clinic apply rx-1", "limit = 1\n\n\n\n# the end", "Less room."),
        *(
            "No gain.",
            "It doubled.",
            "The model changed.",
            "4/9 before the lesson, 2/7 after",
            "/home/bob",
        ),
        *("a frame is corrupt", "Not counted", "clinic show"),
        *(result.title for result in full.indicators),
    ]
    assert [part for part in expected if part not in text] == []


def wordy(report, padding):
    prose = {"headline", "evidence", "fix", "notes", "reason", "title"}
    return map_texts(report, lambda text, field: text + padding * (field in prose))


@pytest.mark.parametrize("padding", ["", " word" * 200, "很长" * 200])
def test_the_first_screen_fits_with_its_commands_whole(month, capsys, monkeypatch, padding):
    monkeypatch.setenv("COLUMNS", "100")
    print_summary(wordy(month, padding))
    text = capsys.readouterr().out
    assert sum(-(-cell_len(row) // 100) or 1 for row in text.splitlines()) <= 24
    assert [cause.command in text for cause in month.summary.causes] == [True] * 3


@pytest.mark.parametrize("length", [1, 150, 400])
def test_the_first_screen_leaves_a_row_for_the_prompt_however_long_the_paths(
    month, capsys, monkeypatch, length
):
    monkeypatch.setenv("COLUMNS", "100")
    month.scope = replace(month.scope, homes=("/" + "x" * length,))
    command = verbose_command(month.scope)
    month = map_texts(month, lambda text, field: command if field == "command" else text)
    print_summary(month)
    text = capsys.readouterr().out
    assert sum(-(-cell_len(row) // 100) or 1 for row in text.splitlines()) <= 23
    assert month.summary.causes[0].headline in text
    assert text.rstrip().endswith(command)


def test_a_part_of_the_cost_has_one_figure_at_the_top_and_under_spending(month):
    *named, rest = breakdowns.largest_parts(month)
    assert month.totals.subagents
    assert {(bar.figure, bar.share) for bar in named} < {
        (bar.figure, bar.share) for bar in breakdowns.cost(month)
    }
    assert sum(int(bar.share.removesuffix("%")) for bar in (*named, rest)) == 100


def test_one_fix_for_several_repositories_names_each(month):
    advice = {each.id: each for each in month.prescriptions}
    names = {each.key: each.name for each in month.repositories}
    actions = [each for each in month.top_actions if advice[each.prescription].lines]
    text = render(month, "text", verbose=True)
    assert actions
    for each in actions:
        assert f"{each.title} · {names[advice[each.prescription].lines[0].repo]}" in text


@pytest.mark.parametrize("padding", ["", "很长\x01" * 5000])
def test_the_summary_as_json_stays_under_10_kb(month, padding):
    text = render(wordy(month, padding), "summary")
    assert len(text.encode()) < 10_000
    spending = json.loads(text)["summary"]["spending"]
    assert sum(row["usd"] for row in spending) == pytest.approx(month.totals.cost_usd)


def test_saved_text_gives_every_indicators_worst_finding_or_its_reason(month):
    text = render(month, "text", verbose=True)
    worst = (min(r.findings, key=lambda f: f.minor, default=None) for r in month.indicators)
    said = [f.summary if f else r.reason for f, r in zip(worst, month.indicators, strict=True)]
    assert [sentence for sentence in said if sentence not in text] == []


@pytest.mark.parametrize("format_", FOR_PEOPLE)
def test_a_top_action_names_the_harness_whose_settings_it_changes(full, format_):
    assert "Codex" in re.search("Lower the limit.*", render(full, format_, verbose=True))[0]


def test_the_page_counts_findings_apart_from_indicators(month):
    cards = re.findall(r'class="card tally">(.*?)</div>', render(month, "html"), re.DOTALL)
    findings, indicators = ([int(n) for n in re.findall(r">(\d+)", card)] for card in cards)
    assert findings[0] == sum(findings[1:]) == sum(len(r.findings) for r in month.indicators)
    assert indicators[0] == sum(indicators[1:]) == len(month.indicators)


@pytest.mark.parametrize("format_", FOR_PEOPLE)
def test_a_synthetic_report_says_so_before_any_figure(month, format_):
    month.synthetic = True
    assert "Synthetic data" in render(month, format_).partition("at list prices")[0]


@pytest.mark.parametrize("format_", ["text", "md"])
def test_three_findings_are_shown_and_the_rest_counted(month, format_):
    multiply(only(month, "E1"), 10)
    text = render(month, format_)
    assert re.findall(r"Number (\d)", text) == ["0", "1", "2"]
    assert re.search("To see the other 7: +`?clinic report --only E1 --verbose --home", text)


def test_verbose_text_cuts_no_list_short(full):
    multiply(only(full, "E1"), 10)
    full.problems = [Problem(f"/log-{n}", "corrupt") for n in range(9)]
    text = render(full, "text", verbose=True)
    assert (len(re.findall(r"Number \d", text)), text.count("corrupt")) == (10, 9)
    assert "To see the other" not in text


@pytest.mark.parametrize("format_", ["text", "md"])
def test_a_dismissed_finding_is_only_counted(month, format_):
    result = only(month, "E1")
    multiply(result, 2)
    result.findings[0].dismissed = True
    text = render(month, format_)
    assert ("1 dismissed" in text, re.findall(r"Number (\d)", text)) == (True, ["1"])


@pytest.mark.parametrize("format_", FOR_PEOPLE)
@pytest.mark.parametrize(
    ("basis", "usd", "shown"),
    [
        (Basis.ESTIMATED, 7.72, "about $7.70"),
        (Basis.ESTIMATED, 1234, "about $1,200"),
        (Basis.BOUND, 7.72, "at most $7.80"),
        (Basis.BOUND, 0.07, "at most $0.07"),
    ],
)
def test_a_figure_says_what_it_is(month, format_, basis, usd, shown):
    multiply(only(month, "E1"), 1)
    month.indicators[0].findings[0].cost = Cost(basis=basis, method="a guess", usd=usd)
    assert shown in render(month, format_)


@pytest.mark.parametrize("format_", FOR_PEOPLE)
def test_a_total_with_unpriced_requests_is_a_lower_bound_and_never_zero(month, format_):
    def text():
        return re.sub("</?small>", "", render(month, format_, verbose=True))

    month.totals.requests_unpriced = 1
    assert f"at least ${month.totals.cost_usd:.2f}" in text()
    month.totals.cost_usd = 0
    assert "Unpriced" in text()


@pytest.mark.parametrize("format_", FOR_PEOPLE)
@pytest.mark.parametrize("status", [Status.INSUFFICIENT, Status.NOT_LOGGED, Status.ERROR])
def test_what_was_not_judged_is_not_called_clear(month, format_, status):
    result = only(month, "C1")
    result.status, result.findings, result.reason = status, [], "Only 2 of 9."
    text = render(month, format_)
    assert ("Not judged" in text, "Only 2 of 9." in text) == (True, True)
    assert "Checked and clear" not in re.sub("<b>0</b>.*", "", text)


def test_text_stays_text_in_the_page(full, hostile):
    page = render(hostile, "html")
    assert markup(page) == markup(render(full, "html"))
    assert "&lt;x-evil&gt;" in page
    assert not CONTROL.search(page)


def test_text_stays_text_in_markdown(hostile):
    text = render(hostile, "md")
    tokens = markdown_tokens(text)
    forbidden = {"html_inline", "html_block", "link_open", "image", "em_open", "s_open"}
    assert forbidden.isdisjoint(token.type for token in tokens)
    assert not {"bold", "Heading"} & {token.content for token in tokens if token.type == "text"}
    assert any("<x-evil>" in token.content for token in tokens if token.type == "text")
    assert not CONTROL.search(text)


@pytest.mark.parametrize(
    "note",
    ["- a", "12. a", "# a", "> a", "+ a", "---", "a | b", "&amp;", "$x$", "a_b_ \\", "    a"],
)
def test_markdown_gives_back_the_text_that_went_in(month, note):
    only(month, "E1").findings[0].evidence = [Evidence("/a#L1", note)]
    texts = [token.content for token in markdown_tokens(render(month, "md"))]
    assert f"{note.strip()} · " in texts


def test_markdown_mentions_nobody(month):
    only(month, "E1").findings[0].summary = "ask @octocat"
    assert "@octocat" not in render(month, "md")


@pytest.mark.parametrize("indicators", [1, 27])
def test_text_stays_text_on_a_terminal(hostile, capsys, indicators):
    hostile.indicators = sorted(hostile.indicators, key=lambda r: not r.findings)[:indicators]
    print_summary(hostile)
    for text in (capsys.readouterr().out, render(hostile, "text")):
        assert "[link]" in text
        assert not CONTROL.search(text)


@pytest.mark.parametrize("padding", ["", " word" * 30, " word" * 400])
def test_a_huge_report_stays_within_its_limits(full, padding):
    finding = next(result.findings[0] for result in full.indicators if result.findings)
    finding.evidence = finding.evidence[:1] * 50
    wordy = {"summary", "caveat", "note", "reason", "rationale", "steps"}
    full.indicators = [replace(result, findings=[finding]) for result in full.indicators]
    full = map_texts(full, lambda text, field: text + padding * (field in wordy))
    for result in full.indicators:
        result.findings *= 1000
    full.sessions *= 20
    full.problems *= 5000
    text, page = render(full, "md"), render(full, "html")
    assert len(text.split()) < 6000
    assert len(text) < 65_536
    assert len(page.encode()) < 2_000_000
    assert "`clinic report --only E1 --verbose" in text
    assert "clinic report --only E1 --format json" in page
