package simulation

// event is a kind of thing that a run counts when it really happens.
type event string

var events []event

func counted(name event) event {
	events = append(events, name)
	return name
}

var (
	wholeService = counted("story through the whole service")
	monorepo     = counted("story with a library chart")
	looked       = counted("look, outside the whole service")
	rested       = counted("look that the pulse cut short")

	appReleased   = counted("app release")
	backported    = counted("backport release")
	chartPushed   = counted("push to main")
	chartLanded   = counted("person's pull request merged")
	bumpedByHand  = counted("hand-made bump")
	versionReused = counted("old version set again")

	approved         = counted("approval")
	outsiderApproved = counted("approval by an outsider")
	approvedUnseen   = counted("approval just after an unseen push")
	cancelled        = counted("approval cancelled")
	bumpOrdered      = counted("/bump")
	commentEdited    = counted("comment edited")
	demoted          = counted("approver's role taken")
	pushedLate       = counted("push to an approved proposal")
	closed           = counted("proposal closed")
	buttonPressed    = counted("proposal merged by button")
	headRaced        = counted("push to a proposal during its merge")
	baseRaced        = counted("push to main during a merge")

	friendReleased = counted("release by a neighbour with consent")
	rogueReleased  = counted("release by a neighbour without consent")
	foreignWrite   = counted("foreign write to gh-pages")
	pushRaced      = counted("foreign write during the App's fetch or push")
	entryDropped   = counted("entry dropped by a foreign write")
	indexBroken    = counted("index made unreadable")
	siteLagged     = counted("site behind its branch after the App ran")

	deliveryLost      = counted("delivery lost")
	deliveryRepeated  = counted("delivery repeated")
	deliveryReordered = counted("delivery after a later one")
	failedBefore      = counted("5xx before the effect")
	failedAfter       = counted("5xx after the effect")
	rateLimited       = counted("rate limit")
	restarted         = counted("restart")
	killed            = counted("death in the middle of a look")
	dataDeleted       = counted("data directory deleted")

	heldByWorkflow = counted("approved proposal held by its workflow")
	runApproved    = counted("workflow run approved")
	runRepeated    = counted("workflow run repeated")
	queueLanded    = counted("proposal landed by the merge queue")

	mergedApproved  = counted("merge on an approval")
	mergedAutomatic = counted("merge by auto-approve")
	heldBack        = counted("merged version held for a new approval")
	published       = counted("entry added by the App")
	restored        = counted("entry put back by the App")
	announced       = counted("announcement")
	refused         = counted("other content refused")
)
