package config

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/bmatcuk/doublestar/v4"
)

// RepoName is a repository's OWNER/NAME.
type RepoName string

var repoName = regexp.MustCompile(`^[A-Za-z0-9][\w-]*/\.*[\w-][\w.-]*$`)

// UnmarshalText checks the form.
func (r *RepoName) UnmarshalText(text []byte) error {
	return matching(r, text, repoName, "a repository; write OWNER/NAME")
}

// Owner returns the account that owns the repository.
func (r RepoName) Owner() string { return path.Dir(string(r)) }

// Name returns the name without the owner.
func (r RepoName) Name() string { return path.Base(string(r)) }

// Key returns the name in lower case, since GitHub ignores case.
func (r RepoName) Key() string { return strings.ToLower(string(r)) }

// Is reports whether both name the same repository.
func (r RepoName) Is(other RepoName) bool { return r.Key() == other.Key() }

// Login is a user's name on GitHub.
type Login string

var login = regexp.MustCompile(`^[A-Za-z0-9][\w-]*$`)

// UnmarshalText checks the form, and drops a leading "@".
func (l *Login) UnmarshalText(text []byte) error {
	return matching(l, []byte(strings.TrimPrefix(string(text), "@")), login, "a user; write their login")
}

// Team is a team's ORG/SLUG.
type Team string

// UnmarshalText checks the form, and drops a leading "@".
func (t *Team) UnmarshalText(text []byte) error {
	return matching(t, []byte(strings.TrimPrefix(string(text), "@")), repoName, "a team; write ORG/TEAM")
}

// Org returns the team's organisation.
func (t Team) Org() string { return path.Dir(string(t)) }

// Slug returns the team's name in URLs.
func (t Team) Slug() string { return path.Base(string(t)) }

// Branch is a branch's name.
type Branch string

// DefaultPagesBranch is the branch that is published to, and accepted into, unless another is named.
const DefaultPagesBranch Branch = "gh-pages"

var (
	branchName = regexp.MustCompile(`^\w[\w.+-]*(/\w[\w.+-]*)*$`)
	refTrouble = regexp.MustCompile(`\.\.|\.$|\.lock(/|$)|^HEAD$`)
)

// UnmarshalText checks that git takes the name, and cannot read it as an option or a refspec.
func (b *Branch) UnmarshalText(text []byte) error {
	if refTrouble.Match(text) {
		return fmt.Errorf("%q is not a branch name that git allows", text)
	}
	return matching(b, text, branchName, "a branch name; use letters, digits and ._+-/")
}

func matching[T ~string](dst *T, text []byte, form *regexp.Regexp, what string) error {
	if !form.Match(text) {
		return fmt.Errorf("%q is not %s", text, what)
	}
	*dst = T(text)
	return nil
}

// Dir is a clean path from a repository's root that stays inside it.
type Dir string

// Root is a repository's top directory.
const Root Dir = "."

// UnmarshalText cleans the path.
func (d *Dir) UnmarshalText(text []byte) error {
	clean, err := insideRepository(string(text))
	for part := range strings.SplitSeq(strings.ToLower(clean), "/") {
		if part == ".git" || part == ".github" {
			return fmt.Errorf("%q is inside %s, where nothing is published; choose another directory", text, part)
		}
	}
	*d = Dir(clean)
	return err
}

func insideRepository(text string) (string, error) {
	clean := path.Clean(text)
	switch {
	case strings.Contains(text, `\`):
		return "", fmt.Errorf("%q has a backslash; separate directories with /", text)
	case text == "" || path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../"):
		return "", fmt.Errorf("%q is not inside the repository; write a path from its root, or . for the root", text)
	}
	return clean, nil
}

// Glob matches paths or names: * stays within a directory and ** does not.
type Glob string

// UnmarshalText cleans and checks the pattern.
func (g *Glob) UnmarshalText(text []byte) error {
	clean, err := insideRepository(string(text))
	if err == nil && !doublestar.ValidatePattern(clean) {
		err = fmt.Errorf("%q is not a valid glob; close every [ and {", text)
	}
	*g = Glob(clean)
	return err
}

// Matches reports whether the glob covers name.
func (g Glob) Matches(name string) bool { return doublestar.MatchUnvalidated(string(g), name) }

// Place is a directory on a branch.
type Place struct {
	Branch Branch
	Dir    Dir
}

// UnmarshalText reads BRANCH or BRANCH:DIR.
func (p *Place) UnmarshalText(text []byte) error {
	branch, dir, hasDir := strings.Cut(string(text), ":")
	if !hasDir {
		dir = string(Root)
	}
	return errors.Join(p.Branch.UnmarshalText([]byte(branch)), p.Dir.UnmarshalText([]byte(dir)))
}

func (p Place) String() string {
	if p.Dir == Root {
		return string(p.Branch)
	}
	return string(p.Branch) + ":" + string(p.Dir)
}

// WebURL is an http or https URL without a trailing slash.
type WebURL string

// UnmarshalText checks the URL. Its errors never repeat it, as it might hold a password.
func (w *WebURL) UnmarshalText(text []byte) error {
	u, err := url.Parse(string(text))
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		return errors.New("this is not a URL; write one such as https://charts.example.com")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return errors.New("the URL is published, so it cannot hold a user, a query or a fragment; remove them")
	}
	*w = WebURL(strings.TrimRight(u.String(), "/"))
	return nil
}

// Pattern is a regular expression in Go's syntax.
type Pattern struct{ Regexp *regexp.Regexp }

// UnmarshalText compiles the expression.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	p.Regexp, err = regexp.Compile(string(text))
	return err
}

// Constraint is a range of versions.
type Constraint struct{ Constraints *semver.Constraints }

// UnmarshalText parses the range.
func (c *Constraint) UnmarshalText(text []byte) (err error) {
	if c.Constraints, err = semver.NewConstraint(string(text)); err != nil {
		return fmt.Errorf("%q is not a range of versions; write one such as 0.3.x or \">=1.2 <2\"", text)
	}
	return nil
}

// Count is a number of people.
type Count int

// UnmarshalText refuses zero, which would release without anyone's approval.
func (c *Count) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(string(text))
	if err != nil || n < 1 {
		return fmt.Errorf("%q is not a number of people; write 1 or more", text)
	}
	*c = Count(n)
	return nil
}

// Age is a length of time.
type Age time.Duration

var age = regexp.MustCompile(`^(\d{1,4})([mhd])$`)

// UnmarshalText reads minutes, hours or days.
func (a *Age) UnmarshalText(text []byte) error {
	match := age.FindStringSubmatch(string(text))
	if match == nil {
		return fmt.Errorf("%q is not an age; write one such as 30m, 12h or 3d", text)
	}
	n, err := strconv.Atoi(match[1])
	*a = Age(time.Duration(n) * map[string]time.Duration{"m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}[match[2]])
	return err
}

// Word is a name that is safe in a branch and in a comment.
type Word string

var word = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,63}$`)

// UnmarshalText checks the form.
func (w *Word) UnmarshalText(text []byte) error {
	return matching(w, text, word, "a name; use up to 64 letters, digits, - and _")
}

// Label is what stands before the app's version in the chart's.
type Label string

var label = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]{0,31}\.?$`)

// UnmarshalText checks that a version can hold it.
func (l *Label) UnmarshalText(text []byte) error {
	return matching(l, text, label, "a label for a version; use a letter, then up to 31 letters, digits and -")
}
