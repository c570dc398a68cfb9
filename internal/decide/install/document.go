package install

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	yaml3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// document is what one YAML document gives. Its findings lack their file.
type document struct {
	findings []Finding
	// objects leaves out hooks, which replace each other.
	objects []identity
}

// split cuts a file where Helm does. Helm also trims what templates give, which shifts an indented first line.
func split(text string, trim bool) (documents []string) {
	if trim {
		text = strings.TrimSpace(text)
	}
	for part := range strings.SplitSeq(strings.TrimPrefix(text, "---"), "\n---") {
		if trimmed := strings.TrimSpace(part); trimmed != "" && trim {
			documents = append(documents, trimmed+"\n")
		} else if trimmed != "" {
			documents = append(documents, part+"\n")
		}
	}
	return documents
}

// read takes a document as Helm does, as YAML 1.1 in which the last of two keys wins.
func read(text string, kubernetes int) (doc document) {
	data, strictErr := yaml.YAMLToJSONStrict([]byte(text))
	err := strictErr
	if err != nil {
		data, err = yaml.YAMLToJSON([]byte(text))
	}
	var value any
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	body, isMap := value.(map[string]any)
	switch {
	case err != nil:
		return invalid("it gives text that is not YAML (%s); look at its indentation and quotes with helm template --debug", located(err, text))
	case value == nil:
		return doc
	case !isMap:
		return invalid("it gives a document that is no object (%s); make that text a comment, or remove it", quote(oneLine(text)))
	}
	doc.add(body, kubernetes)
	if first := newObject(body); strictErr != nil && !first.isTest() {
		var root yaml3.Node
		if yaml3.Unmarshal([]byte(text), &root) == nil {
			first.duplicateKeys("", &root)
		}
		doc.findings = append(doc.findings, first.findings...)
	}
	return doc
}

func invalid(format, detail string) document {
	return document{findings: []Finding{{Rule: InvalidYAML, Severity: Fatal, Detail: fmt.Sprintf(format, detail)}}}
}

var yamlLine = regexp.MustCompile(`^yaml: line (\d+): (.*)`)

// located quotes the line that the parser names, whose number is of the output and so finds nothing in the template.
func located(err error, text string) string {
	if match := yamlLine.FindStringSubmatch(err.Error()); match != nil {
		lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
		n, _ := strconv.Atoi(match[1])
		return fmt.Sprintf("%s, near %s", match[2], quote(strings.TrimSpace(lines[max(min(n, len(lines)), 1)-1])))
	}
	return oneLine(strings.TrimPrefix(err.Error(), "yaml: "))
}

func (d *document) add(body map[string]any, kubernetes int) {
	o := newObject(body)
	if items, hasItems := body["items"]; hasItems && strings.HasSuffix(o.kind.Kind, "List") {
		list, _ := items.([]any)
		for _, item := range list {
			if inner, ok := item.(map[string]any); ok {
				d.add(inner, kubernetes)
			}
		}
		return
	}
	if o.isTest() {
		return // no install makes it
	}
	o.check(kubernetes)
	d.findings = append(d.findings, o.findings...)
	if o.hook == "" && o.id.name != "" && o.id.kind != "" {
		d.objects = append(d.objects, o.id)
	}
}

// duplicateKeys reads as Flux does, to which a key that overrides a merged one is no duplicate.
func (o *object) duplicateKeys(at place, node *yaml3.Node) {
	seen := map[string]bool{}
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml3.SequenceNode:
			o.duplicateKeys(at.item(i), child)
		case node.Kind != yaml3.MappingNode:
			o.duplicateKeys(at, child)
		case i%2 == 1:
			o.duplicateKeys(at.field(node.Content[i-1].Value), child)
		case seen[child.Value]:
			o.report(DuplicateKey, "%s is written twice: Helm takes the last, and Flux refuses it; remove one", at.field(child.Value))
		default:
			seen[child.Value] = true
		}
	}
}
