-- What the setup shares between replicas: its progress, and then the App with its secrets.
CREATE TABLE setup (
    name    TEXT PRIMARY KEY,
    content TEXT NOT NULL
);
