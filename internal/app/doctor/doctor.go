// Package doctor checks what the service needs, and gives the fix for whatever is wrong. It changes nothing.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/release"
	"github.com/chartwright/chartwright/internal/world/github"
)

// Status is a finding's weight.
type Status string

// The statuses. Only Failed keeps something from being released.
const (
	OK     Status = "ok"
	Warned Status = "warn"
	Failed Status = "fail"
)

// Check names what a finding is about. The names are part of the JSON output.
type Check string

// The checks.
const (
	Git           Check = "git"
	Credentials   Check = "credentials"
	Permissions   Check = "permissions"
	Installation  Check = "installation"
	Deliveries    Check = "deliveries"
	Configuration Check = "configuration"
	Consent       Check = "consent"
	Pages         Check = "pages"
)

// Finding is the result of one check. Unless it is OK, Detail ends with the fix.
type Finding struct {
	Check   Check  `json:"check"`
	Subject string `json:"subject,omitempty"`
	Status  Status `json:"status"`
	Detail  string `json:"detail"`
}

// Doctor is one run. Its Deps need no store.
type Doctor struct {
	GitHub *github.App
	// Job is only read through.
	Job release.Job
	// Polls is set if the service expects no deliveries.
	Polls    bool
	Findings []Finding
}

func (d *Doctor) find(check Check, subject string, status Status, format string, args ...any) {
	if finding := (Finding{check, subject, status, fmt.Sprintf(format, args...)}); !slices.Contains(d.Findings, finding) {
		d.Findings = append(d.Findings, finding)
	}
}

// Healthy reports whether nothing has failed.
func (d *Doctor) Healthy() bool {
	return !slices.ContainsFunc(d.Findings, func(f Finding) bool { return f.Status == Failed })
}

const reachFix = "check the GitHub URL, the proxy variables and --ca-file"

// Run checks the App, and then the named repositories, or all that are served.
func (d *Doctor) Run(ctx context.Context, repos []config.RepoName) {
	d.checkGit(ctx)
	settings, err := d.GitHub.Settings(ctx)
	switch {
	case errors.Is(err, github.ErrBadCredentials), errors.Is(err, github.ErrNotFound):
		d.find(Credentials, "", Failed, "%v; check the App's id, its private key, the GitHub URL and this machine's clock", err)
		return
	case err != nil:
		d.find(Credentials, "", Failed, "%v; %s", err, reachFix)
		return
	}
	d.find(Credentials, "", OK, "GitHub takes the key of %s", settings.URL)
	if _, err := d.GitHub.Serves(ctx, ""); errors.Is(err, github.ErrNoOwners) {
		d.find(Installation, "", Failed, "%v", err)
		return
	}
	d.checkPermissions(settings)
	d.checkDeliveries(ctx, settings)
	d.checkInstallations(ctx, settings)
	named := len(repos) > 0
	if !named {
		installed, err := d.GitHub.Repositories(ctx)
		if err != nil {
			d.find(Installation, "", Failed, "%v; %s", err, reachFix)
		}
		for _, repo := range installed {
			repos = append(repos, repo.Name)
		}
	}
	for _, name := range repos {
		d.checkRepository(ctx, name, named)
	}
}

const leastGit = "2.34"

var gitVersion = regexp.MustCompile(`\d+\.\d+`)

func (d *Doctor) checkGit(ctx context.Context) {
	out, err := exec.CommandContext(ctx, "git", "version").Output()
	version, _ := bump.ParseVersion(gitVersion.FindString(string(out)))
	if least, _ := bump.ParseVersion(leastGit); err != nil || least.Above(version) {
		d.find(Git, "", Failed, "git is missing or too old; put version %s or later on PATH", leastGit)
		return
	}
	d.find(Git, "", OK, "%s", strings.TrimSpace(string(out)))
}

// lacking returns the permissions that every repository needs, or that the App asks for, and that are not granted.
func lacking(granted, asked map[string]string) (names []string) {
	for _, need := range github.Needs() {
		if (!need.Optional || need.MetBy(asked) && !need.Advised()) && !need.MetBy(granted) {
			names = append(names, fmt.Sprintf("%s (%s)", need.Title, need.Level))
		}
	}
	return names
}

func (d *Doctor) checkPermissions(app github.Settings) {
	if names := lacking(app.Permissions, nil); len(names) > 0 {
		d.find(Permissions, "", Failed, "the App lacks %s; add that under Permissions & events in its settings, and accept it on each installation", strings.Join(names, ", "))
		return
	}
	d.find(Permissions, "", OK, "the App has all that it needs")
	for _, need := range github.Needs() {
		if need.Advised() && !need.MetBy(app.Permissions) {
			d.find(Permissions, "", Warned, "%s takes the permission %s (%s); add it under Permissions & events in the App's settings, and accept it on each installation",
				strings.ToLower(need.Reason), need.Title, need.Level)
		}
	}
}

func (d *Doctor) checkInstallations(ctx context.Context, app github.Settings) {
	installations, err := d.GitHub.Installations(ctx)
	switch {
	case err != nil:
		d.find(Installation, "", Failed, "%v; %s", err, reachFix)
	case len(installations) == 0:
		d.find(Installation, "", Failed, "the App is installed nowhere; install it at %s/installations/new", app.URL)
	}
	for _, in := range installations {
		account, names := in.Account.Login, lacking(in.Permissions, app.Permissions)
		switch served, _ := d.GitHub.Serves(ctx, account); {
		case !served:
			d.find(Installation, account, Warned, "it is not served; if it should be, add it to --owners")
		case in.SuspendedAt != nil:
			d.find(Installation, account, Failed, "it is suspended; unsuspend it at %s", in.URL)
		case len(names) > 0:
			d.find(Permissions, account, Failed, "the installation lacks %s; accept the App's new permissions at %s", strings.Join(names, ", "), in.URL)
		default:
			d.find(Installation, account, OK, "it is served")
		}
	}
}
