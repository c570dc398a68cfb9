package shipment

import (
	"time"

	"github.com/chartwright/chartwright/internal/decide/forge"
)

// Stage is how far a version has come at a destination. The values are stored.
type Stage string

// The stages. A version that has no record has none.
const (
	// Packaged: its push is about to begin, or has failed.
	Packaged Stage = "packaged"
	// Pushed: the destination holds it, and may not serve it yet.
	Pushed Stage = "pushed"
	// Announced: it is served, and its pull request was told.
	Announced Stage = "announced"
	// Passed: there is nothing to publish for this commit.
	Passed Stage = "passed"
)

// IsFinal reports whether nothing more is to happen to the version.
func (s Stage) IsFinal() bool { return s == Announced || s == Passed }

// Key identifies a version at a destination by the commit that set it.
type Key struct {
	Repository  int64
	Destination string
	Chart       string
	Commit      forge.OID
}

// Record is what the ledger keeps of a shipment. It only spares requests: without it, the same is learnt from GitHub and the destination.
type Record struct {
	Key
	Version string
	Stage   Stage
	Digest  string
	Updated time.Time
}

// Presence is what a destination has of a version. The zero value is nothing.
type Presence struct {
	Held   bool
	Digest string
	// Yanked versions are not held and cannot be published. Record says when and why.
	Yanked bool
	Record string
}

// IsTaken reports whether the number can stand for no other content there.
func (p Presence) IsTaken() bool { return p.Held || p.Yanked }
