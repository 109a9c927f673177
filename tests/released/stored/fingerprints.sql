PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE prompts (
        home TEXT, fingerprint TEXT, origin TEXT, time REAL, session TEXT, harness TEXT,
        project TEXT, locator TEXT, length INTEGER, words INTEGER, answered INTEGER,
        setbacks INTEGER, PRIMARY KEY (home, fingerprint, origin)
    ) WITHOUT ROWID;
INSERT INTO "prompts" VALUES('@HOME@','84dd50189b3c49ff2b4c6994','219caf869ca3ca89',1795716000.2,'462e59f4-859e-4c70-b29f-63083bf5aae2','claude-code','/synthetic/src/orchard','@HOME@/.claude/projects/-synthetic-src-orchard/462e59f4-859e-4c70-b29f-63083bf5aae2.jsonl#L3',8,2,0,0);
INSERT INTO "prompts" VALUES('@HOME@','84dd50189b3c49ff2b4c6994','38eb7f3ad7b47fad',1792605600.2,'16b33477-604b-4b8b-9016-2fed69aa8398','claude-code','/synthetic/src/orchard','@HOME@/.claude/projects/-synthetic-src-orchard/16b33477-604b-4b8b-9016-2fed69aa8398.jsonl#L3',8,2,1,0);
INSERT INTO "prompts" VALUES('@HOME@','84dd50189b3c49ff2b4c6994','7208455c2775ba32',1795888800.2,'89784aa8-bcc8-4670-b99e-f4d3aa5af8cd','claude-code','/synthetic/src/orchard','@HOME@/.claude/projects/-synthetic-src-orchard/89784aa8-bcc8-4670-b99e-f4d3aa5af8cd.jsonl#L3',8,2,1,2);
INSERT INTO "prompts" VALUES('@HOME@','84dd50189b3c49ff2b4c6994','dbee0b48fd971754',1793901600.2,'a76bb7d2-742e-4403-96b5-221619b338d4','claude-code','/synthetic/src/orchard','@HOME@/.claude/projects/-synthetic-src-orchard/a76bb7d2-742e-4403-96b5-221619b338d4.jsonl#L3',8,2,0,0);
INSERT INTO "prompts" VALUES('@HOME@','84dd50189b3c49ff2b4c6994','dd7db25c01b74f71',1795802400.2,'ae651615-fb88-44a8-844a-aae4c1b647cb','claude-code','/synthetic/src/orchard','@HOME@/.claude/projects/-synthetic-src-orchard/ae651615-fb88-44a8-844a-aae4c1b647cb.jsonl#L3',8,2,0,0);
INSERT INTO "prompts" VALUES('@HOME@','c336cca04be4088791de6947','e007ebddfa628455',1795716000.4,'462e59f4-859e-4c70-b29f-63083bf5aae2','claude-code','/synthetic/src/orchard','@HOME@/.claude/projects/-synthetic-src-orchard/462e59f4-859e-4c70-b29f-63083bf5aae2.jsonl#L5',44,8,1,2);
INSERT INTO "prompts" VALUES('@HOME@','c336cca04be4088791de6947','f4e52efa6d8ef3ae',1795802400.4,'ae651615-fb88-44a8-844a-aae4c1b647cb','claude-code','/synthetic/src/orchard','@HOME@/.claude/projects/-synthetic-src-orchard/ae651615-fb88-44a8-844a-aae4c1b647cb.jsonl#L5',44,8,1,2);
INSERT INTO "prompts" VALUES('@HOME@','c336cca04be4088791de6947','fd97769982cea59',1793901600.4,'a76bb7d2-742e-4403-96b5-221619b338d4','claude-code','/synthetic/src/orchard','@HOME@/.claude/projects/-synthetic-src-orchard/a76bb7d2-742e-4403-96b5-221619b338d4.jsonl#L5',44,8,1,0);
CREATE TABLE salt (id INTEGER PRIMARY KEY CHECK (id = 1), value BLOB NOT NULL);
INSERT INTO "salt" VALUES(1,X'2E46A9E1DA27B6F9815647BE5CEC708F517AB3456FBC4496B8FF389B2B34632B');
COMMIT;
