package target_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestErrorsNameTheAddressTheStatusAndTheCause(t *testing.T) {
	t.Parallel()
	page := func(status int) string {
		return serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, "<!DOCTYPE html><html><body><p>Please sign in</p></body></html>")
		}))
	}
	signIn, down, forbidden := page(http.StatusOK), page(http.StatusBadGateway), page(http.StatusBadRequest)
	cut := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "9999")
		fmt.Fprint(w, "apiVersion: v1\n")
	}))
	c := newCheckout(t)
	c.env = append(c.env, "AWS_ACCESS_KEY_ID=a", "AWS_SECRET_ACCESS_KEY=b")
	c.chart("web", "1.0.0")
	want := func(out string, parts ...string) {
		t.Helper()
		if wantText(t, out, parts...); strings.Contains(out, "<p>") || strings.Contains(out, "EOF") {
			t.Errorf("these are not our words:\n%s", out)
		}
	}
	for server, parts := range map[string][]string{signIn: {signIn, "200 with a web page", "sign-in"}, down: {down, "502 Bad Gateway", "try again later"}, forbidden: {"400"}} {
		c.configure("oci: oci://" + strings.TrimPrefix(server, "http://") + "/charts")
		want(c.fails("publish", "--plain-http"), parts...)
		c.configure(fmt.Sprintf("s3: {bucket: charts, endpoint: %q}", server))
		want(c.fails("publish"), parts...)
	}
	want(c.fails("verify", down), down+"/index.yaml", "502 Bad Gateway", "try again later")
	want(c.fails("verify", cut), cut+"/index.yaml closed the connection")
	want(c.fails("verify", signIn), signIn+"/index.yaml", "web page")
	c.write(".github/chartwright.yaml", "charts: [{path: charts/web, app: acme/web}]\n")
	c.run("sh", "-ec", "git init -q && git add . && git commit -qm Start")
	out, _ := c.command("chartwright", "status", "--github-url", signIn).CombinedOutput()
	want(string(out), signIn, "web page")
}
