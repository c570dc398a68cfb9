package migrate

import (
	"cmp"
	"encoding"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
)

// checked returns a setting's value if ours takes it, and "" with a note if not.
func (d *drafter) checked(r *releaser, name, value string, ours encoding.TextUnmarshaler) string {
	if value == "" {
		return ""
	}
	if err := ours.UnmarshalText([]byte(value)); err != nil {
		s, _ := r.get(name)
		d.note("%s: %s is not carried over: %v", s.place, name, err)
		return ""
	}
	return value
}

func unless(value, usual string) string {
	if value == usual {
		return ""
	}
	return value
}

// writeDestinations publishes where the repository has so far, as far as that shows.
func (d *drafter) writeDestinations(out *strings.Builder, r *releaser) {
	out.WriteString("publish:\n")
	index := d.findIndex()
	defer d.noteHubFile(index)
	switch {
	case r.isUsed():
		if d.writeReleaser(out, r); index != "" {
			d.note("%s is not kept up; if users read it, publish there too", path.Join(index, "index.yaml"))
		}
		return
	case index != "":
		writeFields(out, "  - pages", []field{{"repo", asYAML(string(d.Origin))}, {"branch", asYAML(d.DefaultBranch)}, {"dir", asYAML(unless(index, "."))}})
		d.note("%s is taken for the index that users read, and new versions are pushed beside it; if %s takes only pull requests, add pull-request: true. "+
			"To write it in a checkout and commit by hand, use directory: %s", path.Join(index, "index.yaml"), d.DefaultBranch, index)
	}
	before := out.Len()
	if d.writeRegistries(out, r, ""); index == "" && out.Len() == before {
		writeFields(out, "  - pages", []field{{"repo", asYAML(string(d.Origin))}})
		d.note("no published index was found, so charts go to the branch %s, which GitHub Pages must then serve; if they are published elsewhere, say so under publish", config.DefaultPagesBranch)
	}
}

// cosignKey returns the setting that goes on with a workflow's signatures.
func (d *drafter) cosignKey(r *releaser) string {
	switch {
	case r.signed == nil:
		return ""
	case !d.ForWorkflow:
		d.note("%s: cosign's signatures will stop unless you set cosign on the registry; only a workflow signs keylessly, which init --workflow sets up", r.signed.place)
		return ""
	case r.signed.value == "":
		d.note("%s: charts are still signed keylessly, but as %s; whoever verifies the workflow's name must change it", r.signed.place, WorkflowPath)
		return "keyless"
	}
	return "release"
}

// writeReleaser keeps chart-releaser's layout: archives in releases, and the index on a branch of this repository.
func (d *drafter) writeReleaser(out *strings.Builder, r *releaser) {
	dir := d.value(r, "pages-index-path")
	if path.Base(dir) == "index.yaml" {
		dir = path.Dir(dir)
	}
	dir = d.checked(r, "pages-index-path", unless(path.Clean(strings.TrimPrefix(dir, "/")), "."), new(config.Dir))
	mirror := d.enabled(r, "packages-with-index", false)
	if mirror && dir != "" {
		d.note("packages-with-index put archives in the branch's root, where the entries of %s/index.yaml do not find them; new ones go beside the index", dir)
	}
	sign := ""
	if d.enabled(r, "sign", false) {
		sign = "release"
		if !d.ForWorkflow {
			d.note("signing needs the key: give the App one named release, or the command line --key-file and --passphrase-file, with --key if the keyring has several")
		}
	}
	var releases strings.Builder
	writeFields(&releases, "      releases", d.releaseFields(r, mirror))
	writeFields(out, "  - pages", []field{
		{"repo", asYAML(string(d.Origin))},
		{"branch", asYAML(d.checked(r, "pages-branch", unless(d.value(r, "pages-branch"), string(config.DefaultPagesBranch)), new(config.Branch)))},
		{"dir", asYAML(dir)},
		{"pull-request", flag(d.enabled(r, "pr", false))},
		{"sign", sign},
		{"releases", releases.String()},
	})
	d.writeRegistries(out, r, sign)
	// chart-releaser signs off its commits, which a branch may require.
	out.WriteString("proposal:\n  sign-off: true\n")
	d.noteTheRest(r)
}

func (d *drafter) releaseFields(r *releaser, mirror bool) []field {
	repo := cmp.Or(d.value(r, "owner"), d.Origin.Owner()) + "/" + cmp.Or(d.value(r, "git-repo"), d.Origin.Name())
	holder := config.RepoName(cmp.Or(d.checked(r, "git-repo", repo, new(config.RepoName)), string(d.Origin)))
	if !holder.Is(d.Origin) {
		d.note("the releases are in %s, which must accept this repository with releases: true for the App to make them", holder)
	}
	latest := d.enabled(r, "make-release-latest", true)
	if _, chosen := r.get("make-release-latest"); !chosen && slices.ContainsFunc(d.charts, func(c foundChart) bool { return c.app.Is(holder) }) {
		latest = false
		d.note("chart releases no longer take the Latest mark from the app's releases in %s; set releases.latest to keep that", holder)
	}
	if file := d.value(r, "release-notes-file"); file != "" && !slices.ContainsFunc(d.charts, func(c foundChart) bool {
		_, err := fs.Stat(d.repo, path.Join(c.dir, file))
		return err == nil
	}) {
		d.note("no chart holds %s, so a release's text is the chart's description and its changes", file)
	}
	name := unless(d.value(r, "release-name-template"), "{{ .Name }}-{{ .Version }}")
	return []field{
		{"repo", asYAML(string(holder))},
		{"name", asYAML(d.checked(r, "release-name-template", name, new(config.ReleaseName)))},
		{"notes-file", asYAML(d.value(r, "release-notes-file"))},
		{"generate-notes", flag(d.enabled(r, "generate-release-notes", false))},
		{"latest", flag(latest)},
		{"prerelease", string(config.PrereleaseNever)},
		{"mirror", flag(mirror)},
	}
}

func (d *drafter) writeRegistries(out *strings.Builder, r *releaser, sign string) {
	var written []config.RegistryURL
	for _, registry := range r.registries {
		var url config.RegistryURL
		if url.UnmarshalText([]byte(strings.ToLower(registry.value))) != nil {
			d.note("%s: the registry of helm push is not carried over, since its address is not plain; add an oci destination", registry.place)
		} else if !slices.Contains(written, url) {
			written = append(written, url)
			writeFields(out, "  - oci", []field{{"url", asYAML(string(url))}, {"sign", sign}, {"cosign", d.cosignKey(r)}})
			if !d.ForWorkflow {
				d.note("%s needs a login: name the App's credential for it, or run helm registry login", url)
			}
		}
	}
}

// noteTheRest names the settings that have no counterpart. The others only say where chart-releaser keeps its work.
func (d *drafter) noteTheRest(r *releaser) {
	for _, left := range []struct{ name, usual, why string }{
		{"git-base-url", "https://api.github.com/", "give the server's address with --github-url"},
		{"remote", "origin", "set pages.repo to that remote's repository"},
		{"charts-repo", "", "GitHub is asked where the site is"},
	} {
		if s, ok := r.get(left.name); ok && strings.TrimRight(s.value, "/") != strings.TrimRight(left.usual, "/") {
			d.note("%s: %s is not carried over; %s", s.place, left.name, left.why)
		}
	}
	if s, ok := r.get("commit"); ok && !strings.Contains(s.value, unknown) {
		d.note("%s: commit is not carried over; a tag goes on the commit that its chart was packaged from", s.place)
	}
	if s, ok := r.get("index-path"); ok && !r.pushes && !d.enabled(r, "push", false) && !d.enabled(r, "pr", false) {
		d.note("%s: the index was written to a file and published by other means; check that pages names where users read it", s.place)
	}
	if len(r.workflows) > 0 && !r.indexes {
		d.note("no workflow updated the index with chart-releaser; check that pages names where users read it")
	}
	for _, name := range r.workflows {
		d.note("%s still runs chart-releaser; remove that when you switch", name)
	}
}
