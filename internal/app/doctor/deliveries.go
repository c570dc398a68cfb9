package doctor

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/world/github"
)

func (d *Doctor) checkDeliveries(ctx context.Context, app github.Settings) {
	address, attempts, err := d.GitHub.Webhook(ctx)
	switch {
	case err != nil:
		d.find(Deliveries, "", Failed, "%v; %s", err, reachFix)
		return
	case d.Polls && address == "":
		d.find(Deliveries, "", OK, "the App has no webhook, and the service polls")
		return
	case d.Polls:
		d.find(Deliveries, "", Warned, "the App has a webhook, but the service polls; to use it, set a secret on GitHub, give it with --webhook-secret-file, and pass --poll=false")
		return
	case address == "":
		d.find(Deliveries, "", Failed, "the App has no webhook; set its URL to https://YOUR-HOST/webhooks in its settings, or run with --poll")
		return
	}
	var missing []string
	for _, need := range github.Needs() {
		if need.MetBy(app.Permissions) {
			missing = append(missing, slices.DeleteFunc(need.Events, func(event string) bool { return slices.Contains(app.Events, event) })...)
		}
	}
	if len(missing) > 0 {
		d.find(Deliveries, "", Warned, "these events wait for a resync: %s; subscribe to them under Permissions & events", strings.Join(missing, ", "))
	}
	failures := slices.DeleteFunc(slices.Clone(attempts), func(a github.Attempt) bool { return a.Code/100 == 2 })
	switch {
	case len(attempts) == 0:
		d.find(Deliveries, "", Warned, "GitHub has delivered nothing lately; check that the webhook is active, push a commit, and run this again")
	case len(failures) == 0:
		d.find(Deliveries, "", OK, "the last %d were accepted", len(attempts))
	case attempts[0].Code/100 == 2:
		d.find(Deliveries, "", Warned, "the newest was accepted, but %d of the last %d were not; if that goes on, %s", len(failures), len(attempts), fixFor(failures[0]))
	default:
		d.find(Deliveries, "", Failed, "the newest failed (%d, %s); %s", attempts[0].Code, attempts[0].Status, fixFor(attempts[0]))
	}
}

// fixFor never repeats the webhook's URL, which may hold a login.
func fixFor(attempt github.Attempt) string {
	switch attempt.Code {
	case http.StatusUnauthorized:
		return "give the service the same webhook secret as the App's settings have"
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusMovedPermanently, http.StatusFound, http.StatusPermanentRedirect:
		return "make the webhook's URL this service's own, ending in /webhooks"
	case http.StatusRequestEntityTooLarge:
		return "let the proxy in front of the service take bodies of 25 MB"
	case http.StatusServiceUnavailable:
		return "check that the service is ready, and its database and disk"
	}
	return "check that the service runs, and that GitHub can reach the webhook's URL with a certificate that it trusts; or run with --poll"
}
