package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/edit"
	"github.com/chartwright/chartwright/internal/fault"
)

// slot is a place in a file that a release sets, with the value that it is to hold.
type slot struct {
	file  string
	path  edit.Path
	value string
	line  int
}

// state is what a chart's files say before the release.
type state struct {
	name    string
	version bump.Version
	// appText is the app's version as written, and app is that as a version, if it is one.
	appText string
	app     bump.Version

	appVersion slot
	pins       []slot
	files      map[string][]byte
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
	s.name, s.version, s.appText = identity.Name, identity.Version, identity.AppVersion
	s.app, _ = bump.ParseVersion(s.appText)
	s.appVersion = slot{file: chartFile, path: edit.Key("appVersion"), value: s.appText}
	for _, pin := range req.Pins {
		found, err := s.readPin(repo, req.Dir, pin)
		if err != nil {
			return nil, err
		}
		s.pins = append(s.pins, found)
		if version := splitPin(found.value, bump.Version{}).version; s.app.IsZero() && !version.IsZero() {
			s.app = version
			if s.appText == "" {
				s.appText, s.appVersion.value = version.String(), version.String()
			}
		}
	}
	return s, nil
}

func (s *state) readPin(repo fs.FS, dir string, pin config.Pin) (slot, error) {
	file, err := s.load(repo, path.Join(dir, pin.File))
	if err != nil {
		return slot{}, fmt.Errorf("pin %s: %w", pin, err)
	}
	value, err := edit.GetYAML(s.files[file], pin.Path)
	if errors.Is(err, edit.ErrNotFound) {
		return slot{}, fault.Fixable("pin %s matches nothing in %s; add that key to the file, or correct the pin", pin, file)
	}
	if err != nil {
		return slot{}, fault.Fixable("pin %s: %s: %w", pin, file, err)
	}
	return slot{file, pin.Path, value.Value, value.Line}, nil
}

// maxFileBytes is the largest file that Helm loads.
const maxFileBytes = 5 << 20

// load reads a file, and returns its path with links followed, so that an edit never replaces a link.
func (s *state) load(repo fs.FS, name string) (string, error) {
	file, info, err := follow(repo, name)
	switch {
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

func follow(repo fs.FS, name string) (string, fs.FileInfo, error) {
	const maxLinks = 40
	var info fs.FileInfo
	at, rest := ".", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(at, rest[0])
		if !fs.ValidPath(next) || links > maxLinks {
			return "", nil, fault.Fixable("%s leads out of the repository, or in a circle; point it at a file inside", name)
		}
		var err error
		if info, err = fs.Lstat(repo, next); err != nil {
			return "", nil, err
		}
		if rest = rest[1:]; info.Mode()&fs.ModeSymlink == 0 {
			at = next
			continue
		}
		target, err := fs.ReadLink(repo, next)
		if err != nil {
			return "", nil, err
		}
		if links++; path.IsAbs(target) {
			links += maxLinks
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return at, info, nil
}

// moveApp puts a new app version in every slot, each in its own style.
func (s *state) moveApp(to bump.Version) error {
	if !s.app.IsZero() {
		s.appVersion.value = to.StyledLike(s.app).String()
	} else {
		s.appVersion.value = to.String()
	}
	for i, pin := range s.pins {
		if strings.Contains(pin.value, "@sha256:") {
			return fault.Fixable("%s:%d: %s names an image by digest, which would keep the old image running; remove the digest, or the pin", pin.file, pin.line, pin.path)
		}
		s.pins[i].value = splitPin(pin.value, s.app).with(to)
	}
	return nil
}
