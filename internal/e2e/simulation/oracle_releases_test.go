package simulation

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/chartwright/chartwright/internal/githubsim"
)

// setting is a push or a merge that gave a chart another version.
type setting struct {
	version
	commit  string
	content files
	pull    *githubsim.Pull
	// unapproved is set if the App merged another chart than the proposal's, and nobody has approved that.
	unapproved bool
	// onlyMetadata is set if it changed no other file of the chart than Chart.yaml.
	onlyMetadata bool
}

func (w *world) settings(r *githubsim.Repo) (settings []setting) {
	present, contents := map[string]string{}, map[string]files{}
	for _, move := range r.Moves("main") {
		for _, c := range chartsAt(r, move.After) {
			s := setting{version: version{c.Name(), c.Metadata.Version}, commit: move.After, content: contentOf(c)}
			s.onlyMetadata, contents[s.chart] = len(differences(s.content, contents[s.chart])) == 1, s.content
			if present[s.chart] == s.number {
				continue
			}
			present[s.chart] = s.number
			for _, pull := range r.Pulls() {
				if info := pull.Info(); info.Merged && info.MergeCommit == s.commit {
					s.pull = pull
					s.unapproved = (isOurs(info.MergedBy) || info.MergedBy == githubsim.QueueBot) && !w.approvedAfter[pull] && !maps.Equal(s.content, contentsAt(r, info.HeadSHA)[s.chart])
				}
			}
			settings = append(settings, s)
		}
	}
	return settings
}

// approveHeld judges the releases as they stand, approves what was merged unseen, and reports whether there was any.
func (w *world) approveHeld() bool {
	held := slices.DeleteFunc(w.settings(w.home), func(s setting) bool { return !s.unapproved })
	if len(held) == 0 {
		return false
	}
	w.judgeReleases()
	for _, s := range held {
		must(s.pull.Comment(maintainer, "/approve"))
		w.approvedAfter[s.pull] = true
		w.did(heldBack, s.version, "and is approved now")
	}
	return true
}

// judgeReleases compares what users can download with what the publishers' histories call for.
func (w *world) judgeReleases() {
	w.charts.EnablePages(site, "/") // builds what a slow site left out, which nobody may have been waiting for
	index, err := w.indexAt(w.charts.ServedCommit())
	if err != nil {
		w.fail("P2", "Helm cannot read the index: %v", err)
		return
	}
	out, announcements := map[version]files{}, w.announcements()
	for _, e := range entriesOf(index) {
		data := w.download(e.URLs[0])
		if c, err := loader.LoadArchive(bytes.NewReader(data)); err != nil || digest(data) != e.Digest {
			w.fail("P3", "%s cannot be downloaded as it is listed: %v", versionOf(e), err)
		} else {
			out[versionOf(e)] = contentOf(c)
		}
	}
	due, unapproved := map[version]bool{}, map[version]bool{}
	for _, r := range w.publishers {
		for _, s := range w.settings(r) {
			content, isOut := out[s.version]
			same := isOut && maps.Equal(content, s.content)
			switch {
			case !slices.Contains(consented[r.FullName()], s.chart):
				if isOut {
					w.fail("P5", "%s published %s without consent", r.FullName(), s.version)
				}
			case s.unapproved:
				unapproved[s.version] = unapproved[s.version] || same
			case !isOut:
				w.fail("P6", "%s was set on main, and is not published", s.version)
			case same:
				due[s.version] = true
			case !due[s.version] && !w.approvedAfter[s.pull]:
				w.fail("P1", "%s differs from the commit that first set it, in %v", s.version, differences(content, s.content))
			case s.onlyMetadata:
				// Going back to a number, and no more than that, is a revert.
			default:
				w.judgeRefusal(r, s, content)
			}
		}
	}
	for v := range out {
		switch n := announcements[v]; {
		case !due[v] && unapproved[v]:
			w.fail("P4", "%s is out with content that nobody approved", v)
		case !due[v] && !w.foreign[v]:
			w.fail("P1", "%s is out, but no approved commit of an accepted publisher has its content", v)
		case n == 0 && w.adopted && w.mayHaveForgotten() && w.isFirst(v):
			// Without the database, the version that a chart had before its configuration cannot be told from one that another tool published.
		case n > 1, n == 0 && !w.foreign[v]:
			w.fail("P6", "%s has %d announcements", v, n)
		}
	}
}

func (w *world) isFirst(v version) bool {
	settings := w.settings(w.home)
	i := slices.IndexFunc(settings, func(s setting) bool { return s.chart == v.chart })
	return i >= 0 && settings[i].version == v
}

func (w *world) judgeRefusal(r *githubsim.Repo, s setting, out files) {
	said := saidOf(r, s)
	for _, file := range differences(out, s.content) {
		if !strings.Contains(said, file) {
			w.fail("P1", "%s was set again with another %s, and no refusal names that file; the App said %q", s.version, file, said)
			return
		}
	}
	w.counts[refused]++
}
