//go:build !linux || race

package render

// limitByKernel does nothing: other kernels have no such limit that suits Go,
// and the race detector maps far more than it uses.
func limitByKernel(int64) {}
