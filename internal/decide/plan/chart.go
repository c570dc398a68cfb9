package plan

import (
	"errors"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

// MaxFileBytes is the largest file that Helm loads.
const MaxFileBytes = 5 << 20

// File is a file of the repository, under its path with links followed, so that an edit never replaces a link.
type File struct {
	Path string
	// Data is nil for a file that is missing.
	Data []byte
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

// Chart is what a chart's files say at one revision.
type Chart struct {
	Identity
	file       File
	deprecated bool
	pins       []pin
}

// NewChart reads a Chart.yaml.
func NewChart(file File) (Chart, error) {
	identity, err := ReadIdentity(file.Path, file.Data)
	deprecated, _ := edit.GetYAML(file.Data, edit.Key("deprecated"))
	return Chart{Identity: identity, file: file, deprecated: slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(deprecated.Value))}, err
}

// WithPin returns the chart with one more pin, whose values are in file. After an error it is the chart as it was.
func (c Chart) WithPin(settings config.Pin, file File) (Chart, error) {
	found, err := edit.Find(file.Path, file.Data, settings.Place())
	if errors.Is(err, edit.ErrNotFound) {
		return c, fault.Fixable("pin %s matches nothing in %s; add that key to the file, or correct the pin", settings, file.Path)
	}
	if err != nil {
		return c, fault.Fixable("pin %s: %s: %w", settings, file.Path, err)
	}
	c.pins = append(slices.Clip(c.pins), pin{Pin: settings, file: file, found: found})
	return c, nil
}

// App returns the app's version that the chart stands at, which may be zero. Where appVersion is
// no version, a pin may tell, and so may a chart's version that carries the app's.
func (c Chart) App(numbering bump.Numbering) bump.Version {
	app, _ := bump.ParseAppVersion(c.AppVersion)
	for _, pin := range c.pins {
		if app.IsZero() && pin.FollowsApp() {
			app = pin.version(app)
		}
	}
	if app.IsZero() {
		return numbering.AppIn(c.Version)
	}
	return app
}
