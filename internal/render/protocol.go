package render

import "time"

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

const lintOperation operation = "lint"

// request goes to the child's standard input, as JSON.
type request struct {
	Operation   operation
	Archive     []byte
	Values      map[string][]byte // values files, by name
	Timeout     time.Duration
	MemoryBytes int64
}

// response comes from the child's standard output. Each operation fills its own fields.
type response struct {
	Error    string
	Fixable  bool
	Findings []Finding
}
