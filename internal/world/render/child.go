package render

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// RunIfChild does the child's work and exits if this process is one, and otherwise returns at once.
func RunIfChild() {
	if len(os.Args) != 2 || os.Args[1] != childFlag {
		return
	}
	if err := serve(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(exitBroken)
	}
	os.Exit(0)
}

func serve(in io.Reader, out io.Writer) error {
	var req request
	if err := json.NewDecoder(in).Decode(&req); err != nil {
		return fmt.Errorf("read the request: %w", err)
	}
	confine(req)

	var resp response
	var err error
	switch req.Operation {
	case checkOperation:
		resp.Findings, err = checkArchive(req.New, req.HelmLint)
	case compareOperation:
		resp.Report, err = compareArchives(req.Old, req.New, req.Values)
		resp.ValueChanges, resp.ManifestDiff = resp.Report.Values, resp.Report.Manifests
	case migrateOperation:
		resp.Migrated, err = migrateFile(req.Old, req.New, req.File)
	case manifestsOperation:
		resp.Manifests, err = renderManifests(req.Archive)
	default:
		err = fmt.Errorf("unknown operation %q", req.Operation)
	}
	if err != nil {
		resp = response{Error: err.Error(), Fixable: fault.IsFixable(err)}
	}
	return json.NewEncoder(out).Encode(resp)
}

func confine(req request) {
	log.SetOutput(io.Discard) // Helm logs what templates tell it to
	// The parent enforces the time limit; this is for when the parent has died.
	time.AfterFunc(req.Timeout, func() { os.Exit(exitTime) })
	debug.SetMemoryLimit(req.MemoryBytes / 4 * 3) // garbage is collected before it counts
	debug.SetMaxStack(int(min(req.MemoryBytes/4, 1<<30)))
	limitByKernel(req.MemoryBytes)
	go watchMemory(uint64(req.MemoryBytes))
}

// watchMemory is the cap that works on every system. It sees a large allocation
// when it is mapped, before most of it is touched.
func watchMemory(limit uint64) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(5 * time.Millisecond) {
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64() > limit {
			os.Exit(exitMemory)
		}
	}
}
