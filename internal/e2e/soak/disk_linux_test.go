package soak

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// smallDisk returns a directory, and a way to leave a process no room in it.
// Without the right to mount, a limit on the size of files stands in for the disk's.
func smallDisk(t *testing.T) (dir string, setFull func(pid int, full bool) error) {
	dir = t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size=128m"); err != nil {
		t.Logf("limiting the size of files, since a tmpfs cannot be mounted: %v", err)
		return dir, func(pid int, full bool) error {
			limit := unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}
			if full {
				limit.Cur = 0
			}
			return unix.Prlimit(pid, unix.RLIMIT_FSIZE, &limit, nil)
		}
	}
	t.Log("filling a tmpfs")
	t.Cleanup(func() { must(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	ballast, zeros := filepath.Join(dir, "ballast"), make([]byte, 1<<20)
	return dir, func(_ int, full bool) error {
		if !full {
			return os.Remove(ballast)
		}
		file, err := os.OpenFile(ballast, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		for err == nil {
			_, err = file.Write(zeros)
		}
		if errors.Is(err, unix.ENOSPC) {
			return file.Close()
		}
		return err
	}
}

func TestFullDiskLosesAndDoublesNothing(t *testing.T) {
	trial := newTrial(t)
	dir, setFull := smallDisk(t)
	trial.serve([]string{filepath.Join(dir, "data")}, trial.env...)
	pid, total := trial.replicas[0].process.Process.Pid, len(trial.apps)*trial.chartsEach

	// SQLite's log still grows at first. Later it is reused, and a full disk may refuse only git.
	await(t, "a refused delivery", time.Minute, func() bool {
		must(t, setFull(pid, true))
		return trial.delivery(trial.replicas[0].url) == http.StatusServiceUnavailable
	})
	trial.release("v1.1.0")
	must(t, errors.Join(trial.sim.Flush(t.Context()), setFull(pid, false)))
	trial.awaitStatus(http.StatusAccepted, trial.delivery)

	// It fills again in the middle of looks, just as GitHub has taken a write.
	var writes, fills atomic.Int64
	var full atomic.Bool
	onWrite := func(*replica) {
		if writes.Add(1)%int64(3*total) == 0 && fills.Load() < 2 && !full.Load() {
			if err := setFull(pid, true); err != nil {
				t.Error(err)
			}
			fills.Add(1)
			full.Store(true)
		}
	}
	trial.onWrite.Store(&onWrite)
	await(t, "every announcement", trial.patience, func() bool {
		if full.Load() {
			time.Sleep(time.Second)
			must(t, setFull(pid, false))
			full.Store(false)
		}
		return trial.approve() >= total && !full.Load()
	})
	trial.awaitQuiet(trial.patience)
	trial.wantReleasedOnce()
	if fills.Load() == 0 {
		t.Error("the disk never filled during a look")
	}
}
