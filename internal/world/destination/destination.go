// Package destination adds archives to chart repositories. The rules that hold
// wherever a repository is kept are here: a version never changes, no entry is
// lost, and no entry comes before its archive. Each kind of storage has a
// sub-package.
package destination

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/chart"
)

// Store keeps a chart repository's files.
type Store interface {
	// Open returns the files as they are now.
	Open(ctx context.Context) (View, error)
	// String names the index in messages, without any credential.
	String() string
}

// View is one state of a Store. Paths are relative to the index's directory.
type View interface {
	// Index opens index.yaml. The error is fs.ErrNotExist only if it is certainly absent.
	Index(ctx context.Context) (io.ReadSeekCloser, error)
	// Has reports whether a file exists, without reading it.
	Has(ctx context.Context, path string) (bool, error)
	// Read returns a file.
	Read(ctx context.Context, path string) ([]byte, error)
	// Archives returns the path of every .tgz file in or below the index's directory.
	Archives(ctx context.Context) ([]string, error)
	// Write stores the change, its files no later than its index. If someone
	// else wrote since the view was opened, the index stays theirs and the
	// error is ErrLostRace.
	Write(ctx context.Context, change Change) error
	Close() error
}

// Change is one update of a chart repository.
type Change struct {
	Files map[string][]byte
	// Index writes the new index. It is nil if the index stays.
	Index   func(io.Writer) error
	Summary string
}

// Names returns the files in the order to write them in: archives first, since the others speak of them.
func (c Change) Names() []string {
	var archives, others []string
	for _, name := range slices.Sorted(maps.Keys(c.Files)) {
		if IsArchive(name) {
			archives = append(archives, name)
		} else {
			others = append(others, name)
		}
	}
	return append(archives, others...)
}

// IsArchive reports whether a file is named as a chart archive is.
func IsArchive(name string) bool { return strings.HasSuffix(name, ".tgz") }

// ProposedError is a Write's answer when the change waits in a pull request.
type ProposedError struct{ URL string }

func (e *ProposedError) Error() string { return "the change waits to be merged in " + e.URL }

// ErrLostRace means that the store may have changed, and must be read again.
var ErrLostRace = errors.New("someone else wrote first")

// Status is what became of an archive.
type Status string

// The statuses. They are part of the JSON output.
const (
	Published Status = "published"
	Unchanged Status = "unchanged"
	Refused   Status = "refused"
	// Proposed archives are published once a pull request is merged.
	Proposed Status = "proposed"
	Yanked   Status = "yanked"
)

// Outcome is what became of an archive at one destination.
type Outcome struct {
	Chart   string `json:"chart"`
	Version string `json:"version"`
	Status  Status `json:"status"`
	// Digest and URL are those of the archive that the destination holds.
	Digest string `json:"digest,omitempty"`
	URL    string `json:"url,omitempty"`
	// PullRequest is the URL of the one that a proposed change waits in.
	PullRequest string `json:"pullRequest,omitempty"`
	// Warnings did not stop the change.
	Warnings []string `json:"warnings,omitempty"`
	// Err says why the archive was refused.
	Err error `json:"-"`
}

// MustMatch returns an error unless two archives of one version have the same content.
func MustMatch(published, candidate *chart.Archive) error {
	if published.Digest == candidate.Digest {
		return nil
	}
	files, err := chart.Differences(published, candidate)
	if err != nil || len(files) == 0 {
		return err
	}
	return fault.Fixable("%s %s is already published with other content, and a published version never changes; raise the version. These files differ: %s",
		candidate.Metadata.Name, candidate.Metadata.Version, SomeFiles(files))
}

// SomeFiles lists files for a message, and only counts those that would make it too long.
func SomeFiles(files []string) string {
	const most = 20
	if len(files) > most {
		return fmt.Sprintf("%s, %d more", strings.Join(files[:most], ", "), len(files)-most)
	}
	return strings.Join(files, ", ")
}

// IsHeld reports whether the destination has the archive now.
func (o Outcome) IsHeld() bool { return o.Status == Published || o.Status == Unchanged }
