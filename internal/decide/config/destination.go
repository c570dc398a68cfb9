package config

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Destination is one place where charts are published. Exactly one field is set.
type Destination struct {
	Pages     *Pages     `yaml:"pages" doc:"A branch that GitHub Pages serves."`
	OCI       *OCI       `yaml:"oci" doc:"An OCI registry."`
	S3        *S3        `yaml:"s3" doc:"A bucket on S3, or on a compatible store that has conditional writes."`
	Directory *Directory `yaml:"directory" doc:"A directory in the checkout. Only the command line publishes there."`
}

// Pages is a chart repository on a git branch.
type Pages struct {
	Repo        RepoName   `yaml:"repo" required:"true" short:"true" doc:"The charts repository, as OWNER/NAME."`
	Branch      Branch     `yaml:"branch" doc:"The branch that holds index.yaml. By default gh-pages."`
	Dir         Dir        `yaml:"dir" doc:"The directory of index.yaml. By default the root."`
	Archives    Dir        `yaml:"archives" doc:"A directory below that of index.yaml for the archives. By default they lie beside it."`
	URL         WebURL     `yaml:"url" doc:"The public URL of the index's directory. It makes entries absolute; by default they are relative, and GitHub is asked for the URL."`
	PullRequest bool       `yaml:"pull-request" doc:"Open a pull request instead of pushing, for a protected branch."`
	Catalogue   bool       `yaml:"catalogue" doc:"Keep a list of the charts in README.md and index.html, beside the index."`
	Releases    *Releases  `yaml:"releases" doc:"Keep each archive in a GitHub release, which the index then points to."`
	Sources     *Sources   `yaml:"sources" doc:"Also push each released chart's files to a branch of the charts repository."`
	Sign        SecretName `yaml:"sign" doc:"Add a .prov file, signed with the operator's key of this name. The command line uses your own key."`
	HubFile     HubFile    `yaml:"artifacthub-repo" doc:"A file of this repository to publish beside the index, as artifacthub-repo.yml."`
}

// Releases keeps archives as the assets of GitHub releases.
type Releases struct {
	Repo          RepoName       `yaml:"repo" short:"true" doc:"The repository that holds the releases, as OWNER/NAME. By default the charts repository."`
	Name          *ReleaseName   `yaml:"name" doc:"A Go template for the tag and title, over .Name, .Version and .AppVersion. By default {{ .Name }}-{{ .Version }}."`
	NotesFile     string         `yaml:"notes-file" doc:"A file in the archive that holds the release's text. By default the chart's description and changes are used."`
	GenerateNotes bool           `yaml:"generate-notes" doc:"Have GitHub append its generated notes."`
	Latest        bool           `yaml:"latest" doc:"Mark each release as the repository's latest, unless its version is a prerelease."`
	Prerelease    PrereleaseMode `yaml:"prerelease" doc:"Which releases are marked as prereleases. By default auto: those of versions such as 1.0.0-rc.1."`
	Manifests     bool           `yaml:"manifests" doc:"Attach NAME-VERSION.yaml, the chart rendered with its default values."`
	Mirror        bool           `yaml:"mirror" doc:"Keep the archives on the branch too, and point the index there. A private repository needs this."`
}

// Sources is where released charts are kept unpacked.
type Sources struct {
	Branch Branch `yaml:"branch" required:"true" short:"true" doc:"The branch, such as main."`
	Dir    Dir    `yaml:"dir" doc:"The parent of each chart's directory. By default charts."`
}

// OCI is a path in a registry, below which each chart has a repository.
type OCI struct {
	URL        RegistryURL `yaml:"url" required:"true" short:"true" doc:"The path as helm push takes it, such as oci://registry.example.com/charts."`
	Credential SecretName  `yaml:"credential" doc:"The operator's login of this name. The command line uses Helm's and Docker's logins."`
	Sign       SecretName  `yaml:"sign" doc:"Add a provenance layer, signed with the operator's key of this name. The command line uses your own key."`
	Cosign     *Cosign     `yaml:"cosign" doc:"Sign each chart with cosign, before its tag is set."`
	HubFile    HubFile     `yaml:"artifacthub-repo" doc:"A file of this repository for each chart's artifacthub.io tag, where {chart} is the chart's name."`
}

// S3 is a chart repository in a bucket.
type S3 struct {
	Bucket     Bucket     `yaml:"bucket" required:"true" short:"true" doc:"The bucket's name."`
	Dir        Dir        `yaml:"dir" doc:"The prefix of index.yaml and the archives. By default none."`
	Endpoint   Endpoint   `yaml:"endpoint" doc:"The store's address, such as https://s3.example.com. By default Amazon S3."`
	Region     Region     `yaml:"region" doc:"The bucket's region."`
	URL        WebURL     `yaml:"url" doc:"The public URL of that prefix. It makes entries absolute; by default they are relative, and users read the bucket itself."`
	Credential SecretName `yaml:"credential" doc:"The operator's access key of this name. The command line uses the AWS_ variables."`
	Sign       SecretName `yaml:"sign" doc:"Add a .prov file, signed with the operator's key of this name. The command line uses your own key."`
	HubFile    HubFile    `yaml:"artifacthub-repo" doc:"A file of this repository to publish beside the index, as artifacthub-repo.yml."`
}

// Directory is a chart repository on the local disk.
type Directory struct {
	Path      Dir        `yaml:"path" required:"true" short:"true" doc:"The directory of index.yaml and the archives, from the repository's root."`
	URL       WebURL     `yaml:"url" doc:"Where that directory is served. It makes entries absolute; by default they are relative."`
	Catalogue bool       `yaml:"catalogue" doc:"Keep a list of the charts in README.md and index.html, beside the index."`
	Sign      SecretName `yaml:"sign" doc:"Add a .prov file, signed with your key. The name picks one from a keyring that has several."`
	HubFile   HubFile    `yaml:"artifacthub-repo" doc:"A file of this repository to publish beside the index, as artifacthub-repo.yml."`
}

// Place returns the directory that holds the index.
func (p *Pages) Place() Place { return Place{p.Branch, p.Dir} }

// Place returns the directory that holds each chart's directory.
func (s *Sources) Place() Place { return Place{s.Branch, s.Dir} }

// Key identifies the destination across edits of its other settings.
func (p *Pages) Key() string { return "pages:" + p.Repo.Key() + ":" + p.Place().String() }

// ReleasesRepo returns the repository that holds the releases, or "" if none are made.
func (p *Pages) ReleasesRepo() RepoName {
	if p.Releases == nil {
		return ""
	}
	return cmp.Or(p.Releases.Repo, p.Repo)
}

// KeepsArchives reports whether new archives go on the branch.
func (p *Pages) KeepsArchives() bool { return p.Releases == nil || p.Releases.Mirror }

func (p *Pages) archivePlace() Place {
	return Place{p.Branch, Dir(path.Join(string(p.Dir), string(p.Archives)))}
}

func (p *Pages) setDefaults() { p.Branch, p.Dir = DefaultPagesBranch, Root }

func (s *Sources) setDefaults() { s.Dir = "charts" }

func (s *S3) setDefaults() { s.Dir = Root }

// Key identifies the destination across edits of its other settings.
func (d Destination) Key() string {
	switch {
	case d.Pages != nil:
		return d.Pages.Key()
	case d.S3 != nil:
		return "s3:" + string(d.S3.Endpoint) + ":" + path.Join(string(d.S3.Bucket), string(d.S3.Dir))
	case d.Directory != nil:
		return "directory:" + string(d.Directory.Path)
	}
	return d.String()
}

// String names the destination for people.
func (d Destination) String() string {
	switch {
	case d.Pages != nil && d.Pages.Place() != Place{DefaultPagesBranch, Root}:
		return fmt.Sprintf("%s (%s)", d.Pages.Repo, d.Pages.Place())
	case d.Pages != nil:
		return string(d.Pages.Repo)
	case d.OCI != nil:
		return string(d.OCI.URL)
	case d.S3 != nil:
		return "s3://" + path.Join(string(d.S3.Bucket), string(d.S3.Dir))
	case d.Directory != nil:
		return string(d.Directory.Path)
	}
	return ""
}

// SigningKey returns the name of the key that signs for the destination, if any.
func (d Destination) SigningKey() SecretName {
	switch {
	case d.Pages != nil:
		return d.Pages.Sign
	case d.OCI != nil:
		return d.OCI.Sign
	case d.S3 != nil:
		return d.S3.Sign
	case d.Directory != nil:
		return d.Directory.Sign
	}
	return ""
}

// Repositories returns the GitHub repositories that the destination writes to.
func (d Destination) Repositories() []RepoName {
	if d.Pages == nil {
		return nil
	}
	if releases := d.Pages.ReleasesRepo(); releases != "" && !releases.Is(d.Pages.Repo) {
		return []RepoName{d.Pages.Repo, releases}
	}
	return []RepoName{d.Pages.Repo}
}

func checkDestinations(destinations []Destination, list string, failAt func(place, problem string)) {
	seen := map[string]bool{}
	for i, d := range destinations {
		place := fmt.Sprintf("%s[%d]", list, i)
		var kinds []string
		for kind, set := range map[string]bool{"pages": d.Pages != nil, "oci": d.OCI != nil, "s3": d.S3 != nil, "directory": d.Directory != nil} {
			if set {
				kinds = append(kinds, kind)
			}
		}
		slices.Sort(kinds)
		switch len(kinds) {
		case 0:
			failAt(place, "names no destination; give it one of pages, oci, s3 and directory")
			continue
		case 1:
			place += "." + kinds[0]
		default:
			failAt(place, fmt.Sprintf("has both %s and %s; start each destination with its own \"- \"", kinds[0], kinds[1]))
			continue
		}
		if seen[d.Key()] {
			failAt(place, "repeats an earlier destination; remove it")
		}
		seen[d.Key()] = true
		if d.Pages != nil {
			d.Pages.check(place, failAt)
		}
		if d.OCI != nil {
			d.OCI.check(place, failAt)
		} else if d.HubFile().IsPerChart() {
			failAt(place+".artifacthub-repo", "has {chart}, but an index has one such file for all its charts; remove that")
		}
	}
}

func (o *OCI) check(place string, failAt func(place, problem string)) {
	if o.Cosign != nil && o.Cosign.IsKeyless() && o.Cosign.PublicKey != "" {
		failAt(place+".cosign", "is keyless, and so has no public key; remove that, or name a key")
	}
	parts := strings.Split(strings.TrimPrefix(string(o.URL), "oci://"), "/")
	if len(parts) > 2 && slices.Contains([]string{"docker.io", "index.docker.io", "registry-1.docker.io"}, parts[0]) {
		failAt(place, fmt.Sprintf("is deeper than Docker Hub's names go; write oci://%s/%s, which keeps each chart beside your images", parts[0], parts[1]))
	}
}

func (p *Pages) check(place string, failAt func(place, problem string)) {
	if p.Sources != nil && p.Sources.Branch == p.Branch {
		failAt(place+".sources", "names the branch that holds the index; name another, such as main")
	}
	if p.Archives != "" && !p.KeepsArchives() {
		failAt(place+".archives", "has no effect while the archives are kept in releases; remove it, or set releases.mirror")
	}
}

// Addresses returns where Helm finds the charts, as far as the configuration tells.
func (f *File) Addresses() []string {
	var addresses []string
	for _, d := range f.Publish {
		addresses = append(addresses, d.Address())
	}
	return addresses
}

// Address returns where Helm finds the destination, or "". For Pages with no URL it is the usual one on github.com.
func (d Destination) Address() string {
	switch {
	case d.OCI != nil:
		return string(d.OCI.URL)
	case d.S3 != nil:
		return string(d.S3.URL)
	case d.Directory != nil:
		return string(d.Directory.URL)
	case d.Pages.URL != "":
		return string(d.Pages.URL)
	}
	host, name := d.Pages.Repo.Owner()+".github.io", d.Pages.Repo.Name()
	if strings.EqualFold(host, name) {
		name = ""
	}
	return "https://" + path.Join(host, name, strings.TrimPrefix(path.Join("/", string(d.Pages.Dir))+"/", "/docs/"))
}
