-- Store format 2. docs/store.md explains it.

CREATE TABLE settings (  -- local to this store; values are JSON
    key TEXT PRIMARY KEY,
    value BLOB NOT NULL
) WITHOUT ROWID;

CREATE TABLE history (  -- one row for each change to the examples
    sequence INTEGER PRIMARY KEY,
    operation TEXT NOT NULL,  -- random, so a copied store's later history is told from ours
    clock INTEGER NOT NULL  -- Lamport counter
);

CREATE TABLE examples (  -- and the marks that hold the kinds of classes; see kinds.py
    number INTEGER PRIMARY KEY,  -- local to this store, and never reused
    id TEXT NOT NULL UNIQUE,
    sequence INTEGER NOT NULL,  -- of its last change here
    -- State: each value is last-writer-wins by its stamp, and a purge beats them all.
    label TEXT NOT NULL,
    first_label TEXT NOT NULL,  -- under the label's stamp: a rename keeps it, a move resets it
    label_stamp TEXT NOT NULL,
    deleted INTEGER NOT NULL,
    deleted_stamp TEXT NOT NULL,  -- empty after a purge, or the undo of an unshared import
    purged INTEGER NOT NULL DEFAULT 0,
    -- Body: never changes. NULL after a purge, or when an edit has arrived ahead of it.
    take TEXT,
    burst TEXT,
    taught INTEGER,  -- Unix time, for showing only
    region TEXT,
    source TEXT,  -- hash of the file, if it came from one
    views INTEGER,  -- how many vectors it has
    checksum INTEGER  -- CRC-32 of their bytes
);
CREATE INDEX examples_by_sequence ON examples (sequence);
CREATE INDEX examples_by_take ON examples (take);
CREATE INDEX examples_by_source ON examples (source) WHERE source IS NOT NULL;
CREATE INDEX examples_by_label ON examples (label, take, burst, deleted)
    WHERE deleted = 0 AND take IS NOT NULL;

CREATE VIEW active AS SELECT * FROM examples WHERE deleted = 0 AND take IS NOT NULL;

CREATE TABLE vectors (number INTEGER PRIMARY KEY, codes BLOB NOT NULL);
CREATE TABLE media (number INTEGER PRIMARY KEY, data BLOB NOT NULL);

CREATE TABLE journal (  -- the edits that can be undone or redone
    action INTEGER PRIMARY KEY AUTOINCREMENT,
    summary TEXT NOT NULL DEFAULT '',
    slots BLOB NOT NULL DEFAULT '{}',  -- JSON: the former and new value of each slot that changed
    undone INTEGER NOT NULL DEFAULT 0,  -- if so its effects are the undo's, and redo reverses them
    unshared INTEGER NOT NULL DEFAULT 0  -- an import that sync has not seen
);
CREATE INDEX journal_by_undone ON journal (undone);
CREATE TABLE effects (
    action INTEGER NOT NULL,
    number INTEGER NOT NULL,
    field TEXT NOT NULL CHECK (field IN ('label', 'deleted')),
    operation TEXT NOT NULL,  -- that wrote the new value
    former_value NOT NULL,
    former_first_label TEXT,
    former_stamp TEXT NOT NULL,
    PRIMARY KEY (action, number, field)
) WITHOUT ROWID;

CREATE TABLE bindings (  -- which key, button or pin stands for which label
    slot TEXT PRIMARY KEY,
    label TEXT NOT NULL,
    first_label TEXT NOT NULL  -- the name that it was bound by
) WITHOUT ROWID;

CREATE TABLE bundles (  -- those on a folder or bucket that this store has merged or written
    bundle INTEGER PRIMARY KEY,
    remote TEXT NOT NULL,
    name TEXT NOT NULL,
    version TEXT NOT NULL,  -- changes if the file does
    UNIQUE (remote, name)
);
CREATE TABLE copies (  -- what each of them holds of each example
    number INTEGER NOT NULL,
    bundle INTEGER NOT NULL,
    label_stamp TEXT NOT NULL,
    deleted_stamp TEXT NOT NULL,
    size INTEGER NOT NULL,  -- of its vectors and media; 0 if the body is not there
    media INTEGER NOT NULL,
    PRIMARY KEY (number, bundle)
) WITHOUT ROWID;
CREATE INDEX copies_by_bundle ON copies (bundle, size);
