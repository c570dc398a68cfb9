-- When a repository's look last ran to its end. If a later one did not, since
-- is when that began, and cause says why. Otherwise since is 0.
CREATE TABLE looks (
    repository TEXT PRIMARY KEY,
    seen       BIGINT NOT NULL,
    since      BIGINT NOT NULL,
    cause      TEXT NOT NULL
);

-- The installations that the last resync found suspended.
CREATE TABLE suspensions (
    account TEXT PRIMARY KEY,
    since   BIGINT NOT NULL,
    url     TEXT NOT NULL
);

-- What the open proposal waits for, and how many of the app's releases the chart lacks.
ALTER TABLE charts ADD COLUMN next_waits TEXT NOT NULL DEFAULT '';
ALTER TABLE charts ADD COLUMN behind INTEGER NOT NULL DEFAULT 0;
