-- History format 1. A class is named by its id in the catalogue, so it follows every edit.

PRAGMA auto_vacuum = FULL;  -- the file shrinks with its content
BEGIN IMMEDIATE;

CREATE TABLE IF NOT EXISTS series (  -- all that entries are filtered and counted by
    series INTEGER PRIMARY KEY,
    watcher TEXT NOT NULL,
    event_type TEXT NOT NULL,
    label TEXT NOT NULL,  -- a class's id, or empty
    best TEXT NOT NULL,
    UNIQUE (watcher, event_type, label, best)
);

CREATE TABLE IF NOT EXISTS entries (
    id INTEGER PRIMARY KEY,  -- the event's, which holds its time
    series INTEGER NOT NULL,
    quarter INTEGER NOT NULL,  -- of an hour since 1970; any time zone's hours are made of these
    fields BLOB NOT NULL  -- JSON: the rest of the answer
);
CREATE INDEX IF NOT EXISTS entries_by_series ON entries (series);

CREATE TABLE IF NOT EXISTS media (
    id INTEGER PRIMARY KEY,
    taught INTEGER NOT NULL DEFAULT 0,  -- whether the catalogue was given a copy
    region TEXT NOT NULL,
    sample BLOB NOT NULL,  -- the crop or clip
    frame BLOB
);

CREATE TABLE IF NOT EXISTS counts (
    quarter INTEGER NOT NULL,
    series INTEGER NOT NULL,
    entries INTEGER NOT NULL,
    PRIMARY KEY (quarter, series)
) WITHOUT ROWID;

CREATE TRIGGER IF NOT EXISTS added AFTER INSERT ON entries BEGIN
    INSERT INTO counts VALUES (new.quarter, new.series, 1)
        ON CONFLICT DO UPDATE SET entries = entries + 1;
END;
CREATE TRIGGER IF NOT EXISTS removed AFTER DELETE ON entries BEGIN
    DELETE FROM media WHERE id = old.id;
    UPDATE counts SET entries = entries - 1 WHERE quarter = old.quarter AND series = old.series;
    DELETE FROM counts WHERE quarter = old.quarter AND series = old.series AND entries = 0;
END;

PRAGMA user_version = 1;
COMMIT;
