package check

import (
	"cmp"
	"errors"
	"io/fs"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/depgraph"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/github"
)

// validate returns the mistakes in a repository's configuration, with the paths and pins that match nothing.
func validate(repo fs.FS) ([]error, error) {
	info, err := fs.Stat(repo, config.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if errors.Is(err, fs.ErrInvalid) || err == nil && (!info.Mode().IsRegular() || info.Size() > config.MaxBytes) {
		return []error{fault.Fixable("%s is not a regular file of at most %d KiB; make it one", config.Path, config.MaxBytes>>10)}, nil
	}
	data, readErr := fs.ReadFile(repo, config.Path)
	if err := cmp.Or(err, readErr); err != nil {
		return nil, err
	}
	file, err := config.Parse(config.Path, data)
	if err != nil {
		return []error{err}, nil //nolint:nilerr // the mistakes are the answer
	}
	_, problems, err := Configuration(repo, file)
	return problems, err
}

// Configuration returns the charts that a valid file covers, each path or pin of it that matches nothing, and each circle of dependencies.
func Configuration(repo fs.FS, file *config.File) (dirs []string, problems []error, err error) {
	matches, problems, err := file.Locate(repo)
	for _, match := range matches {
		dirs = append(dirs, match.Dir)
		if _, err := source.ReadChart(repo, match.Dir, match.Pins); fault.IsFixable(err) {
			problems = append(problems, err)
		} else if err != nil {
			return nil, nil, err
		}
	}
	if err != nil {
		return nil, nil, err
	}
	graph, err := relate(repo, file, matches)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range graph.Order() {
		if circle := graph.Circle(name); circle != nil {
			problems = append(problems, circle)
		}
	}
	return dirs, problems, nil
}

// relate returns the graph of those of the charts that can be read.
func relate(repo fs.FS, file *config.File, matches []config.Match) (*depgraph.Graph, error) {
	var charts []depgraph.Chart
	for _, match := range matches {
		identity, err := source.ReadIdentity(repo, match.Dir)
		if err != nil {
			continue
		}
		declaration, err := depgraph.Read(repo, match.Dir)
		if err != nil {
			return nil, err
		}
		charts = append(charts, depgraph.Chart{Name: identity.Name, Dir: match.Dir, Declaration: declaration})
	}
	return depgraph.New(charts, file.Addresses()), nil
}

// ConfigAnnotations returns the lines of the repository's own configuration that an error is about.
func ConfigAnnotations(err error) []github.Annotation {
	var invalid *config.InvalidError
	if !errors.As(err, &invalid) || err.Error() != invalid.Error() {
		return nil
	}
	marks := make([]github.Annotation, len(invalid.Problems))
	for i, problem := range invalid.Problems {
		marks[i] = github.Annotation{Path: invalid.File, Line: problem.Line, Message: notes.Line(problem.Message)}
	}
	return marks
}
