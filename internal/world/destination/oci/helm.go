package oci

import (
	"fmt"
	"maps"
	"strings"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/chartwright/chartwright/internal/decide/chartlock"
	"github.com/chartwright/chartwright/internal/world/chart"
)

// annotations are those that `helm push` writes, which registries show, and which link a package to its source.
func annotations(m *chart.Metadata, date time.Time) map[string]string {
	var authors []string
	for _, maintainer := range m.Maintainers {
		author := maintainer.Name
		if maintainer.Email != "" {
			author += " (" + maintainer.Email + ")"
		}
		authors = append(authors, author)
	}
	all := map[string]string{ocispec.AnnotationDescription: m.Description, ocispec.AnnotationURL: m.Home, ocispec.AnnotationAuthors: strings.Join(authors, ", ")}
	if len(m.Sources) > 0 {
		all[ocispec.AnnotationSource] = m.Sources[0]
	}
	if !date.IsZero() {
		all[ocispec.AnnotationCreated] = date.UTC().Format(time.RFC3339)
	}
	maps.DeleteFunc(all, func(_, value string) bool { return strings.TrimSpace(value) == "" })
	maps.Copy(all, m.Annotations)
	all[ocispec.AnnotationTitle], all[ocispec.AnnotationVersion] = m.Name, m.Version
	return all
}

// Unlisted warns of a version that Helm passes over among a registry's tags. It is "" for any other.
func Unlisted(version string) string {
	if chartlock.IsStrict(version) {
		return ""
	}
	return fmt.Sprintf("Helm finds %s in a registry only with --version %[1]s, and never as the newest or by a range; write the chart's version as three numbers, without a v or leading zeros", version)
}
