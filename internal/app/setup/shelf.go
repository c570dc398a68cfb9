package setup

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/world/github"
)

// Shelf gives change a record, which is nil if there is none, and stores what it returns. nil removes it.
type Shelf func(ctx context.Context, name string, change func([]byte) ([]byte, error)) error

// The records' names.
const (
	progressRecord = "progress"
	appRecord      = "app"
)

// onDisk is the shelf of a service that has no replicas.
func onDisk(dataDir string) Shelf {
	return func(_ context.Context, name string, change func([]byte) ([]byte, error)) error {
		file := filepath.Join(appDir(dataDir), name+".json")
		old, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		content, err := change(old)
		switch {
		case err != nil, string(content) == string(old):
			return err
		case content == nil:
			return os.Remove(file)
		}
		return writePrivate(file, content)
	}
}

// edit lets change alter a record. One that cannot be read counts as none, and a zero one is removed.
func edit[T any](ctx context.Context, shelf Shelf, name string, change func(*T)) error {
	return shelf(ctx, name, func(old []byte) ([]byte, error) {
		var record T
		_ = json.Unmarshal(old, &record)
		change(&record)
		content, err := json.Marshal(record)
		if string(content) == "{}" {
			return nil, nil
		}
		return content, err
	})
}

// digest stands for a secret, so that the shelf holds none that opens the setup.
type digest string

func digestOf(secret string) digest {
	sum := sha256.Sum256([]byte(secret))
	return digest(hex.EncodeToString(sum[:]))
}

// progress is what lets a setup go on in another tab, after a restart, or at another replica.
type progress struct {
	// Links holds each replica's newest link.
	Links   map[string]link `json:"links,omitempty"`
	Session digest          `json:"session,omitempty"`
	Pending []pending       `json:"pending,omitempty"`
}

type link struct {
	Key     digest    `json:"key"`
	Expires time.Time `json:"expires"`
}

// pending is a manifest that is on its way to GitHub.
type pending struct {
	State   digest  `json:"state"`
	Answers answers `json:"answers"`
}

// maxPending is how many reviewed forms can still be finished.
const maxPending = 20

// redeem exchanges a link, once, for a session.
func (p *progress) redeem(key, session string) bool {
	for replica, l := range p.Links {
		if l.Key == digestOf(key) && time.Now().Before(l.Expires) {
			delete(p.Links, replica)
			p.Session = digestOf(session)
			return true
		}
	}
	return false
}

func (p *progress) await(state string, a answers) {
	p.Pending = append(p.Pending[max(0, len(p.Pending)-maxPending+1):], pending{digestOf(state), a})
}

func (p *progress) answersFor(state string) (answers, bool) {
	i := slices.IndexFunc(p.Pending, func(one pending) bool { return one.State == digestOf(state) })
	if i < 0 {
		return answers{}, false
	}
	return p.Pending[i].Answers, true
}

// created is the App as replicas share it. That is a stored format.
type created struct {
	Settings *Stored           `json:"settings,omitempty"`
	App      github.Registered `json:"app,omitzero"`
}
