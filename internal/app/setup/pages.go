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

	"github.com/chartwright/chartwright/internal/app/page"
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
)

func refuse(w http.ResponseWriter, status int, why error) { refusalPage.Write(w, status, why) }

// pending is a manifest that is on its way to GitHub.
type pending struct {
	answers
	state string
	// app is kept until it is stored, since GitHub gives it only once.
	app *github.Registered
}

func writeForm(w http.ResponseWriter, status int, a answers, problem error) {
	formPage.Write(w, status, formData{a, slices.DeleteFunc(github.Needs(), func(need github.Need) bool { return !need.Optional }), problem})
}

func (z *wizard) showForm(w http.ResponseWriter, _ *http.Request) {
	writeForm(w, http.StatusOK, answers{GitHubURL: z.GitHubURL, PublicURL: z.PublicURL, Name: "Chartwright " + rand.Text()[:4]}, nil)
}

func (z *wizard) review(w http.ResponseWriter, r *http.Request) {
	err := r.ParseForm()
	a := readAnswers(r.PostForm)
	if err := cmp.Or(err, a.check()); err != nil {
		writeForm(w, http.StatusUnprocessableEntity, a, err)
		return
	}
	z.pending = &pending{answers: a, state: rand.Text()}
	action, err := github.NewAppURL(a.GitHubURL, a.Organization, z.pending.state)
	// Behind a tunnel or a proxy, only the browser knows where this server is.
	text, badManifest := json.Marshal(a.manifest(cmp.Or(r.Header.Get("Origin"), z.base)))
	if err := cmp.Or(err, badManifest); err != nil {
		refuse(w, http.StatusInternalServerError, err)
		return
	}
	// On the way, GitHub may lead to a login at any address.
	reviewPage.Write(w, http.StatusOK, reviewData{a, a.others(), a.needs(), action.String(), string(text)}, action.Scheme+":")
}

func (z *wizard) finish(w http.ResponseWriter, r *http.Request) {
	p := z.pending
	if p == nil || !same(r.URL.Query().Get("state"), p.state) {
		refuse(w, http.StatusForbidden, errors.New("this is not GitHub's answer to the last form; delete that App on GitHub, and start again at "+formPath))
		return
	}
	if p.app == nil {
		app, err := github.Register(context.WithoutCancel(r.Context()), p.GitHubURL, z.TLS, r.URL.Query().Get("code"))
		if err != nil {
			refuse(w, http.StatusBadGateway, err)
			return
		}
		p.app = &app
	}
	stored := storedIn(z.DataDir)
	stored.AppID, stored.GitHubURL, stored.Owners = p.app.ID, p.GitHubURL, append([]string{p.app.Owner.Login}, p.others()...)
	// With no secret, no delivery could be trusted. doctor then says how to add one.
	stored.Poll = p.PublicURL == "" || p.app.WebhookSecret == ""
	if err := save(z.DataDir, stored, *p.app); err != nil {
		refuse(w, http.StatusInternalServerError, fmt.Errorf("the App is made, but not stored (%w); put that right, and reload this page", err))
		return
	}
	z.key = ""
	page.Guard(w)
	http.Redirect(w, r, p.app.URL+"/installations/new", http.StatusSeeOther)
	z.done <- stored
}
