from clinic.fixtures import write_home
from clinic.lessons.anchors import Anchor
from clinic.lessons.book import consult
from clinic.lessons.entries import Lesson
from tests.lessons.helpers import MISSING, report, save_text, session

# As the first release wrote it. Never edit this: every later release must read it.
VERSION_1 = """{
  "version": 1,
  "global": [
    {
      "id": "uvx",
      "title": "Use uvx",
      "body": "cider is not installed.",
      "anchors": ["command:cider", "path:src/press.py", "tool:WebFetch"],
      "tags": ["tools"],
      "evidence": ["/h/log.jsonl#L4"],
      "findings": ["K3-1a3727d7eb"],
      "written": "2026-01-01T00:00:00+00:00"
    }
  ],
  "projects": {"/h/orchard": [{"title": "Weights are in grams", "body": "Convert at the edge."}]}
}"""


def test_a_file_of_version_1_is_read():
    save_text(VERSION_1)
    book = consult()
    assert (list(book.pages), book.problems) == (["uvx", "c288c0bd"], [])
    assert book.lessons[0] == Lesson(
        id="uvx",
        project="",
        title="Use uvx",
        body="cider is not installed.",
        anchors=(
            Anchor("command", "cider"),
            Anchor("path", "src/press.py"),
            Anchor("tool", "WebFetch"),
        ),
        tags=("tools",),
        evidence=("/h/log.jsonl#L4",),
        findings=("K3-1a3727d7eb",),
        written=1_767_225_600,
    )


def test_its_lesson_still_answers_the_same_failure(tmp_path):
    save_text(VERSION_1)
    write_home(tmp_path, "claude-code", [session(day, MISSING) for day in (3, 2, 1)])
    assert [row.lessons for row in report(tmp_path).prevention] == [["uvx"]]
