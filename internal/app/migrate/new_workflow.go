package migrate

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/text"
	"github.com/chartwright/chartwright/internal/decide/workflow"
	"github.com/chartwright/chartwright/internal/world/cosign"
	"github.com/chartwright/chartwright/internal/world/github"
)

// WorkflowPath is where the workflow that runs Chartwright goes.
const WorkflowPath = workflow.Dir + "/chartwright.yaml"

//go:embed new_workflow.yaml.tmpl
var workflowTemplate string

// helmDocsVersion is installed unless a README names the one that wrote it.
const helmDocsVersion = "1.14.2"

// newWorkflow is what the template is filled from.
type newWorkflow struct {
	Branches, Followed []string
	Action, Version    string
	Cron               string
	// OwnApp is set if the repository's releases move a chart, and OtherCI if it has checks that are not Actions.
	OwnApp, OtherCI          bool
	Pages, Packages, Keyless bool
	Cosign                   bool
	HelmDocs                 string
	Secrets                  []string
	Notes                    []string
}

// Workflow returns the workflow for a configuration, with notes on what it needs. release is this program's version.
func Workflow(repo fs.FS, file *config.File, o Options, release string) (_ []byte, notes []string, err error) {
	w := &newWorkflow{Branches: []string{o.DefaultBranch}, Action: "main"}
	if version, err := bump.ParseVersion(release); err == nil && !version.IsPrerelease() && !strings.Contains(release, "+") {
		w.Action, w.Version = release, release
	} else {
		w.note("this build is no release, so the workflow takes the latest; pin the action, and its version, to one")
	}
	w.note(`at Settings, Actions, General, turn on "Allow GitHub Actions to create and approve pull requests"`)
	polls := w.readCharts(repo, file, o.Origin)
	w.readDestinations(file, o.Origin)
	if err := w.readWorkflows(repo); err != nil {
		return nil, nil, err
	}
	// GitHub drops most runs on the hour. The minute differs between repositories, and is the same each time.
	sum := sha256.Sum256([]byte(o.Origin.Key()))
	if w.Cron = fmt.Sprintf("%d 6 * * *", 5+sum[0]%50); polls || w.OtherCI {
		w.Cron = strings.Replace(w.Cron, " 6 ", " * ", 1)
		w.note("it looks every hour for what starts no workflow; in a public repository, GitHub turns it off after 60 days without activity")
	}
	if len(w.Secrets) > 0 {
		w.note("add the secrets %s to the repository", text.List(w.Secrets, len(w.Secrets)))
	}
	parsed, err := template.New("").Delims("[[", "]]").Funcs(template.FuncMap{"list": flowList}).Parse(workflowTemplate)
	var out bytes.Buffer
	if err == nil {
		err = parsed.Execute(&out, w)
	}
	return out.Bytes(), w.Notes, err
}

// singleQuoted spares a pattern's backslashes the doubling that asYAML's quotes would need.
func singleQuoted(value string) string { return "'" + strings.ReplaceAll(value, "'", "''") + "'" }

func flowList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = singleQuoted(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func (w *newWorkflow) note(format string, args ...any) {
	w.Notes = added(w.Notes, fmt.Sprintf(format, args...))
}

func added(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// readCharts reports whether some release falls due with no event in this repository.
func (w *newWorkflow) readCharts(repo fs.FS, file *config.File, origin config.RepoName) (polls bool) {
	for _, c := range file.Charts {
		for _, line := range c.Lines {
			w.Branches = added(w.Branches, strings.ReplaceAll(string(line.Branch), "+", `\+`))
		}
		for _, upstream := range c.Upstreams() {
			w.OwnApp = w.OwnApp || upstream.Repo.Is(origin)
			polls = polls || !upstream.Repo.Is(origin) || upstream.MinAge > 0 || upstream.From == config.FromTags
		}
		polls = polls || c.Images.Wait
	}
	matches, _, _ := file.Locate(repo) // validate says what is wrong with them
	for _, match := range matches {
		for _, command := range match.Generate {
			if !strings.HasPrefix(command.Run+" ", "helm-docs ") {
				w.note("in %s, add a step that installs what %q needs", WorkflowPath, text.Shorten(command.Run, 80))
				continue
			}
			readme, _ := fs.ReadFile(repo, path.Join(match.Dir, "README.md"))
			if footer := helmDocsFooter.FindSubmatch(readme); footer != nil && len(footer[1]) > 0 {
				w.HelmDocs = string(footer[1])
			}
			w.HelmDocs = cmp.Or(w.HelmDocs, helmDocsVersion)
		}
	}
	if len(file.Approval.Teams)+len(file.Proposal.Teams) > 0 {
		w.note("a workflow's token cannot see teams; give the run an App, with %s and CHARTWRIGHT_PRIVATE_KEY", github.AppIDVariable)
	}
	return polls
}

func (w *newWorkflow) readDestinations(file *config.File, origin config.RepoName) {
	for _, d := range file.Publish {
		if slices.ContainsFunc(d.Repositories(), func(name config.RepoName) bool { return !name.Is(origin) }) {
			w.Secrets = added(w.Secrets, github.OtherTokenVariable)
		}
		if d.SigningKey() != "" {
			w.Secrets = added(w.Secrets, "CHARTWRIGHT_SIGNING_KEY", "CHARTWRIGHT_SIGNING_PASSPHRASE")
		}
		switch {
		case d.Pages != nil:
			w.Pages = w.Pages || d.Pages.Repo.Is(origin)
		case d.S3 != nil:
			w.Secrets = added(w.Secrets, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
		case d.Directory != nil:
			w.note("a run cannot publish to the directory %s; publish to that directory of a branch with pages", d)
		case d.OCI.URL.Host() == "ghcr.io":
			w.Packages = true
		default:
			w.note("in %s, add a step that logs in to %s, such as docker/login-action", WorkflowPath, d.OCI.URL.Host())
		}
		if d.OCI == nil || d.OCI.Cosign == nil {
			continue
		}
		if w.Cosign, w.Keyless = true, w.Keyless || d.OCI.Cosign.IsKeyless(); !d.OCI.Cosign.IsKeyless() {
			w.Secrets = added(w.Secrets, cosign.KeyVariable, cosign.PasswordVariable)
		}
	}
}

// readWorkflows finds those whose end may let a proposal be merged, or which may have released the app with a token that starts nothing.
func (w *newWorkflow) readWorkflows(repo fs.FS) error {
	workflows, err := workflow.Read(repo)
	for _, other := range workflows {
		push, onPushes := other.On[workflow.Push]
		_, onPulls := other.On[workflow.PullRequest]
		_, onTargets := other.On[workflow.PullRequestTarget]
		_, onReleases := other.On[workflow.Release]
		tests := onPulls || onTargets || onPushes && push.TakesBranch("chartwright/chart")
		source, _ := fs.ReadFile(repo, other.Path) // it has just been read
		if other.Releases && other.Path != WorkflowPath {
			w.note("%s runs Chartwright already; keep only one of the two", other.Path)
		} else if other.Path != WorkflowPath && (tests || w.OwnApp && (push.NamesTags() || onReleases || makesReleases.Match(source))) {
			w.Followed = added(w.Followed, patternSpecial.ReplaceAllString(other.Name, `\$0`))
		}
	}
	w.OtherCI = slices.ContainsFunc([]string{".circleci", ".travis.yml", ".buildkite", "azure-pipelines.yml", "Jenkinsfile", "OWNERS"}, func(name string) bool {
		_, err := fs.Stat(repo, name)
		return err == nil
	})
	return err
}

// patternSpecial matches what GitHub reads as a pattern in a workflow's name.
var patternSpecial = regexp.MustCompile(`^!|[*+?\[\]]`)

// makesReleases matches the usual tools for that.
var makesReleases = regexp.MustCompile(`release-please|semantic-release|release-drafter|release-plz|goreleaser|changesets/action|gh release (create|edit)|gh-release|create-release|release-action`)
