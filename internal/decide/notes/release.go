package notes

import (
	"fmt"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

// Withheld says why users cannot get a version from a destination.
func Withheld(chart, version, destination string, err error) string {
	return Problem(fmt.Sprintf("**%s %s** is not available from %s:", Text(chart), Text(version), Code(destination)), err)
}

// Offered says that a version waits for a pull request in the charts repository.
func Offered(chart, version, destination, pullURL string) string {
	return fmt.Sprintf("**%s %s** reaches %s once %s is merged.", Text(chart), Text(version), Code(destination), Link("its pull request there", pullURL))
}

// Caution gives the warnings that did not stop a release.
func Caution(destination string, warnings []string) string {
	return fmt.Sprintf("⚠️ %s needs attention:\n%s", Code(destination), Block("text", strings.Join(warnings, "\n")))
}

// NotPublished is Withheld for a version that may still get there.
func (c Commands) NotPublished(chart, version, destination string, err error) string {
	return Withheld(chart, version, destination, err) + fmt.Sprintf("\nThis is tried again by itself, or at once with %s.", c.code("retry"))
}

// Status returns the summary of the check on the release branch.
func Status(problems []error, waits []string, skipped []bump.Skip) string {
	var out page
	blocks := make([]string, len(problems))
	for i, problem := range problems {
		blocks[i] = Block("text", problem.Error())
	}
	out.addRows("", blocks, maxBodyBytes-10_000)
	out.addRows("### Waiting", bullets(waits), 3000)
	out.addRows("### Releases not followed", skipRows(skipped), 5000)
	if out.Len() == 0 {
		return "Nothing needs attention."
	}
	return out.String()
}
