package config

import (
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Cosign says how a registry's charts are signed.
type Cosign struct {
	Key       SecretName `yaml:"key" required:"true" short:"true" doc:"keyless, for a workflow's identity, or the name of the operator's key. The command line uses your own key."`
	PublicKey WebURL     `yaml:"public-key" doc:"Where users get the public key, for the announcement."`
	Log       bool       `yaml:"log" doc:"Put a key's signatures in Sigstore's public log, which shows the chart's address to anyone. Keyless ones always go there."`
}

// IsKeyless reports whether a workflow's identity takes the place of a key.
func (c Cosign) IsKeyless() bool { return c.Key == "keyless" }

// HubFileName is what Artifact Hub looks for beside an index.
const HubFileName = "artifacthub-repo.yml"

// HubFile is the path of a repository's metadata for Artifact Hub.
type HubFile string

const eachChart = "{chart}"

// UnmarshalText cleans the path.
func (f *HubFile) UnmarshalText(text []byte) error {
	clean, err := insideRepository(string(text))
	*f = HubFile(clean)
	return err
}

// IsPerChart reports whether each chart has a file of its own.
func (f HubFile) IsPerChart() bool { return strings.Contains(string(f), eachChart) }

// Of returns a chart's.
func (f HubFile) Of(chart string) string { return strings.ReplaceAll(string(f), eachChart, chart) }

// HubFile returns the destination's, or "".
func (d Destination) HubFile() HubFile {
	switch {
	case d.Pages != nil:
		return d.Pages.HubFile
	case d.OCI != nil:
		return d.OCI.HubFile
	case d.S3 != nil:
		return d.S3.HubFile
	}
	return d.Directory.HubFile
}

// hubMetadata has the keys that Artifact Hub reads.
type hubMetadata struct {
	RepositoryID string `yaml:"repositoryID"`
	Owners       []struct {
		Name  string `yaml:"name"`
		Email string `yaml:"email" required:"true"`
	} `yaml:"owners"`
	Ignore []struct {
		Name    string `yaml:"name" required:"true"`
		Version string `yaml:"version"`
	} `yaml:"ignore"`
}

var uuid = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// CheckHubFile finds the mistakes for which Artifact Hub would pass over the file, or a part of it, in silence.
func CheckHubFile(name string, data []byte) error {
	var metadata hubMetadata
	d := &decoder{places: map[string]*yaml.Node{}}
	if root, problem := document(data); problem != nil {
		d.problems = []Problem{*problem}
	} else if root != nil {
		d.decodeRoot(root, reflect.ValueOf(&metadata).Elem())
	}
	if id := metadata.RepositoryID; id != "" && !uuid.MatchString(id) {
		d.fail(d.places["repositoryID"], "repositoryID %q is not a UUID; copy it from Artifact Hub's control panel", id)
	}
	if len(d.problems) > 0 {
		return d.invalid(name)
	}
	return nil
}
