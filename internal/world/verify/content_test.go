package verify

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
)

// oneVersion is a destination that holds web 1.0.0.
type oneVersion struct {
	archive              *chart.Archive
	digest               string
	listErr, downloadErr error
	downloads            *int
}

func (o oneVersion) Versions(context.Context, []string) (map[string]destination.Listed, error) {
	return map[string]destination.Listed{"web": {Versions: []string{"1.0.0", "1.0.0"}}}, o.listErr
}

func (o oneVersion) Holds(context.Context, []destination.Version) ([]shipment.Presence, error) {
	return []shipment.Presence{{Held: true, Digest: o.digest}}, nil
}

func (o oneVersion) Archive(context.Context, destination.Version) (*chart.Archive, error) {
	*o.downloads++
	return o.archive, o.downloadErr
}

func TestCompare(t *testing.T) {
	presence := func(comment, values string) oneVersion {
		source, err := chart.Read(fstest.MapFS{
			"Chart.yaml":  {Data: []byte(comment + "apiVersion: v2\nname: web\nversion: 1.0.0\n")},
			"values.yaml": {Data: []byte(values)},
		}, ".")
		if err != nil {
			t.Fatal(err)
		}
		archive, err := chart.Builder{}.Build(t.Context(), source, chart.Stamp{})
		if err != nil {
			t.Fatal(err)
		}
		return oneVersion{archive: archive, digest: archive.Digest}
	}
	one, repacked, other := presence("", "a: 1"), presence("# again\n", "a: 1"), presence("", "a: 2")
	down := errors.New("down")
	for name, c := range map[string]struct {
		sources   []oneVersion
		want      []string
		downloads int
	}{
		"one digest":            {[]oneVersion{one, {archive: one.archive, digest: "sha256:" + one.digest}}, []string{"", ""}, 0},
		"packed again":          {[]oneVersion{one, repacked}, []string{"", ""}, 2},
		"the last differs":      {[]oneVersion{one, one, other}, []string{"", "", "content"}, 2},
		"no digests":            {[]oneVersion{{archive: one.archive}, {archive: other.archive}}, []string{"", "content"}, 2},
		"the first is lost":     {[]oneVersion{{digest: "1", downloadErr: down}, one, other}, []string{"missing", "", "content"}, 3},
		"one cannot be reached": {[]oneVersion{{listErr: down}, one, other}, []string{"down", "", "content"}, 2},
	} {
		downloads := 0
		var mirrors []*Mirror
		for _, source := range c.sources {
			source.downloads = &downloads
			mirrors = append(mirrors, &Mirror{Source: source, Report: &Report{}})
		}
		err := Compare(t.Context(), mirrors, []string{"web"})
		var got []string
		for _, m := range mirrors {
			var found []string
			if m.Err != nil {
				found = append(found, m.Err.Error())
			}
			for _, p := range m.Report.Problems {
				found = append(found, string(p.Kind))
			}
			got = append(got, strings.Join(found, " "))
		}
		if err != nil || !slices.Equal(got, c.want) || downloads != c.downloads {
			t.Errorf("%s: got %q after %d downloads, %v; want %q after %d", name, got, downloads, err, c.want, c.downloads)
		}
	}
}
