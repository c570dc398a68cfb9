package migrate

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/text"
)

// setting is a value with the place that it was found at.
type setting struct{ value, place string }

// settings holds chart-releaser's settings by the names of its flags.
type settings map[string]setting

// The settings that take no value on a command line, and all the others.
const (
	switches = "sign generate-release-notes make-release-latest skip-existing packages-with-index push pr"
	valued   = "owner git-repo token git-base-url git-upload-url package-path key keyring passphrase-file commit " +
		"release-name-template release-notes-file pages-branch pages-index-path index-path remote charts-repo config"
)

func among(names, name string) bool { return slices.Contains(strings.Fields(names), name) }

// releaser is how chart-releaser was run.
type releaser struct {
	// A flag beats a variable, which beats the file.
	flags, variables, file settings
	chartGlobs             []string
	registries             []setting
	// workflows are those that run it.
	workflows []string
	// indexes is set if anything updates the index, and pushes if the action does, which pushes it too.
	indexes, pushes bool
	// signed is cosign's step, with the key that it was given, if any.
	signed *setting
}

func (r *releaser) get(name string) (setting, bool) {
	for _, layer := range []settings{r.flags, r.variables, r.file} {
		if s, ok := layer[name]; ok {
			return s, true
		}
	}
	return setting{}, false
}

func (r *releaser) releases(dir string) bool {
	return slices.ContainsFunc(r.chartGlobs, func(glob string) bool { return config.Glob(glob).Matches(dir) })
}

// set records a value. Two runs that disagree cannot both be carried over.
func (d *drafter) set(layer settings, name string, s setting) {
	switch old, had := layer[name]; {
	case name == "token":
	case !among(switches+" "+valued, name):
		d.note("%s: %s is no setting of chart-releaser, and is not carried over", s.place, name)
	case had && old.value != s.value:
		d.note("%s: %s is %q here but %q at %s; only the latter is carried over", s.place, name, s.value, old.value, old.place)
	case !had:
		layer[name] = s
	}
}

// isUsed is unset if the repository does not use chart-releaser, though it may push to registries.
func (r *releaser) isUsed() bool { return len(r.workflows)+len(r.file) > 0 }

func (d *drafter) readReleaser() (*releaser, error) {
	r := &releaser{flags: settings{}, variables: settings{}, file: settings{}}
	if err := d.readWorkflows(r); err != nil {
		return nil, err
	}
	names, err := fs.Glob(d.repo, "cr.*")
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !among(".json .toml .yaml .yml .properties .props .prop .hcl .tfvars .dotenv .env .ini", path.Ext(name))
	})
	if named, ok := r.flags["config"]; ok {
		if info, _ := fs.Stat(d.repo, path.Clean(named.value)); info == nil {
			d.note("%s: the settings file %s is not in the repository, so nothing in it is carried over", named.place, named.value)
			return r, nil
		}
		names = []string{path.Clean(named.value)}
	}
	if len(names) > 0 {
		return r, d.readFile(r, names[0])
	}
	return r, nil
}

func (d *drafter) readFile(r *releaser, name string) error {
	data, err := fs.ReadFile(d.repo, name)
	if err != nil {
		return err
	}
	data = text.Decode(data)
	values := map[string]any{}
	switch path.Ext(name) {
	case ".yaml", ".yml", ".json":
		var nodes map[string]yaml.Node // as written, so that a branch named 1.10 stays that
		err = yaml.Unmarshal(data, &nodes)
		for key, node := range nodes {
			if node.Alias != nil {
				node = *node.Alias
			}
			if node.Tag != "!!null" {
				values[key] = node.Value
			}
		}
	case ".toml":
		err = toml.Unmarshal(data, &values)
	default:
		err = errors.New("only YAML, JSON and TOML are read")
	}
	if err != nil {
		return fault.Fixable("%s: %v; correct the file or remove it, and run init again", name, err)
	}
	d.readFrom(name)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		d.set(r.file, strings.ToLower(key), setting{fmt.Sprint(values[key]), name})
	}
	return nil
}

// value returns a setting, or "" with a note if only a running workflow knows it.
func (d *drafter) value(r *releaser, name string) string {
	s, _ := r.get(name)
	if strings.Contains(s.value, unknown) {
		d.note("%s: %s is worked out when the workflow runs, so it is not carried over; set it by hand", s.place, name)
		return ""
	}
	return s.value
}

func (d *drafter) enabled(r *releaser, name string, fallback bool) bool {
	value := d.value(r, name)
	if value == "" {
		return fallback
	}
	on, err := strconv.ParseBool(value)
	if err != nil {
		s, _ := r.get(name)
		d.note("%s: %s is %q, neither true nor false, and is not carried over", s.place, name, value)
		return fallback
	}
	return on
}
