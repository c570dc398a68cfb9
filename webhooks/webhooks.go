// Package webhooks receives GitHub's deliveries. A delivery only says which
// repositories to look at; nothing else in it is trusted or kept.
package webhooks

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"
)

// maxBodyBytes is the most that GitHub sends.
const maxBodyBytes = 25 << 20

// Delivery is a verified reason to look at repositories.
type Delivery struct {
	// ID is GitHub's id, which a redelivery repeats.
	ID    string
	Event string
	// Sender is the login of whoever caused the event.
	Sender string
	// Repositories holds names as OWNER/NAME. One that was renamed or transferred is there under both.
	Repositories []string
	// Watched is set if the event also matters to the repositories that follow
	// these ones' releases, or publish into them.
	Watched bool
	// Account is set if the event tells that this account's installation has changed.
	Account string
	// Action is the event's, if it has one.
	Action string
	// Check is set for check_run and check_suite.
	Check Check
}

// Check is what a check's event is about.
type Check struct {
	// App is the id of the App that runs it, which is not the sender.
	App int64
	// Branch is empty if GitHub does not name the commit's.
	Commit, Branch string
}

type checkSuite struct {
	App    struct{ ID int64 }
	Commit string `json:"head_sha"`
	Branch string `json:"head_branch"`
}

// Handler answers 202 to a delivery once Store has kept it, 401 to a wrong
// signature and 413 to a body over 25 MB.
type Handler struct {
	// Secret is the App's webhook secret. With none here or in Secrets, every delivery is refused.
	Secret []byte
	// Secrets, if set, returns more that are accepted. It is asked at each delivery, so that they can be rotated.
	Secrets func() [][]byte
	// Store must not return before the delivery would survive a crash.
	Store func(context.Context, Delivery) error
	// Installation, if set, is called before Store for a delivery with an Account,
	// which need name no repository. Its error counts as Store's does.
	Installation func(context.Context, Delivery) error
	Log          logrus.FieldLogger
}

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	delivery := Delivery{ID: r.Header.Get("X-GitHub-Delivery"), Event: r.Header.Get("X-GitHub-Event")}
	log := h.Log.WithField("delivery", delivery.ID).WithField("event", delivery.Event)
	body, status := h.verified(w, r)
	if status == http.StatusOK && delivery.read(body, r.Header.Get("Content-Type")) != nil {
		status = http.StatusBadRequest
	}
	if status != http.StatusOK {
		log.WithField("status", status).Warn("refused a delivery")
		http.Error(w, http.StatusText(status), status)
		return
	}
	log = log.WithField("repository", delivery.Repositories)
	var err error
	if delivery.Account != "" && h.Installation != nil {
		err = h.Installation(r.Context(), delivery)
	}
	if len(delivery.Repositories) > 0 && err == nil {
		err = h.Store(r.Context(), delivery)
	}
	if err != nil {
		log.WithError(err).Error("could not store a delivery")
		http.Error(w, "the delivery was not stored", http.StatusServiceUnavailable)
		return
	}
	log.Debug("accepted a delivery")
	w.WriteHeader(http.StatusAccepted)
}

func (h Handler) verified(w http.ResponseWriter, r *http.Request) ([]byte, int) {
	switch {
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		return nil, http.StatusMethodNotAllowed
	case r.ContentLength > maxBodyBytes:
		return nil, http.StatusRequestEntityTooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
		return nil, http.StatusRequestEntityTooLarge
	} else if err != nil {
		return nil, http.StatusBadRequest
	}
	secrets := [][]byte{h.Secret}
	if h.Secrets != nil {
		secrets = append(secrets, h.Secrets()...)
	}
	for _, secret := range secrets {
		mac := hmac.New(sha256.New, secret)
		mac.Write(body)
		if len(secret) > 0 && hmac.Equal([]byte(r.Header.Get("X-Hub-Signature-256")), []byte("sha256="+hex.EncodeToString(mac.Sum(nil)))) {
			return body, http.StatusOK
		}
	}
	return nil, http.StatusUnauthorized
}

type account struct{ Login string }

// move is what a repository's rename or transfer changed.
type move struct {
	Repository struct{ Name struct{ From string } }
	Owner      struct {
		From struct{ User, Organization account }
	}
}

// formerName returns the name that a repository had before, or "".
func formerName(present string, changes json.RawMessage) string {
	var m move
	owner, name, named := strings.Cut(present, "/")
	if !named || json.Unmarshal(changes, &m) != nil || m == (move{}) {
		return ""
	}
	return cmp.Or(m.Owner.From.Organization.Login, m.Owner.From.User.Login, owner) + "/" + cmp.Or(m.Repository.Name.From, name)
}

type repository struct {
	FullName string `json:"full_name"`
}

func (d *Delivery) read(body []byte, contentType string) error {
	if contentType == "application/x-www-form-urlencoded" {
		if form, err := url.ParseQuery(string(body)); err == nil && form.Has("payload") {
			body = []byte(form.Get("payload"))
		}
	}
	var payload struct {
		Action       string `json:"action"`
		Sender       account
		Installation struct{ Account account }
		Changes      json.RawMessage
		Repository   repository   `json:"repository"`
		Repositories []repository `json:"repositories"`
		Added        []repository `json:"repositories_added"`
		Removed      []repository `json:"repositories_removed"`
		Suite        checkSuite   `json:"check_suite"`
		Run          struct {
			checkSuite
			Suite checkSuite `json:"check_suite"`
		} `json:"check_run"`
	}
	if err := json.Unmarshal(body, &payload); err != nil {
		return err
	}
	d.Sender, d.Action = payload.Sender.Login, payload.Action
	switch d.Event {
	case "installation", "installation_repositories":
		d.Watched, d.Account = true, payload.Installation.Account.Login
	case "repository":
		d.Watched = true
		payload.Removed = append(payload.Removed, repository{formerName(payload.Repository.FullName, payload.Changes)})
	case "release", "push", "page_build":
		d.Watched = true
	case "pull_request":
		// The labels and titles of an app's merged pull requests are evidence.
		d.Watched = slices.Contains([]string{"labeled", "unlabeled", "edited"}, payload.Action)
	case "check_run":
		d.Check = Check{payload.Run.App.ID, payload.Run.Commit, payload.Run.Suite.Branch}
	case "check_suite":
		d.Check = Check{payload.Suite.App.ID, payload.Suite.Commit, payload.Suite.Branch}
	case "pull_request_review", "issue_comment", "status", "merge_group":
	default:
		return nil
	}
	for _, repo := range slices.Concat([]repository{payload.Repository}, payload.Repositories, payload.Added, payload.Removed) {
		if repo.FullName != "" {
			d.Repositories = append(d.Repositories, repo.FullName)
		}
	}
	return nil
}
