package install

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	yaml2 "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
)

type hubLink struct{ Name, URL string }

type hubChange struct {
	Kind, Description string
	Links             []*hubLink
}

// hubAnnotations holds, for each annotation that Artifact Hub validates, what says how to mend a value.
var hubAnnotations = map[string]func(value string) error{
	"category": func(value string) error {
		return among(value, "ai-machine-learning", "database", "integration-delivery", "monitoring-logging", "networking", "security", "storage", "streaming-messaging", "skip-prediction")
	},
	"operatorCapabilities": func(value string) error {
		return among(strings.ToLower(value), "basic install", "seamless upgrades", "full lifecycle", "deep insights", "auto pilot")
	},
	"operator": isBool, "prerelease": isBool, "containsSecurityUpdates": isBool,
	"crds": isListOf[yaml.Node]("entries"), "crdsExamples": isListOf[yaml.Node]("entries"),
	"links":           isListOf[hubLink]("maps with name and url"),
	"maintainers":     isListOf[struct{ Name, Email string }]("maps with name and email"),
	"recommendations": isListOf[struct{ URL string }]("maps with url"),
	"screenshots":     isListOf[struct{ Title, URL string }]("maps with title and url"),
	"changes":         checkChanges,
	"images":          checkImages,
	"signKey": func(value string) error {
		var key struct{ Fingerprint, URL string }
		if yaml.Unmarshal([]byte(value), &key) != nil || key.URL == "" {
			return errors.New("make it a YAML map with url and fingerprint")
		}
		return nil
	},
}

// Hub returns the annotations for which Artifact Hub would leave a version out.
func Hub(name string, annotations map[string]string) (findings []Finding) {
	for key, value := range annotations {
		var fix error
		switch short, ours := strings.CutPrefix(key, "artifacthub.io/"); {
		case !ours:
		case hubAnnotations[short] != nil:
			fix = hubAnnotations[short](value)
		case short == "alternativeName" && !strings.Contains(name, value) && !strings.Contains(value, name):
			fix = errors.New("make it a part of the chart's name, or the reverse")
		}
		if fix != nil {
			findings = append(findings, Finding{Rule: HubAnnotation, Severity: Warning, File: "Chart.yaml", Object: key,
				Detail: "Artifact Hub would not list this version; " + fix.Error()})
		}
	}
	return findings
}

func among(value string, allowed ...string) error {
	if !slices.Contains(allowed, value) {
		return fmt.Errorf("replace %s by one of %s", quote(value), strings.Join(allowed, ", "))
	}
	return nil
}

func isBool(value string) error {
	if _, err := strconv.ParseBool(value); err != nil {
		return fmt.Errorf(`replace %s by "true" or "false"`, quote(value))
	}
	return nil
}

func isListOf[T any](what string) func(string) error {
	return func(value string) error {
		if yaml.Unmarshal([]byte(value), new([]T)) != nil {
			return errors.New("make it a YAML list of " + what)
		}
		return nil
	}
}

// checkChanges reads with the older parser, as Artifact Hub does for this annotation alone.
func checkChanges(value string) error {
	var changes []*hubChange
	if yaml2.Unmarshal([]byte(value), &changes) != nil {
		var lines []string
		if yaml2.Unmarshal([]byte(value), &lines) != nil {
			return errors.New("make it a YAML list of texts, or of maps with kind and description, and put text with a colon or brackets in quotes")
		}
		for _, line := range lines {
			changes = append(changes, &hubChange{Description: line})
		}
	}
	for i, change := range changes {
		if change == nil || change.Description == "" {
			return fmt.Errorf("give entry %d a description, or put it in quotes if it has a colon", i+1)
		}
		if err := among(strings.ToLower(change.Kind), "added", "changed", "deprecated", "removed", "fixed", "security"); err != nil && change.Kind != "" {
			return fmt.Errorf("in the kind of entry %d, %w", i+1, err)
		}
		if slices.ContainsFunc(change.Links, func(link *hubLink) bool { return link == nil || link.Name == "" || link.URL == "" }) {
			return fmt.Errorf("give each link of entry %d a name and a url", i+1)
		}
	}
	return nil
}

// imageReference is as lenient as Artifact Hub's library, which takes any host, and any order of a name's characters.
var imageReference = regexp.MustCompile(`^([^/\s]+/)?[a-z0-9_./-]{1,255}(:[\w.-]{0,128})?(@sha256:[0-9a-f]{64})?$`)

func checkImages(value string) error {
	var images []struct {
		Name, Image string
		Whitelisted bool
		Platforms   []string
	}
	if yaml.Unmarshal([]byte(value), &images) != nil {
		return errors.New("make it a YAML list of maps with name and image")
	}
	for _, entry := range images {
		if !imageReference.MatchString(entry.Image) {
			return fmt.Errorf("replace %s by an image, such as example.com/app:1.2.3", quote(entry.Image))
		}
	}
	return nil
}
