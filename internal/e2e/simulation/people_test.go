package simulation

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim"
)

const (
	templateFile = "charts/app/templates/config.yaml"
	helperFile   = "charts/lib/templates/_name.tpl"
	mergePath    = `/pulls/\d+/merge$`
)

func chartYAML(name, number string) string {
	return "apiVersion: v2\nname: " + name + "\nversion: " + number + "\n"
}

// Contents are numbered within a story, so that they recur across seeds and the Inspector's caches hit.
func template(n int) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: app\ndata:\n  tag: {{ .Values.tag }}\n  edition: \"%d\"\n", n)
}

func helper(n int) string { return fmt.Sprintf("{{- define \"lib.name\" }}name-%d{{ end }}\n", n) }

func (w *world) next() int {
	w.serial++
	return w.serial
}

func releaseApp(w *world, r *rand.Rand) {
	if r.IntN(3) == 0 {
		w.release(w.newest[0]+1, 0)
	} else {
		releasePatch(w, r)
	}
}

func releasePatch(w *world, _ *rand.Rand) { w.release(w.newest[0], w.newest[1]+1) }

func (w *world) release(minor, patch int) {
	w.newest = [2]int{minor, patch}
	check(w.home.PublishRelease(maintainer, githubsim.NewRelease{Tag: "v" + w.newestApp()}))
	w.did(appReleased, w.newestApp())
}

func (w *world) newestApp() string { return fmt.Sprintf("2.%d.%d", w.newest[0], w.newest[1]) }

func backport(w *world, _ *rand.Rand) {
	tag := fmt.Sprint("v2.0.", len(w.home.Releases()))
	check(w.home.PublishRelease(maintainer, githubsim.NewRelease{Tag: tag}))
	w.did(backported, tag)
}

func anyMethod(r *rand.Rand) githubsim.MergeMethod {
	return pick(r, githubsim.Squash, githubsim.MergeCommit, githubsim.Rebase)
}

// land brings changes to main, by a push or by a pull request.
func (w *world) land(r *rand.Rand, changes files) {
	if r.IntN(2) == 0 {
		w.commit(w.home, maintainer, "main", changes)
		w.did(chartPushed)
		return
	}
	branch, method := fmt.Sprint("topic-", len(w.home.Pulls())), anyMethod(r)
	w.commit(w.home, colleague, branch, changes)
	pull := must(w.home.OpenPull(colleague, githubsim.NewPull{Head: branch, Title: "Tune the chart"}))
	must(w.press(pull, maintainer, method))
	w.did(chartLanded, name(pull), method)
}

func changeChart(w *world, r *rand.Rand) {
	changes := files{templateFile: template(w.next())}
	if w.library && r.IntN(3) > 0 {
		changes = files{helperFile: helper(w.serial)}
	}
	w.tell("someone edits %v", keys(changes))
	w.land(r, changes)
}

var versionLine = regexp.MustCompile(`(?m)^version: .*$`)

func (w *world) withVersion(chart, number string) files {
	file := "charts/" + chart + "/Chart.yaml"
	return files{file: versionLine.ReplaceAllString(string(must(w.home.ReadFile("main", file))), "version: "+number)}
}

func bumpByHand(w *world, r *rand.Rand) {
	chart := "app"
	if w.library && r.IntN(3) == 0 {
		chart = "lib"
	}
	highest := slices.MaxFunc(w.numbersOf(chart), compareVersions)
	number := parseVersion(highest).IncPatch().String()
	w.did(bumpedByHand, chart, number)
	w.land(r, w.withVersion(chart, number))
}

func (w *world) numbersOf(chart string) (numbers []string) {
	for _, s := range w.settings(w.home) {
		if s.chart == chart {
			numbers = append(numbers, s.number)
		}
	}
	return numbers
}

// reuseVersion goes back to an earlier number, mostly with other content.
func reuseVersion(w *world, r *rand.Rand) {
	numbers := w.numbersOf("app")
	present := numbers[len(numbers)-1]
	if numbers = slices.DeleteFunc(numbers, func(n string) bool { return n == present }); len(numbers) == 0 {
		return
	}
	number := pick(r, numbers...)
	changes := w.withVersion("app", number)
	if r.IntN(4) > 0 {
		changes[templateFile] = template(w.next())
	}
	w.did(versionReused, number, keys(changes))
	w.land(r, changes)
}

func name(pull *githubsim.Pull) string { return fmt.Sprint("#", pull.Number()) }

func (w *world) openProposals() []*githubsim.Pull {
	return slices.DeleteFunc(w.home.Pulls(), func(p *githubsim.Pull) bool { return !isOurs(p.Info().Author) || !p.Info().Open })
}

func (w *world) awaitsProposal() bool {
	return len(w.openProposals()) == 0 && !w.declined && chartsAt(w.home, "main")[0].AppVersion() != w.newestApp()
}

// onProposal waits for a proposal that is due, so that a fault does not end the plot.
func onProposal(do func(*world, *rand.Rand, *githubsim.Pull)) act {
	return func(w *world, r *rand.Rand) {
		for tries := 0; tries < 3 && w.awaitsProposal(); tries++ {
			w.resync()
			w.work(r)
			w.sim.Advance(pause)
		}
		if open := w.openProposals(); len(open) > 0 {
			do(w, r, pick(r, open...))
		}
	}
}

var (
	approve = onProposal(func(w *world, r *rand.Rand, pull *githubsim.Pull) {
		who, head := pick(r, maintainer, colleague), pull.Info().HeadSHA
		w.say(pull, who, "/approve"+pick(r, "", "", " "+head, " "+head[:8]), head)
		w.did(approved, name(pull), "by", who)
	})
	approveAsOutsider = onProposal(func(w *world, r *rand.Rand, pull *githubsim.Pull) {
		head := pull.Info().HeadSHA
		w.say(pull, outsider, "/approve"+pick(r, "", " "+head), head)
		w.did(outsiderApproved, name(pull))
	})
	// The maintainer still has the old head on screen.
	approveUnseen = onProposal(func(w *world, r *rand.Rand, pull *githubsim.Pull) {
		seen := pull.Info().HeadSHA
		w.push(r, pull)
		w.sim.Advance(2 * time.Second)
		w.say(pull, maintainer, "/approve", seen)
		w.did(approvedUnseen, name(pull))
	})
	cancel = onProposal(func(w *world, _ *rand.Rand, pull *githubsim.Pull) {
		for _, v := range w.votes[pull] {
			if !v.withdrawn {
				must(pull.Comment(v.who, "/approve cancel"))
				v.withdrawn, v.cancelled = true, true
				w.did(cancelled, name(pull), "by", v.who)
			}
		}
	})
	orderBump = onProposal(func(w *world, r *rand.Rand, pull *githubsim.Pull) {
		who, command := pick(r, maintainer, maintainer, outsider), "/bump "+pick(r, "patch", "minor", "major")
		must(pull.Comment(who, command))
		w.did(bumpOrdered, name(pull), command, "by", who)
	})
	// Someone takes an approval out of a comment, or puts one into the maintainer's mouth.
	editComment = onProposal(func(w *world, _ *rand.Rand, pull *githubsim.Pull) {
		if votes := w.votes[pull]; len(votes) > 0 {
			check(pull.EditComment(colleague, votes[0].comment, "Not yet."))
			votes[0].withdrawn = true
			w.did(commentEdited, name(pull), "to approve no longer")
			return
		}
		id := must(pull.Comment(maintainer, "Looks odd."))
		w.sim.Advance(pause)
		check(pull.EditComment(colleague, id, "/approve"))
		w.did(commentEdited, name(pull), "to approve")
	})
	pushToProposal = onProposal((*world).push)
	closeProposal  = onProposal(func(w *world, _ *rand.Rand, pull *githubsim.Pull) {
		check(pull.Close(maintainer))
		w.declined = true
		w.did(closed, name(pull))
	})
	pressButton = onProposal(func(w *world, r *rand.Rand, pull *githubsim.Pull) {
		method := anyMethod(r)
		if _, err := w.press(pull, maintainer, method); err != nil {
			w.tell("the button of %s does not work: %v", name(pull), err)
			return
		}
		w.did(buttonPressed, name(pull), method)
	})
	raceTheHead = onProposal(func(w *world, r *rand.Rand, pull *githubsim.Pull) {
		w.before(http.MethodPut, mergePath, func() {
			if pull.Info().Open {
				w.sim.Advance(2 * time.Second)
				w.did(headRaced)
				w.push(r, pull)
			}
		})
	})
)

func raceTheBase(w *world, _ *rand.Rand) {
	w.before(http.MethodPut, mergePath, func() {
		w.commit(w.home, colleague, "main", files{templateFile: template(w.next())})
		w.did(baseRaced)
	})
}

func (w *world) push(r *rand.Rand, pull *githubsim.Pull) {
	file := pick(r, "charts/app/README.md", "charts/app/README.md", "NOTES.md")
	w.commit(w.home, colleague, pull.Info().HeadRef, files{file: strings.Repeat("More.\n", w.next())})
	w.pushedTo[pull] = true
	if w.tell("colleague pushes %s to %s", file, name(pull)); len(w.votes[pull]) > 0 {
		w.counts[pushedLate]++
	}
}

func demote(w *world, _ *rand.Rand) {
	w.home.Grant(colleague, "read")
	w.allowed[colleague] = false
	w.did(demoted, colleague)
}
