package result

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/progress"
	"github.com/chartwright/chartwright/internal/decide/shipment"
)

// actions says who must do what. A wait that ends by itself has none.
var actions = map[hold.Reason]string{
	hold.NeedsApproval: "Someone who may approve must approve it",
	hold.NeedsReview:   "Someone with write access must give it an approving review",
	hold.Stopped:       "Someone who may approve must lift that",
	hold.Frozen:        "A maintainer must end the freeze in " + config.Path,
	hold.IsDraft:       "A maintainer must mark it ready for review",
	hold.MergeRefused:  "A maintainer must see to what the proposal says",
	hold.ClosedByBot:   "A maintainer must exempt proposals from that bot",
	hold.MergedDiffers: "Someone who may approve must approve the merged commit",
	hold.Understated:   "Someone who may approve must approve the merged commit, or the proposal with the right number",
	hold.Offered:       "A maintainer of the destination must merge its pull request",
}

// waiting describes a hold. page is the pull request that it concerns, or "".
func waiting(h hold.Hold, page string) progress.Waiting {
	w := progress.Waiting{For: h.Reason.Wait(), Detail: progress.Text(h.Detail), Action: actions[h.Reason]}
	if w.Action != "" {
		w.URL = progress.Link(cmp.Or(h.URL, page))
	}
	return w
}

// blocked returns the wait that an error causes.
func (r Result) blocked(err error) progress.Waiting {
	w := progress.Blocked(err, r.Web)
	if h := hold.Of(err); !h.IsZero() {
		w.For, w.Detail = h.Reason.Wait(), cmp.Or(w.Detail, progress.Text(h.Detail))
	}
	return w
}

func (p Proposal) waiting() progress.Waiting {
	if len(p.Holds) == 0 {
		return progress.Waiting{For: progress.Merging}
	}
	h, page := cmp.Or(hold.Find(p.Holds, hold.ImageMissing), p.Holds[0]), ""
	if p.Pull != nil {
		page = p.Pull.URL
	}
	h.Detail = strings.ReplaceAll(h.Detail, "see the description", "see the proposal")
	w, d := waiting(h, page), p.Decision
	switch {
	case d == nil:
	case h.Reason == hold.NeedsApproval && d.Needed > 1:
		w.Detail = fmt.Sprintf("%d of %d approvals", len(d.Approvers), d.Needed)
		if len(d.Approvers) > 0 {
			w.Detail, w.Action = w.Detail+", by "+names(d.Approvers), "Someone else who may approve must approve it"
		}
	case h.Reason == hold.Stopped && len(d.Objectors) > 0:
		w.Detail, w.Action = "changes are requested", names(d.Objectors)+" must approve it, or the review must be dismissed"
	case h.Reason == hold.Stopped && len(d.Cancellers) > 0:
		w.Action = names(d.Cancellers) + " must withdraw the objection"
	}
	return w
}

func names(logins []string) string { return progress.Text(strings.Join(logins, ", ")) }

// resting returns what a chart with no proposal waits for.
func (r Result) resting(s plan.Selection) progress.Waiting {
	for _, h := range s.Holds {
		if h.Reason == hold.MinimumAge && !h.Secret {
			return progress.Waiting{For: progress.MinimumAge, Until: progress.Time(h.Until)}
		}
	}
	w := waiting(hold.Find(s.Holds, hold.ImageMissing, hold.AppRelease), "")
	declined := slices.DeleteFunc(slices.Clone(s.Declined.Proposals), func(c plan.Closed) bool { return c.Stopped })
	behind := s.App.Upstream != nil && len(s.App.Ahead()) > 0
	if w.For == progress.Image || len(declined) == 0 || !behind && !s.Declined.Changes {
		return w
	}
	if behind {
		w.For = progress.AppRelease
	}
	last := slices.MaxFunc(declined, func(a, b plan.Closed) int { return a.At.Compare(b.At) })
	w.Detail, w.Action = fmt.Sprintf("#%d was declined", last.Number), "A maintainer can reopen it"
	w.URL = progress.Link(fmt.Sprint(r.Web, "/pull/", last.Number))
	return w
}

// shipping returns what a version waits for at a destination, which is zero if nothing.
func (r Result) shipping(s Shipment) progress.Waiting {
	switch {
	case fault.IsFixable(s.Err):
		return progress.Blocked(s.Err, r.Web)
	case s.Record.Stage.IsFinal():
		return progress.Waiting{}
	case !s.Hold.IsZero() && s.Hold.Reason != hold.NotServed:
		page := ""
		if s.Merged != nil && s.Merged.Pull != nil {
			page = s.Merged.Pull.URL
		}
		if s.Hold.Reason == hold.Offered {
			s.Hold.Detail = fmt.Sprintf("%s waits in a pull request at %s", s.Record.Version, s.Destination)
		}
		return waiting(s.Hold, page)
	case s.Err != nil && s.Record.Stage != shipment.Pushed:
		return progress.Waiting{For: progress.Retry}
	}
	return progress.Waiting{For: progress.Site, Detail: progress.Text(s.Destination)}
}
