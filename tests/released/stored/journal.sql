PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE changes (id INTEGER PRIMARY KEY, entry TEXT NOT NULL);
INSERT INTO "changes" VALUES(1,'{"id":1,"time":"2026-11-30T18:00:00Z","prescription":"E3-claude-code-shell","indicator":"E3","harness":"claude-code","home":"@HOME@","title":"Limit the size of shell output","files":[{"path":"@HOME@/.claude/settings.json","backup":"@DATA@/backups/1/1-settings.json","before":"3d894b10046735036570c7f7c0d1256f37ec9f62447a1d89db12782f1e4429d5","after":"4b9c3238c6ae373ce8d0cbdee8cf857a591245706073f5f72c7cce7ca4c87b7e","new_folders":[]}],"undone":null}');
INSERT INTO "changes" VALUES(2,'{"id":2,"time":"2026-11-30T18:00:00Z","prescription":"A1-claude-code-servers","indicator":"A1","harness":"claude-code","home":"@HOME@","title":"Switch off idle MCP servers","files":[{"path":"@HOME@/.claude/settings.json","backup":"@DATA@/backups/2/1-settings.json","before":"4b9c3238c6ae373ce8d0cbdee8cf857a591245706073f5f72c7cce7ca4c87b7e","after":"6cf475c77a3b7043131668055d3a920a4bc39d2021f0c2d427b16f567e295642","new_folders":[]}],"undone":null}');
COMMIT;
