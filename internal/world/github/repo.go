package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/wire"
)

// Repo is one repository, with tokens that reach no other private one.
type Repo struct {
	ID            int64
	Name          config.RepoName
	URL           string
	DefaultBranch string
	Private       bool
	Archived      bool
	Fork          bool
	Bot           Bot

	app *App
	// Either access holds the App's tokens, or token is a user's. A public repository is read with neither.
	access      *access
	token       string
	read, write *gh.Client
	owner, name string
	reruns      []git.OID
}

// Open returns a repository that the App is installed on, under its present
// name. Otherwise the error is ErrNotInstalled.
func (a *App) Open(ctx context.Context, name config.RepoName) (*Repo, error) {
	access, err := a.accessTo(ctx, name)
	if err != nil {
		return nil, err
	}
	repo, err := a.describe(ctx, name, access, a.as(access.read))
	if errors.Is(err, ErrNotInstalled) {
		// Only the installation can say so. If it is still there, new tokens get one more try.
		a.forget(name)
		if access, err = a.accessTo(ctx, name); err != nil {
			return nil, err
		}
		if repo, err = a.describe(ctx, name, access, a.as(access.read)); errors.Is(err, ErrNotInstalled) {
			return nil, fault.Passing(fmt.Errorf("GitHub does not show %s, though the App is installed on it", name), 0)
		}
	}
	if err != nil {
		return nil, err
	}
	repo.write = a.as(access.write)
	return repo, nil
}

// OpenPublic returns a public repository that the App is not installed on, for reading only.
func (r *Repo) OpenPublic(ctx context.Context, name config.RepoName) (*Repo, error) {
	repo, err := r.app.describe(ctx, name, nil, r.read)
	var refusal *Refusal
	if errors.As(err, &refusal) {
		// An organisation with an IP allow list refuses our token, but not the public.
		const anonymous = -1
		return r.app.describe(ctx, name, nil, r.app.client(anonymous, cacheTransport{r.app.replies, r.app.network, r.app.now}))
	}
	return repo, err
}

func (a *App) describe(ctx context.Context, name config.RepoName, access *access, client *gh.Client) (*Repo, error) {
	info, _, err := client.Repositories.Get(ctx, name.Owner(), name.Name())
	err = classify("read the repository", err)
	if errors.Is(err, ErrNotFound) || err == nil && (!name.Is(config.RepoName(info.GetFullName())) || access == nil && info.GetPrivate()) {
		return nil, ErrNotInstalled
	}
	if err != nil {
		return nil, err
	}
	bot, err := a.botUser(ctx, client)
	if err != nil {
		return nil, err
	}
	name = config.RepoName(info.GetFullName())
	return &Repo{
		ID: info.GetID(), Name: name, URL: info.GetHTMLURL(), DefaultBranch: info.GetDefaultBranch(),
		Private: info.GetPrivate(), Archived: info.GetArchived(), Fork: info.GetFork(), Bot: bot,
		app: a, access: access, read: client, owner: name.Owner(), name: name.Name(),
	}, nil
}

// Identity returns the repository as another's consent names it.
func (r *Repo) Identity() config.RepoIdentity { return config.RepoIdentity{Name: r.Name, ID: r.ID} }

// Remote returns the repository's git remote.
func (r *Repo) Remote() git.Remote {
	remote := git.Remote{URL: r.app.web.JoinPath(string(r.Name) + ".git").String(), Unattended: true}
	remote.Login = func(ctx context.Context, write bool) (string, string, error) {
		if write && r.IsRehearsal() {
			return "", "", errRehearsal
		}
		if r.access == nil {
			return "x-access-token", r.token, nil
		}
		secret, err := r.access.token(write).get(ctx)
		if err != nil {
			return "", "", err
		}
		return "x-access-token", secret.value, nil
	}
	if r.access == nil {
		return remote
	}
	remote.Refused = func(ctx context.Context, write bool, tries int) (again bool) {
		token := r.access.token(write)
		secret, err := token.get(ctx)
		if err == nil && secret.isYoung(r.app.now()) && (!write || token.scope.Permissions["contents"] == "write") && tries <= len(tokenPauses) {
			return wire.Sleep(ctx, tokenPauses[tries-1]) == nil
		}
		r.access.read.expire()
		r.access.write.expire()
		r.app.forget(r.Name)
		return false
	}
	return remote
}

// Reach says, as a clause, what must be so for the present credentials to get at another repository.
func (r *Repo) Reach() string {
	if r.access == nil {
		return fmt.Sprintf("the token in %s, or the App in %s, has access to it, which a workflow's own token never has", OtherTokenVariable, AppIDVariable)
	}
	return "the App is installed on it"
}

// CommitURL returns where people see a commit.
func (r *Repo) CommitURL(commit git.OID) string { return r.URL + "/commit/" + string(commit) }

func (r *Repo) path(format string, args ...any) string {
	return repoPath(r.Name) + "/" + fmt.Sprintf(format, args...)
}

// Config reads the configuration on the default branch. It returns nil if there is none.
func (r *Repo) Config(ctx context.Context) (*config.File, error) { return r.ConfigAt(ctx, "") }

// ConfigAt is Config for one commit.
func (r *Repo) ConfigAt(ctx context.Context, commit git.OID) (*config.File, error) {
	file, _, _, err := r.read.Repositories.GetContents(ctx, r.owner, r.name, config.Path, &gh.RepositoryContentGetOptions{Ref: string(commit)})
	if reply, ok := errors.AsType[*gh.ErrorResponse](err); ok && commit != "" && strings.HasPrefix(reply.Message, "No commit found") {
		return nil, fault.Passing(fmt.Errorf("read %s: GitHub does not show commit %s yet", config.Path, commit.Short()), 0)
	}
	if err = classify("read "+config.Path, err); errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if parsed, known := r.app.configs.Get(file.GetSHA()); known {
		return parsed, nil
	}
	text := ""
	if file != nil {
		text, err = file.GetContent()
	}
	if file == nil || file.GetType() != "file" || err != nil {
		return nil, fault.Fixable("%s is not a regular file of at most %d KiB; make it one", config.Path, config.MaxBytes>>10)
	}
	parsed, err := config.Parse(config.Path, []byte(text))
	if err == nil && file.GetSHA() != "" {
		r.app.configs.Add(file.GetSHA(), parsed)
	}
	return parsed, err
}

// BranchTip returns a branch's last commit, or "" if there is no such branch.
func (r *Repo) BranchTip(ctx context.Context, branch string) (git.OID, error) {
	var ref gh.Reference
	err := send(ctx, r.read, "read branch "+branch, http.MethodGet, r.path("git/ref/heads/%s", escapeRef(branch)), nil, &ref)
	var refusal *Refusal
	if errors.Is(err, ErrNotFound) || errors.As(err, &refusal) && refusal.Status == http.StatusConflict {
		return "", nil // 409: the repository is empty
	}
	return git.OID(ref.GetObject().GetSHA()), err
}
