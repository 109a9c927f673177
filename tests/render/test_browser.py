import shutil

import pytest
from msgspec.structs import replace

from clinic.render import render
from clinic.report import Severity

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
    """Opens a report, and fails the test if the page logs, asks or requests anything."""
    path, noise = tmp_path / "report.html", []

    def visit(report, **options):
        path.write_text(render(report, "html"), encoding="utf-8")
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


def test_filters(visit, month):
    page = visit(month)
    findings = [finding for result in month.indicators for finding in result.findings]
    page.get_by_label("Harness").select_option("codex")
    codex = {finding.id for finding in findings if finding.harness == "codex"}
    assert set() < codex == shown(page)
    page.get_by_label("Severity").select_option("high")
    assert set() < shown(page) == codex & {f.id for f in findings if f.severity is Severity.HIGH}
    assert page.locator(".group:visible").count() == len(shown(page))

    page.get_by_label("Harness").select_option("")
    page.get_by_label("Severity").select_option("")
    repo = next(each for each in month.repositories if any(f.repo == each.key for f in findings))
    page.get_by_label("Repository").select_option(label=repo.name)
    assert {f.repo for f in findings if f.id in shown(page)} <= {repo.key, ""}
    assert {f.id for f in findings if f.repo == repo.key} <= shown(page)


def test_a_filter_counts_what_is_not_on_the_page(visit, month):
    result = next(result for result in month.indicators if result.findings)
    result.findings = [
        replace(result.findings[0], id=str(n), severity=Severity.HIGH if n < 35 else Severity.LOW)
        for n in range(100)
    ]
    month.indicators = [result]
    page = visit(month)
    page.get_by_label("Severity").select_option("low")
    assert page.locator(".finding:visible").count() == 5
    assert page.inner_text("output") == "Matching findings: 65, of which 60 only in the JSON report"


def test_an_action_leads_to_its_prescription_by_keyboard_past_a_filter(visit, full):
    page = visit(full)
    page.get_by_label("Harness").select_option("dsh")
    page.locator(".actions a").press("Enter")
    assert page.get_by_text("clinic apply rx-1").is_visible()


def test_copying_gives_the_whole_command(visit, month):
    page = visit(month, permissions=["clipboard-read", "clipboard-write"])
    finding = page.locator(".finding[open]")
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
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
