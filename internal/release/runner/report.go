package runner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/decide/result"
	"github.com/chartwright/chartwright/internal/world/github"
)

// Report is what a run did, and how its last look ended.
type Report struct {
	Actions   []Action
	Published []Published
	Last      result.Result
}

// Action is one thing that was done, or that a dry run would do.
type Action struct {
	// Kind is one word, and Detail a clause that starts with a verb's plain form.
	Kind   string `json:"action"`
	Detail string `json:"detail"`
	Pull   int    `json:"pull,omitempty"`
	URL    string `json:"url,omitempty"`
}

// Published is a version that a destination got in this run.
type Published struct {
	Chart       string `json:"chart"`
	Version     string `json:"version"`
	Destination string `json:"destination"`
	Digest      string `json:"digest"`
	// Install is set once users can get it.
	Install string `json:"install,omitempty"`
}

func (r *Report) add(last result.Result, deeds []github.Deed) {
	r.Last = last
	for _, s := range last.Shipments {
		r.addShipment(s)
	}
	for _, p := range last.Proposals {
		for _, action := range p.Actions {
			if detail := describe(action, p); detail != "" {
				done := Action{Kind: action.String(), Detail: detail}
				if p.Pull != nil {
					done.Pull, done.URL = p.Pull.Number, p.Pull.URL
				}
				r.Actions = append(r.Actions, done)
			}
		}
	}
	for _, deed := range deeds {
		r.Actions = append(r.Actions, Action{Kind: deed.Verb(), Detail: string(deed)})
	}
}

// stopped leaves out the errors, which only say that.
func (r Report) stopped() Report {
	r.Last.Errors = []error{errors.New("the run was stopped; the next one goes on from here")}
	return r
}

func (r *Report) addShipment(s result.Shipment) {
	published := Published{Chart: s.Record.Chart, Version: s.Record.Version, Destination: s.Destination, Digest: s.Record.Digest}
	if !s.Pushed.IsZero() {
		r.Published = append(r.Published, published)
		r.Actions = append(r.Actions, Action{Kind: "publish", Detail: fmt.Sprintf("publish %s %s to %s", published.Chart, published.Version, s.Destination)})
	}
	if !s.Announced {
		return
	}
	r.Actions = append(r.Actions, Action{Kind: "announce", Detail: fmt.Sprintf("announce %s %s, which %s serves", published.Chart, published.Version, s.Destination)})
	if i := slices.Index(r.Published, published); i >= 0 {
		r.Published[i].Install = s.Install
	}
}

// describe returns "" for a comment, which is a deed, and for a merge that GitHub refused.
func describe(action proposal.Action, p result.Proposal) string {
	if open, opens := action.(proposal.Open); opens {
		return "open a proposal: " + open.Text.Title
	}
	subject := "the proposal for " + strings.Join(p.Charts, ", ")
	if p.Pull != nil {
		subject = fmt.Sprintf("#%d", p.Pull.Number)
	}
	switch a := action.(type) {
	case proposal.Reopen:
		return "reopen " + subject
	case proposal.Commit:
		return "add a commit to " + subject
	case proposal.Describe:
		return fmt.Sprintf("describe %s: %s", subject, a.Text.Title)
	case proposal.Dequeue:
		return fmt.Sprintf("take %s out of the merge queue", subject)
	case proposal.Close:
		return fmt.Sprintf("close %s, which has nothing left to release", subject)
	case proposal.Merge:
		if !hold.Find(p.Holds, hold.Queued).IsZero() {
			return fmt.Sprintf("put %s in the merge queue", subject)
		} else if len(p.Holds) == 0 {
			return fmt.Sprintf("merge %s. %s", subject, a.Message)
		}
	}
	return ""
}

// Wait is something that a later run may find changed.
type Wait struct {
	// Subject is a pull request or a version, or is empty.
	Subject string `json:"subject,omitempty"`
	Detail  string `json:"detail"`
	URL     string `json:"url,omitempty"`
}

func (w Wait) String() string { return strings.TrimPrefix(w.Subject+": ", ": ") + w.Detail }

// Waits returns the first reason for each thing that does not move.
func (r Report) Waits() (waits []Wait) {
	add := func(subject, url string, holds ...hold.Hold) {
		if i := slices.IndexFunc(holds, func(h hold.Hold) bool { return !h.IsZero() && !h.Secret }); i >= 0 {
			if wait := (Wait{subject, Clause(holds[i]), cmp.Or(holds[i].URL, url)}); !slices.Contains(waits, wait) {
				waits = append(waits, wait)
			}
		}
	}
	for _, h := range r.Last.Holds {
		add("", "", h)
	}
	for _, c := range r.Last.Charts {
		add(c.Name, "", c.Plan.Selection.Holds...)
	}
	for _, p := range r.Last.Proposals {
		if p.Pull != nil {
			add(fmt.Sprintf("#%d", p.Pull.Number), p.Pull.URL, p.Holds...)
		}
	}
	for _, s := range r.Last.Shipments {
		add(s.Record.Chart+" "+s.Record.Version, "", s.Hold)
	}
	return waits
}

// Clause says what a hold waits for.
func Clause(h hold.Hold) string {
	switch h.Reason {
	case hold.MinimumAge:
		return fmt.Sprintf("a release of %s is under the minimum age", h.Detail)
	case hold.AppRelease:
		return "its changes wait for the app's next release"
	case hold.NeedsApproval:
		return cmp.Or(h.Detail, "it needs an approval")
	case hold.IsDraft:
		return "it is a draft"
	case hold.Checks:
		return "its checks, " + h.Detail
	case hold.Queued:
		return "it is in the merge queue"
	case hold.MergeRefused, hold.NeedsReview:
		return "it cannot be merged: " + h.Detail
	case hold.Offered:
		return "it is in a pull request at the destination"
	default:
		return h.Detail
	}
}
