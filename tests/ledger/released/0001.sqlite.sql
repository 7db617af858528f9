CREATE TABLE alembic_version (
    version_num VARCHAR(32) NOT NULL,
    CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
CREATE TABLE budgets (
    subscription TEXT NOT NULL,
    full_at DOUBLE NOT NULL,
    PRIMARY KEY (subscription)
);
CREATE TABLE claims (
    number INTEGER NOT NULL,
    state TEXT NOT NULL,
    address TEXT NOT NULL,
    root TEXT NOT NULL,
    target TEXT NOT NULL,
    property TEXT NOT NULL,
    finding_id TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    removed BOOLEAN NOT NULL,
    PRIMARY KEY (number)
);
CREATE INDEX claims_by_root ON claims (root);
CREATE INDEX claims_by_state ON claims (state);
CREATE TABLE events (
    fingerprint TEXT NOT NULL,
    event_id TEXT,
    received_at DOUBLE NOT NULL,
    target TEXT,
    actor TEXT,
    problem TEXT,
    PRIMARY KEY (fingerprint)
);
CREATE INDEX events_by_age ON events (received_at);
CREATE TABLE findings (
    number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    root TEXT NOT NULL,
    state TEXT NOT NULL,
    state_name TEXT NOT NULL,
    address TEXT NOT NULL,
    type TEXT NOT NULL,
    resource_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    severity TEXT NOT NULL,
    why TEXT NOT NULL,
    changes TEXT NOT NULL,
    error TEXT,
    notes TEXT NOT NULL,
    impact TEXT,
    digest TEXT NOT NULL,
    actor TEXT,
    writers TEXT NOT NULL,
    resolved_by TEXT,
    sequence INTEGER NOT NULL,
    unseen_at DOUBLE,
    opened_at DOUBLE NOT NULL,
    updated_at DOUBLE NOT NULL,
    resolved_at DOUBLE
);
CREATE INDEX findings_by_id ON findings (id);
CREATE INDEX findings_open_by_root ON findings (root) WHERE resolved_at IS NULL;
CREATE UNIQUE INDEX findings_open_once ON findings (id) WHERE resolved_at IS NULL;
CREATE TABLE gaps (
    number INTEGER NOT NULL,
    root TEXT NOT NULL,
    state_name TEXT NOT NULL,
    address TEXT NOT NULL,
    kind TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (number)
);
CREATE INDEX gaps_by_root ON gaps (root);
CREATE TABLE notices (
    number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    receiver TEXT NOT NULL,
    finding_id TEXT NOT NULL,
    payload TEXT NOT NULL,
    created_at DOUBLE NOT NULL,
    due_at DOUBLE,
    attempts INTEGER NOT NULL,
    delivered_at DOUBLE,
    error TEXT
);
CREATE INDEX notices_due ON notices (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX notices_in_order ON notices (finding_id, receiver, number) WHERE due_at IS NOT NULL;
CREATE TABLE receivers (
    name TEXT NOT NULL,
    PRIMARY KEY (name)
);
CREATE TABLE roots (
    root TEXT NOT NULL,
    due_at DOUBLE,
    priority INTEGER DEFAULT '0' NOT NULL,
    marks INTEGER DEFAULT '0' NOT NULL,
    quiet_until DOUBLE DEFAULT '0' NOT NULL,
    pause DOUBLE DEFAULT '0' NOT NULL,
    lease_token TEXT,
    lease_until DOUBLE DEFAULT '0' NOT NULL,
    retries INTEGER DEFAULT '0' NOT NULL,
    waits_for_state BOOLEAN DEFAULT false NOT NULL,
    missing TEXT,
    checked_at DOUBLE,
    PRIMARY KEY (root)
);
CREATE INDEX roots_due ON roots (priority, due_at) WHERE due_at IS NOT NULL;
CREATE TABLE states (
    "key" TEXT NOT NULL,
    name TEXT NOT NULL,
    config TEXT,
    digest TEXT NOT NULL,
    serial BIGINT,
    lineage TEXT,
    resources INTEGER NOT NULL,
    loaded_at DOUBLE NOT NULL,
    modified_at DOUBLE NOT NULL,
    applying BOOLEAN NOT NULL,
    error TEXT,
    PRIMARY KEY ("key")
);
CREATE TABLE timers (
    name TEXT NOT NULL,
    due_at DOUBLE NOT NULL,
    PRIMARY KEY (name)
);
CREATE TABLE writers (
    number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    root TEXT NOT NULL,
    event_id TEXT NOT NULL,
    target TEXT NOT NULL,
    time DOUBLE NOT NULL,
    tags_only BOOLEAN NOT NULL,
    succeeded BOOLEAN NOT NULL,
    actor TEXT
);
CREATE INDEX writers_by_root ON writers (root);
INSERT INTO alembic_version VALUES ('0001');
