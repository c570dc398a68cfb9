package render

import (
	"time"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/install"
)

// childFlag looks like a flag so that a program which forgot RunIfChild stops
// at it. A test binary would otherwise run its tests again, without end.
const childFlag = "--chartwright-render-child"

// The child's exit statuses. Go's runtime uses 2.
const (
	exitBroken = 1
	exitMemory = 3
	exitTime   = 4
)

type operation string

const (
	checkOperation     operation = "check"
	compareOperation   operation = "compare"
	migrateOperation   operation = "migrate"
	manifestsOperation operation = "manifests"
)

// request goes to the child's standard input, as JSON.
type request struct {
	Operation   operation
	Archive     []byte
	Values      map[string][]byte // values files, by name
	File        []byte            // the one to migrate
	Old, New    Side
	HelmLint    bool
	Timeout     time.Duration
	MemoryBytes int64
}

// response comes from the child's standard output. Each operation fills its own fields.
type response struct {
	Error     string
	Fixable   bool
	Manifests []byte
	Migrated  Migrated
	Findings  []install.Finding
	Report    compat.Report
	// The report leaves these out of its JSON.
	ValueChanges []compat.ValueChange
	ManifestDiff string
}
