package setup

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed" // the pages
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/app/page"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/github"
)

type formData struct {
	answers
	Optional []github.Need
	Problem  error
}

type reviewData struct {
	answers
	Owners           []string
	Needs            []github.Need
	Action, Manifest string
}

var (
	//go:embed form.html
	formText string
	//go:embed review.html
	reviewText string

	formPage    = page.New[formData](formText, nil)
	reviewPage  = page.New[reviewData](reviewText, nil)
	refusalPage = page.New[error](`{{ define "title" }}Set up{{ end }}{{ define "main" }}<p class="problem">This cannot go on: {{ . }}.</p>{{ end }}`, nil)
	againPage   = page.New[error](`{{ define "title" }}Set up{{ end }}{{ define "main" }}<p class="problem">This step did not work: {{ . }}.</p>
<p>Nothing is lost. <a href="">Try again</a></p>{{ end }}`, nil)
)

func refuse(w http.ResponseWriter, status int, why error) { refusalPage.Write(w, status, why) }

// again tells of a step that can be repeated.
func again(w http.ResponseWriter, status int, why error) { againPage.Write(w, status, why) }

func writeForm(w http.ResponseWriter, status int, a answers, problem error) {
	formPage.Write(w, status, formData{a, slices.DeleteFunc(github.Needs(), func(need github.Need) bool { return !need.Optional }), problem})
}

func (z *wizard) showForm(w http.ResponseWriter, r *http.Request) {
	a := answers{GitHubURL: z.GitHubURL, PublicURL: z.PublicURL, Name: "Chartwright " + rand.Text()[:4]}
	if isForwardedTLS(r) {
		a.PublicURL = cmp.Or(a.PublicURL, "https://"+cmp.Or(r.Header.Get("X-Forwarded-Host"), r.Host))
	}
	for _, need := range github.Needs() {
		if need.Advised() {
			a.Extras = append(a.Extras, need.Name)
		}
	}
	writeForm(w, http.StatusOK, a, nil)
}

func (z *wizard) review(w http.ResponseWriter, r *http.Request) {
	err := r.ParseForm()
	a := readAnswers(r.PostForm)
	if err := cmp.Or(err, a.check()); err != nil {
		writeForm(w, http.StatusUnprocessableEntity, a, err)
		return
	}
	state := rand.Text()
	if err := edit(r.Context(), z.shelf, progressRecord, func(p *progress) { p.await(state, a) }); err != nil {
		again(w, http.StatusServiceUnavailable, err)
		return
	}
	action, err := github.NewAppURL(a.GitHubURL, a.Organization, state)
	// Behind a tunnel or a proxy, only the browser knows where this server is.
	text, badManifest := json.Marshal(a.manifest(cmp.Or(r.Header.Get("Origin"), strings.TrimSuffix(z.base, z.prefix)) + z.prefix))
	if err := cmp.Or(err, badManifest); err != nil {
		refuse(w, http.StatusInternalServerError, err)
		return
	}
	// On the way, GitHub may lead to a login at any address.
	reviewPage.Write(w, http.StatusOK, reviewData{a, a.others(), a.needs(), action.String(), string(text)}, action.Scheme+":")
}

func (z *wizard) finish(w http.ResponseWriter, r *http.Request) {
	var (
		a     answers
		known bool
	)
	ctx, state := context.WithoutCancel(r.Context()), r.URL.Query().Get("state")
	if err := edit(ctx, z.shelf, progressRecord, func(p *progress) { a, known = p.answersFor(state) }); err != nil {
		again(w, http.StatusServiceUnavailable, err)
		return
	}
	if !known {
		refuse(w, http.StatusForbidden, errors.New("this is not GitHub's answer to a form of this server; delete that App on GitHub, and start again at "+z.prefix+formPath))
		return
	}
	app, made := z.unsaved[state]
	if !made {
		var err error
		if app, err = github.Register(ctx, a.GitHubURL, z.TLS, r.URL.Query().Get("code")); fault.IsLasting(err) {
			refuse(w, http.StatusBadGateway, err)
			return
		} else if err != nil {
			again(w, http.StatusBadGateway, err)
			return
		}
		z.unsaved[state] = app
	}
	if err := z.keep(ctx, a, app); err != nil {
		again(w, http.StatusInternalServerError, fmt.Errorf("the App is made, but not stored (%w); put that right first", err))
		return
	}
	page.Guard(w)
	http.Redirect(w, r, app.URL+"/installations/new", http.StatusSeeOther)
	z.ended = true
	close(z.done)
}

// keep stores the App, for the other replicas first, and ends the setup.
func (z *wizard) keep(ctx context.Context, a answers, app github.Registered) error {
	// An enterprise that owns an App has no login.
	owners := slices.DeleteFunc(append([]string{app.Owner.Login}, a.others()...), func(owner string) bool { return owner == "" })
	// With no secret, no delivery could be trusted. doctor then says how to add one.
	made := created{&Stored{AppID: app.ID, GitHubURL: a.GitHubURL, Owners: owners, Poll: a.PublicURL == "" || app.WebhookSecret == ""}, app}
	if z.Shared != nil {
		if err := edit(ctx, z.Shared, appRecord, func(c *created) { *c = made }); err != nil {
			return err
		}
	}
	if err := made.save(z.DataDir); err != nil {
		return err
	}
	_ = edit(ctx, z.shelf, progressRecord, func(p *progress) { *p = progress{} }) // nothing reads it once there is an App
	return nil
}
