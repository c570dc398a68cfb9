package git

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/wire"
)

// Remote is anything that git can fetch from.
type Remote struct {
	URL string
	// Login, if set, returns the credential for HTTP.
	Login func(ctx context.Context, write bool) (user, password string, err error)
	// Refused, if set, is called when the credential was not taken, and says whether to try again.
	Refused func(ctx context.Context, write bool, tries int) (again bool)
	// Unattended ignores the user's git configuration, never prompts and follows no redirect.
	Unattended bool
}

// UserRemote returns the remote that a person named. A credential in the URL
// is moved out of it, since git would repeat it in its children's arguments.
func UserRemote(address string) Remote {
	u, err := url.Parse(address)
	if err != nil || u.User == nil || u.Scheme != "http" && u.Scheme != "https" {
		return Remote{URL: address}
	}
	user := u.User.Username()
	password, hasPassword := u.User.Password()
	if !hasPassword && len(user) < minTokenLength {
		return Remote{URL: address}
	}
	u.User = nil
	return Remote{URL: u.String(), Login: func(context.Context, bool) (string, string, error) { return user, password, nil }}
}

// minTokenLength tells a token in a URL's user part from a name for a credential helper to complete.
const minTokenLength = 20

// ErrNoBranch means that the remote answered, and certainly has no such branch.
var ErrNoBranch = errors.New("no such branch")

// talk runs a command that reaches the remote. Only these commands know that
// objects can be had from it, so no other ever starts a fetch of its own.
func (r *Repo) talk(ctx context.Context, write bool, c call) error {
	c.config = append(c.config,
		setting{"remote.origin.url", r.remote.URL},
		setting{"remote.origin.promisor", "true"},
		setting{"remote.origin.partialCloneFilter", "blob:none"},
		setting{"protocol.version", "2"},
	)
	if r.remote.Unattended {
		c.config = append(c.config, setting{"http.followRedirects", "false"})
	}
	if err := r.route.apply(r.remote.URL, &c); err != nil {
		return err
	}
	for tries := 1; ; tries++ {
		err := r.try(ctx, write, c)
		failed, exited := errors.AsType[*Error](err)
		switch {
		case wire.Hangs(err):
			return fault.Passing(err, 0)
		case !exited:
			return err
		case !loginTrouble.MatchString(failed.Stderr) || r.remote.Refused == nil || !r.remote.Refused(ctx, write, tries):
			return fault.Passing(err, 0)
		}
		if input, ok := c.stdin.(io.Seeker); ok {
			_, _ = input.Seek(0, io.SeekStart) // it is text in memory
		}
	}
}

func (r *Repo) try(ctx context.Context, write bool, c call) error {
	if r.remote.Login != nil {
		user, password, err := r.remote.Login(ctx, write)
		if err != nil {
			return err
		}
		basic := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
		c.config = append(slices.Clip(c.config), setting{"http." + r.remote.URL + ".extraHeader", "Authorization: Basic " + basic})
	}
	ctx, stop := wire.Watch(ctx, r.remote.URL, r.overdue(wire.StallIn(ctx), write))
	defer stop()
	_, err := r.run(ctx, c)
	return err
}

// overdue is the deadline of a transfer by any protocol. A server may take minutes to begin a large one, and git to index it.
// A fetch has more time whenever its pack grows, while nothing shows how far a push has come.
func (r *Repo) overdue(stall time.Duration, write bool) func(time.Duration) error {
	var (
		size   int64 = -1
		lively time.Duration
		limit  = 4 * stall
	)
	if write {
		limit = 10 * stall
	}
	return func(waited time.Duration) error {
		if now := sizeOf(filepath.Join(r.dir, "objects", "pack")); size < 0 {
			size = now
		} else if now-size >= 1<<10 {
			size, lively, limit = now, waited, 10*stall
		}
		if waited-lively >= limit {
			return wire.Silent(r.remote.URL, limit)
		}
		return nil
	}
}

var loginTrouble = regexp.MustCompile(`Authentication failed|could not read Username|error: 40[134]|not found|denied`)

func fetchArgs(more ...string) []string {
	return append([]string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none"}, more...)
}

// Fetch brings a branch's whole history, without blobs, and returns its tip.
func (r *Repo) Fetch(ctx context.Context, branch string) (OID, error) { return r.fetch(ctx, branch) }

// FetchTip brings only a branch's last commit, without blobs.
func (r *Repo) FetchTip(ctx context.Context, branch string) (OID, error) {
	return r.fetch(ctx, branch, "--depth=1")
}

func (r *Repo) fetch(ctx context.Context, branch string, options ...string) (OID, error) {
	local := "refs/fetched/" + url.QueryEscape(branch)
	err := r.talk(ctx, false, call{args: fetchArgs(append(options, "origin", "+refs/heads/"+branch+":"+local)...)})
	var failed *Error
	if errors.As(err, &failed) && strings.Contains(failed.Stderr, "couldn't find remote ref refs/heads/"+branch) {
		return "", ErrNoBranch
	}
	if err != nil {
		return "", err
	}
	return r.runForOID(ctx, call{args: []string{"rev-parse", "--verify", local + "^{commit}"}})
}

// FetchCommit brings a commit and its history, unless it is here already.
func (r *Repo) FetchCommit(ctx context.Context, commit OID) error {
	if has, err := r.Has(ctx, commit); has || err != nil {
		return err
	}
	err := r.talk(ctx, false, call{args: fetchArgs("origin", "--", string(commit))})
	return err
}

// FetchBlobs brings the blobs that are missing, in one request.
func (r *Repo) FetchBlobs(ctx context.Context, blobs []OID) error {
	var missing strings.Builder
	for _, blob := range slices.Compact(slices.Sorted(slices.Values(blobs))) {
		has, err := r.Has(ctx, blob)
		if err != nil {
			return err
		}
		if !has {
			missing.WriteString(string(blob) + "\n")
		}
	}
	if missing.Len() == 0 {
		return nil
	}
	err := r.talk(ctx, false, call{
		args:   fetchArgs("--stdin", "origin"),
		stdin:  strings.NewReader(missing.String()),
		config: []setting{{"fetch.negotiationAlgorithm", "noop"}},
	})
	return err
}

var (
	// What servers say when they turn a push down by rule, as opposed to losing a race for the ref.
	refusedByRule = regexp.MustCompile(`GH0\d\d|protected branch|hook declined|push declined|refusing to|not allowed to|[Pp]ermission.* denied|Write access to repository not granted|archived`)
	remotePrefix  = regexp.MustCompile(`(?m)^remote: *|[ \t]+$`)
)

// LockedError is a push that failed because another writer held the branch's lock. It is passing.
type LockedError struct{ error }

func (e LockedError) Unwrap() error { return e.error }

// Push moves a branch forward to commit, or creates it. It never forces. After
// an error that is not fixable, the push may or may not have taken effect.
func (r *Repo) Push(ctx context.Context, commit OID, branch string) error {
	refspec := fmt.Sprintf("%s:refs/heads/%s", commit, branch)
	err := r.talk(ctx, true, call{args: []string{"push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "origin", refspec}})
	var failed *Error
	if errors.As(err, &failed) && refusedByRule.MatchString(failed.Stderr) {
		// The commit is new on each attempt, and nobody else has it.
		said := strings.ReplaceAll(remotePrefix.ReplaceAllString(failed.Stderr, ""), string(commit), "(commit)")
		return fault.Fixable("the push to branch %s was refused; allow this publisher to push to it. The server said:\n%s", branch, said)
	}
	if failed != nil && strings.Contains(failed.Stderr, ".lock") {
		return LockedError{err}
	}
	return err
}
