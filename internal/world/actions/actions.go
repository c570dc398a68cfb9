// Package actions speaks to the GitHub Actions runner, if there is one: its event, and a step's summary, outputs and annotations.
package actions

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/text"
)

// InWorkflow reports whether this process is a step of one.
func InWorkflow() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// Pull is the pull request of the workflow's event.
type Pull struct {
	Number      int
	Title, Body string
	Labels      []struct{ Name string }
}

// EventPull returns nil unless the event is a pull request's.
func EventPull() (*Pull, error) {
	name := os.Getenv("GITHUB_EVENT_PATH")
	if name == "" {
		return nil, nil
	}
	var event struct {
		Pull *Pull `json:"pull_request"`
	}
	data, err := os.ReadFile(name)
	if err == nil {
		err = json.Unmarshal(text.Decode(data), &event)
	}
	if err != nil {
		return nil, fault.Fixable("GITHUB_EVENT_PATH names %s, which is no event that can be read (%v); unset it, or correct it", name, err)
	}
	return event.Pull, nil
}

// maxSummary leaves room below the 1 MiB at which the runner drops a summary.
const maxSummary = 900 << 10

// Summarise adds Markdown to the job's summary.
func Summarise(markdown string) error {
	return appendTo("GITHUB_STEP_SUMMARY", text.Cut(markdown, maxSummary)+"\n")
}

// SetOutputs sets the step's. Each value must be one line.
func SetOutputs(outputs map[string]string) error {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		fmt.Fprintf(&lines, "%s=%s\n", name, strings.NewReplacer("\n", " ", "\r", " ").Replace(outputs[name]))
	}
	return appendTo("GITHUB_OUTPUT", lines.String())
}

func appendTo(variable, lines string) error {
	name := os.Getenv(variable)
	if name == "" {
		return nil
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err == nil {
		_, err = file.WriteString(lines)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("write to %s: %w", variable, err)
	}
	return nil
}

// Annotation is an error that GitHub shows on the run and, if it has a file, beside that line.
type Annotation struct {
	File    string
	Line    int
	Message string
}

var (
	inMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	inProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// String returns the line that tells the runner.
func (a Annotation) String() string {
	place := ""
	if a.File != "" {
		place = fmt.Sprintf("file=%s,line=%d,", inProperty.Replace(a.File), max(a.Line, 1))
	}
	return fmt.Sprintf("::error %stitle=Chartwright::%s", place, inMessage.Replace(a.Message))
}

var command = regexp.MustCompile(`(?m)((?:^|\r)\s*:)(:)|(##)(\[)`)

// Defused returns text in which the runner finds no command of its own.
func Defused(text string) string {
	if !InWorkflow() {
		return text
	}
	return command.ReplaceAllString(text, "$1$3 $2$4")
}
