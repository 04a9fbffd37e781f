-- The tables of `assay export --format sqlite`. What was not measured is NULL.

CREATE TABLE runs (
    run INTEGER PRIMARY KEY,
    name TEXT,
    command TEXT,
    status TEXT NOT NULL, -- ok, profile, failed or incomplete; statistics want only ok
    exit_code INTEGER,
    signal INTEGER,
    started_unix_ns INTEGER,
    series TEXT, -- runs of one series and round were made back to back
    round INTEGER,
    wall_ns INTEGER
);

CREATE TABLE metrics (
    run INTEGER NOT NULL REFERENCES runs,
    metric TEXT NOT NULL, -- as in `assay compare --json`
    unit TEXT NOT NULL,
    value NUMERIC,
    unavailable TEXT, -- why the value is NULL
    scope TEXT, -- such as "user space only", or NULL if whole; group by it before adding or comparing
    higher_is_better INTEGER NOT NULL
);
CREATE INDEX metrics_by_name ON metrics (metric, run);

CREATE TABLE conditions (
    run INTEGER NOT NULL REFERENCES runs,
    key TEXT NOT NULL, -- host.cpu, env.GOGC, tag.commit, parameter.n
    value
);

CREATE TABLE processes (
    run INTEGER NOT NULL REFERENCES runs,
    pid INTEGER,
    ppid INTEGER,
    exe TEXT,
    command TEXT,
    selected INTEGER NOT NULL,
    exit_code INTEGER,
    signal INTEGER,
    user_ns INTEGER,
    sys_ns INTEGER,
    max_rss_bytes INTEGER,
    runtime TEXT, -- JSON, as in `assay show --json`
    gc TEXT -- likewise
);

-- The functions of runs that were profiled.
CREATE TABLE functions (
    run INTEGER NOT NULL REFERENCES runs,
    name TEXT NOT NULL,
    identity TEXT NOT NULL, -- the same from build to build
    object TEXT,
    size_bytes INTEGER,
    self_samples INTEGER NOT NULL,
    total_samples INTEGER NOT NULL,
    self_share REAL NOT NULL,
    kind TEXT NOT NULL, -- of the profile, as --kind and --event chose it
    event TEXT NOT NULL,
    unit TEXT NOT NULL, -- of the two weights
    self_weight INTEGER NOT NULL,
    total_weight INTEGER NOT NULL,
    language TEXT,
    owner TEXT, -- user, dependency, runtime, system or kernel
    file TEXT,
    line INTEGER
);
