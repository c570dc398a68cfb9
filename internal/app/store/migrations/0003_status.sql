-- What the status pages show of a chart. branch is empty for the default one,
-- name and search are in lower case, and summary and timeline are JSON.
CREATE TABLE charts (
    repository BIGINT NOT NULL,
    branch     TEXT NOT NULL,
    chart      TEXT NOT NULL,
    name       TEXT NOT NULL,
    search     TEXT NOT NULL,
    waits      TEXT NOT NULL,
    summary    TEXT NOT NULL,
    timeline   TEXT NOT NULL,
    PRIMARY KEY (repository, branch, chart)
);
CREATE INDEX charts_by_name ON charts (name, chart, branch);

-- A repository whose last look left errors. problems is JSON.
CREATE TABLE failures (
    repository TEXT PRIMARY KEY,
    problems   TEXT NOT NULL,
    since      BIGINT NOT NULL,
    tries      INTEGER NOT NULL
);
