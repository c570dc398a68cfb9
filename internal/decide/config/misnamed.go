package config

import (
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Misnamed looks among the files of a repository that has no configuration for one that was meant to be it.
func Misnamed(files []string) error {
	for _, name := range files {
		if strings.EqualFold(name, Path) || strings.EqualFold(name, strings.TrimSuffix(Path, ".yaml")+".yml") {
			return fault.Fixable("%s is not read under that name; rename it to %s", name, Path)
		}
	}
	return nil
}
