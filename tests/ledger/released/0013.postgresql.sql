CREATE TABLE public.acceptances (
    finding_id text NOT NULL,
    finding_number bigint NOT NULL,
    digest text NOT NULL,
    author text NOT NULL,
    reason text NOT NULL,
    accepted_at double precision NOT NULL,
    expires_at double precision,
    baseline text
);
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.budgets (
    subscription text NOT NULL,
    full_at double precision NOT NULL
);
CREATE TABLE public.claims (
    number bigint NOT NULL,
    state text NOT NULL,
    address text NOT NULL,
    root text NOT NULL,
    target text NOT NULL,
    property text NOT NULL,
    finding_id text NOT NULL,
    fingerprint text NOT NULL,
    removed boolean NOT NULL,
    owned_as text,
    outline text,
    earlier_outline text
);
CREATE SEQUENCE public.claims_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.claims_number_seq OWNED BY public.claims.number;
CREATE TABLE public.counters (
    name text NOT NULL,
    labels text NOT NULL,
    value double precision NOT NULL,
    updated_at double precision NOT NULL
);
CREATE TABLE public.coverage_log (
    number bigint NOT NULL,
    at double precision NOT NULL,
    state text NOT NULL,
    name text NOT NULL,
    owner text,
    resources integer,
    unchecked integer NOT NULL,
    partial integer NOT NULL,
    cause text,
    partial_cause text
);
CREATE SEQUENCE public.coverage_log_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.coverage_log_number_seq OWNED BY public.coverage_log.number;
CREATE TABLE public.critical_news (
    number bigint NOT NULL,
    receiver text NOT NULL,
    observed boolean NOT NULL,
    at double precision NOT NULL,
    actor text NOT NULL,
    why text NOT NULL
);
CREATE SEQUENCE public.critical_news_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.critical_news_number_seq OWNED BY public.critical_news.number;
CREATE TABLE public.deployers (
    state text NOT NULL,
    name text NOT NULL
);
CREATE TABLE public.digest_entries (
    number bigint NOT NULL,
    receiver text NOT NULL,
    observed boolean NOT NULL,
    storm text NOT NULL,
    finding_id text NOT NULL,
    news text NOT NULL,
    severity text NOT NULL,
    title text NOT NULL,
    due_at double precision
);
CREATE SEQUENCE public.digest_entries_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.digest_entries_number_seq OWNED BY public.digest_entries.number;
CREATE TABLE public.events (
    fingerprint text NOT NULL,
    event_id text,
    received_at double precision NOT NULL,
    target text,
    actor text,
    problem text
);
CREATE TABLE public.facts (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.findings (
    number bigint NOT NULL,
    id text NOT NULL,
    root text NOT NULL,
    state text NOT NULL,
    state_name text NOT NULL,
    address text NOT NULL,
    type text NOT NULL,
    resource_id text NOT NULL,
    kind text NOT NULL,
    severity text NOT NULL,
    why text NOT NULL,
    changes text NOT NULL,
    error text,
    notes text NOT NULL,
    impact text,
    digest text NOT NULL,
    actor text,
    writers text NOT NULL,
    resolved_by text,
    sequence integer NOT NULL,
    unseen_at double precision,
    opened_at double precision NOT NULL,
    updated_at double precision NOT NULL,
    resolved_at double precision,
    owner text,
    labels text DEFAULT '{}'::text NOT NULL,
    tags text DEFAULT '{}'::text NOT NULL,
    advice text,
    resolution text,
    absorbed boolean DEFAULT false NOT NULL,
    expected_until double precision,
    traces text DEFAULT '[]'::text NOT NULL,
    received_at double precision,
    history_due_at double precision,
    not_watched_since double precision,
    ending text
);
CREATE SEQUENCE public.findings_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.findings_number_seq OWNED BY public.findings.number;
CREATE TABLE public.former_states (
    key text NOT NULL,
    lineage text,
    origin text
);
CREATE TABLE public.gaps (
    number bigint NOT NULL,
    root text NOT NULL,
    state_name text NOT NULL,
    address text NOT NULL,
    kind text NOT NULL,
    reason text NOT NULL
);
CREATE SEQUENCE public.gaps_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.gaps_number_seq OWNED BY public.gaps.number;
CREATE TABLE public.gates (
    receiver text NOT NULL,
    observed boolean NOT NULL,
    passed text DEFAULT '[]'::text NOT NULL,
    storm text,
    digests integer DEFAULT 0 NOT NULL,
    due_at double precision
);
CREATE TABLE public.heard (
    subscription text NOT NULL,
    received_at double precision NOT NULL
);
CREATE TABLE public.history (
    number bigint NOT NULL,
    at double precision NOT NULL,
    subject text NOT NULL,
    event text NOT NULL,
    author text,
    reason text,
    details text NOT NULL
);
CREATE SEQUENCE public.history_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.history_number_seq OWNED BY public.history.number;
CREATE TABLE public.notices (
    number bigint NOT NULL,
    id text NOT NULL,
    receiver text NOT NULL,
    finding_id text NOT NULL,
    payload text NOT NULL,
    created_at double precision NOT NULL,
    due_at double precision,
    attempts integer NOT NULL,
    delivered_at double precision,
    error text,
    priority integer DEFAULT 1 NOT NULL,
    withheld text,
    sending boolean DEFAULT false NOT NULL,
    retried_at double precision
);
CREATE SEQUENCE public.notices_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.notices_number_seq OWNED BY public.notices.number;
CREATE TABLE public.receiver_health (
    name text NOT NULL,
    full_at double precision DEFAULT '0'::double precision NOT NULL,
    next_at double precision DEFAULT '0'::double precision NOT NULL,
    paused_until double precision DEFAULT '0'::double precision NOT NULL,
    parked_until double precision DEFAULT '0'::double precision NOT NULL,
    strikes integer DEFAULT 0 NOT NULL,
    failing_since double precision,
    error text,
    delivered_at double precision
);
CREATE TABLE public.receivers (
    name text NOT NULL
);
CREATE TABLE public.rescans (
    id text NOT NULL,
    author text NOT NULL,
    requested_at double precision NOT NULL,
    request text NOT NULL,
    reach text NOT NULL,
    roots integer NOT NULL,
    outcome text
);
CREATE TABLE public.roots (
    root text NOT NULL,
    due_at double precision,
    priority integer DEFAULT 0 NOT NULL,
    marks integer DEFAULT 0 NOT NULL,
    quiet_until double precision DEFAULT '0'::double precision NOT NULL,
    pause double precision DEFAULT '0'::double precision NOT NULL,
    lease_token text,
    lease_until double precision DEFAULT '0'::double precision NOT NULL,
    retries integer DEFAULT 0 NOT NULL,
    waits_for_state boolean DEFAULT false NOT NULL,
    missing text,
    checked_at double precision,
    tried_at double precision,
    lane text DEFAULT ''::text NOT NULL,
    needs_read boolean DEFAULT false NOT NULL,
    child_marks text,
    unfinished text,
    begun_at double precision,
    read_by double precision,
    owes_reads boolean DEFAULT false NOT NULL
);
CREATE TABLE public.routing (
    name text NOT NULL,
    document text NOT NULL
);
CREATE TABLE public.sightings (
    target text NOT NULL,
    subscription text NOT NULL,
    "time" double precision NOT NULL,
    actor text
);
CREATE TABLE public.sign_ins (
    digest text NOT NULL,
    ends_at double precision NOT NULL,
    person text
);
CREATE TABLE public.silences (
    id text NOT NULL,
    matcher text NOT NULL,
    author text NOT NULL,
    reason text NOT NULL,
    created_at double precision NOT NULL,
    ends_at double precision NOT NULL,
    ended_by text,
    closed boolean DEFAULT false NOT NULL,
    starts_at double precision DEFAULT '0'::double precision NOT NULL,
    begun boolean DEFAULT true NOT NULL
);
CREATE TABLE public.standings (
    finding_id text NOT NULL,
    sequence integer DEFAULT 0 NOT NULL,
    told text,
    observed text,
    recent text DEFAULT '[]'::text NOT NULL,
    damped_until double precision,
    quiet text,
    silence text,
    basis text,
    subscription text,
    unannounced_at double precision,
    due_at double precision,
    unrouted boolean DEFAULT false NOT NULL
);
CREATE TABLE public.states (
    key text NOT NULL,
    name text NOT NULL,
    config text,
    digest text NOT NULL,
    serial bigint,
    lineage text,
    resources integer NOT NULL,
    loaded_at double precision NOT NULL,
    modified_at double precision NOT NULL,
    applying boolean NOT NULL,
    error text,
    owner text,
    labels text DEFAULT '{}'::text NOT NULL,
    subscriptions text DEFAULT '[]'::text NOT NULL,
    warnings text DEFAULT '[]'::text NOT NULL,
    locked_since double precision,
    setback text,
    former_lineage text,
    origin text,
    missing_since double precision,
    copy_of text,
    other_providers text DEFAULT '{}'::text NOT NULL
);
CREATE TABLE public.surveys (
    subscription text NOT NULL,
    scopes text NOT NULL,
    due_at double precision NOT NULL,
    started_at double precision DEFAULT '0'::double precision NOT NULL,
    lease_token text,
    lease_until double precision DEFAULT '0'::double precision NOT NULL
);
CREATE TABLE public.tickets (
    number bigint NOT NULL,
    receiver text NOT NULL,
    finding_id text NOT NULL,
    place text NOT NULL,
    fingerprint text NOT NULL,
    status text NOT NULL,
    key text,
    url text,
    opening text NOT NULL,
    severity text NOT NULL,
    notice_id text NOT NULL,
    created_at double precision NOT NULL,
    asked_at double precision NOT NULL,
    closed_at double precision,
    due_at double precision
);
CREATE SEQUENCE public.tickets_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.tickets_number_seq OWNED BY public.tickets.number;
CREATE TABLE public.timers (
    name text NOT NULL,
    due_at double precision NOT NULL
);
CREATE TABLE public.troubles (
    id text NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL,
    severity text NOT NULL,
    title text NOT NULL,
    detail text NOT NULL,
    remedy text NOT NULL,
    since double precision NOT NULL,
    reported_at double precision,
    told text NOT NULL,
    observed text NOT NULL
);
CREATE TABLE public.uptime (
    number bigint NOT NULL,
    started_at double precision NOT NULL,
    seen_at double precision NOT NULL,
    stalled boolean NOT NULL
);
CREATE SEQUENCE public.uptime_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.uptime_number_seq OWNED BY public.uptime.number;
CREATE TABLE public.waits (
    root text NOT NULL,
    finding_id text NOT NULL,
    traces text NOT NULL
);
CREATE TABLE public.writers (
    number bigint NOT NULL,
    root text NOT NULL,
    event_id text NOT NULL,
    target text NOT NULL,
    "time" double precision NOT NULL,
    tags_only boolean NOT NULL,
    succeeded boolean NOT NULL,
    actor text,
    received_at double precision
);
CREATE SEQUENCE public.writers_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.writers_number_seq OWNED BY public.writers.number;
ALTER TABLE ONLY public.claims ALTER COLUMN number SET DEFAULT nextval('public.claims_number_seq'::regclass);
ALTER TABLE ONLY public.coverage_log ALTER COLUMN number SET DEFAULT nextval('public.coverage_log_number_seq'::regclass);
ALTER TABLE ONLY public.critical_news ALTER COLUMN number SET DEFAULT nextval('public.critical_news_number_seq'::regclass);
ALTER TABLE ONLY public.digest_entries ALTER COLUMN number SET DEFAULT nextval('public.digest_entries_number_seq'::regclass);
ALTER TABLE ONLY public.findings ALTER COLUMN number SET DEFAULT nextval('public.findings_number_seq'::regclass);
ALTER TABLE ONLY public.gaps ALTER COLUMN number SET DEFAULT nextval('public.gaps_number_seq'::regclass);
ALTER TABLE ONLY public.history ALTER COLUMN number SET DEFAULT nextval('public.history_number_seq'::regclass);
ALTER TABLE ONLY public.notices ALTER COLUMN number SET DEFAULT nextval('public.notices_number_seq'::regclass);
ALTER TABLE ONLY public.tickets ALTER COLUMN number SET DEFAULT nextval('public.tickets_number_seq'::regclass);
ALTER TABLE ONLY public.uptime ALTER COLUMN number SET DEFAULT nextval('public.uptime_number_seq'::regclass);
ALTER TABLE ONLY public.writers ALTER COLUMN number SET DEFAULT nextval('public.writers_number_seq'::regclass);
ALTER TABLE ONLY public.acceptances
    ADD CONSTRAINT acceptances_pkey PRIMARY KEY (finding_id);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.budgets
    ADD CONSTRAINT budgets_pkey PRIMARY KEY (subscription);
ALTER TABLE ONLY public.claims
    ADD CONSTRAINT claims_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (name, labels);
ALTER TABLE ONLY public.coverage_log
    ADD CONSTRAINT coverage_log_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.critical_news
    ADD CONSTRAINT critical_news_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.deployers
    ADD CONSTRAINT deployers_pkey PRIMARY KEY (state, name);
ALTER TABLE ONLY public.digest_entries
    ADD CONSTRAINT digest_entries_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (fingerprint);
ALTER TABLE ONLY public.facts
    ADD CONSTRAINT facts_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.findings
    ADD CONSTRAINT findings_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.former_states
    ADD CONSTRAINT former_states_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.gaps
    ADD CONSTRAINT gaps_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.gates
    ADD CONSTRAINT gates_pkey PRIMARY KEY (receiver, observed);
ALTER TABLE ONLY public.heard
    ADD CONSTRAINT heard_pkey PRIMARY KEY (subscription);
ALTER TABLE ONLY public.history
    ADD CONSTRAINT history_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.receiver_health
    ADD CONSTRAINT receiver_health_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.receivers
    ADD CONSTRAINT receivers_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.rescans
    ADD CONSTRAINT rescans_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.roots
    ADD CONSTRAINT roots_pkey PRIMARY KEY (root);
ALTER TABLE ONLY public.routing
    ADD CONSTRAINT routing_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.sightings
    ADD CONSTRAINT sightings_pkey PRIMARY KEY (target);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.silences
    ADD CONSTRAINT silences_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.standings
    ADD CONSTRAINT standings_pkey PRIMARY KEY (finding_id);
ALTER TABLE ONLY public.states
    ADD CONSTRAINT states_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.surveys
    ADD CONSTRAINT surveys_pkey PRIMARY KEY (subscription);
ALTER TABLE ONLY public.tickets
    ADD CONSTRAINT tickets_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.timers
    ADD CONSTRAINT timers_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.troubles
    ADD CONSTRAINT troubles_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.uptime
    ADD CONSTRAINT uptime_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.waits
    ADD CONSTRAINT waits_pkey PRIMARY KEY (root, finding_id);
ALTER TABLE ONLY public.writers
    ADD CONSTRAINT writers_pkey PRIMARY KEY (number);
CREATE INDEX acceptances_by_expiry ON public.acceptances USING btree (expires_at);
CREATE INDEX claims_by_root ON public.claims USING btree (root);
CREATE INDEX claims_by_state ON public.claims USING btree (state);
CREATE INDEX coverage_log_by_state ON public.coverage_log USING btree (state, number);
CREATE INDEX critical_news_by_age ON public.critical_news USING btree (receiver, at);
CREATE INDEX digest_entries_by_storm ON public.digest_entries USING btree (storm);
CREATE INDEX digest_entries_due ON public.digest_entries USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX events_by_age ON public.events USING btree (received_at);
CREATE INDEX findings_by_id ON public.findings USING btree (id);
CREATE INDEX findings_history_due ON public.findings USING btree (history_due_at) WHERE (history_due_at IS NOT NULL);
CREATE INDEX findings_open_by_root ON public.findings USING btree (root) WHERE (resolved_at IS NULL);
CREATE UNIQUE INDEX findings_open_once ON public.findings USING btree (id) WHERE (resolved_at IS NULL);
CREATE INDEX gaps_by_root ON public.gaps USING btree (root);
CREATE INDEX history_by_age ON public.history USING btree (at);
CREATE INDEX history_by_subject ON public.history USING btree (subject, number);
CREATE INDEX ix_sightings_subscription ON public.sightings USING btree (subscription);
CREATE INDEX notices_about ON public.notices USING btree (finding_id, number);
CREATE INDEX notices_due ON public.notices USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX notices_in_order ON public.notices USING btree (finding_id, receiver, number) WHERE (due_at IS NOT NULL);
CREATE INDEX notices_next ON public.notices USING btree (receiver, priority, due_at, number) WHERE (due_at IS NOT NULL);
CREATE INDEX notices_undelivered ON public.notices USING btree (receiver) WHERE ((due_at IS NULL) AND (delivered_at IS NULL) AND (withheld IS NULL) AND (retried_at IS NULL));
CREATE INDEX roots_by_lane ON public.roots USING btree (priority, lane, needs_read, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX roots_bytewise ON public.roots USING btree (root COLLATE "C");
CREATE INDEX roots_due ON public.roots USING btree (priority, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX roots_waiting ON public.roots USING btree (waits_for_state);
CREATE INDEX silences_by_end ON public.silences USING btree (ends_at);
CREATE INDEX standings_by_silence ON public.standings USING btree (silence) WHERE (silence IS NOT NULL);
CREATE INDEX standings_due ON public.standings USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX tickets_about ON public.tickets USING btree (finding_id, receiver, number);
CREATE INDEX tickets_due ON public.tickets USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX writers_by_root ON public.writers USING btree (root);
INSERT INTO alembic_version VALUES ('0013');
