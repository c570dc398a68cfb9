package workflow

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Filter narrows an event.
type Filter struct {
	Types          list
	Branches       list
	BranchesIgnore list `yaml:"branches-ignore"`
	Tags           list
	TagsIgnore     list `yaml:"tags-ignore"`
	Paths          list
	PathsIgnore    list `yaml:"paths-ignore"`
}

// list may be written as its one item.
type list []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *list) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = list{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

// NamesTags reports whether the filter speaks of tags. Unless it speaks of branches too, it then takes none of those.
func (f Filter) NamesTags() bool { return len(f.Tags)+len(f.TagsIgnore) > 0 }

// TakesBranch reports whether it lets a branch through.
func (f Filter) TakesBranch(branch string) bool {
	if f.Branches != nil {
		return f.Branches.has(branch)
	}
	return !f.BranchesIgnore.has(branch) && (f.BranchesIgnore != nil || !f.NamesTags())
}

func (f Filter) takesPaths(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return (f.Paths == nil || f.Paths.has(path)) && !f.PathsIgnore.has(path) })
}

// wildcards turns GitHub's patterns, once they are quoted, into regular expressions. ?, + and [] mean the same in both.
var wildcards = strings.NewReplacer(`\*\*/`, `(.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`, `\?`, `?`, `\+`, `+`, `\[`, `[`, `\]`, `]`, `\\\`, `\`, `\\`, ``)

// has lets the last pattern that matches decide. One that starts with ! says no.
func (l list) has(name string) (has bool) {
	for _, pattern := range l {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		if matches, _ := regexp.MatchString("^"+wildcards.Replace(regexp.QuoteMeta(pattern))+"$", name); matches {
			has = !excludes
		}
	}
	return has
}
