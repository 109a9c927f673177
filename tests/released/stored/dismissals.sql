PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE dismissals (finding TEXT PRIMARY KEY, reason TEXT NOT NULL);
INSERT INTO "dismissals" VALUES('K3-63074016c4','the vault was locked');
COMMIT;
