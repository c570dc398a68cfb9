package githubsim_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
)

// listen returns a function that waits for the deliveries made since it was
// last called. Each has "event.action" as its request.
func (w *world) listen() func() []response {
	inbox := make(chan response, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body := must(io.ReadAll(req.Body))
		mac := hmac.New(sha256.New, []byte(w.App().WebhookSecret))
		mac.Write(body)
		equal(w.t, req.Header.Get("X-Hub-Signature-256"), fmt.Sprintf("sha256=%x", mac.Sum(nil)))
		d := response{t: w.t, header: req.Header, body: string(body)}
		d.request = strings.TrimSuffix(req.Header.Get("X-GitHub-Event")+"."+d.get("action"), ".<nil>")
		inbox <- d
	}))
	w.t.Cleanup(receiver.Close)
	w.SetWebhookURL(receiver.URL)
	return func() (got []response) {
		check(w.Flush(w.t.Context()))
		for len(inbox) > 0 {
			got = append(got, <-inbox)
		}
		return got
	}
}

func TestDeliveryModes(t *testing.T) {
	w := newWorld(t)
	received := w.listen()
	elsewhere := must(w.CreateRepo("other/app", githubsim.RepoOptions{}))
	must(elsewhere.Commit("ann", "main", "Unheard", nil))
	w.SetDeliveries(githubsim.Drop)
	w.commit("main", "dropped", "")
	w.SetDeliveries(githubsim.Hold)
	w.commit("main", "held", "")
	equal(t, len(received()), 0)
	w.SetDeliveries(githubsim.Deliver)
	equal(t, received()[0].get("commits.*.added.*"), "held")

	w.SetDeliveries(githubsim.Duplicate)
	w.commit("main", "twice", "")
	twice := received()
	equal(t, twice[0].header.Get("X-GitHub-Delivery"), twice[1].header.Get("X-GitHub-Delivery"))
	equal(t, w.Delivered(), 3)
}

func TestEvents(t *testing.T) {
	w := newWorld(t)
	received := w.listen()
	p := w.pull("b", "b")
	head := w.commit("x", "c", "c")
	check(p.Label("ann", "bug"))
	check(p.Unlabel("ann", "bug"))
	check(p.EditBody("ann", "why"))
	check(p.Review("bob", "APPROVED", ""))
	id := must(p.Comment("bob", "a"))
	check(p.EditComment("bob", id, "b"))
	check(p.DeleteComment("bob", id))
	w.repo.SetCheck(head, "ci", "completed", "success")
	w.repo.SetStatus(head, "lint", "success")
	must(w.repo.RequestMergeGroup(p))
	w.send("PUT pulls/1/merge", "{}").want(200)
	w.repo.EnablePages("main", "/")
	check(w.repo.PublishRelease("ann", githubsim.NewRelease{Tag: "v1"}))
	check(w.repo.Rename("new"))
	w.Deselect("acme", "new")
	w.Uninstall("acme")

	deliveries := received()
	var names []string
	for _, d := range deliveries {
		names = append(names, d.request)
	}
	equal(t, names, strings.Fields(`
		push pull_request.opened push pull_request.synchronize pull_request.labeled pull_request.unlabeled pull_request.edited
		pull_request_review.submitted issue_comment.created issue_comment.edited issue_comment.deleted
		check_run.created check_run.completed check_suite.completed status push merge_group.checks_requested pull_request.closed push page_build
		push release.created release.published release.released repository.renamed
		installation_repositories.removed installation.deleted`))

	t.Run("shaped like real payloads", func(t *testing.T) {
		dir := testenv.Reference(t, "github", "payloads")
		for _, d := range deliveries {
			example, err := os.ReadFile(filepath.Join(dir, d.request+".json"))
			if os.IsNotExist(err) {
				continue
			}
			var ours, theirs map[string]any
			check(json.Unmarshal([]byte(d.body), &ours))
			check(json.Unmarshal(example, &theirs))
			for key := range ours {
				// Some examples were sent to a plain webhook rather than an App.
				if _, known := theirs[key]; !known && key != "installation" {
					t.Errorf("%s: GitHub sends no %q", d.request, key)
				}
			}
			compareKinds(t, d.request, ours, theirs)
		}
	})
}

// compareKinds checks that a field set on both sides is the same kind of JSON value.
func compareKinds(t *testing.T, path string, ours, theirs any) {
	t.Helper()
	if ours == nil || theirs == nil {
		return
	}
	if fmt.Sprintf("%T", ours) != fmt.Sprintf("%T", theirs) {
		t.Errorf("%s is a %T, but GitHub sends a %T", path, ours, theirs)
		return
	}
	if fields, isObject := ours.(map[string]any); isObject {
		for key, value := range fields {
			compareKinds(t, path+"."+key, value, theirs.(map[string]any)[key])
		}
	}
}
