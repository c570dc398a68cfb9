package released

import (
	"archive/zip"
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
)

// These stand, in a recorded app/, for what each local GitHub makes anew.
const (
	keyPlaceholder = "{{the App's private key}}\n"
	urlPlaceholder = "{{the address of GitHub}}"
)

func TestRecord(t *testing.T) {
	p := program{os.Getenv("CHARTWRIGHT_TEST_RECORD"), os.Getenv("CHARTWRIGHT_TEST_RECORD_SOURCE")}
	if p.binary == "" || p.source == "" {
		t.Skip("records a release if CHARTWRIGHT_TEST_RECORD and CHARTWRIGHT_TEST_RECORD_SOURCE are set; see doc.go")
	}
	commit := succeed(t, exec.Command("git", "-C", p.source, "rev-parse", "--short=7", "HEAD"))
	dir := filepath.Join("testdata", strings.TrimSpace(commit))
	must(t, os.Mkdir(dir, 0o755)) // a recording is never replaced
	for name, find := range offers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			write(t, filepath.Join(dir, "offers", name+".txt"), strings.Join(slices.Sorted(maps.Keys(find(t, p))), "\n")+"\n")
		})
	}
	t.Run("stored", func(t *testing.T) {
		testenv.OnEachDatabase(t, func(t *testing.T, database string) { beginReleases(t, p, database).save(dir) })
	})
}

func (s *stage) recording(release string) string {
	if s.database == "" {
		return filepath.Join(release, "sqlite")
	}
	return filepath.Join(release, "postgres")
}

// notPlainSQL matches pg_dump's comments, its commands to psql, and a setting that older servers lack.
var notPlainSQL = regexp.MustCompile(`(?m)^(--.*|\\.*|SET transaction_timeout.*|)\n`)

// save stops the service, and writes down all that it would find at its next start.
func (s *stage) save(release string) {
	s.sim.SetDeliveries(githubsim.Drop)
	s.service.stop()
	dir, app := s.recording(release), filepath.Join(s.data, "app")
	s.copyApp(app, filepath.Join(dir, "app"), strings.NewReplacer(string(s.sim.App().PrivateKey), keyPlaceholder, s.sim.URL(), urlPlaceholder))
	must(s.T, os.RemoveAll(app))
	must(s.T, s.sim.Save(dir))

	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	must(s.T, archive.AddFS(os.DirFS(s.data)))
	must(s.T, archive.Close())
	write(s.T, filepath.Join(dir, "data.zip"), data.String())
	if s.database != "" {
		dump := succeed(s.T, exec.Command(testenv.Program(s, "pg_dump"), "--inserts", "--no-owner", "--no-privileges", s.database))
		write(s.T, filepath.Join(dir, "dump.sql"), notPlainSQL.ReplaceAllString(dump, ""))
	}
}

// load is the reverse of save, but starts nothing.
func (s *stage) load(release string) {
	dir := s.recording(release)
	repos, err := s.sim.Load(s.Context(), dir)
	must(s.T, err)
	s.app, s.charts, s.site = repos["acme/app"], repos["acme/charts"], repos["acme/site"]

	archive, err := zip.OpenReader(filepath.Join(dir, "data.zip"))
	must(s.T, err)
	defer archive.Close()
	must(s.T, os.CopyFS(s.data, archive))
	s.copyApp(filepath.Join(dir, "app"), filepath.Join(s.data, "app"), strings.NewReplacer(keyPlaceholder, string(s.sim.App().PrivateKey), urlPlaceholder, s.sim.URL()))
	if s.database != "" {
		conn, err := pgx.Connect(s.Context(), s.database)
		must(s.T, err)
		defer conn.Close(s.Context())
		_, err = conn.Exec(s.Context(), read(s.T, dir, "dump.sql"))
		must(s.T, err)
	}
}

func (s *stage) copyApp(from, to string, replacer *strings.Replacer) {
	files, err := os.ReadDir(from)
	must(s.T, err)
	for _, file := range files {
		write(s.T, filepath.Join(to, file.Name()), replacer.Replace(read(s.T, from, file.Name())))
	}
}
