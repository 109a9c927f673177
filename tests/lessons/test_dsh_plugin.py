import json
import shutil
import subprocess

import pytest

from clinic.adapters import ADAPTERS
from clinic.fixtures import write_home
from clinic.logs.reader import LogReader
from clinic.records import Delivery
from tests.lessons.helpers import report, run, save, session

LESSON = {"id": "uvx", "title": "Use uvx", "anchors": ["command:cider", "path:src/press.py"]}
PASSED_ON = {"kind": "accept", "additionalContexts": [{"id": "theirs"}]}
HOST = f"""
const {{ apply }} = await import(process.argv[1]);
let listener;
apply({{ on: (event, given) => {{ if (event === "tools/post-execute") listener = given; }} }});
const call = JSON.parse((await import("node:fs")).readFileSync(0));
console.log(JSON.stringify(await listener(call, {{}}, async () => ({json.dumps(PASSED_ON)}))));
"""

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")


@pytest.fixture
def plugin(tmp_path):
    assert run("install", "hook", "--harness", "dsh", "--home", tmp_path, "--yes").exit_code == 0
    return tmp_path / ".dsh" / "clinic-lessons.mjs"


def after_call(plugin, name="bash", version=4, **arguments):
    header = {"cwd": "/orchard", "version": version}
    agent = {"session": {"id": "one", "header": header}} if name else None
    call = json.dumps({"name": name, "arguments": arguments, "agent": agent})
    command = ["node", "--input-type=module", "-e", HOST, plugin.as_uri()]
    return json.loads(subprocess.run(command, input=call.encode(), capture_output=True).stdout)


def with_command(plugin, command):
    lines = plugin.read_text().splitlines()
    ours = f"const COMMAND = {json.dumps(command)};"
    plugin.write_text("\n".join(ours if x.startswith("const COMMAND") else x for x in lines))


def deliveries(tmp_path, message):
    rows = [
        {"type": "session", "version": 4, "id": "one", "createdAt": 1000},
        {"type": "user/message", "seq": 0, "time": 2000, "data": message},
    ]
    log = tmp_path / "session.v4.jsonl"
    log.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    (parsed,) = ADAPTERS["dsh"].parse([str(log)], LogReader())
    return [each.lesson for each in parsed.own(Delivery)]


@needs_node
@pytest.mark.parametrize(("version", "kind"), [(3, "plugin"), (4, "plugin:clinic-lessons")])
def test_a_lesson_is_delivered_once_and_read_back_from_the_log(tmp_path, plugin, version, kind):
    save(projects={"/orchard": [LESSON]})
    theirs, ours = after_call(plugin, "read", version, file_path="src/press.py")[
        "additionalContexts"
    ]
    assert (theirs, ours["source"]["kind"]) == ({"id": "theirs"}, kind)
    assert after_call(plugin, command="cider") == PASSED_ON
    assert deliveries(tmp_path, ours) == ["uvx"]
    for other in ("user", "plugin", "plugin:other"):
        assert deliveries(tmp_path, ours | {"source": {"kind": other}}) == []


@needs_node
@pytest.mark.parametrize("command", ["/gone/python -m clinic hook", "echo junk", "echo {}", ""])
def test_a_faulty_command_leaves_the_result_alone(plugin, command):
    with_command(plugin, command)
    assert after_call(plugin, command="cider " * 100_000) == PASSED_ON


@needs_node
def test_a_call_without_an_agent_is_left_alone(plugin):
    assert after_call(plugin, name="") == PASSED_ON


def test_it_is_offered_until_it_works_and_is_loaded_only_once(tmp_path):
    write_home(tmp_path, "dsh", [session(1)])
    patch, plugin = (
        tmp_path / ".dsh" / name for name in ("cordis.patch.yml", "clinic-lessons.mjs")
    )
    patch.write_text("# Mine\n[]\n")
    save(LESSON)
    for _round in range(2):
        assert "Made change" in run("apply", "K3-dsh-hook", "--home", tmp_path, "--yes").stdout
        assert "K3-dsh-hook" not in {each.id for each in report(tmp_path).prescriptions}
        assert patch.read_text().count("./clinic-lessons.mjs") == 1
        with_command(plugin, f"{tmp_path.as_posix()}/gone/python -P -m clinic hook")


def test_a_plugin_that_the_user_has_disabled_stays_so(tmp_path, plugin):
    with plugin.with_name("cordis.patch.yml").open("a") as patch:
        patch.write("- id: clinic-lessons\n  disabled: true\n")
    assert "disables clinic-lessons" in run("install", "hook", "--home", tmp_path, "--yes").output
