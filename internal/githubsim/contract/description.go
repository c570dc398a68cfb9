package contract

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
)

var pathParameter = regexp.MustCompile(`\{[^}]+\}`)

// description is GitHub's OpenAPI description, ready for routing.
type description struct {
	operations []operation
	// valid remembers the bodies that passed, since most replies repeat.
	valid sync.Map
}

type operation struct {
	*openapi3.Operation
	method, template string
	path             *regexp.Regexp
	// literals counts the template's fixed characters: of two matches, the one with more wins.
	literals int
}

func load(file string) (*description, error) {
	doc, err := openapi3.NewLoader().LoadFromFile(file)
	if err != nil {
		return nil, err
	}
	amend(doc)
	d := &description{}
	for template, item := range doc.Paths.Map() {
		path := compile(template)
		for method, op := range item.Operations() {
			op.Parameters = append(op.Parameters, item.Parameters...)
			dropDiscriminators(op)
			literals := len(pathParameter.ReplaceAllString(template, ""))
			d.operations = append(d.operations, operation{op, method, template, path, literals})
		}
	}
	slices.SortFunc(d.operations, func(a, b operation) int {
		return cmp.Or(cmp.Compare(b.literals, a.literals), cmp.Compare(a.template, b.template))
	})
	return d, nil
}

// amend corrects the schemas where they contradict the description's own prose or each other.
func amend(doc *openapi3.T) {
	state := doc.Components.Schemas["release-asset"].Value.Properties["state"].Value
	state.Enum = append(state.Enum, "starter")

	// Only in this list must an account be both a user and an enterprise.
	list := doc.Paths.Value("/app/installations").Get.Responses.Status(http.StatusOK)
	list.Value.Content[jsonType].Schema.Value.Items = doc.Components.Schemas["installation"]

	addLabels := doc.Paths.Value("/repos/{owner}/{repo}/issues/{issue_number}/labels").Post
	body := addLabels.RequestBody.Value.Content[jsonType].Schema.Value
	bareList := openapi3.NewArraySchema().WithItems(openapi3.NewStringSchema()).WithMinItems(1)
	body.OneOf = append(body.OneOf, bareList.NewRef())
}

// dropDiscriminators removes hints that GitHub puts on arrays and on optional
// fields, where they cannot work. The alternatives are still all checked.
func dropDiscriminators(op *openapi3.Operation) {
	var contents []openapi3.Content
	if op.RequestBody != nil {
		contents = append(contents, op.RequestBody.Value.Content)
	}
	for _, response := range op.Responses.Map() {
		contents = append(contents, response.Value.Content)
	}
	for _, content := range contents {
		for _, media := range content {
			if media.Schema != nil {
				media.Schema.Value.Discriminator = nil
			}
		}
	}
}

// compile knows which parameters may hold slashes, which OpenAPI cannot say.
func compile(template string) *regexp.Regexp {
	var expr strings.Builder
	names := pathParameter.FindAllString(template, -1)
	for i, literal := range pathParameter.Split(template, -1) {
		expr.WriteString(regexp.QuoteMeta(literal))
		switch {
		case i == len(names):
		case slices.Contains([]string{"{path}", "{ref}", "{branch}", "{tag}", "{basehead}", "{base}", "{head}", "{name}", "{tree_sha}"}, names[i]):
			expr.WriteString(".*")
		case strings.HasSuffix(names[i], "_id}") || strings.HasSuffix(names[i], "_number}"):
			expr.WriteString(`\d+`)
		default:
			expr.WriteString("[^/]+")
		}
	}
	return regexp.MustCompile("^" + expr.String() + "$")
}

func (d *description) find(method, path string) (operation, bool) {
	for _, op := range d.operations {
		if op.method == method && op.path.MatchString(path) {
			return op, true
		}
	}
	return operation{}, false
}
