package simulation

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// mutantSeeds is how many seeds a mutant may survive.
const mutantSeeds = 60

// mutant is the product without one guard.
type mutant struct {
	promise string
	// first is the seed that the hunt starts at, which spares it the plots that are about other guards.
	first                      int
	name, file, guard, without string
}

// inARun starts the name of a mutant that runs are to find.
const inARun = "in a run, "

var mutants = []mutant{
	{"P1", 1, "contents are not compared", "world/destination/update.go", "return outcome, MustMatch(published, item.Archive)", "return outcome, MustMatch(published, published)"},
	{"P2", 79, "the push is forced", "world/git/remote.go", `"%s:refs/heads/%s"`, `"+%s:refs/heads/%s"`},
	{"P3", 1, "the site is not awaited", "release/publish/served.go", "if reason == nil || address.Token {", "if reason = nil; reason == nil || address.Token {"},
	{"P4", 1, "anyone may approve", "release/discuss/discuss.go", "d.Allowed[person.ID], err = p.MayApprove(ctx, person)", "d.Allowed[person.ID] = true"},
	{"P4", 1, "a merged chart is not compared", "release/publish/approval.go", "m.Differs = !same", "m.Differs = !same && false"},
	{"P4", 1, "checks are not awaited", "decide/proposal/next.go", "case !awaited.hold().IsZero():", "case false:"},
	{"P5", 1, "consent is not asked", "release/publish/consent.go", "return h.consent == nil || h.consent.Grants(", "return true || h.consent.Grants("},
	{"P6", 1, "the pulse is not taken", "app/queue/pulse.go", " && last.pulse.Unchanged(ctx)", ""},

	{"P3", 1, inARun + "the site is not awaited", "release/publish/served.go", "if reason == nil || address.Token {", "if reason = nil; reason == nil || address.Token {"},
	{"P4", 1, inARun + "checks are not awaited", "decide/proposal/next.go", "case !awaited.hold().IsZero():", "case false:"},
	{"P6", 1, inARun + "an earlier comment is not known", "world/github/thread.go", "return c.Author.Bot && slices.Contains(", "return false && slices.Contains("},

	{"P11", 1, "the branch stands in for what is published", "release/job.go", "repo.Destinations = destinations", "_ = destinations"},
	{"P11", 6, "a yanked version is a baseline", "decide/history/baseline.go", "best := c.descending(list.Versions, next)", "best := c.descending(slices.Concat(list.Versions, list.Yanked), next)"},
	{"P11", 179, "a candidate is a stable version's baseline", "decide/history/baseline.go", "case !next.Stable || a.IsCandidate() == b.IsCandidate():", "case true:"},
	{"P11", 8, "published numbers are no floor", "release/source/release.go", "taken.Above(least) {", "taken.Above(least) && false {"},
	{"P11", 1, "the app is counted from the branch", "decide/plan/span.go", "from = baseline.App(s.Numbering)", "from = s.App.Current"},
	{"P11", 4, "a downgrade is harmless", "decide/plan/span.go", "e.Level = bump.Breaking", "e.Level = bump.Patch"},
	{"P11", 2, "a version that has landed is not weighed", "decide/proposal/merged.go", "case len(m.Hidden()) > 0 && !m.isChosen():", "case false:"},
	{"P11", 9, "a bot's merge over the check is a choice", "decide/proposal/merged.go", "m.Checked.Failed && !m.Pull.MergedByBot", "m.Checked.Failed"},
	{"P11", 28, "the button's proposal is not weighed", "decide/proposal/merged.go", "(m.Pull.MergedByApp || m.wasQueued())", "true"},
	{"P11", 10, "the app's notes are not read for a hand bump", "release/planner/review.go", "Background: l.Background, judged", "judged"},
	{"P11", 19, "an override covers its level", "decide/bump/override.go", "e.Level > Patch && !o.Covers(e)", "e.Level > o.Seen"},
	{"P11", 20, "an approval outlasts a rise", "decide/proposal/state.go", "log.Raised = s.raisedAt()", ""},
	{"P11", 16, "a footer is not read", "decide/bump/change.go", `change.BreakingFooter(); footer != ""`, `change.BreakingFooter(); false`},
	{"P11", 24, "a destination that is down holds no merge", "decide/proposal/text.go", "unread := c.unread(); len(unread) > 0", "unread := c.unread(); false"},
	{"P12", 11, "a declined change rides along", "decide/plan/doubts.go", "case i >= 0:", "case i >= 0 && false:"},
	{"P12", 12, "a declined release rides along", "decide/plan/doubts.go", "if slices.ContainsFunc(span.Refusals, declined) {", "if slices.ContainsFunc(span.Refusals, declined) && false {"},
	{"P12", 3, "a held version rides along", "decide/plan/doubts.go", "range p.inputs.Held {", "range p.inputs.Held[:0] {"},
	{"P12", 7, "a yanked version rides along", "decide/plan/doubts.go", "range p.inputs.Yanked {", "range p.inputs.Yanked[:0] {"},
	{"P12", 17, "a hold ends with its proposal", "release/closed/closed.go", "if closed.Undecided {", "if false {"},
	{"P12", 13, "a bot's bump takes what was declined", "decide/proposal/merged.go", "len(m.Plan.Carried()) > 0:", "false:"},
	{"P12", 14, "an objection is only a withdrawal", "decide/approval/approval.go", "cancellers[person.Login] = true", ""},
	{"P12", 15, "a hold is not heard", "decide/approval/approval.go", "holders[person.Login] = true", ""},
	{"P12", 16, "no label blocks", "decide/config/brakes.go", `[]Wildcard{"do-not-merge", "do-not-merge/*"}`, "nil"},
	{"P12", 18, "a freeze stops no merge", "decide/proposal/text.go", "!frozen.IsZero() {", "false {"},
	{"P12", 18, "a freeze stops no publication", "decide/shipment/shipment.go", "case !s.Frozen.IsZero() &&", "case false &&"},
	{"P12", 21, "a mistyped choice withholds nothing", "decide/approval/approval.go", "case comment.Refused:", "case false:"},
	{"P12", 23, "changes go out with any release", "decide/plan/doubts.go", "len(lacking) > 0 {", "false {"},
}

func (m mutant) source(t *testing.T) (file, mutated string) {
	file = filepath.Join(testenv.ModuleRoot(), "internal", m.file)
	text := string(must(os.ReadFile(file)))
	if n := strings.Count(text, m.guard); n != 1 {
		t.Fatalf("internal/%s has %q %d times; bring the mutant %q up to date", m.file, m.guard, n, m.name)
	}
	return file, strings.Replace(text, m.guard, m.without, 1)
}

func TestEveryGuardIsStillThere(t *testing.T) {
	for _, m := range mutants {
		m.source(t)
	}
}

var failedSeed = regexp.MustCompile(`--- FAIL: Test\w+/(\d+)`)

func TestMutants(t *testing.T) {
	wanted := os.Getenv("CHARTWRIGHT_TEST_MUTANTS")
	if wanted == "" {
		t.Skip("set CHARTWRIGHT_TEST_MUTANTS to all, or to a promise such as P4")
	}
	found := false
	for _, m := range mutants {
		if wanted == "all" || wanted == m.promise {
			found = true
			t.Run(m.promise+" "+m.name, m.hunt)
		}
	}
	if !found {
		t.Fatalf("no mutant is for %q; say all, or a promise such as P4", wanted)
	}
}

func (m mutant) hunt(t *testing.T) {
	t.Parallel()
	stories, promises := underFaults, m.promise
	if m.promise == "P11" || m.promise == "P12" {
		stories, promises = aboutNumbers, "P1[12]" // a baseline serves both
	}
	if strings.HasPrefix(m.name, inARun) {
		stories = inRuns
	}
	file, mutated := m.source(t)
	dir := t.TempDir()
	copied, overlay := filepath.Join(dir, "mutated.go"), filepath.Join(dir, "overlay.json")
	check(os.WriteFile(copied, []byte(mutated), 0o600))
	check(os.WriteFile(overlay, must(json.Marshal(map[string]files{"Replace": {file: copied}})), 0o600))

	cmd := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-vet=off", "-count=1", "-failfast", "-parallel=1", "-run=^"+stories.test+"$", ".")
	cmd.Env = append(os.Environ(), fmt.Sprintf("%s=%d-%d", testenv.SeedsVariable, m.first, m.first+mutantSeeds-1))
	out, err := cmd.CombinedOutput()
	if err == nil {
		t.Fatalf("it survived %d seeds", mutantSeeds)
	}
	seed, problem := failedSeed.FindSubmatch(out), regexp.MustCompile(promises+" is broken: .*").Find(out)
	if seed == nil || problem == nil {
		t.Fatalf("the run failed, but not by %s:\n%s", m.promise, out)
	}
	n := must(strconv.Atoi(string(seed[1])))
	if control := stories.play(t.Context(), n, startServers(t, n, n)); len(control.problems) > 0 {
		t.Fatalf("this fails with the guard in place, too: %s", control)
	}
	t.Logf("seed %s fails: %.200s", seed[1], problem)
}
