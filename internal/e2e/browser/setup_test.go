package browser

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/chartwright/chartwright/internal/githubsim"
)

// serve starts the program, and returns a function that waits for a pattern in its output.
func serve(t *testing.T, args ...string) func(pattern string) string {
	self, err := os.Executable()
	must(t, err)
	out, err := os.Create(filepath.Join(t.TempDir(), "output"))
	must(t, err)
	defer out.Close()
	cmd := exec.Command(self, append([]string{"serve", "--data", t.TempDir()}, args...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), asProgram+"=1"), out, out
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
		if text, _ := os.ReadFile(out.Name()); t.Failed() {
			t.Logf("serve said:\n%s", text)
		}
	})
	return func(pattern string) (found string) {
		await(t, pattern, func() bool {
			text, _ := os.ReadFile(out.Name())
			found = string(regexp.MustCompile(pattern).Find(text))
			return found != ""
		})
		return strings.TrimSpace(found)
	}
}

func TestSetupWithAWebhook(t *testing.T) {
	t.Parallel()
	b := newTab(t)
	sim, err := githubsim.Start(githubsim.Options{Dir: t.TempDir()})
	must(t, err)
	t.Cleanup(func() { _ = sim.Close() })
	_, err = sim.CreateRepo("acme/app", githubsim.RepoOptions{})
	must(t, err)

	// The service must come up where the setup was.
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	address, passwordFile := "http://"+free.Addr().String(), filepath.Join(t.TempDir(), "password")
	must(t, os.WriteFile(passwordFile, []byte(password+"\n"), 0o600))
	said := serve(t, "--listen", free.Addr().String(), "--github-url", sim.URL(), "--metrics-listen", "127.0.0.1:0", "--status-password-file", passwordFile)

	b.do(chromedp.Navigate(said(`http://\S+key=\S+\n`)))
	b.isStyled()
	b.fill("organization", "acme")
	b.fill("name", "<i>Charts")
	b.fill("public-url", address)
	b.fill("others", "no")
	b.fits("setup-form", "Names of other accounts")
	b.follow("button")
	b.fits("setup-review", "Review <i>Charts", "It is private", "GitHub delivers to "+address+"/webhooks")
	b.follow("button")
	sim.Inject(githubsim.Fault{Path: "/conversions$"})
	b.follow("#create")
	b.fits("setup-again", "500", "Try again")
	b.follow("main a")
	b.shows("Install chartwright")

	said("msg=listening")
	b.do(chromedp.Navigate(address + "/setup"))
	b.fits("setup-done", "The setup is done", "Install the App", "See the charts")
	sim.Install("acme")
	must(t, sim.Flush(t.Context()))
	b.do(chromedp.Navigate(said(`http://[\d.:]+/metrics`)))
	if metrics := b.evaluate("document.body.innerText"); !regexp.MustCompile(`deliveries_total\{code="202"\} 1`).MatchString(metrics) {
		t.Errorf("no delivery was accepted: %q", regexp.MustCompile(`.*deliveries.*`).FindAllString(metrics, -1))
	}

	// The password's file is read again, and a short one in it changes nothing.
	const changed = "another-long-password"
	for _, written := range []string{changed, "short"} {
		must(t, os.WriteFile(passwordFile, []byte(written), 0o600))
		for given, want := range map[string]int{password: http.StatusUnauthorized, "short": http.StatusUnauthorized, changed: http.StatusOK} {
			resp, err := http.Get(withPassword(address, given) + "/status")
			must(t, err)
			if resp.Body.Close(); resp.StatusCode != want {
				t.Errorf("with %q in the file, %q gives %d", written, given, resp.StatusCode)
			}
		}
	}
}
