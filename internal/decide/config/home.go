package config

import (
	"regexp"
	"strings"
)

var notInAlias = regexp.MustCompile(`[^a-z0-9]+`)

// Alias makes a repository's name in Helm from the parts that tell it from others.
func Alias(parts ...string) string {
	return strings.Trim(notInAlias.ReplaceAllString(strings.ToLower(strings.Join(parts, "-")), "-"), "-")
}

// Alias is the owner's name for the usual repository, and longer for any other, so that Helm can know several of one owner.
func (p *Pages) Alias() string {
	name := p.Repo.Name()
	if strings.EqualFold(name, "helm-charts") {
		name = ""
	}
	return Alias(p.Repo.Owner(), name, string(p.Dir))
}

// Alias returns the bucket's name in Helm.
func (s *S3) Alias() string { return Alias(string(s.Bucket), string(s.Dir)) }

// Home returns what users put before a chart's name, at the first destination that tells: a URL, or the name that announcements add the repository under.
func (f *File) Home() string {
	for _, d := range f.Publish {
		switch {
		case d.OCI != nil:
			return string(d.OCI.URL)
		case d.Pages != nil && d.Pages.URL == "":
			return d.Pages.Alias()
		case d.Pages != nil:
			return strings.TrimRight(string(d.Pages.URL), "/")
		case d.S3 != nil && d.S3.URL == "":
			return d.S3.Alias()
		case d.S3 != nil:
			return strings.TrimRight(string(d.S3.URL), "/")
		case d.Directory.URL != "":
			return strings.TrimRight(string(d.Directory.URL), "/")
		}
	}
	return ""
}
