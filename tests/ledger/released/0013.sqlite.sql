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
    removed BOOLEAN NOT NULL, owned_as TEXT, outline TEXT, earlier_outline TEXT,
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
, owner TEXT, labels TEXT DEFAULT '{}' NOT NULL, tags TEXT DEFAULT '{}' NOT NULL, advice TEXT, resolution TEXT, absorbed BOOLEAN DEFAULT false NOT NULL, expected_until DOUBLE, traces TEXT DEFAULT '[]' NOT NULL, received_at DOUBLE, history_due_at DOUBLE, not_watched_since DOUBLE, ending TEXT);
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
, priority INTEGER DEFAULT '1' NOT NULL, withheld TEXT, sending BOOLEAN DEFAULT '0' NOT NULL, retried_at DOUBLE);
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
    checked_at DOUBLE, tried_at DOUBLE, lane TEXT DEFAULT '' NOT NULL, needs_read BOOLEAN DEFAULT false NOT NULL, child_marks TEXT, unfinished TEXT, begun_at DOUBLE, read_by DOUBLE, owes_reads BOOLEAN DEFAULT false NOT NULL,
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
    error TEXT, owner TEXT, labels TEXT DEFAULT '{}' NOT NULL, subscriptions TEXT DEFAULT '[]' NOT NULL, warnings TEXT DEFAULT '[]' NOT NULL, locked_since DOUBLE, setback TEXT, former_lineage TEXT, origin TEXT, missing_since DOUBLE, copy_of TEXT, other_providers TEXT DEFAULT '{}' NOT NULL,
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
, received_at DOUBLE);
CREATE INDEX writers_by_root ON writers (root);
CREATE TABLE acceptances (
    finding_id TEXT NOT NULL,
    finding_number BIGINT NOT NULL,
    digest TEXT NOT NULL,
    author TEXT NOT NULL,
    reason TEXT NOT NULL,
    accepted_at DOUBLE NOT NULL, expires_at DOUBLE, baseline TEXT,
    PRIMARY KEY (finding_id)
);
CREATE TABLE counters (
    name TEXT NOT NULL,
    labels TEXT NOT NULL,
    value DOUBLE NOT NULL,
    updated_at DOUBLE NOT NULL,
    PRIMARY KEY (name, labels)
);
CREATE TABLE critical_news (
    number INTEGER NOT NULL,
    receiver TEXT NOT NULL,
    observed BOOLEAN NOT NULL,
    at DOUBLE NOT NULL,
    actor TEXT NOT NULL,
    why TEXT NOT NULL,
    PRIMARY KEY (number)
);
CREATE INDEX critical_news_by_age ON critical_news (receiver, at);
CREATE TABLE digest_entries (
    number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    receiver TEXT NOT NULL,
    observed BOOLEAN NOT NULL,
    storm TEXT NOT NULL,
    finding_id TEXT NOT NULL,
    news TEXT NOT NULL,
    severity TEXT NOT NULL,
    title TEXT NOT NULL,
    due_at DOUBLE
);
CREATE INDEX digest_entries_by_storm ON digest_entries (storm);
CREATE INDEX digest_entries_due ON digest_entries (due_at) WHERE due_at IS NOT NULL;
CREATE TABLE gates (
    receiver TEXT NOT NULL,
    observed BOOLEAN NOT NULL,
    passed TEXT DEFAULT '[]' NOT NULL,
    storm TEXT,
    digests INTEGER DEFAULT '0' NOT NULL,
    due_at DOUBLE,
    PRIMARY KEY (receiver, observed)
);
CREATE TABLE heard (
    subscription TEXT NOT NULL,
    received_at DOUBLE NOT NULL,
    PRIMARY KEY (subscription)
);
CREATE TABLE history (
    number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    at DOUBLE NOT NULL,
    subject TEXT NOT NULL,
    event TEXT NOT NULL,
    author TEXT,
    reason TEXT,
    details TEXT NOT NULL
);
CREATE INDEX history_by_age ON history (at);
CREATE INDEX history_by_subject ON history (subject, number);
CREATE TABLE receiver_health (
    name TEXT NOT NULL,
    full_at DOUBLE DEFAULT '0' NOT NULL,
    next_at DOUBLE DEFAULT '0' NOT NULL,
    paused_until DOUBLE DEFAULT '0' NOT NULL,
    parked_until DOUBLE DEFAULT '0' NOT NULL,
    strikes INTEGER DEFAULT '0' NOT NULL,
    failing_since DOUBLE,
    error TEXT,
    delivered_at DOUBLE,
    PRIMARY KEY (name)
);
CREATE TABLE rescans (
    id TEXT NOT NULL,
    author TEXT NOT NULL,
    requested_at DOUBLE NOT NULL,
    request TEXT NOT NULL,
    reach TEXT NOT NULL,
    roots INTEGER NOT NULL, outcome TEXT,
    PRIMARY KEY (id)
);
CREATE TABLE routing (
    name TEXT NOT NULL,
    document TEXT NOT NULL,
    PRIMARY KEY (name)
);
CREATE TABLE sightings (
    target TEXT NOT NULL,
    subscription TEXT NOT NULL,
    time DOUBLE NOT NULL,
    actor TEXT,
    PRIMARY KEY (target)
);
CREATE INDEX ix_sightings_subscription ON sightings (subscription);
CREATE TABLE sign_ins (
    digest TEXT NOT NULL,
    ends_at DOUBLE NOT NULL, person TEXT,
    PRIMARY KEY (digest)
);
CREATE TABLE silences (
    id TEXT NOT NULL,
    matcher TEXT NOT NULL,
    author TEXT NOT NULL,
    reason TEXT NOT NULL,
    created_at DOUBLE NOT NULL,
    ends_at DOUBLE NOT NULL,
    ended_by TEXT,
    closed BOOLEAN DEFAULT false NOT NULL, starts_at DOUBLE DEFAULT '0' NOT NULL, begun BOOLEAN DEFAULT true NOT NULL,
    PRIMARY KEY (id)
);
CREATE INDEX silences_by_end ON silences (ends_at);
CREATE TABLE standings (
    finding_id TEXT NOT NULL,
    sequence INTEGER DEFAULT '0' NOT NULL,
    told TEXT,
    observed TEXT,
    recent TEXT DEFAULT '[]' NOT NULL,
    damped_until DOUBLE,
    quiet TEXT,
    silence TEXT,
    basis TEXT,
    subscription TEXT,
    unannounced_at DOUBLE,
    due_at DOUBLE, unrouted BOOLEAN DEFAULT false NOT NULL,
    PRIMARY KEY (finding_id)
);
CREATE INDEX standings_by_silence ON standings (silence) WHERE silence IS NOT NULL;
CREATE INDEX standings_due ON standings (due_at) WHERE due_at IS NOT NULL;
CREATE TABLE surveys (
    subscription TEXT NOT NULL,
    scopes TEXT NOT NULL,
    due_at DOUBLE NOT NULL,
    started_at DOUBLE DEFAULT '0' NOT NULL,
    lease_token TEXT,
    lease_until DOUBLE DEFAULT '0' NOT NULL,
    PRIMARY KEY (subscription)
);
CREATE TABLE tickets (
    number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    receiver TEXT NOT NULL,
    finding_id TEXT NOT NULL,
    place TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    status TEXT NOT NULL,
    "key" TEXT,
    url TEXT,
    opening TEXT NOT NULL,
    severity TEXT NOT NULL,
    notice_id TEXT NOT NULL,
    created_at DOUBLE NOT NULL,
    asked_at DOUBLE NOT NULL,
    closed_at DOUBLE,
    due_at DOUBLE
);
CREATE INDEX tickets_about ON tickets (finding_id, receiver, number);
CREATE INDEX tickets_due ON tickets (due_at) WHERE due_at IS NOT NULL;
CREATE TABLE troubles (
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    severity TEXT NOT NULL,
    title TEXT NOT NULL,
    detail TEXT NOT NULL,
    remedy TEXT NOT NULL,
    since DOUBLE NOT NULL,
    reported_at DOUBLE,
    told TEXT NOT NULL,
    observed TEXT NOT NULL,
    PRIMARY KEY (id)
);
CREATE TABLE waits (
    root TEXT NOT NULL,
    finding_id TEXT NOT NULL,
    traces TEXT NOT NULL,
    PRIMARY KEY (root, finding_id)
);
CREATE INDEX findings_history_due ON findings (history_due_at) WHERE history_due_at IS NOT NULL;
CREATE INDEX notices_about ON notices (finding_id, number);
CREATE INDEX notices_next ON notices (receiver, priority, due_at, number) WHERE due_at IS NOT NULL;
CREATE INDEX notices_undelivered ON notices (receiver) WHERE due_at IS NULL AND delivered_at IS NULL AND withheld IS NULL AND retried_at IS NULL;
CREATE INDEX roots_by_lane ON roots (priority, lane, needs_read, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX roots_waiting ON roots (waits_for_state);
CREATE TABLE former_states (
    "key" TEXT NOT NULL,
    lineage TEXT,
    origin TEXT,
    PRIMARY KEY ("key")
);
CREATE TABLE facts (
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (name)
);
CREATE TABLE deployers (
    state TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (state, name)
);
CREATE INDEX acceptances_by_expiry ON acceptances (expires_at);
CREATE TABLE uptime (
    number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    started_at DOUBLE NOT NULL,
    seen_at DOUBLE NOT NULL,
    stalled BOOLEAN NOT NULL
);
CREATE TABLE coverage_log (
    number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    at DOUBLE NOT NULL,
    state TEXT NOT NULL,
    name TEXT NOT NULL,
    owner TEXT,
    resources INTEGER,
    unchecked INTEGER NOT NULL,
    partial INTEGER NOT NULL,
    cause TEXT,
    partial_cause TEXT
);
CREATE INDEX coverage_log_by_state ON coverage_log (state, number);
INSERT INTO alembic_version VALUES ('0013');
