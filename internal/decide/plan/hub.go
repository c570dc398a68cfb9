package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/edit"
)

// The annotations of Artifact Hub that describe one version.
const (
	hubChanges    = "artifacthub.io/changes"
	hubImages     = "artifacthub.io/images"
	hubPrerelease = "artifacthub.io/prerelease"
	hubSecurity   = "artifacthub.io/containsSecurityUpdates"
)

var hubImagePlace = edit.Place{Path: edit.Annotation(hubImages), Match: regexp.MustCompile(`(?m)^[^#\n]*?\bimage["']?:\s*["']?([^\s"',}]+)`)}

func (c Chart) annotation(key string) (value string, has bool) {
	found, err := edit.GetYAML(c.file.Data, edit.Annotation(key))
	return found.Value, err == nil
}

// isLeftOver reports whether an annotation is still the one that the last version had.
func (p Plan) isLeftOver(key string) bool {
	now, has := p.Selection.Chart.annotation(key)
	then, _ := p.Selection.Last.annotation(key)
	return has && (p.Selection.Last.Version.IsZero() || now == then)
}

func (p Plan) renumbers() bool {
	return p.Moves() && p.Version.To != p.Selection.Chart.Version.String()
}

// staleMarks returns the right value of each mark that would be wrong.
func (p Plan) staleMarks() map[string]bool {
	marks := map[string]bool{}
	isSet := func(key string) bool {
		value, _ := p.Selection.Chart.annotation(key)
		set, _ := strconv.ParseBool(value)
		return set
	}
	if candidate := p.Next().IsCandidate(); candidate != isSet(hubPrerelease) {
		marks[hubPrerelease] = candidate
	}
	if isSet(hubSecurity) && p.isLeftOver(hubSecurity) {
		marks[hubSecurity] = false
	}
	return marks
}

// movedImage returns an entry of the images' annotation as the release has it. known is unset if it has a digest that nobody has looked up.
func (p Plan) movedImage(image string) (moved string, known bool) {
	name, _, hasDigest := strings.Cut(image, "@")
	sameName := func(old string) bool { return repositoryOf(old) == repositoryOf(image) && !strings.Contains(old, "@") }
	if slices.ContainsFunc(p.Analysis.OldImages, sameName) {
		return image, true // the chart really runs it still
	}
	for _, span := range p.Selection.Spans(p.baseline().Chart) {
		for _, from := range []bump.Version{span.Current, span.From} {
			if to := span.To.Version; !to.IsZero() && from.CompareTags(to) != 0 && Runs(image, from) {
				name = splitPin(name, from, to).with(to, true)
				if !hasDigest {
					return name, true
				}
				for other, digest := range p.inputs.Digests {
					if repositoryOf(other) == repositoryOf(name) && Runs(other, to) {
						return name + "@" + digest, true
					}
				}
				return image, false
			}
		}
	}
	return image, true
}

// repositoryOf returns an image without its tag, and without the parts that Docker Hub's may leave out.
func repositoryOf(image string) string {
	name, _, _ := strings.Cut(image, "@")
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		name = name[:colon]
	}
	return strings.TrimPrefix(strings.TrimPrefix(name, "docker.io/"), "library/")
}

func (p Plan) tendsHub() bool { return p.Selection.ArtifactHub && p.published != nil && p.renumbers() }

// applyHub brings the annotations up to date in any revision of Chart.yaml. Pins come after it, and so have the last word.
func (p Plan) applyHub(data []byte) (_ []byte, err error) {
	if !p.tendsHub() {
		return data, nil
	}
	base, _ := edit.Find(p.ChartFile(), p.Selection.Chart.file.Data, hubImagePlace)
	if found, _ := edit.Find(p.ChartFile(), data, hubImagePlace); len(found) > 0 {
		i := -1
		data, err = edit.Rewrite(p.ChartFile(), data, hubImagePlace, func(image string) (string, error) {
			if i++; len(found) == len(base) && repositoryOf(image) == repositoryOf(base[i].Value) {
				image = base[i].Value
			}
			moved, _ := p.movedImage(image)
			return moved, nil
		})
	}
	marks := p.staleMarks()
	if _, has := (Chart{file: File{Data: data}}).annotation(hubPrerelease); has {
		marks[hubPrerelease] = p.Next().IsCandidate() // an earlier revision of the proposal may have set it
	}
	for _, key := range []string{hubPrerelease, hubSecurity} {
		if mark, stale := marks[key]; stale && err == nil {
			data, err = edit.PutYAML(data, "annotations", key, strconv.FormatBool(mark))
		}
	}
	if changes := p.published.With(p.entries).ArtifactHub(); err == nil && (changes != "" || p.isLeftOver(hubChanges)) {
		data, err = edit.PutYAML(data, "annotations", hubChanges, cmp.Or(changes, "[]"))
	}
	return data, err
}

// StaleAnnotations warns of those that the release leaves as they were, though they describe the version before.
func (p Plan) StaleAnnotations() (warnings []string) {
	if !p.renumbers() {
		return nil
	}
	fix := fmt.Sprintf("Edit it, or set artifacthub: true in %s.", config.Path)
	if data, err := p.apply(p.ChartFile(), p.Selection.Chart.file.Data); err == nil {
		found, _ := edit.Find(p.ChartFile(), data, hubImagePlace)
		for _, image := range found {
			if moved, known := p.movedImage(image.Value); !known {
				warnings = append(warnings, fmt.Sprintf("%s still names %s. Edit it, or give that image a pin with digest-of.", hubImages, image.Value))
			} else if moved != image.Value {
				warnings = append(warnings, fmt.Sprintf("%s still names %s. %s", hubImages, image.Value, fix))
			}
		}
	}
	if p.Selection.ArtifactHub {
		return warnings
	}
	if changes, _ := p.Selection.Chart.annotation(hubChanges); p.isLeftOver(hubChanges) && strings.Trim(changes, "[] \n") != "" && !p.pinsIn(hubChanges) {
		warnings = append(warnings, fmt.Sprintf("%s still lists the changes of %s. %s", hubChanges, p.Selection.Chart.Version, fix))
	}
	marks := p.staleMarks()
	for _, key := range []string{hubPrerelease, hubSecurity} {
		if value, has := p.Selection.Chart.annotation(key); has {
			if _, stale := marks[key]; stale {
				warnings = append(warnings, fmt.Sprintf("%s is still %q for %s. %s", key, value, p.Version.To, fix))
			}
		}
	}
	return warnings
}

// pinsIn reports whether a pin keeps an annotation up to date.
func (p Plan) pinsIn(key string) bool {
	return slices.ContainsFunc(p.pins, func(pin pin) bool { return pin.file.Path == p.ChartFile() && strings.Contains(pin.Path.String(), key) })
}
