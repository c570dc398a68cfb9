// Package render runs a chart's templates and schemas, which are untrusted
// programs, in a child process with caps on time, memory and output.
//
// The child is this same binary, so main and TestMain must call RunIfChild first.
package render

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

const (
	defaultTimeout = 30 * time.Second
	defaultMemory  = 1 << 30
	maxOutput      = 32 << 20
	maxDiagnostics = 4 << 10
)

// Go's runtime, not our code, reports these.
var runtimeExhaustion = regexp.MustCompile(`out of memory|cannot allocate memory|stack overflow|stack exceeds`)

// Sandbox holds the caps. Zero values mean 30 s and 1 GiB.
type Sandbox struct {
	Timeout     time.Duration
	MemoryBytes int64
}

// run has a child answer one request.
func (s Sandbox) run(ctx context.Context, req request) (response, error) {
	req.Timeout, req.MemoryBytes = cmp.Or(s.Timeout, defaultTimeout), cmp.Or(s.MemoryBytes, defaultMemory)
	input, err := json.Marshal(req)
	if err != nil {
		return response{}, fmt.Errorf("encode the request to the renderer: %w", err)
	}
	self, err := executable()
	if err != nil {
		return response{}, fmt.Errorf("find this program: %w", err)
	}
	scratch, err := os.MkdirTemp("", "chartwright-render-")
	if err != nil {
		return response{}, fmt.Errorf("make the renderer's directory: %w", err)
	}
	defer os.RemoveAll(scratch)

	limited, cancel := context.WithTimeout(ctx, req.Timeout)
	defer cancel()
	stdout, stderr := &cappedBuffer{limit: maxOutput, overflow: cancel}, &cappedBuffer{limit: maxDiagnostics}
	cmd := exec.CommandContext(limited, self, childFlag)
	cmd.Env = []string{} // nil would pass ours on
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = scratch, bytes.NewReader(input), stdout, stderr
	err = cmd.Run()

	switch {
	case ctx.Err() != nil:
		return response{}, ctx.Err()
	case stdout.overflowed:
		return response{}, fault.Fixable("the chart produces more than %d MiB of output; look for a runaway loop in its templates", maxOutput>>20)
	case err == nil:
		return decodeResponse(stdout.data)
	case limited.Err() != nil || cmd.ProcessState.ExitCode() == exitTime:
		return response{}, fault.Fixable("the chart takes longer than %s to render; look for a runaway loop in its templates or schema", req.Timeout)
	case cmd.ProcessState.ExitCode() == exitMemory || runtimeExhaustion.Match(stderr.data):
		return response{}, fault.Fixable("the chart needs more than %d MiB of memory to render; look for a runaway loop or recursion in its templates", req.MemoryBytes>>20)
	default:
		return response{}, fmt.Errorf("the renderer failed: %w: %s", err, stderr.data)
	}
}

func decodeResponse(output []byte) (response, error) {
	var resp response
	if err := json.Unmarshal(output, &resp); err != nil {
		return response{}, fmt.Errorf("read the renderer's answer: %w", err)
	}
	switch {
	case resp.Error == "":
		return resp, nil
	case resp.Fixable:
		return response{}, fault.Fixable("%s", resp.Error)
	default:
		return response{}, errors.New("the renderer failed: " + resp.Error)
	}
}

// cappedBuffer keeps the start of what is written to it.
type cappedBuffer struct {
	data       []byte
	limit      int
	overflowed bool
	overflow   func()
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	room := b.limit - len(b.data)
	b.data = append(b.data, p[:min(room, len(p))]...)
	if len(p) > room {
		b.overflowed = true
		if b.overflow != nil {
			b.overflow()
		}
	}
	return len(p), nil
}
