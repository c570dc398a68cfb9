package githubsim

import (
	"net/http"
	"slices"
	"time"
)

// attemptJSON is one delivery as the App's log has it.
type attemptJSON struct {
	ID             int       `json:"id"`
	GUID           string    `json:"guid"`
	DeliveredAt    time.Time `json:"delivered_at"`
	Redelivery     bool      `json:"redelivery"`
	Duration       float64   `json:"duration"`
	Status         string    `json:"status"`
	StatusCode     int       `json:"status_code"`
	Event          string    `json:"event"`
	Action         null      `json:"action"`
	InstallationID null      `json:"installation_id"`
	RepositoryID   null      `json:"repository_id"`
}

const keptAttempts = 100

// record logs an attempt. A code of 0 stands for no answer.
func (o *outbox) record(d delivery, code int) {
	status := "OK"
	if code == 0 {
		status = "failed to connect to host"
	} else if code >= http.StatusMultipleChoices {
		status = "Invalid HTTP Response"
	}
	attempt := attemptJSON{ID: o.attempted + 1, GUID: d.id, DeliveredAt: time.Now().UTC().Truncate(time.Second), Status: status, StatusCode: code, Event: d.event}
	o.attempts = firstN(slices.Insert(o.attempts, 0, attempt), keptAttempts)
}

func (c *call) listDeliveries() reply {
	c.outbox.mu.Lock()
	defer c.outbox.mu.Unlock()
	return ok(append([]attemptJSON{}, firstN(c.outbox.attempts, c.pageSize())...))
}

func (c *call) getHookConfig() reply {
	c.outbox.mu.Lock()
	defer c.outbox.mu.Unlock()
	return ok(struct {
		URL         string `json:"url,omitempty"`
		ContentType string `json:"content_type"`
	}{c.outbox.url, "json"})
}
