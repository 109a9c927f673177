"""Two made-up harnesses with no settings: one in SQLite, one in whole documents with no home."""

import msgspec

from clinic.adapters.base import Adapter
from clinic.logs.database import Database, split_unit
from clinic.logs.documents import JsonDocuments, read_document
from clinic.logs.storage import Storage
from clinic.records import Kind, LogFeature, Outcome, Session, ToolCall

SCHEMA = "CREATE TABLE steps (session TEXT, data TEXT)"
DATABASE = Database(
    is_log=lambda path: path.endswith("tables.db"),
    recognises=lambda tables: "steps" in tables,
    sessions=lambda database: database.execute(
        "SELECT session, sum(length(data)), count(*) FROM steps GROUP BY session"
    ),
    rows=lambda database, session: (
        data for (data,) in database.execute("SELECT data FROM steps WHERE session = ?", [session])
    ),
)
TABLES = Adapter(
    name="tables",
    title="Tables",
    storage=Storage(formats=[DATABASE]),
    parser=__name__,
    log_folders=lambda home: [home.path / ".tables"],
)
PAGES = Adapter(
    name="pages",
    title="Pages",
    storage=Storage(
        formats=[JsonDocuments(is_log=lambda path: False, recognises=lambda top: "steps" in top)]
    ),
    parser=__name__,
)


class Step(msgspec.Struct):
    command: str


class Page(msgspec.Struct):
    steps: list[msgspec.Raw]


def parse(paths, reader):
    (path,) = paths
    if path.endswith(".json"):
        harness, document = "pages", read_document(path, reader)
        records = document.parts(msgspec.json.decode(document.data, type=Page).steps)
    else:
        harness, records = "tables", DATABASE.records(path, reader)
    session = Session(id=split_unit(path)[1], harness=harness, log=path, provides=set(LogFeature))

    def fail(line, step):
        call = ToolCall(
            path=path,
            line=line,
            time=1_700_000_000 + line,
            name="shell",
            kind=Kind.SHELL,
            command=step.command,
            arguments_hash=1,
            result_hash=1,
            outcome=Outcome.FAILED,
        )
        session.events.append(call)
        return True

    reader.read_rows(path, msgspec.json.Decoder(Step), fail, records)
    return [session]
