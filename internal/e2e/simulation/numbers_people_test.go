package simulation

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/githubsim"
)

// releaseOf publishes a release of a project, whose notes may plant a break.
func (w *world) releaseOf(project, number, target string, breaking bool) {
	release := githubsim.NewRelease{Tag: "v" + number, Target: target, Prerelease: strings.Contains(number, "-")}
	if breaking {
		release.Body = w.plant(upstreamRelease{project, number})
	}
	check(map[string]*githubsim.Repo{"app": w.home, "sidecar": w.sidecar}[project].PublishRelease(maintainer, release))
	w.did(map[bool]event{false: harmlessRelease, true: breakingRelease}[breaking], project, number)
}

func (w *world) plant(release upstreamRelease) (notes string) {
	w.broken[release] = w.step
	return "## Breaking changes\n- " + release.token() + "\n"
}

// nextApp moves on to the app's next patch, or to the release that its candidates announce.
func (w *world) nextApp() string {
	if w.candidate == 0 {
		w.newest[1]++
	}
	w.candidate, w.released = 0, w.home.Head("main")
	return w.newestApp()
}

func fixRelease(w *world, _ *rand.Rand)   { w.releaseOf("app", w.nextApp(), "", false) }
func breakRelease(w *world, _ *rand.Rand) { w.releaseOf("app", w.nextApp(), "", true) }

func candidateRelease(w *world, r *rand.Rand) {
	if w.candidate == 0 {
		w.newest[1]++
	}
	w.candidate++
	w.counts[candidateReleased]++
	w.releaseOf("app", fmt.Sprintf("%s-rc.%d", w.newestApp(), w.candidate), "", w.candidate == 1 || r.IntN(3) == 0)
}

// cutRelease comes from the commit of the release before, without what main has gained since.
func cutRelease(w *world, _ *rand.Rand) {
	base := w.released
	number := w.nextApp()
	w.released, w.notIn[number] = base, news(chartsAt(w.home, base)[0], chartsAt(w.home, "main")[0])
	w.counts[cutWithout]++
	w.releaseOf("app", number, base, false)
}

func lineRelease(w *world, r *rand.Rand) {
	w.backports++
	w.releaseOf("app", fmt.Sprint("2.0.", w.backports), lineBranch, r.IntN(2) == 0)
}

func sidecarRelease(w *world, r *rand.Rand) {
	w.sidecarMinor++
	w.releaseOf("sidecar", fmt.Sprint("1.0.", w.sidecarMinor), "", r.IntN(3) > 0)
}

// editNotes makes the app's newest release a breaking one after the fact.
func editNotes(w *world, _ *rand.Rand) {
	release := upstreamRelease{"app", w.newestApp()}
	if _, already := w.broken[release]; !already && w.candidate == 0 && w.newest[1] > 0 {
		check(w.home.EditRelease(maintainer, githubsim.NewRelease{Tag: "v" + release.number, Body: w.plant(release)}))
		w.did(notesEdited, release.number)
	}
}

// propose opens a pull request. An empty text removes a file.
func (w *world) propose(author, base, title, body string, changes files) *githubsim.Pull {
	branch, contents := fmt.Sprint("topic-", len(w.home.Pulls())), githubsim.Files{}
	for file, text := range changes {
		contents[file] = githubsim.File{Data: []byte(text), Delete: text == ""}
	}
	check(w.home.SetBranch(author, branch, w.home.Head(base)))
	must(w.home.Commit(author, branch, title, contents))
	return must(w.home.OpenPull(author, githubsim.NewPull{Head: branch, Base: base, Title: title, Body: body}))
}

// merge reports whether it worked. A person who merges has said yes, and over a failing check has accepted what that lists.
func (w *world) merge(pull *githubsim.Pull, who string) bool {
	screen, failed := w.screen(pull), w.lastCheck(pull).Conclusion == "failure"
	if _, err := pull.Merge(who, githubsim.Squash); err != nil {
		w.tell("%s cannot be merged: %v", name(pull), err)
		return false
	}
	if who != robot {
		w.yes[pull] = true
		if failed || isOurs(pull.Info().Author) && strings.Contains(screen, "has no room") {
			w.accepted[pull] += screen
		}
	}
	w.tell("%s merges %s %q", who, name(pull), pull.Info().Title)
	return true
}

// edit returns a change to some chart, with its token. kind is one of "harmless", "title", "footer" and "rename".
func (w *world) edit(r *rand.Rand, base, kind string) (token, title, body string, changes files) {
	token, dir := fmt.Sprintf("change%dz", w.next()), "charts/app/"
	if base == "main" && kind != "rename" && r.IntN(3) == 0 {
		dir = map[bool]string{false: dir, true: "charts/web/"}[w.group]
		dir = map[bool]string{false: dir, true: "charts/lib/"}[w.withLibrary && (!w.group || r.IntN(2) == 0)]
	}
	title, changes = "fix: "+token, files{dir + token + ".md": token + "\n"}
	switch kind {
	case "title":
		title, w.declared[token] = "fix!: "+token, true
	case "footer":
		body, w.declared[token] = "Details.\n\nBREAKING CHANGE: it needs a restart.", true
	case "rename":
		changes[valuesFile] = regexp.MustCompile(`key\d+`).ReplaceAllString(w.read(base, valuesFile), fmt.Sprint("key", w.serial))
		changes[templateFile] = settingTemplate(w.serial)
	}
	w.did(map[string]event{"harmless": harmlessChange, "title": declaredBreak, "footer": declaredBreak, "rename": silentBreak}[kind], token, "in", dir, "on", base)
	return token, title, body, changes
}

func landing(base string, kinds ...string) act {
	return func(w *world, r *rand.Rand) {
		_, title, body, changes := w.edit(r, base, pick(r, kinds...))
		w.merge(w.propose(colleague, base, title, body, changes), maintainer)
	}
}

var (
	harmless     = landing("main", "harmless")
	declareBreak = landing("main", "title", "footer")
	renameValue  = landing("main", "rename")
	changeLine   = landing(lineBranch, "harmless", "rename")
)

// raceTheMerge lands a change that the proposal's approver never saw.
func raceTheMerge(kind string) act {
	return func(w *world, r *rand.Rand) {
		w.before(http.MethodPut, mergePath, func() {
			token, title, body, changes := w.edit(r, "main", kind)
			w.raced = append(w.raced, token)
			w.merge(w.propose(colleague, "main", title, body, changes), maintainer)
			w.did(mergeRaced)
		})
	}
}

// withApp returns main's files at the app's newest release.
func (w *world) withApp() files {
	if w.candidate > 0 {
		return files{}
	}
	return files{
		chartFile:  withField(w.read("main", chartFile), "appVersion", `"`+w.newestApp()+`"`),
		valuesFile: withField(w.read("main", valuesFile), "tag", "v"+w.newestApp()),
	}
}

func (w *world) differs(changes files) bool {
	return slices.ContainsFunc(keys(changes), func(file string) bool {
		data, _ := w.home.ReadFile("main", file)
		return string(data) != changes[file]
	})
}

// botEdit moves appVersion, the pin or both, and leaves the version alone.
func botEdit(w *world, r *rand.Rand) {
	changes := w.withApp()
	delete(changes, pick(r, "", "", "", chartFile))
	if w.differs(changes) {
		w.did(botEdited, keys(changes))
		w.merge(w.propose(robot, "main", "Update the app", "", changes), robot)
	}
}

// handBump raises the patch number, perhaps with the app, by a push or by a pull request that may or may not wait for its check.
func handBump(mergers ...string) act {
	return func(w *world, r *rand.Rand) {
		highest := "1.1.0"
		for _, v := range slices.Concat(slices.Collect(maps.Keys(w.origins)), slices.Collect(maps.Keys(w.foreign))) {
			if v.chart == "app" && compareVersions(v.number, highest) > 0 {
				highest = v.number
			}
		}
		changes := files{chartFile: w.read("main", chartFile)}
		if r.IntN(3) > 0 {
			maps.Copy(changes, w.withApp())
		}
		number, merger := parseVersion(highest).IncPatch().String(), pick(r, mergers...)
		changes[chartFile] = withField(changes[chartFile], "version", number)
		w.did(handBumped, number, "by", merger)
		if merger == "push" {
			w.commit(w.home, maintainer, "main", changes)
			return
		}
		pull := w.propose(colleague, "main", "Release "+number, "", changes)
		if r.IntN(3) > 0 {
			w.work(r)
			w.judgeShelves()
			w.sim.Advance(pause)
		}
		w.merge(pull, merger)
	}
}

// revertRelease takes the app's chart back to before its last version.
func revertRelease(w *world, _ *rand.Rand) {
	moves := w.home.Moves("main")
	present := field(w.read("main", chartFile), "version")
	for _, move := range slices.Backward(moves[2:]) {
		if field(w.read(move.After, chartFile), "version") != present {
			changes := files{chartFile: w.read(move.After, chartFile), valuesFile: w.read(move.After, valuesFile), templateFile: w.read(move.After, templateFile)}
			w.did(releaseReverted, present)
			w.merge(w.propose(colleague, "main", "Take the release back", "", changes), maintainer)
			return
		}
	}
}

// stamp has another pipeline publish the chart under a number that no commit has.
func stamp(w *world, _ *rand.Rand) {
	c := chartsAt(w.home, "main")[0]
	c.Metadata.Version = fmt.Sprintf("%d.0.0", 20+w.step)
	w.publishForeign(c)
	w.judgeShelves()
	w.did(stamped, c.Metadata.Version)
}

// onOpen acts on one of the open proposals, if there is one.
func onOpen(do func(*world, *rand.Rand, *githubsim.Pull)) act {
	return func(w *world, r *rand.Rand) {
		if open := w.openProposals(); len(open) > 0 {
			do(w, r, pick(r, open...))
		}
	}
}

func (w *world) comment(kind event, pull *githubsim.Pull, who, body string) {
	must(pull.Comment(who, body))
	w.did(kind, name(pull), fmt.Sprintf("%q by", body), who)
}

func (w *world) stop(pull *githubsim.Pull, what string) {
	if w.stops[pull] == nil {
		w.stops[pull] = map[string]bool{}
	}
	w.stops[pull][what] = true
}

// refuse notes that someone has said no to all that a proposal would add for users.
func (w *world) refuse(pull *githubsim.Pull) {
	for _, c := range chartsAt(w.home, pull.Info().HeadSHA) {
		v := version{c.Name(), c.Metadata.Version}
		if _, merged := w.origins[v]; merged {
			continue
		}
		// Only what the branch has not released yet is the proposal's own.
		for _, last := range chartsAt(w.home, pull.Info().BaseRef) {
			if old := w.archives[0][version{v.chart, last.Metadata.Version}]; old != nil && last.Name() == v.chart {
				for _, token := range news(old, c) {
					w.refused[v.chart+" "+token] = w.step
				}
			}
		}
	}
}

var (
	sayYes = onOpen(func(w *world, _ *rand.Rand, pull *githubsim.Pull) {
		head := pull.Info().HeadSHA
		w.say(pull, maintainer, "/approve "+head, head)
		w.screens[w.votes[pull][len(w.votes[pull])-1]] = w.screen(pull)
		w.did(saidYes, name(pull))
	})
	mistype = onOpen(func(w *world, r *rand.Rand, pull *githubsim.Pull) {
		w.comment(mistyped, pull, maintainer, pick(r, "/bump mayor", "/version 3", "/bmup major")+"\n/approve")
	})
	lower = onOpen(func(w *world, r *rand.Rand, pull *githubsim.Pull) {
		w.accepted[pull] += w.screen(pull)
		w.comment(overridden, pull, maintainer, "/bump "+pick(r, "patch", "patch", "minor"))
	})
	raise = onOpen(func(w *world, _ *rand.Rand, pull *githubsim.Pull) {
		w.comment(overridden, pull, maintainer, "/bump major")
	})
	dismiss = onOpen(func(w *world, r *rand.Rand, pull *githubsim.Pull) {
		if rows := regexp.MustCompile("(?m)^\\| breaking .*`(\\w+)` \\|$").FindAllStringSubmatch(w.screen(pull), -1); len(rows) > 0 {
			row := pick(r, rows...)
			w.accepted[pull] += row[0]
			w.comment(dismissed, pull, maintainer, "/dismiss "+row[1]+" it does not apply")
		}
	})
	holdIt = onOpen(func(w *world, _ *rand.Rand, pull *githubsim.Pull) {
		w.stop(pull, "a hold")
		w.comment(held, pull, colleague, "/hold")
	})
	object = onOpen(func(w *world, r *rand.Rand, pull *githubsim.Pull) {
		w.stop(pull, "an objection")
		w.comment(objected, pull, colleague, pick(r, "/approve cancel", "/remove-approve"))
	})
	label = onOpen(func(w *world, _ *rand.Rand, pull *githubsim.Pull) {
		w.stop(pull, "a label")
		check(pull.Label(colleague, stopLabel))
		w.did(labelled, name(pull))
	})
	relent = onOpen(func(w *world, _ *rand.Rand, pull *githubsim.Pull) {
		if w.stops[pull]["a label"] {
			check(pull.Unlabel(colleague, stopLabel))
		}
		clear(w.stops[pull])
		w.comment(relented, pull, colleague, "/hold cancel")
	})
	decline = onOpen(func(w *world, _ *rand.Rand, pull *githubsim.Pull) {
		w.refuse(pull)
		check(pull.Close(maintainer))
		w.did(declinedIt, name(pull))
	})
	botCloses = onOpen(func(w *world, r *rand.Rand, pull *githubsim.Pull) {
		check(pull.Close(staleBot))
		w.did(closedByBot, name(pull))
		if r.IntN(3) == 0 {
			return
		}
		check(w.home.DeleteBranch(staleBot, pull.Info().HeadRef))
		if len(w.stops[pull]) > 0 {
			w.refuse(pull)
		}
	})
	button = onOpen(func(w *world, _ *rand.Rand, pull *githubsim.Pull) {
		if w.merge(pull, maintainer) {
			w.did(buttonMerged, name(pull))
		}
	})
)

// lastMerged returns the pull request that set the version which main has, or nil.
func (w *world) lastMerged() *githubsim.Pull {
	return w.origins[version{"app", field(w.read("main", chartFile), "version")}].pull
}

func yank(w *world, _ *rand.Rand) {
	if pull := w.lastMerged(); pull != nil {
		w.comment(yankAsked, pull, maintainer, "/yank it crashes")
	}
}

// approveMerged answers the App's request for a person's word, if it has made one.
func approveMerged(w *world, _ *rand.Rand) {
	if pull := w.lastMerged(); pull != nil && strings.Contains(w.screen(pull), "/approve "+pull.Info().MergeCommit) {
		w.accepted[pull] += w.screen(pull)
		w.yes[pull] = true
		w.comment(approvedLate, pull, maintainer, "/approve "+pull.Info().MergeCommit)
	}
}

func askForRelease(w *world, _ *rand.Rand) {
	if pulls := w.home.Pulls(); len(pulls) > 0 && pulls[len(pulls)-1].Info().Merged {
		w.asked = true
		w.comment(releaseAsked, pulls[len(pulls)-1], maintainer, "/release")
	}
}

func toggleFreeze(w *world, _ *rand.Rand) {
	w.frozen = !w.frozen
	w.commit(w.home, maintainer, "main", files{configFile: w.configuration()})
	w.did(freezeToggled, w.frozen)
}

func registryFails(w *world, _ *rand.Rand) {
	if w.registry != nil {
		w.registry.down.Store(true)
		w.counts[registryDown]++
		w.tell("the registry is down")
	}
}

func registryReturns(w *world, _ *rand.Rand) {
	if w.registry != nil && w.registry.down.Swap(false) {
		w.tell("the registry is back")
	}
}
