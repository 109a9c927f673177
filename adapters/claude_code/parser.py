"""From the files of one Claude Code session to that session and those of its subagents."""

from collections.abc import Iterator, Sequence

import msgspec

from clinic.adapters.claude_code import layout, rows
from clinic.adapters.claude_code.conversation import Conversation
from clinic.adapters.claude_code.side_file import SideFile
from clinic.adapters.claude_code.transcript import Transcript
from clinic.adapters.waits import add_waits
from clinic.logs.reader import LogReader
from clinic.records import LogFeature, Plan, Prompt, Reply, Request, Session

_ROW = msgspec.json.Decoder(rows.Row)


def parse(paths: Sequence[str], reader: LogReader) -> list[Session]:
    transcripts = []
    side_files = []
    # The main transcript sorts before its folder.
    for path in sorted(paths):
        if layout.is_side_file(path):
            side_files.append(SideFile(path))
            reader.read_rows(path, _ROW, side_files[-1].read)
        else:
            transcripts.append(Transcript(path, reader.salt))
            reader.read_rows(path, _ROW, transcripts[-1].read)

    main = (transcripts[0] if transcripts else Transcript(paths[0], None)).main_conversation()
    for side_file in side_files:
        side_file.add_to(main.session)

    agents = list(_agents(transcripts))
    _link(main, agents)
    sessions = [conversation.finish() for conversation in (main, *agents)]
    delays = {transcript.own.session.log: transcript.delays for transcript in transcripts}
    for session in sessions:
        if session.log in delays:
            add_waits(session, delays[session.log].of(session, transcripts[0].delays))
    _mark_replays(sessions)
    return [_with_usage_features(session) for session in sessions if _did_anything(session)]


def _agents(transcripts: list[Transcript]) -> Iterator[Conversation]:
    """Each subagent once, from the fullest record of it."""
    found: dict[str, Conversation] = {}
    in_files = (t.own for t in transcripts if t.is_agents)
    for agent in sorted(in_files, key=lambda agent: agent.session.began):
        name = agent.session.id.removeprefix(layout.AGENT_PREFIX)
        if agent.session.events:
            found.setdefault(name, agent)
            yield agent
    for transcript in transcripts:
        for name, agent in (*transcript.inline.items(), *transcript.mirrored.items()):
            if found.setdefault(name, agent) is agent:
                yield agent


def _link(main: Conversation, agents: list[Conversation]) -> None:
    """Give each subagent its caller. Its rows name only the person's session, at any depth."""
    root = main.session
    callers = dict.fromkeys(main.calls.delegated, root.id)
    for agent in sorted(agents, key=lambda agent: agent.session.began):
        session = agent.session
        # Agent ids are short, and a fork repeats them.
        session.id = f"{session.id.removeprefix(layout.AGENT_PREFIX)}@{root.id}"
        session.parent = callers.get(agent.task or 0, root.id)
        session.project = root.project or session.project
        session.branch = session.branch or root.branch
        # A fork's copy of a subagent must not make the fork look older than its original.
        session.began = max(session.began, root.began)
        for task in agent.calls.delegated:
            callers.setdefault(task, session.id)
    is_shared = bool(root.teams) and main.calls.tasks.is_in_use
    if is_shared or any(agent.calls.tasks.updates_anothers for agent in agents):
        # How far the plan has come is then not in the main conversation's rows.
        for event in root.events:
            if type(event) is Plan and not event.done:
                event.items = None


def _mark_replays(sessions: list[Session]) -> None:
    """A subagent that starts from its caller's context repeats the caller's rows."""
    seen: set[int] = set()
    for session in sessions if len(sessions) > 1 else ():
        for event in session.events:
            event.inherited = event.key in seen
        seen.update(event.key for event in session.events)


def _did_anything(session: Session) -> bool:
    return any(isinstance(e, Request | Reply | Prompt) and not e.inherited for e in session.events)


def _with_usage_features(session: Session) -> Session:
    finals = [e.output_is_final for e in session.events if type(e) is Request and not e.inherited]
    if finals:
        session.provides.add(LogFeature.USAGE)
    if sum(finals) * 2 > len(finals):
        session.provides.add(LogFeature.FINAL_OUTPUT)
    return session
