import json
import shutil

import pytest
from msgspec.structs import replace

from clinic.fixtures import write_home
from clinic.fixtures.script import Ask, Delegate, Read, Say, Script
from clinic.pipeline.options import Options
from clinic.pipeline.stories import Catalogue
from clinic.render import html, render
from clinic.report import CostRow, Evidence, Severity
from clinic.stories import Story
from clinic.verify.trials import diagnose_synthetic
from tests.lessons import helpers as lessons
from tests.render.conftest import ATTACK

sync_api = pytest.importorskip("playwright.sync_api", reason="needs the extra `browser`")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on the PATH")
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with sync_api.sync_playwright() as playwright:
        home = {"HOME": str(tmp_path_factory.mktemp("browser"))}
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE, env=home)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report or story, and fails the test if the page logs, asks or requests anything."""
    path, noise = tmp_path / "report.html", []

    def visit(report, **options):
        is_story = isinstance(report, Story)
        path.write_text(html.render_story(report) if is_story else render(report, "html"), "utf-8")
        page = browser.new_page(**options)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: noise.append(what))
        page.on("request", lambda request: request.url == path.as_uri() or noise.append(request))
        page.goto(path.as_uri())
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert noise == []


def shown(page):
    ids = page.locator(".finding:not([hidden])").evaluate_all("all => all.map(each => each.id)")
    return {id_.removeprefix("finding-") for id_ in ids}


def findings_of(report):
    return [finding for result in report.indicators for finding in result.findings]


def choose(page, label, value):
    page.get_by_role("combobox", name=label).select_option(value)


def column(page, name):
    return page.locator(f".session .{name}").all_inner_texts()


def crowd(report, harnesses):
    """Leaves one indicator, with a finding for each of these harnesses and a fix for each one."""
    result = next(result for result in report.indicators if result.findings)
    result.findings = [
        replace(result.findings[0], id=str(n), harness=harness, minor=False)
        for n, harness in enumerate(harnesses)
    ]
    report.indicators = [result]
    report.prescriptions = [
        replace(
            report.prescriptions[0],
            id=harness,
            indicator=result.id,
            harness=harness,
            findings=[f.id for f in result.findings if f.harness == harness],
        )
        for harness in dict.fromkeys(harnesses)
    ]
    report.top_actions = []
    return result


def test_filters(visit, month):
    page = visit(month)
    findings = findings_of(month)
    choose(page, "Agent", "codex")
    codex = {finding.id for finding in findings if finding.harness == "codex"}
    assert set() < codex <= shown(page)
    assert {f.harness for f in findings if f.id in shown(page)} <= {"codex", ""}
    codex = shown(page)
    choose(page, "Severity", "high")
    high = {f.id for f in findings if f.severity is Severity.HIGH and not f.minor}
    assert set() < shown(page) == codex & high
    assert page.inner_text("output") == f"Matching findings: {len(shown(page))}"

    choose(page, "Agent", "")
    choose(page, "Severity", "")
    repo = next(each for each in month.repositories if any(f.repo == each.key for f in findings))
    choose(page, "Repository", repo.name)
    assert {f.repo for f in findings if f.id in shown(page)} <= {repo.key, ""}
    assert {f.id for f in findings if f.repo == repo.key} <= shown(page)


def test_a_filter_reaches_the_last_findings_their_count_and_their_fixes(visit, month):
    crowd(month, ["claude-code"] * 42 + ["dsh"] + ["codex"] * 2)
    page = visit(month)
    choose(page, "Agent", "codex")
    assert page.locator(".finding:visible").count() == 2
    assert page.inner_text(".group > header .small:visible") == "2 of 45 findings"
    assert page.locator(".remedy:visible").get_attribute("id") == "rx-codex"


def test_a_page_that_is_cut_short_keeps_each_agent_and_says_how_to_get_the_rest(
    visit, month, monkeypatch
):
    monkeypatch.setattr(html, "_EVER_SHORTER", [html.Limits(12, 3, 50, 3)])
    result = crowd(month, ["dsh"] * 98 + ["codex"] * 2)
    page = visit(month)
    choose(page, "Agent", "codex")
    assert page.locator(".finding:visible").count() == 1
    assert page.inner_text("output") == "Matching findings: 2"
    assert page.inner_text(".left-out .count") == "1"
    assert f"report --only {result.id} --format json" in page.inner_text(".left-out code")


def test_after_back_the_filter_says_what_is_shown(visit, full):
    page = visit(full)
    everything = shown(page)
    choose(page, "Agent", "dsh")
    filtered = {"": everything, "dsh": shown(page)}
    for leave in (page.locator(".actions a").click, lambda: page.goto("about:blank")):
        choose(page, "Agent", "dsh")
        leave()
        page.go_back()
        page.evaluate("new Promise(requestAnimationFrame)")
        assert shown(page) == filtered[page.get_by_role("combobox", name="Agent").input_value()]


def test_nothing_that_fits_is_left_to_the_json_report(visit, month):
    result = crowd(month, ["dsh"])
    result.findings[0].evidence = [Evidence(f"/a#L{n}", f"Call {n}") for n in range(1, 31)]
    month.ledger.by_model = [CostRow(f"model-{n}", 30 - n) for n in range(25)]
    page = visit(month)
    page.locator(".finding > summary").click()
    for caption in ("25 more", "15 more"):
        page.get_by_text(caption, exact=True).press("Enter")
    assert page.get_by_text("Call 30").is_visible()
    assert page.get_by_text("model-24").is_visible()
    assert "JSON" not in page.inner_text("main")


def test_printing_drops_no_finding(visit, month):
    result = crowd(month, ["dsh"] * 77)
    result.findings[50:] = [replace(each, minor=True) for each in result.findings[50:]]
    page = visit(month)
    page.evaluate("""addEventListener("beforeprint", () => {
        window.printed = document.querySelectorAll(".finding:not(details:not([open]) *)").length;
    })""")
    page.pdf(page_ranges="1")
    assert page.evaluate("printed") == 77
    assert page.locator(".finding:visible").count() == 3
    page.emulate_media(media="print")
    visible = "all => all.filter(each => each.checkVisibility()).length"
    assert page.locator(".finding").evaluate_all(visible) == 77


def test_a_lesson_without_a_finding_shows_its_hook_and_is_counted_once(visit, tmp_path):
    write_home(tmp_path, "codex", [lessons.session(1)])
    lessons.save({"id": "uvx", "title": "Use uvx", "anchors": ["command:cider"]})
    report = lessons.report(tmp_path)
    assert not next(result for result in report.indicators if result.id == "K3").findings
    page = visit(report)
    counts = page.locator(".tally").last.locator("b").all_inner_texts()
    assert sum(map(int, counts)) == len(report.indicators)
    assert page.locator("#rx-K3-codex-hook").is_visible()


def test_long_names_of_repositories_are_whole_in_the_filter(visit, month):
    prefix = "a-prefix-that-all-of-these-repositories-share-"
    month.repositories = [replace(each, name=prefix + each.name) for each in month.repositories]
    select = visit(month).get_by_role("combobox", name="Repository")
    assert select.locator("option").last.inner_text() in {each.name for each in month.repositories}
    width = select.bounding_box()["width"]
    select.evaluate("each => each.style.cssText = 'max-width: none; width: max-content'")
    assert width == select.bounding_box()["width"]


def test_a_missing_file_is_said_in_chinese_and_keeps_its_id(visit, tmp_path):
    steps = [Ask(), Read("lint.yml"), Say()]
    write_home(tmp_path, "claude-code", [Script(str(n), steps, days_ago=n) for n in range(1, 6)])
    for log in tmp_path.rglob("projects/*/*.jsonl"):
        rows = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
        for row in rows:
            if row.pop("toolUseResult", None):
                row["message"]["content"][0].update(is_error=True, content="File does not exist.")
        log.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    english, chinese = (diagnose_synthetic(tmp_path, language) for language in ("en", "zh"))
    (finding,) = (each for each in findings_of(english) if "does not exist" in each.subject)
    page = visit(chinese)
    assert "不存在" in page.text_content(f"#finding-{finding.id} .subject")
    assert "does not exist" not in page.text_content(f"#finding-{finding.id} .subject")


def test_actions_and_sources_are_links(visit, full):
    full.prescriptions[-1].source = "https://example.com/manual"
    page = visit(full)
    assert page.get_attribute("#rx-rx-1 dd a", "href") == "https://example.com/manual"
    links = page.locator(".causes a, .actions a, .remedy dd a")
    lines = links.evaluate_all("all => all.map(a => getComputedStyle(a).textDecorationLine)")
    assert set(lines) == {"underline"}
    page.locator(".causes a").first.click()
    assert page.locator(":target").get_attribute("open") == ""


def test_a_session_is_ranked_and_priced_with_its_subagents(visit, tmp_path):
    reads = [Read(f"{n}.py", 4000) for n in range(6)]
    scripts = [
        Script("alone", [Ask(), *reads * 2, Say()]),
        Script("lead", [Ask(), *reads, Delegate([*reads * 4, Say()]), Say()]),
    ]
    truth = write_home(tmp_path, "claude-code", scripts)
    report = diagnose_synthetic(tmp_path)
    costs = {session.id: session.cost_usd for session in report.sessions}
    alone = costs[truth.session("alone").id]
    assert costs[truth.session("lead").id] < alone
    expected = [f"${usd:.2f}" for usd in (report.totals.cost_usd - alone, alone)]
    page = visit(report)
    assert column(page, "cost") == expected
    assert page.locator(".timeline h3 .number").all_inner_texts() == expected

    page.locator(".session button").first.press("Enter")
    split = page.locator(".session-detail .bars .number").all_inner_texts()
    dollars = sum(float(figure.lstrip("<$")) for figure in split)
    assert dollars == pytest.approx(report.totals.cost_usd - alone, abs=0.01 * len(split))
    assert "All the work of subagents" in page.inner_text(".session-detail")
    assert f"session {truth.session('lead').id} --home" in page.inner_text(".session-detail code")


def test_every_session_can_be_sorted_found_and_reached(visit, month):
    month.sessions = [
        replace(month.sessions[0], id=f"s{n}", parent=None, cost_usd=n, prompts=n * 7 % 100)
        for n in range(100)
    ]
    page = visit(month)
    assert column(page, "name span")[:2] == ["s99", "s98"]
    for expected in (["99", "98"], ["0", "1"]):
        page.get_by_role("button", name="Prompts").press("Enter")
        assert column(page, "prompts")[:2] == expected
    page.get_by_role("button", name="Show more").press("Enter")
    assert len(set(column(page, "name span"))) == 100
    assert page.locator(".session :focus").count() == 1
    page.get_by_role("searchbox").fill("S42")
    assert column(page, "name span") == ["s42"]


def test_a_session_leads_to_its_findings(visit, month):
    finding = next(each for each in findings_of(month) if len(each.sessions) == 1)
    session = next(each for each in month.sessions if each.id == finding.sessions[0])
    page = visit(month)
    page.get_by_role("searchbox").fill(session.parent or session.id)
    page.locator(".session").click()
    page.locator(f'.session-detail a[href="#finding-{finding.id}"]').click()
    assert page.locator(f"#finding-{finding.id} .evidence").first.is_visible()


def test_text_stays_text_in_the_table_of_sessions(visit, hostile):
    hostile.sessions = [replace(each, title=f"<!--<script>{ATTACK}") for each in hostile.sessions]
    page = visit(hostile)
    page.locator(".session").first.click()
    assert "<x-evil>" in page.inner_text(".session .name span")
    assert page.locator("x-evil, img").count() == 0
    assert "\u202e" not in page.text_content("#session-table")


def test_an_action_leads_to_its_prescription_by_keyboard_past_a_filter(visit, full):
    page = visit(full)
    choose(page, "Agent", "dsh")
    page.locator(".actions a").press("Enter")
    assert page.get_by_text("clinic apply rx-1").is_visible()


def test_copying_gives_the_whole_command(visit, month):
    page = visit(month, permissions=["clipboard-read", "clipboard-write"])
    finding = page.locator(".finding").first
    finding.locator("summary").first.click()
    finding.locator(".evidence button").first.click()
    finding.get_by_text("Copied").wait_for()
    command = finding.locator(".stack > .copyable code").text_content()
    assert page.evaluate("navigator.clipboard.readText()") == command


def test_it_reads_without_javascript(visit, month):
    page = visit(month, java_script_enabled=False)
    assert page.locator("form:visible, button:visible").count() == 0
    page.locator(".finding > summary").nth(1).click()
    assert page.locator(".finding").nth(1).get_by_text("clinic show").first.is_visible()


@pytest.mark.parametrize("name", ["full", "hostile"])
def test_it_fits_a_phone_with_everything_unfolded(visit, request, name):
    page = visit(request.getfixturevalue(name), viewport={"width": 360, "height": 700})
    page.locator(".session").first.click()
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_story_fits_a_phone_and_leads_to_its_costliest_stretch(visit, home):
    steps = [Ask(ATTACK), Say(), *[Ask(), Say()] * 7, Ask("Fire it"), Say(output=30_000)]
    write_home(home, "claude-code", [Script("kiln", steps)])
    story = Catalogue(Options(homes=(str(home),))).story("last")
    page = visit(story, viewport={"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    assert page.locator("polyline").is_visible()
    assert page.locator("img, x-evil").count() == 0
    costliest = page.locator(".turn.costliest")
    sync_api.expect(costliest).not_to_be_in_viewport()
    page.get_by_role("link", name="Prompt 9 cost the most").click()
    sync_api.expect(costliest).to_be_in_viewport()
    assert "Fire it" in costliest.inner_text()
