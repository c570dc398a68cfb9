package migrate

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// script finds the runs of cr and of `helm push` in a step's shell script. Nothing is executed.
func (s scope) script(text string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		if s.step.left = added(s.step.left, "a script that is not bash"); mentionsReleaser.MatchString(text) {
			s.note("%s: the script cannot be read as bash, so any chart-releaser settings in it are not carried over", s.place)
		}
		return
	}
	env := maps.Clone(s.env)
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.DeclClause:
			assign(env, node.Args)
		case *syntax.CallExpr:
			if len(node.Args) == 0 {
				assign(env, node.Assigns)
				break
			}
			own := maps.Clone(env)
			assign(own, node.Assigns)
			words := make([]string, len(node.Args))
			for i, arg := range node.Args {
				words[i] = literal(env, arg.Parts)
			}
			s.command(words, own)
		}
		return true
	})
}

func assign(env map[string]string, assignments []*syntax.Assign) {
	for _, a := range assignments {
		if a.Name != nil && a.Value != nil {
			env[a.Name.Value] = literal(env, a.Value.Parts)
		}
	}
}

// literal returns a word's text, as far as it follows from known variables.
func literal(env map[string]string, parts []syntax.WordPart) string {
	var out strings.Builder
	for _, part := range parts {
		text := unknown
		switch part := part.(type) {
		case *syntax.Lit:
			text = part.Value
		case *syntax.SglQuoted:
			text = part.Value
		case *syntax.DblQuoted:
			text = literal(env, part.Parts)
		case *syntax.ParamExp:
			if part.Param != nil && part.Exp == nil && part.Repl == nil && part.Slice == nil && part.Index == nil && !part.Length && !part.Excl {
				if value, known := env[part.Param.Value]; known {
					text = value
				}
			}
		}
		out.WriteString(text)
	}
	return out.String()
}

func (s scope) command(words []string, env map[string]string) {
	// A function such as retry may stand before it.
	if i := slices.Index(words, "cr"); i > 0 && i+1 < len(words) && among("package upload index", words[i+1]) {
		words = words[i:]
	}
	if len(words) > 1 && among("bash sh", words[0]) && !strings.HasPrefix(words[1], "-") {
		words = words[1:]
	}
	if !s.nested {
		s.step.saw(words)
	}
	switch program := path.Base(words[0]); {
	case program == "ct" && len(words) > 1 && strings.HasPrefix(words[1], "lint"):
		s.lintCommand(words)
	case program == "cosign" && len(words) > 1 && words[1] == "sign" && len(s.registries) > 0:
		s.signed = &setting{place: s.place}
		if slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "--key") }) {
			s.signed.value = "key"
		}
	case !s.nested && slices.Contains(s.workflows, s.file) && program != "cr" && (strings.Contains(words[0], "/") || path.Ext(program) == ".sh"):
		s.scriptFile(path.Join(s.dir, words[0]), env)
	case program == "cr" || program == "chart-releaser":
		s.releaserCommand(words[1:], env)
	case program == "helm" && len(words) > 1 && words[1] == "push":
		for _, word := range words {
			if strings.HasPrefix(word, "oci://") {
				s.registries = append(s.registries, setting{word, s.place})
			}
		}
	}
}

// scriptFile reads a script of a workflow that has chart-releaser, for the settings that it gives that.
func (s scope) scriptFile(name string, env map[string]string) {
	s.step.releases = true
	data, err := fs.ReadFile(s.repo, name)
	if err != nil {
		s.note("%s: the script %s was not read, so chart-releaser's usual settings are assumed; check the names of releases and the branch", s.place, strings.ReplaceAll(name, unknown, "…"))
		return
	}
	s.note("%s: only the calls of cr and helm push in %s are carried over; the rest of it was not read", s.place, name)
	s.nested, s.place, s.env = true, name, env
	s.script(string(data))
}

func (s scope) releaserCommand(words []string, env map[string]string) {
	var verb string
	var operands []string
	for i := 0; i < len(words); i++ {
		word := words[i]
		switch {
		case !strings.HasPrefix(word, "-") && verb == "":
			verb = word
			if !among("package upload index", verb) {
				return
			}
			continue
		case !strings.HasPrefix(word, "-"):
			operands = append(operands, word)
			continue
		}
		name, value, given := splitFlag(word, verb)
		if !given && among(valued, name) && i+1 < len(words) {
			i++
			value = words[i]
		} else if !given {
			value = "true"
		}
		s.flag(name, value)
	}
	if verb == "" {
		return
	}
	s.ran(env)
	s.indexes = s.indexes || verb == "index"
	for _, operand := range operands {
		if verb == "package" {
			s.chartsAt(operand)
		} else if strings.Contains(operand, unknown) {
			s.note("%s: some arguments of cr %s are worked out when the workflow runs, and are not carried over", s.place, verb)
		}
	}
}

// splitFlag reads --name, --name=value, -n, -nvalue and -n=value.
func splitFlag(word, verb string) (name, value string, given bool) {
	if long, ok := strings.CutPrefix(word, "--"); ok || len(word) < len("-n") {
		return strings.Cut(long, "=")
	}
	names := map[byte]string{'o': "owner", 'r': "git-repo", 't': "token", 'b': "git-base-url", 'u': "git-upload-url", 'p': "package-path", 'i': "index-path", 'c': "commit"}
	if verb == "index" {
		names['c'] = "charts-repo"
	}
	name = names[word[1]]
	if name == "" {
		name = word[:2]
	}
	return name, strings.TrimPrefix(word[2:], "="), len(word) > len("-n")
}
