// Chartwright releases Helm charts, as a GitHub App and as a command-line tool.
package main

import (
	"os"

	"github.com/chartwright/chartwright/internal/cli"
)

func main() { os.Exit(cli.Main()) }
