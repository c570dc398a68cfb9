//go:build !race

package render

import "syscall"

// limitByKernel backs up watchMemory. The kernel counts mapped memory, used or
// not, so its limit is wider. Where it is refused, the watch alone holds.
func limitByKernel(memory int64) {
	limit := uint64(memory)*2 + 512<<20
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: limit, Max: limit})
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})
}
