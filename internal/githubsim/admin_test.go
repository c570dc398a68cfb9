package githubsim_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestOwnerSetsUpARepositoryThroughTheAPI(t *testing.T) {
	w := newWorld(t)
	owner, stranger := w.PersonalToken("owner"), w.PersonalToken("stranger")
	want := func(status int, token, request, body string) {
		t.Helper()
		if got := w.as(token, request, body).status; got != status {
			t.Fatalf("%s: %d, want %d", request, got, status)
		}
	}
	w.offContract <- true // the description has neither this operation nor rulesets
	want(http.StatusCreated, owner, "POST /orgs/acme/repos", `{"name": "new", "auto_init": true}`)
	repo := w.Repos()[1]
	ci := base64.StdEncoding.EncodeToString([]byte("name: CI\njobs: {lint: {}, test: {needs: lint}}\n"))
	want(http.StatusCreated, owner, "PUT /repos/acme/new/contents/.github/workflows/ci.yml", fmt.Sprintf(`{"message": "Add CI", "content": %q}`, ci))
	want(http.StatusUnprocessableEntity, owner, "POST /repos/acme/new/pages", `{"source": {"branch": "gh-pages"}}`)
	want(http.StatusCreated, owner, "POST /repos/acme/new/pages", `{"source": {"branch": "main"}}`)
	w.offContract <- true
	want(http.StatusCreated, owner, "POST /repos/acme/new/rulesets", `{"conditions": {"ref_name": {"include": ["refs/heads/main"]}}, "rules": [{"type": "merge_queue"}]}`)

	head := must(repo.Commit("owner", "change", "Change", githubsim.Text(map[string]string{"a": "a"})))
	must(repo.OpenPull("owner", githubsim.NewPull{Head: "change", Title: "Change"}))
	w.Advance(45 * time.Second)
	equal(t, len(repo.CheckRuns(head)), 1)
	equal(t, repo.WorkflowRuns(head)[0].Info().Status, "in_progress")
	want(http.StatusOK, w.token, "GET /repos/acme/new/commits/"+head+"/check-suites", "")

	want(http.StatusForbidden, stranger, "DELETE /repos/acme/new", "")
	want(http.StatusNoContent, owner, "DELETE /repos/acme/new", "")
	want(http.StatusNotFound, owner, "GET /repos/acme/new", "")
}

func TestAppAsksForItsOwnCheckAgain(t *testing.T) {
	w := newWorld(t)
	var run struct{ ID int64 }
	check(json.Unmarshal([]byte(w.send("POST /repos/acme/app/check-runs", `{"name": "own", "head_sha": %q, "conclusion": "failure"}`, w.root).body), &run))
	equal(t, w.send(fmt.Sprintf("POST /repos/acme/app/check-runs/%d/rerequest", run.ID), "").status, http.StatusCreated)
	equal(t, w.send(fmt.Sprintf("POST /repos/acme/app/check-runs/%d/rerequest", run.ID+1), "").status, http.StatusNotFound)
}
