package plan

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/decide/links"
	"github.com/chartwright/chartwright/internal/edit"
	"github.com/chartwright/chartwright/internal/fault"
)

// state is what a chart's files say before the release.
type state struct {
	name       string
	chartFile  string
	version    bump.Version
	deprecated bool
	// appText is the app's version as written, and app is that as a version, if it is one.
	appText string
	app     bump.Version

	pins []*pin
	// files holds every file in which a release sets something. One that is missing is nil.
	files map[string][]byte
}

// Identity is what a Chart.yaml says of itself.
type Identity struct {
	Name    string
	Version bump.Version
	// AppVersion is as written, and empty if it is missing.
	AppVersion string
	// VersionLine is where the version stands.
	VersionLine int
}

// ReadIdentity reads the content of a Chart.yaml. Errors call it file.
func ReadIdentity(file string, data []byte) (Identity, error) {
	var values [3]edit.Scalar
	for i, key := range []string{"name", "version", "appVersion"} {
		value, err := edit.GetYAML(data, edit.Key(key))
		if err != nil && !errors.Is(err, edit.ErrNotFound) {
			return Identity{}, fault.Fixable("%s: %w", file, err)
		}
		if value.Value == "" && key != "appVersion" {
			return Identity{}, fault.Fixable("%s has no %s; add one", file, key)
		}
		values[i] = value
	}
	version, err := bump.ParseVersion(values[1].Value)
	if err != nil {
		return Identity{}, fault.Fixable("%s:%d:%d: version %w; correct it", file, values[1].Line, values[1].Column, err)
	}
	return Identity{values[0].Value, version, values[2].Value, values[1].Line}, nil
}

func readState(repo fs.FS, req Request) (*state, error) {
	s := &state{files: map[string][]byte{}}
	chartFile, err := s.load(repo, path.Join(req.Dir, "Chart.yaml"))
	if err != nil {
		return nil, err
	}
	identity, err := ReadIdentity(chartFile, s.files[chartFile])
	if err != nil {
		return nil, err
	}
	s.name, s.chartFile, s.version, s.appText = identity.Name, chartFile, identity.Version, identity.AppVersion
	deprecated, _ := edit.GetYAML(s.files[chartFile], edit.Key("deprecated"))
	s.deprecated = slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(deprecated.Value))
	s.app, _ = bump.ParseVersion(s.appText)
	for _, settings := range req.Pins {
		pin, err := s.readPin(repo, req.Dir, settings)
		if err != nil {
			return nil, err
		}
		if s.pins = append(s.pins, pin); s.app.IsZero() && pin.FollowsApp() {
			s.app = pin.version()
		}
	}
	if s.app.IsZero() {
		s.app = req.Numbering.AppIn(s.version)
	}
	s.appText = cmp.Or(s.appText, s.app.String())
	return s, nil
}

// maxFileBytes is the largest file that Helm loads.
const maxFileBytes = 5 << 20

// load reads a file, and returns its path with links followed, so that an edit never replaces a link.
func (s *state) load(repo fs.FS, name string) (string, error) {
	found, err := links.Follow(repo, name)
	file, info := found.Path, found.Entry
	switch {
	case errors.As(err, new(*links.Refusal)):
		return "", fault.Fixable("%s leads out of the repository, or in a circle; point it at a file inside", name)
	case errors.Is(err, fs.ErrNotExist):
		return "", fault.Fixable("%s does not exist; check the path", name)
	case err != nil:
		return "", err
	case !info.Mode().IsRegular() || info.Size() > maxFileBytes:
		return "", fault.Fixable("%s is not a regular file of at most %d MiB; check the path", name, maxFileBytes>>20)
	}
	s.files[file], err = fs.ReadFile(repo, file)
	return file, err
}
