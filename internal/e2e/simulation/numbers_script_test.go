package simulation

import (
	"math/rand/v2"
	"slices"
)

var numberEvents []event

func countedForNumbers(name event) event {
	numberEvents = append(numberEvents, name)
	return name
}

var (
	withChannel     = countedForNumbers("story with a channel")
	withLine        = countedForNumbers("story with a maintenance line")
	withGroup       = countedForNumbers("story with a group")
	withLibrary     = countedForNumbers("story with a library")
	withFollowedPin = countedForNumbers("story with a followed pin")
	// These two depend on the machine, so a long run may lack them.
	withRegistry event = "story with a registry"
	withBucket   event = "story with a bucket"
	registryDown event = "outage of the registry"

	harmlessRelease   = countedForNumbers("harmless release")
	breakingRelease   = countedForNumbers("release with breaking notes")
	candidateReleased = countedForNumbers("release candidate")
	cutWithout        = countedForNumbers("release that lacks the last changes")
	notesEdited       = countedForNumbers("breaking notes edited in")
	harmlessChange    = countedForNumbers("harmless change")
	declaredBreak     = countedForNumbers("break in a title or a footer")
	silentBreak       = countedForNumbers("renamed value")
	mergeRaced        = countedForNumbers("change during a merge")
	botEdited         = countedForNumbers("bot's edit of the app's version")
	handBumped        = countedForNumbers("hand bump")
	releaseReverted   = countedForNumbers("revert of a release")
	stamped           = countedForNumbers("version that no commit has")

	saidYes       = countedForNumbers("approval")
	approvedLate  = countedForNumbers("approval of a held version")
	mistyped      = countedForNumbers("mistyped choice beside an approval")
	overridden    = countedForNumbers("override")
	dismissed     = countedForNumbers("dismissal")
	held          = countedForNumbers("/hold")
	objected      = countedForNumbers("objection")
	labelled      = countedForNumbers("blocking label")
	relented      = countedForNumbers("no withdrawn")
	freezeToggled = countedForNumbers("freeze begun or ended")
	declinedIt    = countedForNumbers("proposal declined")
	closedByBot   = countedForNumbers("proposal closed by a bot")
	buttonMerged  = countedForNumbers("proposal merged by button")
	releaseAsked  = countedForNumbers("/release")
	yankAsked     = countedForNumbers("/yank")

	numberApproved  = countedForNumbers("merge on an approval")
	numberAutomatic = countedForNumbers("merge by auto-approve")
	numbered        = countedForNumbers("version judged at a destination")
	breakShown      = countedForNumbers("break under a number that shows it")
	breakAccepted   = countedForNumbers("break under a number that a person chose")
	refusalLifted   = countedForNumbers("refused thing published on a person's yes")
	withheld        = countedForNumbers("version held to the end")
	yanked          = countedForNumbers("version gone from an index")
)

// numberPlot is a way in which a number could lie or a no be lost. needs turns on what it is about.
type numberPlot struct {
	needs features
	acts  []act
}

var (
	unattended = features{autoApprove: "patch", immediate: true}
	attended   = features{autoApprove: "none"}
)

var numberPlots = []numberPlot{
	{unattended, []act{breakRelease, turn, botEdit, turn, turn}},
	{unattended, []act{fixRelease, turn, sayYes, raceTheMerge("rename"), turn, fixRelease, turn, turn}},
	{unattended, []act{fixRelease, turn, sayYes, raceTheMerge("harmless"), turn, fixRelease, turn, turn}},
	{unattended, []act{breakRelease, turn, sayYes, turn, revertRelease, harmless, turn, turn, sayYes, turn}},
	{features{autoApprove: "patch", channel: true}, []act{candidateRelease, turn, sayYes, turn, fixRelease, turn, turn}},
	{unattended, []act{renameValue, turn, lower, turn, sayYes, turn, yank, turn, fixRelease, turn, turn}},
	{unattended, []act{fixRelease, turn, turn, yank, turn, fixRelease, turn, turn}},
	{features{}, []act{stamp, fixRelease, turn, sayYes, turn}},
	{features{}, []act{renameValue, handBump("push", robot, maintainer), turn, approveMerged, turn}},
	{features{}, []act{breakRelease, turn, handBump(robot, maintainer), turn, sayYes, turn}},
	{unattended, []act{harmless, turn, decline, fixRelease, turn, turn, sayYes, turn}},
	{unattended, []act{fixRelease, turn, decline, fixRelease, turn, turn}},
	{features{immediate: true}, []act{harmless, fixRelease, turn, decline, handBump(robot), turn}},
	{features{}, []act{fixRelease, turn, object, sayYes, turn, relent, turn}},
	{features{}, []act{fixRelease, turn, sayYes, holdIt, turn, relent, turn}},
	{unattended, []act{fixRelease, turn, label, turn, relent, turn}},
	{unattended, []act{fixRelease, turn, holdIt, botCloses, turn, turn}},
	{features{}, []act{toggleFreeze, fixRelease, turn, sayYes, turn, handBump("push"), turn, toggleFreeze, turn}},
	{features{}, []act{breakRelease, turn, lower, turn, declareBreak, breakRelease, turn, sayYes, turn}},
	{attended, []act{fixRelease, turn, raise, turn, sayYes, editNotes, turn}},
	{attended, []act{fixRelease, turn, mistype, turn}},
	{unattended, []act{declareBreak, turn, turn, dismiss, turn, sayYes, turn}},
	{features{autoApprove: "patch"}, []act{harmless, cutRelease, turn, turn}},
	{features{oci: true}, []act{turn, registryFails, fixRelease, turn, sayYes, turn, registryReturns, turn}},
	{features{oci: true, immediate: true}, []act{renameValue, turn, sayYes, turn, yank, turn, revertRelease, renameValue, turn, sayYes, turn}},
	{features{line: true}, []act{changeLine, lineRelease, turn, lower, turn, sayYes, turn, fixRelease, turn}},
	{features{follows: true, autoApprove: "patch", immediate: true}, []act{sidecarRelease, turn, turn, sayYes, turn, revertRelease, fixRelease, turn, turn}},
	{features{}, []act{fixRelease, turn, editNotes, button, turn}},
	{features{}, []act{harmless, askForRelease, turn, sayYes, turn}},
}

var numberAsides = []act{
	fixRelease, breakRelease, candidateRelease, cutRelease, lineRelease, sidecarRelease, editNotes, harmless, declareBreak, renameValue, changeLine,
	botEdit, handBump("push", robot, maintainer), revertRelease, sayYes, sayYes, lower, dismiss, holdIt, object, label, relent, decline, botCloses,
	button, yank, approveMerged, askForRelease, raceTheMerge("rename"), turn, turn,
}

func newNumbersScript(seed int) script {
	r := rand.New(rand.NewPCG(uint64(seed), 1))
	one := func(n int) bool { return r.IntN(n) == 0 }
	plot := numberPlots[(seed-1)%len(numberPlots)]
	f := plot.needs
	if f.autoApprove == "" {
		f.autoApprove, f.immediate = pick(r, "none", "patch", "minor"), f.immediate || one(2)
	}
	f.channel, f.line, f.group, f.withLibrary = f.channel || one(6), f.line || one(8), one(8), one(8)
	f.follows, f.oci, f.s3 = f.follows || one(6), f.oci || one(12), one(16)
	s := script{uses: f, loss: pick(r, 0, 0, 0.2, 0.5), deaf: one(2), gates: gates{ci: newGates(seed).ci}}
	acts := plot.acts
	if one(6) {
		acts = slices.Concat(acts, pick(r, numberPlots...).acts)
	}
	// The first round of seeds plays the plots as they are written.
	plain := seed <= len(numberPlots)
	if plain {
		s.loss = 0
	}
	for _, a := range acts {
		if one(5) && !plain {
			s.steps = append(s.steps, step{pick(r, numberAsides...), r.Uint64()})
		}
		if a == nil && one(6) && !plain {
			s.steps = append(s.steps, step{pick(r, faults...), r.Uint64()})
		}
		s.steps = append(s.steps, step{a, r.Uint64()})
	}
	return s
}
