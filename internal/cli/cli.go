// Package cli is the command line.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/world/actions"
	"github.com/chartwright/chartwright/internal/world/render"
	"github.com/chartwright/chartwright/internal/world/wire"
)

// The exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// Main runs the program, and returns its exit status.
func Main() int {
	render.RunIfChild()
	log.SetOutput(io.Discard) // Helm's loader logs advice there that names no chart
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)

	c := &console{stdout: os.Stdout, stderr: os.Stderr, format: textFormat}
	cmd, err := c.root().ExecuteContextC(ctx)
	if c.started {
		err = errors.Join(err, c.step.finish(cmd, c, err))
	}
	if err == nil {
		return exitDone
	}
	fmt.Fprintln(c.stderr, "error:", actions.Defused(err.Error()))
	if !c.printed {
		_ = c.print(struct {
			Error string `json:"error"`
		}{err.Error()}, func(io.Writer) {})
	}
	if !c.started || errors.As(err, new(usageError)) {
		fmt.Fprintf(c.stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitFailed
}

func (c *console) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "chartwright",
		Short:         "Release Helm charts: bump, package, index and publish",
		Version:       buildVersion().Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	root.PersistentFlags().VarP(&c.format, "output", "o", "text, or json for one JSON document on stdout")
	complete(root, "output", string(textFormat), string(jsonFormat))
	root.AddCommand(
		c.runCommand(), c.replayCommand(), c.serveCommand(), c.doctorCommand(), c.demoCommand(),
		c.bumpCommand(), c.diffCommand(), c.migrateValuesCommand(), c.checkCommand(), c.packageCommand(), c.indexCommand(),
		c.publishCommand(), c.verifyCommand(), c.yankCommand(), c.statusCommand(), c.initCommand(), c.validateCommand(), c.versionCommand(),
	)
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		// Without this, an unknown shell gets the help text and a zero status.
		completion.RunE = func(*cobra.Command, []string) error { return usage("name a shell: bash, zsh, fish or powershell") }
	}
	return root
}

func complete(cmd *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// usageError is a mistake on the command line that a command finds itself.
type usageError struct{ error }

func usage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// console is where a command's result and progress go.
type console struct {
	stdout, stderr io.Writer
	format         format
	// started is set once the command line has been accepted, and printed once the result is out.
	started, printed bool
	// said holds the warnings and notes that are out, since each is given once.
	said   map[string]bool
	saying sync.Mutex
	step   step
}

// action adapts a command's work to cobra.
func (c *console) action(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c.started = true
		return run(wire.WithProgress(cmd.Context(), func(address string, waited time.Duration) {
			c.note("still waiting for %s, after %s", address, wire.Duration(waited))
		}), args)
	}
}

// print gives the command's result, as a JSON document or as text.
func (c *console) print(document any, text func(io.Writer)) error {
	c.printed = true
	if c.format == textFormat {
		var out strings.Builder
		text(&out)
		_, err := io.WriteString(c.stdout, actions.Defused(out.String()))
		return err
	}
	encoder := json.NewEncoder(c.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// warn tells of something that may be wrong, and note of something that may surprise.
func (c *console) warn(format string, args ...any) { c.say("warning: " + fmt.Sprintf(format, args...)) }
func (c *console) note(format string, args ...any) { c.say("note: " + fmt.Sprintf(format, args...)) }

func (c *console) say(line string) {
	c.saying.Lock()
	defer c.saying.Unlock()
	if c.said == nil {
		c.said = map[string]bool{}
	}
	if !c.said[line] {
		c.said[line] = true
		fmt.Fprintln(c.stderr, actions.Defused(line))
	}
}
