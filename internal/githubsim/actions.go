package githubsim

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// ActionsBot is the account that every workflow's token acts as.
const ActionsBot = actionsAppSlug + "[bot]"

const (
	workflowHourlyLimit = 1000
	longestJob          = 6 * time.Hour
)

// Actions is a repository's settings for workflows, and what its server does with the events of their tokens.
type Actions struct {
	// OpensPulls is "Allow GitHub Actions to create and approve pull requests", which is off at first.
	OpensPulls bool
	// LikeEnterpriseServer starts no run for a pull request of a workflow's token. On github.com such a run awaits approval.
	LikeEnterpriseServer bool
}

// WorkflowEvent is an event that starts the workflows which listen for it.
type WorkflowEvent struct {
	Name, Action, Sender string
	// Payload is what GITHUB_EVENT_PATH holds.
	Payload []byte
}

// SetActions changes the settings, and has TakeWorkflowEvents return what happens from now on.
func (r *Repo) SetActions(settings Actions) {
	defer r.s.lock()()
	r.actions = &settings
}

// TakeWorkflowEvents returns the events since its last call. Those that a workflow's token caused start no workflow, and are left out.
func (r *Repo) TakeWorkflowEvents() []WorkflowEvent {
	defer r.s.lock()()
	events := r.workflowEvents
	r.workflowEvents = nil
	return events
}

func (r *Repo) noteForWorkflows(event, action string, by *account, payload func(envelopeJSON) []byte) {
	// The checks of Actions itself start none either, which leaves workflow_run.
	if r.actions != nil && by.name() != ActionsBot && event != "check_run" && event != "check_suite" {
		r.workflowEvents = append(r.workflowEvents, WorkflowEvent{event, action, by.name(), payload(envelopeJSON{Action: action, Repository: r.json(), Sender: r.s.userJSON(by)})})
	}
}

// WorkflowToken returns the GITHUB_TOKEN of a new job, and a function that ends the job. The permissions are
// spelt as in a workflow, such as {"pull-requests": "write"}. No key gives it Workflows, Administration or Members.
func (r *Repo) WorkflowToken(granted map[string]string) (secret string, end func()) {
	defer r.s.lock()()
	held := permissions{"metadata": levelRead}
	for _, name := range []string{"actions", "checks", "contents", "issues", "packages", "pages", "pull-requests", "statuses"} {
		if granted[name] != "" {
			held[strings.ReplaceAll(name, "-", "_")] = level(granted[name])
		}
	}
	secret = "ghs_" + rand.Text()
	on := &installation{account: r.owner, selected: map[string]bool{strings.ToLower(r.name): true}, permissions: held}
	r.s.tokens[secret] = &token{account: r.s.user(ActionsBot), installation: on, permissions: held, repos: []*Repo{r}, expires: r.s.Now().Add(longestJob)}
	return secret, func() {
		defer r.s.lock()()
		delete(r.s.tokens, secret)
	}
}

// WorkflowRequests returns how much the repository's workflows have used of their present hour's limit.
func (r *Repo) WorkflowRequests() int {
	defer r.s.lock()()
	if b := r.s.budgets[r.workflowBudget()]; b != nil && r.s.Now().Before(b.reset) {
		return b.used
	}
	return 0
}

func (r *Repo) workflowBudget() string { return fmt.Sprint("workflows of ", r.id) }

func (c caller) isWorkflow() bool { return c.installation != nil && c.account.name() == ActionsBot }

// app returns the App that the caller's check runs belong to.
func (c caller) app() int64 {
	if c.isWorkflow() {
		return actionsAppID
	}
	return appID
}

func (c *call) mayOpenPulls() error {
	if c.who.isWorkflow() && (c.repo.actions == nil || !c.repo.actions.OpensPulls) {
		return refuse(http.StatusForbidden, "GitHub Actions is not permitted to create or approve pull requests.")
	}
	return nil
}

// startsFor says whether an event starts a workflow, and whether that run awaits approval.
func (r *Repo) startsFor(by *account, event, action string) (starts, awaitsApproval bool) {
	if by.name() != ActionsBot {
		return true, false
	}
	onGitHubCom := r.actions == nil || !r.actions.LikeEnterpriseServer
	return onGitHubCom && event == "pull_request" && slices.Contains([]string{"opened", "synchronize", "reopened"}, action), true
}
