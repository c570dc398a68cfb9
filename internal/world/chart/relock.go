package chart

import (
	"time"

	"github.com/chartwright/chartwright/internal/decide/chartlock"
)

// Relock is chartlock.Relock, under the name by which the scenarios' fixtures call it.
func Relock(declaring, lock []byte, moved map[string]string, now time.Time) ([]byte, error) {
	return chartlock.Relock(declaring, lock, moved, now)
}
