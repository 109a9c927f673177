"""Small opencode sessions, in each of the ways that opencode stores one."""

import json
import sqlite3
from contextlib import closing

from clinic.adapters import ADAPTERS
from clinic.fixtures.writers.opencode import SCHEMA
from clinic.logs.reader import LogReader
from clinic.pipeline.discover import discover
from clinic.pipeline.options import Options

BEGAN = 1_790_000_000_000
SCHEMA_2 = """
    CREATE TABLE IF NOT EXISTS session_v2 (id, parent_id, slug, directory, title, version,
        permission, time_created, time_updated);
    CREATE TABLE IF NOT EXISTS session_message (id, session_id, type, seq, time_created,
        time_updated, data);
    CREATE TABLE IF NOT EXISTS session_part (message_id, session_id, ordinal, type, time_updated,
        data);
"""
STEP = {"type": "step-start"}


def data_folder(home):
    folder = home / ".local/share/opencode"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def tokens(output=10, reasoning=0, read=100, **more):
    return {"input": 5, "output": output, "reasoning": reasoning, "cache": {"read": read}, **more}


def message(second, *parts, **fields):
    info = {"id": f"msg_{second}", "time": {"created": BEGAN + second * 1000}, **fields}
    return {"info": info, "parts": list(parts)}


def user(second, text="Weigh the crates.", *parts):
    return message(second, {"type": "text", "text": text}, *parts, role="user", summary={"a": []})


def assistant(second, *parts, **fields):
    fields = {"role": "assistant", "modelID": "gpt-5.2", "tokens": tokens(), **fields}
    return message(second, STEP, *parts, **fields)


def tool(name, arguments=None, **state):
    state = {"status": "error" if "error" in state else "completed", "input": arguments, **state}
    return {"type": "tool", "tool": name, "callID": "call_0", "state": state}


def new(second, type_, *content, **fields):
    """A 2.x message."""
    return message(second, type=type_, content=list(content), **fields)["info"]


def item(name, arguments=None, text="", **state):
    state = tool(name, arguments, content=[{"type": "text", "text": text}], **state)["state"]
    return {"type": "tool", "name": name, "state": state}


def header(id_="ses_a", version="1.19.5", **fields):
    return {
        "id": id_,
        "directory": "/src/orchard",
        "version": version,
        "time": {"created": BEGAN},
        **fields,
    }


def write_files(home, messages, **fields):
    info = header(**fields)
    files = {f"session/global/{info['id']}": info}
    for each in messages:
        id_ = each["info"]["id"]
        files[f"message/{info['id']}/{id_}"] = each["info"]
        files |= {
            f"part/{id_}/prt_{n}": {**p, "messageID": id_} for n, p in enumerate(each["parts"])
        }
    for name, value in files.items():
        path = data_folder(home) / "storage" / f"{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(value, indent=2))


def write_export(home, messages, name="export.json", **fields):
    exported = [
        {**each, "parts": [{**part, "messageID": each["info"]["id"]} for part in each["parts"]]}
        if "info" in each
        else each
        for each in messages
    ]
    path = home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"info": header(**fields), "messages": exported}, indent=2))
    return path


def write_tables(home, messages, name="opencode.db", **fields):
    """Write 1.x's tables, or 2.x's if the messages are of that shape."""
    info, path = header(**fields), data_folder(home) / name
    is_new = "type" in messages[0]
    session = info["id"]
    with closing(sqlite3.connect(path)) as database, database:

        def insert(table, *values):
            database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", values)

        database.executescript(SCHEMA_2 if is_new else SCHEMA)
        about = (
            info["directory"],
            info.get("title"),
            info["version"],
            json.dumps(info.get("permission")),
        )
        insert(
            "session_v2" if is_new else "session",
            session,
            info.get("parentID"),
            "slug",
            *about,
            BEGAN,
            BEGAN,
        )
        for seq, each in enumerate(messages):
            data = dict(each.get("info", each))
            id_, time = data.pop("id"), data["time"]["created"]
            if is_new:
                insert(
                    "session_message",
                    id_,
                    session,
                    data.pop("type"),
                    seq,
                    time,
                    time,
                    json.dumps(data),
                )
                continue
            insert("message", id_, session, time, time, json.dumps(data))
            for number, part in enumerate(each["parts"]):
                insert("part", f"prt_{id_}_{number}", id_, session, time, time, json.dumps(part))
    return path


def execute(path, statement, *values):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement, values)


def read(home, *paths):
    """The only session in a home, or at some paths, which must be read without a problem."""
    found = discover(
        Options(paths=tuple(map(str, paths))) if paths else Options(homes=(str(home),))
    )
    reader = LogReader(b"salt")
    (source,) = found.sources
    (session,) = ADAPTERS["opencode"].parse([file.path for file in source.files], reader)
    assert found.problems + reader.problems == []
    return session
