package cli

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/chartwright/chartwright/internal/decide/text"
)

const envPrefix = "CHARTWRIGHT_"

// fromEnvironment gives a flag that is not on the command line the value of its CHARTWRIGHT_ variable.
func fromEnvironment(flag *pflag.Flag) error {
	variable := envPrefix + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
	if value := os.Getenv(variable); value != "" && !flag.Changed {
		if err := flag.Value.Set(value); err != nil {
			return usage("%s: %w", variable, err)
		}
		flag.Changed = true
	}
	return nil
}

// secret reads a secret from a file, or else from its variable. It is never a
// flag's value, which other users of the machine could read.
func secret(name, file string) ([]byte, error) {
	data := []byte(os.Getenv(envPrefix + name))
	if file != "" {
		if len(data) > 0 {
			return nil, usage("both %s%s and a file for it are given; keep one", envPrefix, name)
		}
		var err error
		if data, err = readFile(file, 1<<20); err != nil {
			// The name is left out: it may be the secret itself, in the wrong variable.
			return nil, fmt.Errorf("the file for %s%s cannot be read; check its path and permissions", envPrefix, name)
		}
	}
	data = bytes.TrimSpace(text.TrimMark(data))
	if len(data) == 0 {
		return nil, usage("set %s%s, or %[1]s%[2]s_FILE to a file that holds it", envPrefix, name)
	}
	return data, nil
}
