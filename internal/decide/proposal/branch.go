package proposal

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/forge"
)

// A proposal's branch is chartwright/CHART or chartwright/group.GROUP, and then @BRANCH for a maintenance branch. It is stored.
const (
	branchPrefix = "chartwright/"
	groupPrefix  = "group."
	lineMark     = "@"
)

// IsBranch reports whether a branch is named as those of proposals are.
func IsBranch(name string) bool { return strings.HasPrefix(name, branchPrefix) }

// Branches names the branches of one release branch's proposals.
type Branches struct {
	// line is empty for the default branch, and lines holds all that are configured.
	line  config.Branch
	lines []config.Branch
}

// NewBranches returns the names for a line, or for the default branch if line is empty.
func NewBranches(file *config.File, line config.Branch) Branches {
	return Branches{line, file.Branches()}
}

var notInBranch = regexp.MustCompile(`[^\w-]`)

// escaped makes a name part of a branch. No two names give the same.
func escaped(name string) string {
	return notInBranch.ReplaceAllStringFunc(name, func(s string) string { return fmt.Sprintf("=%x", s) })
}

func lineSuffix(branch config.Branch) string {
	return lineMark + strings.ReplaceAll(string(branch), "/", escaped("/"))
}

func (b Branches) named(name string) string {
	if b.line != "" {
		name += lineSuffix(b.line)
	}
	return branchPrefix + name
}

// Chart returns the branch of a chart's own proposal.
func (b Branches) Chart(chart string) string { return b.named(escaped(chart)) }

// Group returns the branch of a group's proposal.
func (b Branches) Group(group config.Word) string { return b.named(groupPrefix + string(group)) }

// Owns reports whether a pull request is a proposal for this release branch. The
// default branch also has those of lines that are no longer configured, to close them.
func (b Branches) Owns(pull forge.Pull) bool {
	onLine := func(branch config.Branch) bool { return strings.HasSuffix(pull.HeadRef, lineSuffix(branch)) }
	switch {
	case !pull.Ours || !IsBranch(pull.HeadRef):
		return false
	case b.line != "":
		return onLine(b.line)
	}
	return !slices.ContainsFunc(b.lines, onLine)
}

// Entry returns what a proposal's marker has for a chart.
func (b Branches) Entry(pull forge.Pull, chart string) Entry {
	return ReadMarker(pull.Body).Of(chart, pull.HeadRef == b.Chart(chart))
}
