package config

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/edit"
)

// Pin is a place in a file that holds a version.
type Pin struct {
	File     PinFile   `yaml:"file" required:"true" doc:"The file, from the chart's directory."`
	Path     KeyPath   `yaml:"path" doc:"The value's path in YAML or JSON."`
	HCL      KeyPath   `yaml:"hcl" doc:"The attribute's path in HCL. Beside path, the HCL is that value."`
	Match    *Pattern  `yaml:"match" doc:"A regular expression whose groups are the versions. Beside path or hcl, it is matched in that value."`
	Marker   Word      `yaml:"marker" doc:"The NAME of comments that say chartwright: NAME on a version's line, or above it."`
	Value    Pinned    `yaml:"value" doc:"Whose version it is. By default the app's."`
	Follows  *Upstream `yaml:"follows" doc:"Another project whose version it is, with the keys of app but link."`
	DigestOf ImageName `yaml:"digest-of" doc:"The image whose digest it holds, as NAME or NAME:TAG, where {version} is the version without a v."`
}

var hclExtensions = []string{".tf", ".tfvars", ".tofu", ".hcl"}

// UnmarshalText reads FILE:PATH, where the file's name tells HCL from YAML and JSON, or FILE:/REGEXP/.
func (p *Pin) UnmarshalText(text []byte) error {
	*p = Pin{}
	file, place, ok := strings.Cut(string(text), ":")
	if !ok || p.File.UnmarshalText([]byte(file)) != nil {
		return fmt.Errorf("%q is not a pin; write FILE:PATH from the chart's directory, as in values.yaml:image.tag", text)
	}
	var err error
	place = strings.TrimSpace(place)
	switch {
	case len(place) > 2 && place[0] == '/' && place[len(place)-1] == '/':
		p.Match = &Pattern{}
		err = p.Match.UnmarshalText([]byte(place[1 : len(place)-1]))
	case slices.Contains(hclExtensions, path.Ext(file)):
		err = p.HCL.UnmarshalText([]byte(place))
	default:
		err = p.Path.UnmarshalText([]byte(place))
	}
	if err != nil {
		return fmt.Errorf("pin %q: %w", text, err)
	}
	return nil
}

// String names the pin. For one that UnmarshalText read, it is that text.
func (p Pin) String() string {
	parts := []string{string(p.File)}
	for _, keys := range []KeyPath{p.Path, p.HCL} {
		if !keys.IsZero() {
			parts = append(parts, keys.String())
		}
	}
	if p.Match != nil {
		parts = append(parts, "/"+p.Match.Regexp.String()+"/")
	}
	if p.Marker != "" {
		parts = append(parts, "marker "+string(p.Marker))
	}
	return strings.Join(parts, ":")
}

// Place returns where in its file the pin is.
func (p Pin) Place() edit.Place {
	place := edit.Place{Path: p.Path.Path, HCL: p.HCL.Path, Marker: string(p.Marker)}
	if p.Match != nil {
		place.Match = p.Match.Regexp
	}
	return place
}

// FollowsApp reports whether the pin moves with the app.
func (p Pin) FollowsApp() bool { return p.Follows == nil && p.Value != ChartVersion }

func (p Pin) problem() string {
	located := !p.Path.IsZero() || !p.HCL.IsZero() || p.Match != nil
	switch {
	case !located && p.Marker == "":
		return "says no place in the file; add path, hcl, match or marker"
	case located && p.Marker != "":
		return "has a marker beside another place; keep one"
	case p.Follows != nil && p.Value != "":
		return "has both value and follows; keep one"
	case p.DigestOf != "" && p.Value == ChartVersion:
		return "holds the chart's version, which has no image; remove digest-of"
	}
	return ""
}

// PinFile is a file's path from a chart's directory.
type PinFile string

// UnmarshalText cleans the path.
func (f *PinFile) UnmarshalText(text []byte) error {
	if len(text) == 0 || path.IsAbs(string(text)) {
		return fmt.Errorf("%q is not a path from the chart's directory; write one such as values.yaml", text)
	}
	*f = PinFile(path.Clean(string(text)))
	return nil
}

// KeyPath is a path through a file's keys.
type KeyPath struct{ edit.Path }

// UnmarshalText parses the path.
func (k *KeyPath) UnmarshalText(text []byte) (err error) {
	k.Path, err = edit.ParsePath(string(text))
	return err
}

// ImageName is an image's name, with a pattern for its tag unless that is the release's own.
type ImageName string

var imageName = regexp.MustCompile(`^([a-z0-9.-]+(:\d+)?/)?[a-z0-9][a-z0-9._/-]*(:[\w.-]*\{version\}[\w.-]*)?$`)

// UnmarshalText checks the form.
func (n *ImageName) UnmarshalText(text []byte) error {
	return matching(n, text, imageName, "an image; write its name alone, or with a tag such as :v{version}-alpine")
}

// At returns the image of a version, as its tag wrote it.
func (n ImageName) At(version bump.Version) string {
	name := string(n)
	if !strings.Contains(name, "{version}") {
		return name + ":" + strings.ReplaceAll(version.String(), "+", "_")
	}
	return strings.ReplaceAll(name, "{version}", strings.ReplaceAll(version.Bare(), "+", "_"))
}
