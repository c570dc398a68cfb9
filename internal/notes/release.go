package notes

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/chartwright/chartwright/internal/bump"
)

// Announcement tells users how to get a version that is being served.
type Announcement struct {
	Chart, Version string
	Library        bool
	// Alias is the name to add the repository under, and URL its address.
	Alias, URL string
}

// Commands returns the lines that install the version.
func (a Announcement) Commands() string {
	alias, name := shellWord(a.Alias), shellWord(a.Chart)
	return fmt.Sprintf("helm repo add %s %s\nhelm repo update %s\nhelm upgrade --install %s %s/%s --version %s",
		alias, shellWord(a.URL), alias, shellWord(strings.ToLower(a.Chart)), alias, name, shellWord(a.Version))
}

// Trial returns lines that try the version without a cluster.
func (a Announcement) Trial() string {
	alias, chart := shellWord(a.Alias), shellWord(a.Alias+"/"+a.Chart)+" --version "+shellWord(a.Version)
	return fmt.Sprintf("helm repo add %s %s --force-update\nhelm search repo %[1]s --versions\nhelm pull %[3]s\nhelm template %[3]s", alias, shellWord(a.URL), chart)
}

// Body returns the comment.
func (a Announcement) Body() string {
	usage := Block("sh", a.Commands())
	if a.Library {
		usage = Block("yaml", fmt.Sprintf("dependencies:\n  - name: %q\n    version: %q\n    repository: %q", a.Chart, a.Version, a.URL))
	}
	return fmt.Sprintf("**%s %s** is published.\n%s", Text(a.Chart), Text(a.Version), usage)
}

var plainWord = regexp.MustCompile(`^[\w./:%+][\w./:%+-]*$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// NotPublished says why users cannot get a version from a destination yet.
func (c Commands) NotPublished(chart, version, destination string, err error) string {
	headline := fmt.Sprintf("**%s %s** is not available from %s:", Text(chart), Text(version), Code(destination))
	return Problem(headline, err) + fmt.Sprintf("\nThis is tried again by itself, or at once with %s.", c.code("retry"))
}

// Status returns the summary of the check on the release branch.
func Status(problems []error, skipped []bump.Skip) string {
	var out page
	blocks := make([]string, len(problems))
	for i, problem := range problems {
		blocks[i] = Block("text", problem.Error())
	}
	out.addRows("", blocks, maxBodyBytes-10_000)
	out.addRows("### Releases not followed", skipRows(skipped), 5000)
	if out.Len() == 0 {
		return "Nothing needs attention."
	}
	return out.String()
}
