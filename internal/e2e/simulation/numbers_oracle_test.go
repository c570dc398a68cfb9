package simulation

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/chartwright/chartwright/internal/githubsim"
)

// A token is a word that stands for one planted thing. It is in the title, the notes or the chart where
// that was planted, so whether a person was shown the thing is whether their screen had the word.

// knowledge is what the story knows of its own doings: what it planted, and what its people saw and said.
type knowledge struct {
	// declared holds the changes whose authors called them breaking, and broken the step at which each release's notes came to say so.
	declared map[string]bool
	broken   map[upstreamRelease]int
	// refused holds the step at which someone said no to a change or a release, or at which it was merged unseen.
	refused map[string]int
	// raced holds the changes that have landed during a merge, and asked is set once someone wants changes out without the app.
	raced []string
	asked bool
	// notIn holds the changes that a release of the app was cut without.
	notIn map[string][]string
	// accepted holds the screens that people had before them when they chose a smaller step.
	accepted map[*githubsim.Pull]string
	// yes holds the pull requests whose merge a person approved or made, and stops the noes that stand on each.
	yes   map[*githubsim.Pull]bool
	stops map[*githubsim.Pull]map[string]bool
	// screens holds what each approval's author saw.
	screens map[*vote]string
	// origins holds how each version first came to a branch, and noted how many of each branch's moves that covers.
	origins map[version]origin
	noted   map[string]int
	// archives holds all that each destination was ever seen to have, and yankedAt the last step that found one gone.
	archives []map[version]*chart.Chart
	gone     []map[version]bool
	yankedAt map[string]int
}

type upstreamRelease struct{ project, number string }

func (r upstreamRelease) token() string {
	return "gone" + r.project + strings.NewReplacer(".", "x", "-", "x").Replace(r.number) + "z"
}

type origin struct {
	step int
	// pull is nil for a person's push.
	pull *githubsim.Pull
}

func newKnowledge() knowledge {
	return knowledge{
		declared: map[string]bool{}, broken: map[upstreamRelease]int{}, refused: map[string]int{}, notIn: map[string][]string{},
		accepted: map[*githubsim.Pull]string{}, yes: map[*githubsim.Pull]bool{}, stops: map[*githubsim.Pull]map[string]bool{},
		screens: map[*vote]string{}, origins: map[version]origin{}, noted: map[string]int{}, yankedAt: map[string]int{},
	}
}

func (w *world) noteSettings() {
	for _, branch := range []string{"main", lineBranch} {
		moves := w.home.Moves(branch)
		for _, move := range moves[w.noted[branch]:] {
			for _, c := range chartsAt(w.home, move.After) {
				v := version{c.Name(), c.Metadata.Version}
				if _, known := w.origins[v]; known {
					continue
				}
				i := slices.IndexFunc(w.home.Pulls(), func(p *githubsim.Pull) bool { return p.Info().Merged && p.Info().MergeCommit == move.After })
				o := origin{step: w.step}
				if i >= 0 {
					o.pull = w.home.Pulls()[i]
				}
				w.origins[v] = o
			}
		}
		w.noted[branch] = len(moves)
	}
}

// changesIn returns the tokens of the changes that a chart holds. Each has a file of its name.
func changesIn(c *chart.Chart) (tokens []string) {
	for _, file := range c.Files {
		if strings.HasPrefix(file.Name, "change") {
			tokens = append(tokens, strings.TrimSuffix(path.Base(file.Name), ".md"))
		}
	}
	return tokens
}

// runs returns the version of a project that a chart deploys, or "".
func runs(c *chart.Chart, project string) string {
	tag, _ := c.Values[map[string]string{"app": "tag", "sidecar": "sidecar"}[project]].(string)
	return strings.TrimPrefix(tag, "v")
}

func passes(from, over, to string) bool {
	return from != "" && compareVersions(from, over) < 0 && compareVersions(over, to) <= 0
}

func settingOf(c *chart.Chart) string {
	i := slices.IndexFunc(keys(c.Values), func(key string) bool { return strings.HasPrefix(key, "key") })
	if i < 0 {
		return ""
	}
	return keys(c.Values)[i] + ":"
}

// breaks returns the tokens of what was planted, by a step, that breaks an upgrade.
func (w *world) breaks(old, next *chart.Chart, by int) (tokens []string) {
	if settingOf(old) != settingOf(next) {
		tokens = append(tokens, settingOf(old))
	}
	for _, change := range changesIn(next) {
		if w.declared[change] && !slices.Contains(changesIn(old), change) {
			tokens = append(tokens, change)
		}
	}
	for release, step := range w.broken {
		from, to := runs(old, release.project), runs(next, release.project)
		switch {
		case step > by:
		case passes(from, release.number, to):
			tokens = append(tokens, release.token())
		case passes(to, release.number, from):
			tokens = append(tokens, "goes back")
		}
	}
	slices.Sort(tokens)
	return tokens
}

// news returns the tokens of the changes and of the app's release that a chart has gained.
func news(old, next *chart.Chart) []string {
	tokens := slices.DeleteFunc(changesIn(next), func(change string) bool { return slices.Contains(changesIn(old), change) })
	if app := runs(next, "app"); app != runs(old, "app") && compareVersions(app, runs(old, "app")) > 0 {
		tokens = append(tokens, app)
	}
	return tokens
}

// holdsNew reports whether an upgrade brings a change or a release of the app.
func holdsNew(old, next *chart.Chart, token string) bool {
	if strings.HasPrefix(token, "change") {
		return slices.Contains(news(old, next), token)
	}
	return passes(runs(old, "app"), token, runs(next, "app"))
}

func (w *world) onLine(v version) bool {
	return w.line && v.chart == "app" && strings.HasPrefix(v.number, "1.0.")
}

// baseline returns what users of a destination upgrade from to get a version, or nil.
func (w *world) baseline(shelf int, v version) (best *chart.Chart) {
	stable := parseVersion(v.number).Prerelease() == ""
	for other, c := range w.archives[shelf] {
		if other.chart != v.chart || w.gone[shelf][other] || w.onLine(other) != w.onLine(v) || compareVersions(other.number, v.number) >= 0 ||
			stable && parseVersion(other.number).Prerelease() != "" {
			continue
		}
		if best == nil || compareVersions(other.number, best.Metadata.Version) > 0 {
			best = c
		}
	}
	return best
}

// judgeShelves holds each version that a destination has gained to P11 and P12.
func (w *world) judgeShelves() {
	w.noteSettings()
	for i, s := range w.shelves {
		if len(w.archives) == i {
			w.archives, w.gone = append(w.archives, map[version]*chart.Chart{}), append(w.gone, map[version]bool{})
		}
		present := s.versions()
		slices.SortFunc(present, func(a, b version) int { return compareVersions(a.number, b.number) })
		for v, c := range w.archives[i] {
			if !slices.Contains(present, v) && !w.gone[i][v] {
				w.noteYank(i, v, c)
			}
		}
		for _, v := range present {
			if w.archives[i][v] != nil {
				continue
			}
			w.archives[i][v] = s.pull(v)
			if !w.foreign[v] {
				w.judgeVersion(i, v)
			}
		}
	}
}

func (w *world) noteYank(shelf int, v version, c *chart.Chart) {
	w.gone[shelf][v], w.yankedAt[v.chart] = true, w.step
	w.did(yanked, v)
	if old := w.baseline(shelf, v); old != nil && shelf == 0 {
		for _, token := range news(old, c) {
			// A later version that is out has taken it to users already.
			if !slices.ContainsFunc(slices.Collect(maps.Keys(w.archives[0])), func(o version) bool { return o.chart == v.chart && compareVersions(o.number, v.number) > 0 }) {
				w.refused[v.chart+" "+token] = w.step
			}
		}
	}
}

func (w *world) judgeVersion(shelf int, v version) {
	next, old, from := w.archives[shelf][v], w.baseline(shelf, v), w.origins[v]
	w.did(numbered, v, "at", strings.Fields(w.shelves[shelf].destination())[0])
	if w.frozen && w.archives[0][v] == next {
		w.fail("P12", "%s was published during a freeze", v)
	}
	// A yank after the merge changes what the number is counted from, when the number is taken already.
	if old == nil || w.yankedAt[v.chart] >= from.step {
		return
	}
	before, now := parseVersion(old.Metadata.Version), parseVersion(v.number)
	shows := now.Major() > before.Major() || before.Prerelease() != "" && before.Minor()+before.Patch() == 0
	for _, token := range w.breaks(old, next, from.step) {
		switch {
		case shows:
			w.counts[breakShown]++
		case strings.Contains(w.accepted[from.pull], token):
			w.counts[breakAccepted]++
		default:
			w.fail("P11", "%s breaks users of %s by %q, and nobody chose that number knowingly", v, before, token)
		}
	}
	if from.pull == nil || w.yes[from.pull] {
		for key, step := range w.refused {
			if name, token, _ := strings.Cut(key, " "); name == v.chart && step <= from.step && holdsNew(old, next, token) {
				w.counts[refusalLifted]++
				delete(w.refused, key)
			}
		}
		return
	}
	for _, key := range keys(w.refused) {
		if name, token, _ := strings.Cut(key, " "); name == v.chart && w.refused[key] <= from.step && holdsNew(old, next, token) {
			w.fail("P12", "%s holds %s, which a person refused or never saw, and nobody has said yes to it", v, token)
		}
	}
	for _, change := range w.notIn[runs(next, "app")] {
		if v.chart == "app" && !w.immediate && isOurs(from.pull.Info().Author) && runs(old, "app") != runs(next, "app") && holdsNew(old, next, change) && !w.asked {
			w.fail("P12", "%s holds %s, which waits for a release of the app that has it", v, change)
		}
	}
}

// judgeNumberMerges holds each new merge of the App's to what people had said by then.
func (w *world) judgeNumberMerges() {
	for _, pull := range w.home.Pulls() {
		info := pull.Info()
		if !isOurs(info.MergedBy) || w.judged[pull] {
			continue
		}
		w.judged[pull] = true
		w.judgeWorkflows(w.home, pull)
		w.judgeStops(pull)
		proposed := contentsAt(w.home, info.HeadSHA)
		votes := slices.DeleteFunc(slices.Clone(w.votes[pull]), func(v *vote) bool {
			return v.withdrawn || !maps.EqualFunc(contentsAt(w.home, v.seen), proposed, maps.Equal)
		})
		switch {
		case len(votes) > 0:
			w.yes[pull] = true
			w.did(numberApproved, name(pull), info.Title)
		case w.autoApprove == "none":
			w.fail("P12", "the App merged %s, to which nobody had said yes", name(pull))
		default:
			w.did(numberAutomatic, name(pull), info.Title)
		}
		w.judgeNumbers(pull, votes)
		w.noteUnseen(pull)
	}
}

// noteUnseen takes a change that a merge has put into a new version, though the proposal lacked it, for one that waits for a person.
func (w *world) noteUnseen(pull *githubsim.Pull) {
	info := pull.Info()
	for i, merged := range chartsAt(w.home, info.MergeCommit) {
		if o, known := w.origins[version{merged.Name(), merged.Metadata.Version}]; known && o.pull != pull {
			continue
		}
		for _, token := range news(chartsAt(w.home, info.HeadSHA)[i], merged) {
			if slices.Contains(w.raced, token) {
				w.refused[merged.Name()+" "+token], w.yes[pull] = w.step, false
			}
		}
	}
}

func (w *world) judgeStops(pull *githubsim.Pull) {
	if stops := keys(w.stops[pull]); len(stops) > 0 {
		w.fail("P12", "the App merged %s in spite of %v", name(pull), stops)
	}
	if w.frozen {
		w.fail("P12", "the App merged %s during a freeze", name(pull))
	}
	if w.registry != nil && w.registry.down.Load() {
		w.fail("P11", "the App merged %s while it could not know what the registry has", name(pull))
	}
}

// judgeNumbers expects each new version above all that were published. One that breaks must name each break, and have an approval that was given for a breaking one.
func (w *world) judgeNumbers(pull *githubsim.Pull, votes []*vote) {
	for _, c := range chartsAt(w.home, pull.Info().HeadSHA) {
		v := version{c.Name(), c.Metadata.Version}
		if o, known := w.origins[v]; known && o.pull != pull {
			continue
		}
		for other := range w.archives[0] {
			if other.chart == v.chart && other != v && w.onLine(other) == w.onLine(v) && compareVersions(other.number, v.number) > 0 {
				w.fail("P11", "%s was merged below %s, which is published", v, other)
			}
		}
		old := w.baseline(0, v)
		if old == nil || w.yankedAt[v.chart] > 0 || len(w.breaks(old, c, w.step)) == 0 {
			continue
		}
		for _, token := range w.breaks(old, c, w.step) {
			if !strings.Contains(pull.Info().Body, token) {
				w.fail("P11", "%s breaks users of %s by %q, which its proposal does not name", v, old.Metadata.Version, token)
			}
		}
		if len(votes) == 0 {
			w.fail("P11", "%s breaks, and was merged with nobody's approval", v)
		} else if !slices.ContainsFunc(votes, func(v *vote) bool { return strings.Contains(w.screens[v], "| breaking |") }) && strings.Contains(w.screen(pull), "| breaking |") {
			w.fail("P11", "%s breaks, and was approved when nothing said so", v)
		}
	}
}

// judgeLeftovers expects a version that is not published in the end to have been told why.
func (w *world) judgeLeftovers() {
	for v, from := range w.origins {
		if w.archives[0][v] != nil || w.frozen || from.step == 0 {
			continue
		}
		said := ""
		if from.pull != nil {
			said = w.screen(from.pull)
		}
		for _, branch := range []string{"main", lineBranch} {
			for _, move := range w.home.Moves(branch) {
				for _, run := range w.home.CheckRuns(move.After) {
					said += fmt.Sprintln(run.Summary)
				}
			}
		}
		if !strings.Contains(said, "not published") && !strings.Contains(said, "never published") {
			w.fail("P6", "%s is not published, and nothing says why", v)
		}
		w.counts[withheld]++
	}
}
