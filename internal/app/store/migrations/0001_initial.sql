-- A repository that is to be looked at. Each reason raises wanted, and a look
-- that began at that count raises seen to it.
CREATE TABLE marks (
    repository TEXT PRIMARY KEY,
    wanted     BIGINT NOT NULL,
    seen       BIGINT NOT NULL DEFAULT 0,
    delivery   TEXT NOT NULL,
    retries    INTEGER NOT NULL DEFAULT 0
);

-- An event in watched (an app or a destination) is a reason to look at watcher.
CREATE TABLE watches (
    watched TEXT NOT NULL,
    watcher TEXT NOT NULL,
    PRIMARY KEY (watched, watcher)
);
CREATE INDEX watches_by_watcher ON watches (watcher);

-- How far the version that a commit set has come at one destination.
CREATE TABLE releases (
    repository  BIGINT NOT NULL,
    destination TEXT NOT NULL,
    chart       TEXT NOT NULL,
    set_by      TEXT NOT NULL,
    version     TEXT NOT NULL,
    state       TEXT NOT NULL,
    digest      TEXT NOT NULL,
    updated     BIGINT NOT NULL,
    PRIMARY KEY (repository, destination, chart, set_by)
);
