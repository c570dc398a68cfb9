// Package webhooks receives GitHub's deliveries. A delivery only says which
// repositories to look at; nothing else in it is trusted or kept.
package webhooks

import (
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
	// Repositories holds names as OWNER/NAME.
	Repositories []string
	// Watched is set if the event also matters to the repositories that follow
	// these ones' releases, or publish into them.
	Watched bool
}

// Handler answers 202 to a delivery once Store has kept it, 401 to a wrong
// signature and 413 to a body over 25 MB.
type Handler struct {
	// Secret is the App's webhook secret. With none, every delivery is refused.
	Secret []byte
	// Store must not return before the delivery would survive a crash.
	Store func(context.Context, Delivery) error
	Log   logrus.FieldLogger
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
	if len(delivery.Repositories) > 0 {
		if err := h.Store(r.Context(), delivery); err != nil {
			log.WithError(err).Error("could not store a delivery")
			http.Error(w, "the delivery was not stored", http.StatusServiceUnavailable)
			return
		}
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
	mac := hmac.New(sha256.New, h.Secret)
	mac.Write(body)
	if len(h.Secret) == 0 || !hmac.Equal([]byte(r.Header.Get("X-Hub-Signature-256")), []byte("sha256="+hex.EncodeToString(mac.Sum(nil)))) {
		return nil, http.StatusUnauthorized
	}
	return body, http.StatusOK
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
		Sender       struct{ Login string }
		Repository   repository   `json:"repository"`
		Repositories []repository `json:"repositories"`
		Added        []repository `json:"repositories_added"`
		Removed      []repository `json:"repositories_removed"`
	}
	if err := json.Unmarshal(body, &payload); err != nil {
		return err
	}
	d.Sender = payload.Sender.Login
	switch d.Event {
	case "release", "push", "page_build", "repository", "installation", "installation_repositories":
		d.Watched = true
	case "pull_request":
		// The labels and titles of an app's merged pull requests are evidence.
		d.Watched = slices.Contains([]string{"labeled", "unlabeled", "edited"}, payload.Action)
	case "pull_request_review", "issue_comment", "status", "check_run", "check_suite", "merge_group":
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
