package githubsim_test

import (
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"testing"
)

func TestManifestCodeWorksOnce(t *testing.T) {
	w := newWorld(t)
	register := func(manifest string) (int, string) {
		resp, err := http.PostForm(w.URL()+"/organizations/acme/settings/apps/new?state=s1", url.Values{"manifest": {manifest}})
		check(err)
		defer resp.Body.Close()
		return resp.StatusCode, html.UnescapeString(string(must(io.ReadAll(resp.Body))))
	}
	status, _ := register(`{"url":"https://example.com","hook_attributes":{"url":"https://example.com"},"default_events":["push"]}`)
	equal(t, status, http.StatusUnprocessableEntity)
	_, page := register(`{"url":"https://example.com","redirect_url":"https://example.com/back","default_permissions":{"contents":"read"}}`)
	code := regexp.MustCompile(`/back\?code=(\w+)&state=s1`).FindStringSubmatch(page)[1]
	w.as("", "POST /app-manifests/"+code+"/conversions", "").want(http.StatusCreated, "permissions.contents", "read")
	w.as("", "POST /app-manifests/"+code+"/conversions", "").want(http.StatusNotFound)
}

func TestDeliveryLogShowsFailures(t *testing.T) {
	w := newWorld(t)
	w.SetWebhookURL(w.URL() + "/nowhere")
	w.commit("main", "file", "text")
	check(w.Flush(t.Context()))
	w.as(w.jwt(), "GET /app/hook/config", "").want(http.StatusOK, "url", w.URL()+"/nowhere")
	w.as(w.jwt(), "GET /app/hook/deliveries", "").want(http.StatusOK, "0.status_code", "404", "0.event", "push")
}
