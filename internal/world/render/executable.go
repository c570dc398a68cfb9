package render

import (
	"os"
	"runtime"
)

// executable prefers the running image to its path, where an upgrade may have put another version.
func executable() (string, error) {
	const running = "/proc/self/exe"
	if runtime.GOOS == "linux" {
		if _, err := os.Stat(running); err == nil {
			return running, nil
		}
	}
	return os.Executable()
}
