package browser

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/chartwright/chartwright/internal/cli"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/world/render"
)

const asProgram = "BROWSER_TEST_AS_PROGRAM"

// TestMain lets the test binary stand in for the program.
func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main())
	}
	render.RunIfChild()
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("there is no %s", what)
		}
	}
}

// tab is a browser that resolves no name, so it reaches only the test's own servers.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu                sync.Mutex
	requests, dialogs []string
}

func newTab(t *testing.T) *tab {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WindowSize(1100, 500), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx, chromedp.WithErrorf(func(string, ...any) {})) // a newer browser sends events that it does not know
	t.Cleanup(cancel)
	b := &tab{t: t, ctx: ctx}
	chromedp.ListenTarget(ctx, func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			b.requests = append(b.requests, event.Request.URL)
		case *page.EventJavascriptDialogOpening:
			b.dialogs = append(b.dialogs, event.Message)
			go func() { _ = chromedp.Run(ctx, page.HandleJavaScriptDialog(false)) }()
		}
	})
	b.do()
	return b
}

func (b *tab) do(actions ...chromedp.Action) {
	b.t.Helper()
	must(b.t, chromedp.Run(b.ctx, actions...))
}

// follow clicks what leads to another page, and waits for that.
func (b *tab) follow(selector string) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, chromedp.Click(selector, chromedp.ByQuery))
	must(b.t, err)
}

func (b *tab) fill(name, value string) {
	b.t.Helper()
	field := "input[name=" + name + "]"
	b.do(chromedp.Evaluate(`document.querySelector("`+field+`").value = ""`, nil), chromedp.SendKeys(field, value, chromedp.ByQuery))
}

func (b *tab) evaluate(expression string) (text string) {
	b.t.Helper()
	b.do(chromedp.Evaluate("String("+expression+")", &text))
	return text
}

// shows expects each text on the page, however it is broken into lines and cells.
func (b *tab) shows(texts ...string) {
	b.t.Helper()
	seen := strings.Join(strings.Fields(b.evaluate("document.body.innerText")), " ")
	for _, text := range texts {
		if !strings.Contains(seen, text) {
			b.t.Errorf("%q is not in: %s", text, seen)
		}
	}
}

// isStyled fails if the Content-Security-Policy has blocked the style.
func (b *tab) isStyled() {
	b.t.Helper()
	if display := b.evaluate(`getComputedStyle(document.querySelector("header")).display`); display != "flex" {
		b.t.Errorf("the header is displayed as %s", display)
	}
}

func (b *tab) photograph(file string) int {
	b.t.Helper()
	var png []byte
	b.do(chromedp.FullScreenshot(&png, 100))
	must(b.t, os.WriteFile(file, png, 0o644))
	return len(png)
}
