-- A mark waits until it is due and its owner has room, and then gets a job,
-- which holds it for as long as its lease is renewed. Times are microseconds.
ALTER TABLE marks ADD COLUMN owner TEXT NOT NULL DEFAULT '';
ALTER TABLE marks ADD COLUMN background BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE marks ADD COLUMN due BIGINT NOT NULL DEFAULT 0;
ALTER TABLE marks ADD COLUMN job BIGINT NOT NULL DEFAULT 0;
ALTER TABLE marks ADD COLUMN lease BIGINT NOT NULL DEFAULT 0;
CREATE INDEX marks_waiting ON marks (job, background, due);

-- The processes that take jobs.
CREATE TABLE replicas (
    id      TEXT PRIMARY KEY,
    workers INTEGER NOT NULL,
    lease   BIGINT NOT NULL
);

-- What resyncs have listed. missing is when one was first left out, or 0.
CREATE TABLE repositories (
    id      BIGINT PRIMARY KEY,
    owner   TEXT NOT NULL,
    missing BIGINT NOT NULL DEFAULT 0
);
INSERT INTO repositories (id, owner) SELECT DISTINCT repository, '' FROM releases;

-- The moments given to an installation's writes in the last hour.
CREATE TABLE writes (
    installation BIGINT NOT NULL,
    moment       BIGINT NOT NULL,
    PRIMARY KEY (installation, moment)
);

-- When the version was packaged, or 0.
ALTER TABLE releases ADD COLUMN began BIGINT NOT NULL DEFAULT 0;
