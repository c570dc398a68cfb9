package testenv

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Postgres is a server that the tests started. It listens only on a socket in its own directory.
type Postgres struct {
	bin, dir string
	settings []string
	process  *exec.Cmd
}

// shared is the server of this test binary's databases.
var shared struct {
	once   sync.Once
	server *Postgres
	err    error
}

// Run runs a package's tests, and then stops the server that Database may have started.
func Run(m *testing.M) int {
	defer func() {
		if shared.server != nil {
			shared.server.remove()
		}
	}()
	return m.Run()
}

// Database returns the URL of a new Postgres database. The package's TestMain must call Run.
func Database(tb testing.TB) string {
	tb.Helper()
	if server := os.Getenv("CHARTWRIGHT_TEST_POSTGRES_URL"); server != "" {
		return createDatabase(tb, server)
	}
	bin := postgresPrograms(tb)
	shared.once.Do(func() { shared.server, shared.err = newPostgres(bin, "fsync=off", "max_connections=300") })
	if shared.err != nil {
		tb.Fatal(shared.err)
	}
	return createDatabase(tb, shared.server.URL())
}

// ChosenDatabase returns a new database of the kind that CHARTWRIGHT_TEST_DATABASE names. SQLite's URL is empty.
func ChosenDatabase(tb testing.TB) string {
	tb.Helper()
	switch kind := os.Getenv("CHARTWRIGHT_TEST_DATABASE"); kind {
	case "postgres":
		return Database(tb)
	case "", "sqlite":
	default:
		tb.Fatalf("CHARTWRIGHT_TEST_DATABASE is %q; make it sqlite or postgres", kind)
	}
	return ""
}

// OnEachDatabase runs a test on SQLite, whose URL is empty, and on Postgres, in parallel with other tests.
func OnEachDatabase(t *testing.T, test func(t *testing.T, url string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, "") })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, Database(t)) })
}

func createDatabase(tb testing.TB, server string) string {
	tb.Helper()
	address, err := url.Parse(server)
	if err != nil {
		tb.Fatal("CHARTWRIGHT_TEST_POSTGRES_URL is not a URL")
	}
	name := "test_" + strings.ToLower(rand.Text())
	if err := execute(server, "CREATE DATABASE "+name); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := execute(server, "DROP DATABASE "+name+" WITH (FORCE)"); err != nil {
			tb.Error(err)
		}
	})
	address.Path = "/" + name
	return address.String()
}

func execute(server, statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}

// StartPostgres starts a server for one test, which may stop it. It writes durably.
func StartPostgres(tb testing.TB) *Postgres {
	tb.Helper()
	server, err := newPostgres(postgresPrograms(tb))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(server.remove)
	return server
}

// postgresPrograms looks on PATH, and then where Debian puts them.
func postgresPrograms(tb testing.TB) string {
	tb.Helper()
	initdb, err := exec.LookPath("initdb")
	if err == nil {
		initdb, err = filepath.EvalSymlinks(initdb)
	} else if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		initdb, err = found[len(found)-1], nil
	}
	if err != nil {
		failIfRequired(tb, "postgres", err)
		tb.Skip("needs Postgres's initdb on PATH (see CONTRIBUTING.md)")
	}
	return filepath.Dir(initdb)
}

func newPostgres(bin string, settings ...string) (*Postgres, error) {
	// Not the test's own directory, whose name is too long for a socket.
	dir, err := os.MkdirTemp("", "postgres-")
	if err != nil {
		return nil, err
	}
	p := &Postgres{bin: bin, dir: dir, settings: settings}
	initdb, err := p.command("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8", "--locale=C")
	if err == nil {
		if out, failed := initdb.CombinedOutput(); failed != nil {
			err = fmt.Errorf("initdb: %w\n%s", failed, out)
		}
	}
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		p.remove()
		return nil, err
	}
	return p, nil
}

func (p *Postgres) command(program string, args ...string) (*exec.Cmd, error) {
	cmd := exec.Command(filepath.Join(p.bin, program), append([]string{"-D", filepath.Join(p.dir, "data")}, args...)...)
	cmd.Dir = p.dir
	return cmd, dropRoot(cmd)
}

// URL names the server's first database.
func (p *Postgres) URL() string {
	return "postgres://test@/postgres?port=5432&host=" + url.QueryEscape(p.dir)
}

// Start starts a stopped server, and waits until it answers.
func (p *Postgres) Start() error {
	args := []string{"-k", p.dir, "-p", "5432", "-c", "listen_addresses="}
	for _, setting := range p.settings {
		args = append(args, "-c", setting)
	}
	cmd, err := p.command("postgres", args...)
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(p.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return err
	}
	p.process = cmd
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if err = execute(p.URL(), "SELECT 1"); err == nil {
			return nil
		}
	}
	said, _ := os.ReadFile(log.Name())
	return fmt.Errorf("postgres did not start: %w\n%s", err, said)
}

// Stop ends the server's connections, and then the server.
func (p *Postgres) Stop() {
	if p.process == nil {
		return
	}
	if p.process.Process.Signal(os.Interrupt) != nil {
		_ = p.process.Process.Kill()
	}
	_ = p.process.Wait()
	p.process = nil
}

func (p *Postgres) remove() {
	p.Stop()
	_ = os.RemoveAll(p.dir)
}
