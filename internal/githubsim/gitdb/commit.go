package gitdb

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Signature says who made a commit, and when.
type Signature struct {
	Name, Email string
	When        time.Time
}

// Commit is a commit with its whole history loaded. It never changes, and one
// store has one Commit for each SHA, so pointers can be compared.
type Commit struct {
	SHA               string
	Tree              *Tree
	Parents           []*Commit
	Author, Committer Signature
	// Message has no final line end.
	Message string

	// depth exceeds that of every ancestor.
	depth int
}

// Subject returns the message's first line.
func (c *Commit) Subject() string {
	subject, _, _ := strings.Cut(c.Message, "\n")
	return subject
}

// Commit loads a commit. It fails if anything reachable from it is missing.
func (o *Objects) Commit(sha string) (*Commit, error) {
	if c, ok := o.commits[sha]; ok {
		return c, nil
	}
	data, err := o.read("commit", sha)
	if err != nil {
		return nil, err
	}
	header, message, _ := strings.Cut(string(data), "\n\n")
	c := &Commit{SHA: sha, Message: strings.TrimRight(message, "\n")}
	for line := range strings.SplitSeq(header, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			if c.Tree, err = o.Tree(value); err != nil {
				return nil, err
			}
		case "parent":
			parent, err := o.Commit(value)
			if err != nil {
				return nil, err
			}
			c.Parents = append(c.Parents, parent)
			c.depth = max(c.depth, parent.depth+1)
		case "author":
			c.Author = parseSignature(value)
		case "committer":
			c.Committer = parseSignature(value)
		}
	}
	if c.Tree == nil {
		return nil, fmt.Errorf("commit %s has no tree", sha)
	}
	o.commits[sha] = c
	return c, nil
}

// Peel loads the commit that sha names, through any annotated tags.
func (o *Objects) Peel(sha string) (*Commit, error) {
	c, err := o.Commit(sha)
	if err == nil {
		return c, nil
	}
	tag, tagErr := o.read("tag", sha)
	if tagErr != nil {
		return nil, err
	}
	first, _, _ := strings.Cut(string(tag), "\n")
	return o.Peel(strings.TrimPrefix(first, "object "))
}

// Abbreviated returns the only commit whose SHA starts with prefix, or nil.
func (o *Objects) Abbreviated(prefix string) *Commit {
	if len(prefix) < 4 {
		return nil
	}
	var found *Commit
	for sha, c := range o.commits {
		if strings.HasPrefix(sha, prefix) {
			if found != nil {
				return nil
			}
			found = c
		}
	}
	return found
}

// WriteCommit stores a commit made from draft, whose SHA is ignored.
func (o *Objects) WriteCommit(draft Commit) (*Commit, error) {
	text := fmt.Appendf(nil, "tree %s\n", draft.Tree.SHA)
	for _, parent := range draft.Parents {
		text = fmt.Appendf(text, "parent %s\n", parent.SHA)
	}
	text = fmt.Appendf(text, "author %s\ncommitter %s\n\n%s\n",
		draft.Author.line(), draft.Committer.line(), strings.TrimRight(draft.Message, "\n"))
	sha, err := o.write("commit", text)
	if err != nil {
		return nil, err
	}
	return o.Commit(sha)
}

func (s Signature) line() string {
	clean := strings.NewReplacer("<", "", ">", "", "\n", "")
	return fmt.Sprintf("%s <%s> %d +0000", clean.Replace(s.Name), clean.Replace(s.Email), s.When.Unix())
}

func parseSignature(line string) Signature {
	name, rest, _ := strings.Cut(line, " <")
	email, rest, _ := strings.Cut(rest, "> ")
	stamp, _, _ := strings.Cut(rest, " ")
	// Like git, read a malformed date as the epoch.
	seconds, _ := strconv.ParseInt(stamp, 10, 64)
	return Signature{Name: name, Email: email, When: time.Unix(seconds, 0).UTC()}
}

// walk visits the tips and their ancestors once each, and does not go past a
// commit for which visit returns false. Nil tips are skipped.
func walk(tips []*Commit, visit func(*Commit) bool) map[*Commit]bool {
	seen := map[*Commit]bool{}
	for queue := slices.Clone(tips); len(queue) > 0; queue = queue[1:] {
		if c := queue[0]; c != nil && !seen[c] {
			seen[c] = true
			if visit(c) {
				queue = append(queue, c.Parents...)
			}
		}
	}
	return seen
}

func ancestors(tips ...*Commit) map[*Commit]bool {
	return walk(tips, func(*Commit) bool { return true })
}

// Contains reports whether other is c or one of its ancestors. A nil commit contains nothing.
func (c *Commit) Contains(other *Commit) bool {
	return walk([]*Commit{c}, func(at *Commit) bool { return at.depth > other.depth })[other]
}

// Since returns the commits that c contains and no base does, parents first.
func (c *Commit) Since(bases ...*Commit) []*Commit {
	old := ancestors(bases...)
	var commits []*Commit
	walk([]*Commit{c}, func(at *Commit) bool {
		if !old[at] {
			commits = append(commits, at)
		}
		return !old[at]
	})
	slices.SortStableFunc(commits, func(a, b *Commit) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), a.Committer.When.Compare(b.Committer.When))
	})
	return commits
}

// MergeBase returns the deepest common ancestor, or nil for unrelated histories.
func MergeBase(a, b *Commit) *Commit {
	ofA := ancestors(a)
	var best *Commit
	walk([]*Commit{b}, func(at *Commit) bool {
		if ofA[at] && (best == nil || at.depth > best.depth) {
			best = at
		}
		return !ofA[at]
	})
	return best
}

// ParentTree returns the first parent's tree, or nil for a root commit.
func (c *Commit) ParentTree() *Tree {
	if len(c.Parents) == 0 {
		return nil
	}
	return c.Parents[0].Tree
}
