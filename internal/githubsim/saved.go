package githubsim

import "time"

// These types are the format of github.json, which Save writes and Load reads. Recordings of old releases are kept in
// it, so fields may only be added. An account is named by its login, a commit by its SHA and a label by its name.

type savedServer struct {
	// URL is where the server was. Load puts its own in its place.
	URL           string
	LastID        int64
	Manifest      *Manifest
	Signed        []string
	Accounts      []savedAccount
	Installations []savedInstallation
	Repos         []savedRepo
}

type savedAccount struct {
	ID      int64
	Login   string
	Kind    accountKind
	Created time.Time
}

type savedInstallation struct {
	savedAct
	Selected    map[string]bool
	Permissions permissions
}

// savedAct is what nearly everything has: its id, who made it, and when.
type savedAct struct {
	ID int64
	By string `json:",omitempty"`
	At time.Time
}

type savedRepo struct {
	savedAct
	Name, DefaultBranch string
	Private             bool
	Pushed              time.Time
	Roles               map[string]string
	Refs                map[string]string
	Labels              map[string]int64
	Activity            []savedActivity
	Pulls               []savedPull     `json:",omitempty"`
	CheckRuns           []savedCheckRun `json:",omitempty"`
	Releases            []savedRelease  `json:",omitempty"`
	Site                *savedSite      `json:",omitempty"`
}

type savedActivity struct {
	savedAct
	Kind          activityKind
	Ref, From, To string
}

type savedPull struct {
	savedAct
	Title, Body, HeadRef, BaseRef    string
	Head, ShownBase                  string
	FinalBase, MergeCommit, MergedBy string `json:",omitempty"`
	Draft                            bool   `json:",omitempty"`
	Updated, Closed                  time.Time
	Revision                         int64
	Labels                           []string       `json:",omitempty"`
	Comments                         []savedComment `json:",omitempty"`
	Events                           []savedEvent   `json:",omitempty"`
	Reviews                          []savedReview  `json:",omitempty"`
}

type savedComment struct {
	savedAct
	Body      string
	Updated   time.Time
	Reactions []savedReaction `json:",omitempty"`
}

type savedReaction struct {
	savedAct
	Content string
}

type savedEvent struct {
	savedAct
	Kind          string
	Label, Commit string `json:",omitempty"`
}

type savedReview struct {
	savedAct
	State, Body, Commit string
}

type savedCheckRun struct {
	savedAct
	CheckRun
	AppID                  int64
	SHA                    string
	ExternalID, DetailsURL string `json:",omitempty"`
	Completed              time.Time
}

type savedRelease struct {
	savedAct
	releaseFields
	Published time.Time
}

type savedSite struct {
	Branch, Dir, Served string
	Mode                PagesMode
	Latest              *savedBuild
}

type savedBuild struct {
	savedAct
	Commit, Status, Failure string
	Updated                 time.Time
}
