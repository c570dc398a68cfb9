-- What someone has asked of a repository's next look. sha names a commit whose
-- checks are to run again, and is empty for a retry.
CREATE TABLE requests (
    repository TEXT NOT NULL,
    sha        TEXT NOT NULL,
    asked      BIGINT NOT NULL,
    PRIMARY KEY (repository, sha)
);
