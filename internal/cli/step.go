package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/release/check"
	"github.com/chartwright/chartwright/internal/release/runner"
	"github.com/chartwright/chartwright/internal/world/actions"
)

// step is what a command tells GitHub Actions, once it has ended.
type step struct {
	summary string
	outputs map[string]string
}

const inActions = "in-actions"

// atHomeInActions marks a command that writes the job's summary, outputs and annotations.
func atHomeInActions(cmd *cobra.Command) *cobra.Command {
	cmd.Annotations = map[string]string{inActions: "true"}
	return cmd
}

func (s *step) set(name, value string) {
	if s.outputs == nil {
		s.outputs = map[string]string{}
	}
	s.outputs[name] = value
}

func (s *step) setJSON(name string, value any) {
	data, _ := json.Marshal(value) // each is printed as JSON too
	s.set(name, string(data))
}

// setPublished names the last version by itself too, for the many repositories that have one chart.
func (s *step) setPublished(all []runner.Published) {
	s.setJSON("published", append([]runner.Published{}, all...))
	var last runner.Published
	if len(all) > 0 {
		last = all[len(all)-1]
	}
	s.set("chart", last.Chart)
	s.set("version", last.Version)
}

// finish returns an error only if the outputs were lost, which later steps would take for "nothing was published".
func (s *step) finish(cmd *cobra.Command, c *console, failure error) error {
	if cmd.Annotations[inActions] == "" {
		return nil
	}
	var problems string
	for _, err := range eachError(failure) {
		if _, summarised := errors.AsType[lineError](err); !summarised {
			problems += notes.Block("text", err.Error()) + "\n"
		}
		for _, annotation := range annotationsOf(err) {
			if actions.InWorkflow() {
				fmt.Fprintln(c.stderr, annotation)
			}
		}
	}
	if problems != "" {
		problems = "\n**Needs attention**\n\n" + problems
	}
	if err := actions.Summarise(fmt.Sprintf("### chartwright %s\n\n%s%s", cmd.Name(), s.summary, problems)); err != nil {
		c.warn("%v", err)
	}
	return actions.SetOutputs(s.outputs)
}

// eachError takes apart what errors.Join has put together. An error that wraps several in words of its own is one message.
func eachError(err error) (all []error) {
	if err == nil {
		return nil
	}
	joined, isJoined := err.(interface{ Unwrap() []error })
	if !isJoined || fmt.Sprint(errors.Join(joined.Unwrap()...)) != err.Error() {
		return []error{err}
	}
	for _, err := range joined.Unwrap() {
		all = append(all, eachError(err)...)
	}
	return all
}

// lineError is a failure at a line of the repository, which the summary tells of already.
type lineError actions.Annotation

func (e lineError) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

func annotationsOf(err error) (all []actions.Annotation) {
	if at, ok := errors.AsType[lineError](err); ok {
		return []actions.Annotation{actions.Annotation(at)}
	}
	for _, mark := range check.ConfigAnnotations(err) {
		all = append(all, actions.Annotation{File: mark.Path, Line: mark.Line, Message: mark.Message})
	}
	if all == nil {
		all = []actions.Annotation{{Message: err.Error()}}
	}
	return all
}

// section returns a list under a heading, or "" for an empty one.
func section(heading string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return fmt.Sprintf("**%s**\n\n- %s\n\n", heading, strings.Join(items, "\n- "))
}

func installLines(all []runner.Published) (markdown string) {
	for _, p := range all {
		if p.Install != "" {
			markdown += fmt.Sprintf("To get %s from %s:\n\n%s\n\n", notes.Text(p.Chart+" "+p.Version), notes.Code(p.Destination), notes.Block("text", p.Install))
		}
	}
	return markdown
}
