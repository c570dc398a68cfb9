package released

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

const statusPassword = "the password of the status pages"

// process is a running chartwright serve.
type process struct {
	t   *testing.T
	cmd *exec.Cmd
	log string
}

func (p program) serve(t *testing.T, data, database string) *process {
	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	must(t, err)
	defer log.Close()
	cmd := command(dir, p.binary, "serve", "--data", data, "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0", "--write-pacing=false")
	cmd.Env = append(cmd.Env, "CHARTWRIGHT_STATUS_PASSWORD="+statusPassword)
	if database != "" {
		cmd.Env = append(cmd.Env, "CHARTWRIGHT_DATABASE_URL="+database)
	}
	cmd.Stderr = log
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if t.Failed() {
			t.Log("the service's log:\n" + read(t, log.Name()))
		}
	})
	return &process{t, cmd, log.Name()}
}

// await polls, since another process offers no event to wait on.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// logged waits for a line of the log, and returns the pattern's group.
func (p *process) logged(pattern string) string {
	p.t.Helper()
	var match []string
	await(p.t, pattern, func() bool {
		log := read(p.t, p.log)
		if strings.Contains("\n"+log, "\nerror: ") {
			p.t.Fatal("the service did not start")
		}
		match = regexp.MustCompile(pattern).FindStringSubmatch(log)
		return match != nil
	})
	return match[1]
}

func (p *process) url() string { return p.logged(`msg=listening url="(\S+)"`) }

func (p *process) metrics() string {
	_, text := p.ask(http.MethodGet, p.logged(`url="(\S+/metrics)"`), "")
	return text
}

// stop ends the service, and fails the test if it logged an error of its own.
func (p *process) stop() {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(os.Interrupt))
	must(p.t, p.cmd.Wait())
	if strings.Contains(read(p.t, p.log), "level=error") {
		p.t.Error("the service logged an error")
	}
}

// ask makes one request, and follows no redirect.
func (p *process) ask(method, address, password string) (status int, body string) {
	p.t.Helper()
	req, err := http.NewRequestWithContext(p.t.Context(), method, address, nil)
	must(p.t, err)
	req.Header.Set("Authorization", "Bearer "+password)
	resp, err := http.DefaultTransport.RoundTrip(req)
	must(p.t, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	must(p.t, err)
	return resp.StatusCode, string(data)
}

// setUp creates the App as an operator's browser would, and returns the directory that setup wrote.
func (p program) setUp(t *testing.T, github string) string {
	data := t.TempDir()
	service := p.serve(t, data, "")
	link := service.logged(`(http://\S+key=\S+)\n`)
	form, _, _ := strings.Cut(link, "?")
	jar, err := cookiejar.New(nil)
	must(t, err)
	browser := &http.Client{Jar: jar}
	open := func(method, address string, values url.Values) string {
		req, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(values.Encode()))
		must(t, err)
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		resp, err := browser.Do(req)
		must(t, err)
		defer resp.Body.Close()
		page, err := io.ReadAll(resp.Body)
		if err != nil || resp.StatusCode != http.StatusOK {
			t.Fatalf("%s gave %s, %v:\n%s", address, resp.Status, err, page)
		}
		return string(page)
	}
	attribute := func(page, before string) string {
		_, rest, _ := strings.Cut(page, before+`="`)
		value, _, _ := strings.Cut(rest, `"`)
		return html.UnescapeString(value)
	}

	open(http.MethodGet, link, nil)
	review := open(http.MethodPost, form, url.Values{"github": {github}, "organization": {"acme"}, "name": {"Charts"}, "public-url": {"http://127.0.0.1"}})
	confirm := open(http.MethodPost, attribute(review, "action"), url.Values{"manifest": {attribute(review, `name="manifest" value`)}})
	open(http.MethodGet, attribute(confirm, "href"), nil)
	service.url()
	service.stop()
	return filepath.Join(data, "app")
}
