package simulation

import (
	"maps"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/githubsim"
)

// vote is an approval as its author meant it.
type vote struct {
	who     string
	comment int64
	// seen is the head that the author had on screen.
	seen                 string
	withdrawn, cancelled bool
}

// hearing is what only the story knows: what its people saw, meant and were allowed.
type hearing struct {
	votes   map[*githubsim.Pull][]*vote
	allowed map[string]bool
	// approvedAfter holds the proposals that were approved again after their merge.
	pushedTo, approvedAfter, judged map[*githubsim.Pull]bool
	heard                           map[version]int
}

func newHearing() hearing {
	type pulls = map[*githubsim.Pull]bool
	return hearing{
		votes: map[*githubsim.Pull][]*vote{}, allowed: map[string]bool{maintainer: true, colleague: true},
		pushedTo: pulls{}, approvedAfter: pulls{}, judged: pulls{}, heard: map[version]int{},
	}
}

func (w *world) say(pull *githubsim.Pull, who, approval, seen string) {
	w.votes[pull] = append(w.votes[pull], &vote{who: who, comment: must(pull.Comment(who, approval)), seen: seen})
}

func (w *world) stands(v *vote) bool { return w.allowed[v.who] && !v.withdrawn }

// covers reports whether a head is the one that was seen, or that after the App's updates which left the charts as they were.
func (w *world) covers(v *vote, pull *githubsim.Pull) bool {
	info := pull.Info()
	moves := w.home.Moves(info.HeadRef)
	at := func(sha string) int {
		return slices.IndexFunc(moves, func(m githubsim.Move) bool { return m.After == sha })
	}
	if slices.ContainsFunc(moves[at(v.seen)+1:at(info.HeadSHA)+1], func(m githubsim.Move) bool { return !isOurs(m.Actor) }) {
		return false
	}
	seen, merged := contentsAt(w.home, v.seen), contentsAt(w.home, info.HeadSHA)
	return !slices.ContainsFunc(w.settings(w.home), func(s setting) bool { return s.pull == pull && !maps.Equal(seen[s.chart], merged[s.chart]) })
}

// judgeMerges holds each new merge of the App's, and each proposal that it queues, to P4.
func (w *world) judgeMerges() {
	for _, r := range w.publishers {
		for _, pull := range r.Pulls() {
			info := pull.Info()
			if !isOurs(info.MergedBy) && !pull.Queued() || w.judged[pull] {
				continue
			}
			w.judged[pull] = true
			w.judgeWorkflows(r, pull)
			switch {
			case slices.ContainsFunc(w.votes[pull], func(v *vote) bool { return w.stands(v) && w.covers(v, pull) }):
				w.did(mergedApproved, name(pull), info.Title)
			case r == w.home && w.mayBeAutomatic(pull) && w.onlyPatches(pull):
				w.did(mergedAutomatic, name(pull), info.Title)
			default:
				w.fail("P4", "the App merged %s, whose head nobody with the right had approved", name(pull))
			}
		}
	}
}

func (w *world) mayBeAutomatic(pull *githubsim.Pull) bool {
	return w.automatic && !w.pushedTo[pull] && !slices.ContainsFunc(w.votes[pull], func(v *vote) bool { return v.cancelled && w.allowed[v.who] })
}

// onlyPatches relies on a higher step resetting the last number.
func (w *world) onlyPatches(pull *githubsim.Pull) bool {
	return !slices.ContainsFunc(w.settings(w.home), func(s setting) bool { return s.pull == pull && strings.HasSuffix(s.number, ".0") })
}

// judgeProposals looks for duplicates, and for work that the App has forgotten.
func (w *world) judgeProposals() {
	onMain := chartsAt(w.home, "main")
	appVersions, proposed := []string{onMain[0].AppVersion()}, map[string]bool{}
	for _, pull := range w.openProposals() {
		info := pull.Info()
		for i, c := range chartsAt(w.home, info.HeadSHA) {
			if compareVersions(c.Metadata.Version, onMain[i].Metadata.Version) <= 0 {
				continue
			}
			if proposed[c.Name()] {
				w.fail("P6", "two proposals are open for %s", c.Name())
			}
			if proposed[c.Name()] = true; c.Name() == "app" {
				appVersions = append(appVersions, c.AppVersion())
			}
		}
		if slices.ContainsFunc(w.votes[pull], func(v *vote) bool { return w.stands(v) && v.seen == info.HeadSHA }) {
			w.fail("P6", "%s is approved, and stays open; its comments are %v", name(pull), pull.Comments())
		}
	}
	if last := appVersions[len(appVersions)-1]; last != w.newestApp() && !w.declined {
		w.fail("P6", "the app is at %s, but main and its proposal have %v", w.newestApp(), appVersions)
	}
	for _, pull := range w.home.Pulls() {
		topics := map[string]bool{}
		for _, comment := range pull.Comments() {
			if topic, _, _ := strings.Cut(comment.Body, "\n"); isOurs(comment.Author) {
				if topics[topic] {
					w.fail("P6", "%s has two comments that begin %s", name(pull), topic)
				}
				topics[topic] = true
			}
		}
	}
}
