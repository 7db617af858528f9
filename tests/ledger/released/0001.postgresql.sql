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
    removed boolean NOT NULL
);
CREATE SEQUENCE public.claims_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.claims_number_seq OWNED BY public.claims.number;
CREATE TABLE public.events (
    fingerprint text NOT NULL,
    event_id text,
    received_at double precision NOT NULL,
    target text,
    actor text,
    problem text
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
    resolved_at double precision
);
CREATE SEQUENCE public.findings_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.findings_number_seq OWNED BY public.findings.number;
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
    error text
);
CREATE SEQUENCE public.notices_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.notices_number_seq OWNED BY public.notices.number;
CREATE TABLE public.receivers (
    name text NOT NULL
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
    checked_at double precision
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
    error text
);
CREATE TABLE public.timers (
    name text NOT NULL,
    due_at double precision NOT NULL
);
CREATE TABLE public.writers (
    number bigint NOT NULL,
    root text NOT NULL,
    event_id text NOT NULL,
    target text NOT NULL,
    "time" double precision NOT NULL,
    tags_only boolean NOT NULL,
    succeeded boolean NOT NULL,
    actor text
);
CREATE SEQUENCE public.writers_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.writers_number_seq OWNED BY public.writers.number;
ALTER TABLE ONLY public.claims ALTER COLUMN number SET DEFAULT nextval('public.claims_number_seq'::regclass);
ALTER TABLE ONLY public.findings ALTER COLUMN number SET DEFAULT nextval('public.findings_number_seq'::regclass);
ALTER TABLE ONLY public.gaps ALTER COLUMN number SET DEFAULT nextval('public.gaps_number_seq'::regclass);
ALTER TABLE ONLY public.notices ALTER COLUMN number SET DEFAULT nextval('public.notices_number_seq'::regclass);
ALTER TABLE ONLY public.writers ALTER COLUMN number SET DEFAULT nextval('public.writers_number_seq'::regclass);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.budgets
    ADD CONSTRAINT budgets_pkey PRIMARY KEY (subscription);
ALTER TABLE ONLY public.claims
    ADD CONSTRAINT claims_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (fingerprint);
ALTER TABLE ONLY public.findings
    ADD CONSTRAINT findings_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.gaps
    ADD CONSTRAINT gaps_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.receivers
    ADD CONSTRAINT receivers_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.roots
    ADD CONSTRAINT roots_pkey PRIMARY KEY (root);
ALTER TABLE ONLY public.states
    ADD CONSTRAINT states_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.timers
    ADD CONSTRAINT timers_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.writers
    ADD CONSTRAINT writers_pkey PRIMARY KEY (number);
CREATE INDEX claims_by_root ON public.claims USING btree (root);
CREATE INDEX claims_by_state ON public.claims USING btree (state);
CREATE INDEX events_by_age ON public.events USING btree (received_at);
CREATE INDEX findings_by_id ON public.findings USING btree (id);
CREATE INDEX findings_open_by_root ON public.findings USING btree (root) WHERE (resolved_at IS NULL);
CREATE UNIQUE INDEX findings_open_once ON public.findings USING btree (id) WHERE (resolved_at IS NULL);
CREATE INDEX gaps_by_root ON public.gaps USING btree (root);
CREATE INDEX notices_due ON public.notices USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX notices_in_order ON public.notices USING btree (finding_id, receiver, number) WHERE (due_at IS NOT NULL);
CREATE INDEX roots_due ON public.roots USING btree (priority, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX writers_by_root ON public.writers USING btree (root);
INSERT INTO alembic_version VALUES ('0001');
