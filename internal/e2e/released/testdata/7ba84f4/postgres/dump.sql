SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE TYPE public.river_job_state AS ENUM (
    'available',
    'cancelled',
    'completed',
    'discarded',
    'pending',
    'retryable',
    'running',
    'scheduled'
);
CREATE FUNCTION public.river_job_state_in_bitmask(bitmask bit, state public.river_job_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE state
        WHEN 'available' THEN get_bit(bitmask, 7)
        WHEN 'cancelled' THEN get_bit(bitmask, 6)
        WHEN 'completed' THEN get_bit(bitmask, 5)
        WHEN 'discarded' THEN get_bit(bitmask, 4)
        WHEN 'pending'   THEN get_bit(bitmask, 3)
        WHEN 'retryable' THEN get_bit(bitmask, 2)
        WHEN 'running'   THEN get_bit(bitmask, 1)
        WHEN 'scheduled' THEN get_bit(bitmask, 0)
        ELSE 0
    END = 1;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.charts (
    repository bigint NOT NULL,
    branch text NOT NULL,
    chart text NOT NULL,
    name text NOT NULL,
    search text NOT NULL,
    waits text NOT NULL,
    summary text NOT NULL,
    timeline text NOT NULL
);
CREATE TABLE public.chartwright_migrations (
    version integer NOT NULL
);
CREATE TABLE public.failures (
    repository text NOT NULL,
    problems text NOT NULL,
    since bigint NOT NULL,
    tries integer NOT NULL
);
CREATE TABLE public.marks (
    repository text NOT NULL,
    wanted bigint NOT NULL,
    seen bigint DEFAULT 0 NOT NULL,
    delivery text NOT NULL,
    retries integer DEFAULT 0 NOT NULL,
    owner text DEFAULT ''::text NOT NULL,
    background boolean DEFAULT false NOT NULL,
    due bigint DEFAULT 0 NOT NULL,
    job bigint DEFAULT 0 NOT NULL,
    lease bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.releases (
    repository bigint NOT NULL,
    destination text NOT NULL,
    chart text NOT NULL,
    set_by text NOT NULL,
    version text NOT NULL,
    state text NOT NULL,
    digest text NOT NULL,
    updated bigint NOT NULL,
    began bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.replicas (
    id text NOT NULL,
    workers integer NOT NULL,
    lease bigint NOT NULL
);
CREATE TABLE public.repositories (
    id bigint NOT NULL,
    owner text NOT NULL,
    missing bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.river_job (
    id bigint NOT NULL,
    state public.river_job_state DEFAULT 'available'::public.river_job_state NOT NULL,
    attempt smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    attempted_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finalized_at timestamp with time zone,
    scheduled_at timestamp with time zone DEFAULT now() NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    args jsonb NOT NULL,
    attempted_by text[],
    errors jsonb[],
    kind text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    tags character varying(255)[] DEFAULT '{}'::character varying[] NOT NULL,
    unique_key bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK ((((finalized_at IS NULL) AND (state <> ALL (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))) OR ((finalized_at IS NOT NULL) AND (state = ANY (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))))),
    CONSTRAINT kind_length CHECK (((char_length(kind) > 0) AND (char_length(kind) < 128))),
    CONSTRAINT max_attempts_is_positive CHECK ((max_attempts > 0)),
    CONSTRAINT priority_in_range CHECK (((priority >= 1) AND (priority <= 4))),
    CONSTRAINT queue_length CHECK (((char_length(queue) > 0) AND (char_length(queue) < 128)))
);
CREATE SEQUENCE public.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.river_job_id_seq OWNED BY public.river_job.id;
CREATE UNLOGGED TABLE public.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);
CREATE TABLE public.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);
CREATE TABLE public.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);
CREATE SEQUENCE public.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.river_notification_id_seq OWNED BY public.river_notification.id;
CREATE TABLE public.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);
CREATE TABLE public.watches (
    watched text NOT NULL,
    watcher text NOT NULL
);
CREATE TABLE public.writes (
    installation bigint NOT NULL,
    moment bigint NOT NULL
);
ALTER TABLE ONLY public.river_job ALTER COLUMN id SET DEFAULT nextval('public.river_job_id_seq'::regclass);
ALTER TABLE ONLY public.river_notification ALTER COLUMN id SET DEFAULT nextval('public.river_notification_id_seq'::regclass);
INSERT INTO public.charts VALUES (10006, '', 'dependant', 'acme/charts', 'acme/charts dependant ', 'approval', '{"repository":"acme/charts","chart":"dependant","version":"1.0.0","published":"1.0.0","waiting":{"for":"approval"},"next":{"version":"1.0.1","pull":{"number":8,"title":"Release charts library 1.1.0 and dependant 1.0.1","url":"http://127.0.0.1:45117/acme/charts/pull/8"}}}', '[{"version":"1.0.1","proposed":{"at":"2026-12-26T09:55:29Z","pull":{"number":8,"title":"Release charts library 1.1.0 and dependant 1.0.1","url":"http://127.0.0.1:45117/acme/charts/pull/8"},"level":"patch","evidence":[{"source":"dependency","level":"patch","detail":"its library library moves to 1.1.0"},{"source":"analysis","level":"patch","detail":"chart: No rule objects to the changes in Chart.yaml, charts/library. Upgrade as usual. (content-changed)"}]}},{"version":"1.0.0","merged":{"at":"2026-12-26T09:54:03Z","by":"push"},"destinations":[{"name":"acme/site","digest":"0e070ca3e8efb05d42fa715e97bb7096c675388dfaa7a293331b4f01a61ce0ac","published":"2026-12-26T10:14:09Z","served":"2026-12-26T10:14:13Z"}]}]');
INSERT INTO public.charts VALUES (10006, '', 'left', 'acme/charts', 'acme/charts left ', 'approval', '{"repository":"acme/charts","chart":"left","version":"1.0.0","published":"1.0.0","app":{"current":"1.0.0","newest":"1.1.0","url":"http://127.0.0.1:45117/acme/app/releases/tag/v1.1.0","behind":1,"since":"2026-12-26T09:55:03Z"},"waiting":{"for":"approval"},"next":{"version":"2.0.0","pull":{"number":7,"title":"Release 2 charts of pair","url":"http://127.0.0.1:45117/acme/charts/pull/7"}}}', '[{"version":"2.0.0","proposed":{"at":"2026-12-26T09:55:26Z","pull":{"number":7,"title":"Release 2 charts of pair","url":"http://127.0.0.1:45117/acme/charts/pull/7"},"level":"major","evidence":[{"source":"override","level":"major","detail":"major set by maintainer''s comment, where the evidence says minor","url":"http://127.0.0.1:45117/acme/charts/pull/7#issuecomment-10085"},{"source":"app","level":"minor","detail":"the app''s minor step from 1.0.0 to 1.1.0","url":"http://127.0.0.1:45117/acme/app/releases/tag/v1.1.0"},{"source":"analysis","level":"patch","detail":"chart: No rule objects to the changes in Chart.yaml. Upgrade as usual. (content-changed)"}]}},{"version":"1.0.0","merged":{"at":"2026-12-26T09:54:03Z","by":"push"},"destinations":[{"name":"acme/site","digest":"3faf8e9a8d0a638f9fadd400e71ae5b161beb2c58ea3b10a3e321934332d0183","published":"2026-12-26T10:14:09Z","served":"2026-12-26T10:14:11Z"}]}]');
INSERT INTO public.charts VALUES (10006, '', 'overridden', 'acme/charts', 'acme/charts overridden ', 'approval', '{"repository":"acme/charts","chart":"overridden","version":"1.0.0","published":"1.0.0","app":{"current":"1.0.0","newest":"1.1.0","url":"http://127.0.0.1:45117/acme/app/releases/tag/v1.1.0","behind":1,"since":"2026-12-26T09:55:03Z"},"waiting":{"for":"approval"},"next":{"version":"2.0.0","pull":{"number":3,"title":"Release chart overridden 2.0.0 (app 1.1.0)","url":"http://127.0.0.1:45117/acme/charts/pull/3"}}}', '[{"version":"2.0.0","proposed":{"at":"2026-12-26T09:55:18Z","pull":{"number":3,"title":"Release chart overridden 2.0.0 (app 1.1.0)","url":"http://127.0.0.1:45117/acme/charts/pull/3"},"level":"major","evidence":[{"source":"override","level":"major","detail":"major set by maintainer''s comment, where the evidence says minor","url":"http://127.0.0.1:45117/acme/charts/pull/3#issuecomment-10083"},{"source":"app","level":"minor","detail":"the app''s minor step from 1.0.0 to 1.1.0","url":"http://127.0.0.1:45117/acme/app/releases/tag/v1.1.0"},{"source":"analysis","level":"patch","detail":"chart: No rule objects to the changes in Chart.yaml. Upgrade as usual. (content-changed)"}]}},{"version":"1.0.0","merged":{"at":"2026-12-26T09:54:03Z","by":"push"},"destinations":[{"name":"acme/site","digest":"cb6e0462ca1877a63d77ffc267de124ac3bd785e415c912bcc8233694d1133ca","published":"2026-12-26T10:14:09Z","served":"2026-12-26T10:14:10Z"}]}]');
INSERT INTO public.charts VALUES (10006, '', 'unserved', 'acme/charts', 'acme/charts unserved ', 'site', '{"repository":"acme/charts","chart":"unserved","version":"1.1.0","published":"1.0.0","app":{"current":"1.1.0","newest":"1.1.0","behind":0},"waiting":{"for":"site","detail":"acme/site"}}', '[{"version":"1.1.0","proposed":{"at":"2026-12-26T09:55:23Z","pull":{"number":6,"title":"Release chart unserved 1.1.0 (app 1.1.0)","url":"http://127.0.0.1:45117/acme/charts/pull/6"},"level":"minor","evidence":[{"source":"app","level":"minor","detail":"the app''s minor step from 1.0.0 to 1.1.0","url":"http://127.0.0.1:45117/acme/app/releases/tag/v1.1.0"},{"source":"analysis","level":"patch","detail":"chart: No rule objects to the changes in Chart.yaml. Upgrade as usual. (content-changed)"}],"approvers":["maintainer"]},"merged":{"at":"2026-12-26T09:59:45Z","by":"approval","approvers":["maintainer"],"pull":{"number":6,"title":"Release chart unserved 1.1.0 (app 1.1.0)","url":"http://127.0.0.1:45117/acme/charts/pull/6"}},"destinations":[{"name":"acme/site","digest":"aade99a4a0aa0e61558efc9b9d9ecff466bc16a5b666f13bbe73ef863650d6d5","published":"2026-12-26T10:14:46Z"}]},{"version":"1.0.0","merged":{"at":"2026-12-26T09:54:03Z","by":"push"},"destinations":[{"name":"acme/site","digest":"a5bf2471a62ac137f6e3c9d909630d248a7f7a63aa4f6bef1cf8924c0064970b","published":"2026-12-26T10:14:09Z","served":"2026-12-26T10:14:11Z"}]}]');
INSERT INTO public.charts VALUES (10006, '', 'library', 'acme/charts', 'acme/charts library ', 'approval', '{"repository":"acme/charts","chart":"library","version":"1.0.0","published":"1.0.0","waiting":{"for":"approval"},"next":{"version":"1.1.0","pull":{"number":8,"title":"Release charts library 1.1.0 and dependant 1.0.1","url":"http://127.0.0.1:45117/acme/charts/pull/8"}}}', '[{"version":"1.1.0","proposed":{"at":"2026-12-26T09:55:29Z","pull":{"number":8,"title":"Release charts library 1.1.0 and dependant 1.0.1","url":"http://127.0.0.1:45117/acme/charts/pull/8"},"level":"minor","evidence":[{"source":"analysis","level":"minor","detail":"name: The library defines this new template. Include it if you need it. (named-template-added)"},{"source":"chart","level":"patch","detail":"9054c22 Add a helper (changes the chart)","url":"http://127.0.0.1:45117/acme/charts/commit/9054c220073307e195ad089fc6a18abbbf620965"}]}},{"version":"1.0.0","merged":{"at":"2026-12-26T09:54:03Z","by":"push"},"destinations":[{"name":"acme/site","digest":"be64271fdae4549fa571c68f2453bc1dd85a4c8e74ed4e2db02b8939f956fdeb","published":"2026-12-26T10:14:09Z","served":"2026-12-26T10:14:12Z"}]}]');
INSERT INTO public.charts VALUES (10006, '', 'open', 'acme/charts', 'acme/charts open ', 'approval', '{"repository":"acme/charts","chart":"open","version":"1.0.0","published":"1.0.0","app":{"current":"1.0.0","newest":"1.1.0","url":"http://127.0.0.1:45117/acme/app/releases/tag/v1.1.0","behind":1,"since":"2026-12-26T09:55:03Z"},"waiting":{"for":"approval"},"next":{"version":"1.1.0","pull":{"number":1,"title":"Release chart open 1.1.0 (app 1.1.0)","url":"http://127.0.0.1:45117/acme/charts/pull/1"}}}', '[{"version":"1.1.0","proposed":{"at":"2026-12-26T09:55:15Z","pull":{"number":1,"title":"Release chart open 1.1.0 (app 1.1.0)","url":"http://127.0.0.1:45117/acme/charts/pull/1"},"level":"minor","evidence":[{"source":"app","level":"minor","detail":"the app''s minor step from 1.0.0 to 1.1.0","url":"http://127.0.0.1:45117/acme/app/releases/tag/v1.1.0"},{"source":"analysis","level":"patch","detail":"chart: No rule objects to the changes in Chart.yaml, values.yaml. Upgrade as usual. (content-changed)"}]}},{"version":"1.0.0","merged":{"at":"2026-12-26T09:54:03Z","by":"push"},"destinations":[{"name":"acme/site","digest":"5f8103524f2b3fc3a09236bbe0bacaff7dea227d33b651c0e785276b5b2dc263","published":"2026-12-26T10:14:09Z","served":"2026-12-26T10:14:09Z"}]}]');
INSERT INTO public.charts VALUES (10006, '', 'approved', 'acme/charts', 'acme/charts approved ', 'checks', '{"repository":"acme/charts","chart":"approved","version":"1.0.0","published":"1.0.0","app":{"current":"1.0.0","newest":"1.1.0","url":"http://127.0.0.1:45117/acme/app/releases/tag/v1.1.0","behind":1,"since":"2026-12-26T09:55:03Z"},"waiting":{"for":"checks","detail":"e2e"},"next":{"version":"1.1.0","pull":{"number":2,"title":"Release chart approved 1.1.0 (app 1.1.0)","url":"http://127.0.0.1:45117/acme/charts/pull/2"}}}', '[{"version":"1.1.0","proposed":{"at":"2026-12-26T09:55:17Z","pull":{"number":2,"title":"Release chart approved 1.1.0 (app 1.1.0)","url":"http://127.0.0.1:45117/acme/charts/pull/2"},"level":"minor","evidence":[{"source":"app","level":"minor","detail":"the app''s minor step from 1.0.0 to 1.1.0","url":"http://127.0.0.1:45117/acme/app/releases/tag/v1.1.0"},{"source":"analysis","level":"patch","detail":"chart: No rule objects to the changes in Chart.yaml. Upgrade as usual. (content-changed)"}],"approvers":["maintainer"]}},{"version":"1.0.0","merged":{"at":"2026-12-26T09:54:03Z","by":"push"},"destinations":[{"name":"acme/site","digest":"749deb238a09322711177d5576976a8da87e12d88c2ce626eb50b331cbc4b4c5","published":"2026-12-26T10:14:09Z","served":"2026-12-26T10:14:10Z"}]}]');
INSERT INTO public.charts VALUES (10006, '', 'declined', 'acme/charts', 'acme/charts declined ', 'nothing', '{"repository":"acme/charts","chart":"declined","version":"1.0.0","published":"1.0.0","app":{"current":"1.0.0","newest":"1.1.0","url":"http://127.0.0.1:45117/acme/app/releases/tag/v1.1.0","behind":1,"since":"2026-12-26T09:55:03Z"},"waiting":{"for":"nothing"}}', '[{"version":"1.0.0","merged":{"at":"2026-12-26T09:54:03Z","by":"push"},"destinations":[{"name":"acme/site","digest":"8e2a22ca75b6715e8adff9dd139a36048bd9357baddd0e7160f5d89a5883ca07","published":"2026-12-26T10:14:09Z","served":"2026-12-26T10:14:10Z"}]}]');
INSERT INTO public.charts VALUES (10006, '', 'right', 'acme/charts', 'acme/charts right ', 'approval', '{"repository":"acme/charts","chart":"right","version":"1.0.0","published":"1.0.0","app":{"current":"1.0.0","newest":"1.1.0","url":"http://127.0.0.1:45117/acme/app/releases/tag/v1.1.0","behind":1,"since":"2026-12-26T09:55:03Z"},"waiting":{"for":"approval"},"next":{"version":"2.0.0","pull":{"number":7,"title":"Release 2 charts of pair","url":"http://127.0.0.1:45117/acme/charts/pull/7"}}}', '[{"version":"2.0.0","proposed":{"at":"2026-12-26T09:55:26Z","pull":{"number":7,"title":"Release 2 charts of pair","url":"http://127.0.0.1:45117/acme/charts/pull/7"},"level":"major","evidence":[{"source":"override","level":"major","detail":"major set by maintainer''s comment, where the evidence says minor","url":"http://127.0.0.1:45117/acme/charts/pull/7#issuecomment-10085"},{"source":"app","level":"minor","detail":"the app''s minor step from 1.0.0 to 1.1.0","url":"http://127.0.0.1:45117/acme/app/releases/tag/v1.1.0"},{"source":"analysis","level":"patch","detail":"chart: No rule objects to the changes in Chart.yaml. Upgrade as usual. (content-changed)"}]}},{"version":"1.0.0","merged":{"at":"2026-12-26T09:54:03Z","by":"push"},"destinations":[{"name":"acme/site","digest":"2f2cc7a780f38d76ad2e4d982c55d9137f4d33d627b31ba7be0bb90d8ebc43f0","published":"2026-12-26T10:14:09Z","served":"2026-12-26T10:14:12Z"}]}]');
INSERT INTO public.charts VALUES (10006, '', 'yanked', 'acme/charts', 'acme/charts yanked ', 'nothing', '{"repository":"acme/charts","chart":"yanked","version":"1.1.0","published":"1.0.0","app":{"current":"1.1.0","newest":"1.1.0","behind":0},"waiting":{"for":"nothing"}}', '[{"version":"1.1.0","proposed":{"at":"2026-12-26T09:55:21Z","pull":{"number":5,"title":"Release chart yanked 1.1.0 (app 1.1.0)","url":"http://127.0.0.1:45117/acme/charts/pull/5"},"level":"minor","evidence":[{"source":"app","level":"minor","detail":"the app''s minor step from 1.0.0 to 1.1.0","url":"http://127.0.0.1:45117/acme/app/releases/tag/v1.1.0"},{"source":"analysis","level":"patch","detail":"chart: No rule objects to the changes in Chart.yaml. Upgrade as usual. (content-changed)"}],"approvers":["maintainer"]},"merged":{"at":"2026-12-26T09:56:33Z","by":"approval","approvers":["maintainer"],"pull":{"number":5,"title":"Release chart yanked 1.1.0 (app 1.1.0)","url":"http://127.0.0.1:45117/acme/charts/pull/5"}},"destinations":[{"name":"acme/site","digest":"5ea4ba848fbd120dbec67d3a48c01ff8baf54ea507dd94801bf776423c4d7980","published":"2026-12-26T10:14:35Z","served":"2026-12-26T10:14:35Z","yanked":true}]},{"version":"1.0.0","merged":{"at":"2026-12-26T09:54:03Z","by":"push"},"destinations":[{"name":"acme/site","digest":"40daed8093d27f2d7548c9139ca0fb3b78d22caa706aebdb681072a7f45be5bb","published":"2026-12-26T10:14:09Z","served":"2026-12-26T10:14:11Z"}]}]');
INSERT INTO public.chartwright_migrations VALUES (1);
INSERT INTO public.chartwright_migrations VALUES (2);
INSERT INTO public.chartwright_migrations VALUES (3);
INSERT INTO public.failures VALUES ('acme/broken', '[{"text":".github/chartwright.yaml:1:1: unknown key \"chart\"; did you mean \"charts\"?","fixable":true}]', 1798280044920992, 2);
INSERT INTO public.marks VALUES ('acme/charts', 9, 9, '9ee6148d-2c22-d379-6a76-1a5842351a6b', 3, 'acme', false, 1798280097311125, 0, 1798280106879928);
INSERT INTO public.marks VALUES ('*/*', 4, 4, 'resync', 0, '*', true, 1798280644266804, 0, 1798280064211841);
INSERT INTO public.releases VALUES (10006, 'pages:acme/site:gh-pages', 'open', '79a7d452b09b81a4ad70777d097bf676e14cd833', '1.0.0', 'announced', '5f8103524f2b3fc3a09236bbe0bacaff7dea227d33b651c0e785276b5b2dc263', 1798280049, 1798280047629051);
INSERT INTO public.releases VALUES (10006, 'pages:acme/site:gh-pages', 'approved', '79a7d452b09b81a4ad70777d097bf676e14cd833', '1.0.0', 'announced', '749deb238a09322711177d5576976a8da87e12d88c2ce626eb50b331cbc4b4c5', 1798280050, 1798280047653810);
INSERT INTO public.releases VALUES (10006, 'pages:acme/site:gh-pages', 'overridden', '79a7d452b09b81a4ad70777d097bf676e14cd833', '1.0.0', 'announced', 'cb6e0462ca1877a63d77ffc267de124ac3bd785e415c912bcc8233694d1133ca', 1798280050, 1798280047661135);
INSERT INTO public.releases VALUES (10006, 'pages:acme/site:gh-pages', 'declined', '79a7d452b09b81a4ad70777d097bf676e14cd833', '1.0.0', 'announced', '8e2a22ca75b6715e8adff9dd139a36048bd9357baddd0e7160f5d89a5883ca07', 1798280050, 1798280047671939);
INSERT INTO public.releases VALUES (10006, 'pages:acme/site:gh-pages', 'yanked', '79a7d452b09b81a4ad70777d097bf676e14cd833', '1.0.0', 'announced', '40daed8093d27f2d7548c9139ca0fb3b78d22caa706aebdb681072a7f45be5bb', 1798280051, 1798280047694416);
INSERT INTO public.releases VALUES (10006, 'pages:acme/site:gh-pages', 'unserved', '79a7d452b09b81a4ad70777d097bf676e14cd833', '1.0.0', 'announced', 'a5bf2471a62ac137f6e3c9d909630d248a7f7a63aa4f6bef1cf8924c0064970b', 1798280051, 1798280047712165);
INSERT INTO public.releases VALUES (10006, 'pages:acme/site:gh-pages', 'left', '79a7d452b09b81a4ad70777d097bf676e14cd833', '1.0.0', 'announced', '3faf8e9a8d0a638f9fadd400e71ae5b161beb2c58ea3b10a3e321934332d0183', 1798280051, 1798280047720597);
INSERT INTO public.releases VALUES (10006, 'pages:acme/site:gh-pages', 'right', '79a7d452b09b81a4ad70777d097bf676e14cd833', '1.0.0', 'announced', '2f2cc7a780f38d76ad2e4d982c55d9137f4d33d627b31ba7be0bb90d8ebc43f0', 1798280052, 1798280047740546);
INSERT INTO public.releases VALUES (10006, 'pages:acme/site:gh-pages', 'library', '79a7d452b09b81a4ad70777d097bf676e14cd833', '1.0.0', 'announced', 'be64271fdae4549fa571c68f2453bc1dd85a4c8e74ed4e2db02b8939f956fdeb', 1798280052, 1798280047756099);
INSERT INTO public.releases VALUES (10006, 'pages:acme/site:gh-pages', 'dependant', '79a7d452b09b81a4ad70777d097bf676e14cd833', '1.0.0', 'announced', '0e070ca3e8efb05d42fa715e97bb7096c675388dfaa7a293331b4f01a61ce0ac', 1798280053, 1798280047772641);
INSERT INTO public.releases VALUES (10006, 'pages:acme/site:gh-pages', 'yanked', '95147ec79a2c7314f050728e011c3b7884a58d12', '1.1.0', 'announced', '5ea4ba848fbd120dbec67d3a48c01ff8baf54ea507dd94801bf776423c4d7980', 1798280075, 1798280074905378);
INSERT INTO public.releases VALUES (10006, 'pages:acme/site:gh-pages', 'unserved', '022e981cd42a9eca4b7a052d70bb866593749c25', '1.1.0', 'pushed', 'aade99a4a0aa0e61558efc9b9d9ecff466bc16a5b666f13bbe73ef863650d6d5', 1798280086, 1798280085641205);
INSERT INTO public.replicas VALUES ('vm_2026_12_26T10_14_03_808447', 0, 1798280107336384);
INSERT INTO public.repositories VALUES (10003, 'acme', 0);
INSERT INTO public.repositories VALUES (10006, 'acme', 0);
INSERT INTO public.repositories VALUES (10008, 'acme', 0);
INSERT INTO public.repositories VALUES (10010, 'acme', 0);
INSERT INTO public.river_job VALUES (1, 'completed', 1, 1, '2026-12-26 10:14:03.888906+00', '2026-12-26 10:14:03.840954+00', '2026-12-26 10:14:04.163875+00', '2026-12-26 10:14:03.840954+00', 1, '{"repository": "*/*"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (2, 'completed', 1, 1, '2026-12-26 10:14:03.913014+00', '2026-12-26 10:14:03.907156+00', '2026-12-26 10:14:04.205095+00', '2026-12-26 10:14:03.907156+00', 1, '{"repository": "acme/app"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (6, 'completed', 1, 1, '2026-12-26 10:14:04.20528+00', '2026-12-26 10:14:04.15596+00', '2026-12-26 10:14:04.267651+00', '2026-12-26 10:14:04.15596+00', 1, '{"repository": "*/*"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (7, 'completed', 1, 1, '2026-12-26 10:14:04.267801+00', '2026-12-26 10:14:04.194673+00', '2026-12-26 10:14:04.312264+00', '2026-12-26 10:14:04.194673+00', 1, '{"repository": "acme/app"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (4, 'completed', 1, 1, '2026-12-26 10:14:03.913014+00', '2026-12-26 10:14:03.907156+00', '2026-12-26 10:14:04.930771+00', '2026-12-26 10:14:03.907156+00', 1, '{"repository": "acme/site"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (5, 'completed', 1, 1, '2026-12-26 10:14:04.164291+00', '2026-12-26 10:14:03.907156+00', '2026-12-26 10:14:04.958932+00', '2026-12-26 10:14:03.907156+00', 1, '{"repository": "acme/broken"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (8, 'completed', 1, 1, '2026-12-26 10:14:04.930873+00', '2026-12-26 10:14:04.926643+00', '2026-12-26 10:14:05.082864+00', '2026-12-26 10:14:04.926643+00', 1, '{"repository": "acme/site"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (9, 'completed', 1, 1, '2026-12-26 10:14:04.958758+00', '2026-12-26 10:14:04.937333+00', '2026-12-26 10:14:05.131536+00', '2026-12-26 10:14:04.937333+00', 1, '{"repository": "acme/broken"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (10, 'completed', 1, 1, '2026-12-26 10:14:08.752803+00', '2026-12-26 10:14:08.741978+00', '2026-12-26 10:14:08.913875+00', '2026-12-26 10:14:08.741978+00', 1, '{"repository": "acme/site"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (3, 'completed', 1, 1, '2026-12-26 10:14:03.913014+00', '2026-12-26 10:14:03.907156+00', '2026-12-26 10:14:29.64722+00', '2026-12-26 10:14:03.907156+00', 1, '{"repository": "acme/charts"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (11, 'completed', 1, 1, '2026-12-26 10:14:29.647423+00', '2026-12-26 10:14:29.642034+00', '2026-12-26 10:14:32.548319+00', '2026-12-26 10:14:29.642034+00', 1, '{"repository": "acme/charts"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (12, 'completed', 1, 1, '2026-12-26 10:14:32.617565+00', '2026-12-26 10:14:32.604984+00', '2026-12-26 10:14:34.488598+00', '2026-12-26 10:14:32.604984+00', 1, '{"repository": "acme/charts"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (14, 'completed', 1, 1, '2026-12-26 10:14:35.409603+00', '2026-12-26 10:14:35.40459+00', '2026-12-26 10:14:35.523845+00', '2026-12-26 10:14:35.40459+00', 1, '{"repository": "acme/site"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (15, 'completed', 1, 1, '2026-12-26 10:14:35.520542+00', '2026-12-26 10:14:35.512438+00', '2026-12-26 10:14:35.615861+00', '2026-12-26 10:14:35.512438+00', 1, '{"repository": "acme/site"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (13, 'completed', 1, 1, '2026-12-26 10:14:34.489202+00', '2026-12-26 10:14:34.485707+00', '2026-12-26 10:14:37.380649+00', '2026-12-26 10:14:34.485707+00', 1, '{"repository": "acme/charts"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (16, 'completed', 1, 1, '2026-12-26 10:14:37.379902+00', '2026-12-26 10:14:37.377939+00', '2026-12-26 10:14:38.641623+00', '2026-12-26 10:14:37.377939+00', 1, '{"repository": "acme/charts"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (17, 'completed', 1, 1, '2026-12-26 10:14:38.672459+00', '2026-12-26 10:14:38.670442+00', '2026-12-26 10:14:41.267429+00', '2026-12-26 10:14:38.670442+00', 1, '{"repository": "acme/charts"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (18, 'completed', 1, 1, '2026-12-26 10:14:41.267444+00', '2026-12-26 10:14:41.262936+00', '2026-12-26 10:14:42.270988+00', '2026-12-26 10:14:41.262936+00', 1, '{"repository": "acme/charts"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (19, 'completed', 1, 1, '2026-12-26 10:14:42.297553+00', '2026-12-26 10:14:42.294812+00', '2026-12-26 10:14:43.374225+00', '2026-12-26 10:14:42.294812+00', 1, '{"repository": "acme/charts"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (20, 'completed', 1, 1, '2026-12-26 10:14:43.851156+00', '2026-12-26 10:14:43.844994+00', '2026-12-26 10:14:43.921668+00', '2026-12-26 10:14:43.844994+00', 1, '{"repository": "acme/site"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (21, 'completed', 1, 1, '2026-12-26 10:14:43.851156+00', '2026-12-26 10:14:43.844994+00', '2026-12-26 10:14:45.412461+00', '2026-12-26 10:14:43.844994+00', 1, '{"repository": "acme/charts"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (23, 'completed', 1, 1, '2026-12-26 10:14:45.936858+00', '2026-12-26 10:14:45.933115+00', '2026-12-26 10:14:46.060839+00', '2026-12-26 10:14:45.933115+00', 1, '{"repository": "acme/site"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (22, 'completed', 1, 1, '2026-12-26 10:14:45.412693+00', '2026-12-26 10:14:45.410758+00', '2026-12-26 10:14:46.771544+00', '2026-12-26 10:14:45.410758+00', 1, '{"repository": "acme/charts"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_job VALUES (24, 'completed', 1, 1, '2026-12-26 10:14:46.771151+00', '2026-12-26 10:14:46.769291+00', '2026-12-26 10:14:47.312129+00', '2026-12-26 10:14:46.769291+00', 1, '{"repository": "acme/charts"}', '{vm_2026_12_26T10_14_03_808447}', NULL, 'look', '{}', 'default', '{}', NULL, NULL);
INSERT INTO public.river_migration VALUES ('main', 1, '2026-12-26 10:14:03.68265+00');
INSERT INTO public.river_migration VALUES ('main', 2, '2026-12-26 10:14:03.696515+00');
INSERT INTO public.river_migration VALUES ('main', 3, '2026-12-26 10:14:03.71746+00');
INSERT INTO public.river_migration VALUES ('main', 4, '2026-12-26 10:14:03.723024+00');
INSERT INTO public.river_migration VALUES ('main', 5, '2026-12-26 10:14:03.733252+00');
INSERT INTO public.river_migration VALUES ('main', 6, '2026-12-26 10:14:03.754692+00');
INSERT INTO public.river_migration VALUES ('main', 7, '2026-12-26 10:14:03.766616+00');
INSERT INTO public.river_migration VALUES ('main', 8, '2026-12-26 10:14:03.787205+00');
INSERT INTO public.river_queue VALUES ('default', '2026-12-26 10:14:03.869102+00', '{}', NULL, '2026-12-26 10:14:03.869102+00');
INSERT INTO public.watches VALUES ('acme/app', 'acme/charts');
INSERT INTO public.watches VALUES ('acme/site', 'acme/charts');
SELECT pg_catalog.setval('public.river_job_id_seq', 24, true);
SELECT pg_catalog.setval('public.river_notification_id_seq', 1, false);
ALTER TABLE ONLY public.charts
    ADD CONSTRAINT charts_pkey PRIMARY KEY (repository, branch, chart);
ALTER TABLE ONLY public.chartwright_migrations
    ADD CONSTRAINT chartwright_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.failures
    ADD CONSTRAINT failures_pkey PRIMARY KEY (repository);
ALTER TABLE ONLY public.marks
    ADD CONSTRAINT marks_pkey PRIMARY KEY (repository);
ALTER TABLE ONLY public.releases
    ADD CONSTRAINT releases_pkey PRIMARY KEY (repository, destination, chart, set_by);
ALTER TABLE ONLY public.replicas
    ADD CONSTRAINT replicas_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);
ALTER TABLE ONLY public.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.watches
    ADD CONSTRAINT watches_pkey PRIMARY KEY (watched, watcher);
ALTER TABLE ONLY public.writes
    ADD CONSTRAINT writes_pkey PRIMARY KEY (installation, moment);
CREATE INDEX charts_by_name ON public.charts USING btree (name, chart, branch);
CREATE INDEX marks_waiting ON public.marks USING btree (job, background, due);
CREATE INDEX river_job_args_index ON public.river_job USING gin (args);
CREATE INDEX river_job_kind ON public.river_job USING btree (kind);
CREATE INDEX river_job_metadata_index ON public.river_job USING gin (metadata);
CREATE INDEX river_job_prioritized_fetching_index ON public.river_job USING btree (state, queue, priority, scheduled_at, id);
CREATE INDEX river_job_state_and_finalized_at_index ON public.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);
CREATE UNIQUE INDEX river_job_unique_idx ON public.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND public.river_job_state_in_bitmask(unique_states, state));
CREATE INDEX river_notification_created_at_idx ON public.river_notification USING btree (created_at);
CREATE INDEX river_notification_topic_id_idx ON public.river_notification USING btree (topic, id);
CREATE INDEX watches_by_watcher ON public.watches USING btree (watcher);
