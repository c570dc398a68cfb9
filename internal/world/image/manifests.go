package image

import (
	"slices"

	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v3/pkg/releaseutil"
)

// In returns the distinct strings under any key "image" in rendered YAML, sorted.
// It passes over a document that is not valid.
func In(manifests []byte) []string {
	var images []string
	var walk func(n *yaml.Node)
	walk = func(n *yaml.Node) {
		for i, child := range n.Content {
			walk(child)
			if n.Kind != yaml.MappingNode || i%2 == 0 || n.Content[i-1].Value != "image" {
				continue
			}
			if child.Kind == yaml.AliasNode {
				child = child.Alias
			}
			if child.ShortTag() == "!!str" && child.Value != "" {
				images = append(images, child.Value)
			}
		}
	}
	for _, text := range releaseutil.SplitManifests(string(manifests)) {
		var document yaml.Node
		if yaml.Unmarshal([]byte(text), &document) == nil {
			walk(&document)
		}
	}
	slices.Sort(images)
	return slices.Compact(images)
}
