package verify

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/index"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/wire"
)

// location is a file of the store, or else a URL.
type location struct{ file, url string }

func (l location) String() string {
	if parsed, err := url.Parse(l.url); err == nil && l.url != "" {
		parsed.RawQuery = ""
		return parsed.Redacted()
	}
	return l.file
}

// locate finds what an entry's URL means. Without the store's own URL, an
// absolute one that ends in the path of a stored file is taken for that file.
func (a *audit) locate(address string) location {
	parsed, err := url.Parse(address)
	switch {
	case err != nil:
		return location{url: address}
	case a.view == nil:
		root, _ := url.Parse(a.indexURL)
		return location{url: root.ResolveReference(parsed).String()}
	case !parsed.IsAbs() && !path.IsAbs(parsed.Path):
		return location{file: path.Clean(parsed.Path)}
	case a.base != "" && parsed.IsAbs():
		if rest, below := strings.CutPrefix(address, a.base+"/"); below {
			return a.locate("./" + rest)
		}
		return location{url: address}
	}
	for rest, more := parsed.Path, !strings.Contains(parsed.Path, "/releases/download/"); more; _, rest, more = strings.Cut(rest, "/") {
		if a.stores(rest) {
			return location{file: rest}
		}
	}
	return location{url: address}
}

func (a *audit) stores(file string) bool {
	_, found := slices.BinarySearch(a.files, file)
	return found
}

// fetch returns a file, or why it is missing. The error is for a store that cannot be read at all.
func (a *audit) fetch(ctx context.Context, at location) (data []byte, missing, err error) {
	if at.url != "" {
		var body bytes.Buffer
		if err := destination.Download(ctx, a.HTTP, at.url, &body); err != nil {
			return nil, wire.Plain(err), nil
		}
		return body.Bytes(), nil, nil
	}
	if !a.stores(at.file) {
		return nil, fmt.Errorf("there is no archive %s", at.file), nil
	}
	a.reading.Lock()
	defer a.reading.Unlock()
	data, err = a.view.Read(ctx, at.file)
	return data, nil, err
}

// archiveChecks has one check for each archive, however many entries name it.
func (a *audit) archiveChecks() []check {
	var order []location
	entries := map[location][]index.Record{}
	for _, r := range a.contents.Records {
		if len(r.URLs) == 0 {
			continue
		}
		// Helm tries only the first URL.
		at := a.locate(r.URLs[0])
		if entries[at] == nil {
			order = append(order, at)
		}
		entries[at] = append(entries[at], r)
	}
	var checks []check
	for _, at := range order {
		checks = append(checks, func(ctx context.Context) ([]Problem, error) { return a.checkListed(ctx, at, entries[at]) })
	}
	known := map[string]bool{}
	for v := range a.listed {
		known[v.Chart+"-"+v.Version+".tgz"] = true
	}
	var others []location
	for _, file := range a.files {
		others = append(others, location{file: file})
	}
	for _, address := range a.Elsewhere {
		// A mirrored asset is not worth a download.
		if name, _ := url.PathUnescape(path.Base(address)); !known[name] {
			others = append(others, location{url: address})
		}
	}
	for _, at := range others {
		if entries[at] == nil {
			checks = append(checks, func(ctx context.Context) ([]Problem, error) { return a.checkUnlisted(ctx, at) })
		}
	}
	return checks
}

func (a *audit) checkListed(ctx context.Context, at location, records []index.Record) ([]Problem, error) {
	data, missing, err := a.fetch(ctx, at)
	if err != nil {
		return nil, err
	}
	archive, unreadable := chart.Open(data)
	digest := fmt.Sprintf("%x", sha256.Sum256(data))
	var problems []Problem
	for _, r := range records {
		report := func(kind Kind, format string, args ...any) {
			if p := (Problem{Kind: kind, Chart: r.Chart, Version: r.Version, Detail: fmt.Sprintf(format, args...)}); !slices.Contains(problems, p) {
				problems = append(problems, p)
			}
		}
		switch listed := strings.TrimPrefix(r.Digest, "sha256:"); {
		case fault.IsFixable(missing):
			// Such as an address that was not allowed, which says nothing against the version.
			report(Missing, "its archive was not checked: %v", missing)
		case missing != nil:
			report(Missing, "its archive cannot be had (%v); restore it, or yank the version", missing)
		case listed != "" && listed != digest:
			report(WrongDigest, "%s has the digest %.12s, not %.12s; restore the archive that was published", at, digest, listed)
		case unreadable != nil:
			report(Unreadable, "%s: %v", at, unreadable)
		case listed == "":
			report(WrongDigest, "the entry has no digest; that of %s is %s", at, digest)
		default:
			v, others := destination.Version{Chart: r.Chart, Version: r.Version}, func(o index.Record) bool { return o.Chart != r.Chart || o.Version != r.Version }
			if n := a.listed[v]; n > 1 && n == len(slices.DeleteFunc(slices.Clone(records), others)) {
				a.sound.Store(v, digest)
			}
			if fields := differingFields(r, archive.Metadata); len(fields) > 0 {
				report(Metadata, "the entry and %s differ in %s; correct the entry", at, strings.Join(fields, ", "))
			}
		}
	}
	return problems, nil
}

// differingFields passes over what an entry leaves out, as older tools and size-conscious repositories do.
func differingFields(r index.Record, held *chart.Metadata) []string {
	listed, actual := fieldsOf(r.Metadata), fieldsOf(held)
	if listed["apiVersion"] == "v1" {
		delete(listed, "apiVersion") // also what an entry without one is given
	}
	var fields []string
	for _, key := range slices.Sorted(maps.Keys(listed)) {
		if !reflect.DeepEqual(listed[key], actual[key]) {
			fields = append(fields, key)
		}
	}
	if r.Chart != held.Name && !slices.Contains(fields, "name") {
		fields = append(fields, "name")
	}
	return fields
}

func fieldsOf(m *chart.Metadata) (fields map[string]any) {
	data, _ := json.Marshal(m) // it was decoded from JSON
	_ = json.Unmarshal(data, &fields)
	return fields
}

func (a *audit) checkUnlisted(ctx context.Context, at location) ([]Problem, error) {
	if other, err := a.inOtherRepository(ctx, at.file); other || err != nil {
		return nil, err
	}
	data, missing, err := a.fetch(ctx, at)
	if err != nil {
		return nil, err
	}
	if missing != nil {
		return []Problem{{Kind: Missing, Detail: fmt.Sprintf("%s cannot be had: %v", at, missing)}}, nil
	}
	archive, unreadable := chart.Open(data)
	switch {
	case unreadable == nil:
	case at.url != "":
		return nil, nil // an app's own download, named like its chart
	default:
		return []Problem{{Kind: Unreadable, Detail: fmt.Sprintf("%s: %v", at, unreadable)}}, nil
	}
	v := destination.VersionOf(archive)
	if _, yanked := a.contents.Yanked(v.Chart, v.Version); yanked || a.listed[v] > 0 {
		return nil, nil
	}
	archive.Data = nil // an entry needs only the metadata, and there may be thousands
	return []Problem{{
		Kind: Unlisted, Chart: v.Chart, Version: v.Version, Detail: fmt.Sprintf("the index lacks %s; restore its entry with --repair", at),
		restore: &destination.Item{Archive: archive, Path: at.file, URL: at.url},
	}}, nil
}

// inOtherRepository reports whether a file is in a directory with an index of its own, or is a chart's vendored dependency.
func (a *audit) inOtherRepository(ctx context.Context, file string) (bool, error) {
	a.reading.Lock()
	defer a.reading.Unlock()
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		for _, mark := range []string{"index.yaml", "Chart.yaml"} {
			if has, err := a.view.Has(ctx, path.Join(dir, mark)); has || err != nil {
				return has, err
			}
		}
	}
	return false, nil
}
