package git

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Change is one path that differs between two commits.
type Change struct {
	Path     string
	Old, New Object
}

// Revision is a commit with what it changed against its first parent.
type Revision struct {
	Commit      OID
	Time        time.Time
	AuthorEmail string
	// CommitterEmail differs from it after an amendment or a rebase.
	CommitterEmail string
	Subject        string
	// Trailers holds the lines such as Signed-off-by that end its message.
	Trailers []string
	Merge    bool
	Changes  []Change
}

// Log returns the commits after `since` up to tip that touch the paths, newest
// first, along first parents. An empty `since` means from the start.
func (r *Repo) Log(ctx context.Context, since, tip OID, paths ...string) ([]Revision, error) {
	revisions := string(tip) + "\n"
	if since != "" {
		revisions += "^" + string(since) + "\n"
	}
	return r.log(ctx, revisions, append([]string{"--"}, paths...))
}

// manyPaths is where git's time to match each entry of each tree against each path starts to show.
const manyPaths = 16

// FileLog is Log from the start for files, of which there may be thousands. Git's time grows with the number of paths
// times the size of their directories, so it is asked for the few directories that hold them all, and the rest is dropped here.
func (r *Repo) FileLog(ctx context.Context, tip OID, files []string) ([]Revision, error) {
	paths, wanted := slices.Clone(files), map[string]bool{}
	for _, file := range files {
		wanted[file] = true
	}
	for len(paths) > manyPaths {
		deepest := 0
		for _, name := range paths {
			deepest = max(deepest, strings.Count(name, "/"))
		}
		for i, name := range paths {
			if strings.Count(name, "/") == deepest {
				paths[i] = path.Dir(name)
			}
		}
		slices.Sort(paths)
		paths = slices.Compact(paths)
	}
	log, err := r.Log(ctx, "", tip, paths...)
	for i := range log {
		log[i].Changes = slices.DeleteFunc(log[i].Changes, func(change Change) bool { return !wanted[change.Path] })
	}
	return slices.DeleteFunc(log, func(entry Revision) bool { return len(entry.Changes) == 0 }), err
}

// Removals returns those of the commits that removed files, each with only its removals.
func (r *Repo) Removals(ctx context.Context, commits []OID) ([]Revision, error) {
	var revisions strings.Builder
	for _, commit := range commits {
		revisions.WriteString(string(commit) + "\n")
	}
	if revisions.Len() == 0 {
		return nil, nil
	}
	return r.log(ctx, revisions.String(), []string{"--no-walk", "--diff-filter=D"})
}

func (r *Repo) log(ctx context.Context, revisions string, options []string) ([]Revision, error) {
	out, err := r.run(ctx, call{
		args: append([]string{
			"log", "--first-parent", "--diff-merges=first-parent", "--root", "--raw", "--no-abbrev", "--no-renames",
			"--no-color", "-z", "--format=%H %ct %ae%n%ce%n%P%n%s%n%(trailers:only,unfold)", "--stdin",
		}, options...),
		stdin: strings.NewReader(revisions),
	})
	if err != nil {
		return nil, err
	}
	var log []Revision
	for fields := strings.Split(string(out), "\x00"); len(fields) > 1; {
		header, rest, _ := strings.Cut(fields[0], "\n")
		committer, rest, _ := strings.Cut(rest, "\n")
		parents, rest, _ := strings.Cut(rest, "\n")
		subject, trailers, _ := strings.Cut(rest, "\n")
		parts := strings.SplitN(header, " ", 3)
		if len(parts) != 3 {
			return nil, fmt.Errorf("git log: cannot read %q", header)
		}
		seconds, _ := strconv.ParseInt(parts[1], 10, 64)
		revision := Revision{Commit: OID(parts[0]), Time: time.Unix(seconds, 0), AuthorEmail: parts[2], CommitterEmail: committer, Subject: subject, Merge: strings.Contains(parents, " ")}
		revision.Trailers = strings.FieldsFunc(trailers, func(r rune) bool { return r == '\n' })
		revision.Changes, fields = rawChanges(fields[1:])
		log = append(log, revision)
	}
	return log, nil
}

// EmptyTree can stand for the parent of a first commit. Git knows it without storing it.
const EmptyTree OID = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// Diff returns the files that differ between two commits.
func (r *Repo) Diff(ctx context.Context, from, to OID) ([]Change, error) {
	out, err := r.run(ctx, call{args: []string{"diff-tree", "-r", "--raw", "--no-abbrev", "--no-renames", "-z", string(from), string(to)}})
	changes, _ := rawChanges(strings.Split(string(out), "\x00"))
	return changes, err
}

// rawChanges reads the leading pairs of ":MODE MODE ID ID STATUS" and a path.
func rawChanges(fields []string) (changes []Change, rest []string) {
	object := func(mode, id string) Object {
		if mode == "000000" {
			return Object{}
		}
		return Object{Mode(mode), OID(id)}
	}
	for len(fields) > 1 {
		raw, ok := strings.CutPrefix(strings.TrimPrefix(fields[0], "\n"), ":")
		parts := strings.Fields(raw)
		if !ok || len(parts) != 5 {
			break
		}
		changes = append(changes, Change{fields[1], object(parts[0], parts[2]), object(parts[1], parts[3])})
		fields = fields[2:]
	}
	return changes, fields
}

// MergeBase returns the best common ancestor of two commits, or "" if they have none.
func (r *Repo) MergeBase(ctx context.Context, a, b OID) (OID, error) {
	base, err := r.runForOID(ctx, call{args: []string{"merge-base", string(a), string(b)}})
	if exitedWith(err, 1) {
		return "", nil
	}
	return base, err
}

// CommitTime returns when a commit that was fetched was made.
func (r *Repo) CommitTime(ctx context.Context, commit OID) (time.Time, error) {
	out, err := r.run(ctx, call{args: []string{"show", "--no-patch", "--format=%ct", string(commit)}})
	seconds, _ := strconv.ParseInt(strings.TrimSpace(string(out)), 10, 64)
	return time.Unix(seconds, 0), err
}

// Contains reports whether commit is tip or one of its ancestors.
func (r *Repo) Contains(ctx context.Context, tip, commit OID) (bool, error) {
	if has, err := r.Has(ctx, commit); !has || tip == commit {
		return has, err
	}
	base, err := r.MergeBase(ctx, tip, commit)
	return base == commit, err
}
