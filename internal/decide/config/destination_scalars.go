package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template"
)

// SecretName names one of the operator's keys or logins. It is never the secret itself.
type SecretName string

var secretName = regexp.MustCompile(`^[A-Za-z0-9][\w.@-]{0,63}$`)

// UnmarshalText checks the form. It does not repeat the text, which may be a secret in the wrong place.
func (n *SecretName) UnmarshalText(text []byte) error {
	if !secretName.Match(text) {
		return errors.New("this takes the name of a key or login, not the secret; use up to 64 letters, digits and ._@-")
	}
	*n = SecretName(text)
	return nil
}

// RegistryURL is oci://HOST or oci://HOST/PATH, without a final slash.
type RegistryURL string

var registryURL = regexp.MustCompile(`^oci://[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d+)?(/[a-z0-9]+((\.|__?|-+)[a-z0-9]+)*)*$`)

// UnmarshalText checks the form.
func (r *RegistryURL) UnmarshalText(text []byte) error {
	if strings.Contains(string(text), "@") {
		return errors.New("the URL is published, so it cannot hold a login or a digest; remove it")
	}
	return matching(r, []byte(strings.TrimRight(string(text), "/")), registryURL, "a path in a registry; write oci://HOST/PATH in lower case, without the chart's name")
}

// Host returns the registry's host, with its port if it has one.
func (r RegistryURL) Host() string {
	host, _, _ := strings.Cut(strings.TrimPrefix(string(r), "oci://"), "/")
	return host
}

// Bucket is the name of an S3 bucket.
type Bucket string

var bucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)

// UnmarshalText checks the form.
func (b *Bucket) UnmarshalText(text []byte) error {
	return matching(b, text, bucketName, "a bucket's name; write it alone, in lower case, and put any prefix in dir")
}

// Region is a bucket's region.
type Region string

var regionName = regexp.MustCompile(`^[\w-]{1,64}$`)

// UnmarshalText checks the form.
func (r *Region) UnmarshalText(text []byte) error {
	return matching(r, text, regionName, "a region; write one such as eu-west-1")
}

// Endpoint is the scheme and host of an object store.
type Endpoint string

// UnmarshalText checks the form.
func (e *Endpoint) UnmarshalText(text []byte) error {
	var address WebURL
	if err := address.UnmarshalText(text); err != nil {
		return err
	}
	if strings.Count(string(address), "/") > len("//") {
		return fmt.Errorf("%q has a path; write only the scheme and host, and name the bucket in bucket", address)
	}
	*e = Endpoint(address)
	return nil
}

// PrereleaseMode says which releases are marked as prereleases.
type PrereleaseMode string

// The values of PrereleaseMode.
const (
	PrereleaseAuto   PrereleaseMode = "auto"
	PrereleaseAlways PrereleaseMode = "always"
	PrereleaseNever  PrereleaseMode = "never"
)

func (PrereleaseMode) choices() []string { return []string{"auto", "always", "never"} }

// UnmarshalText refuses any other value.
func (p *PrereleaseMode) UnmarshalText(text []byte) error { return oneOf(p, text, p.choices()) }

// ReleaseName is a template for a release's tag and title.
type ReleaseName struct{ template *template.Template }

// ReleaseFields is what a ReleaseName can use.
type ReleaseFields struct{ Name, Version, AppVersion string }

var tagName = regexp.MustCompile(`^\w[\w.+@-]*(/\w[\w.+@-]*)*$`)

// UnmarshalText parses the template and tries it.
func (n *ReleaseName) UnmarshalText(text []byte) error {
	const fields = "the fields are .Name, .Version and .AppVersion"
	parsed, err := template.New("name").Parse(string(text))
	if err != nil {
		return fmt.Errorf("%w; %s", err, fields)
	}
	if len(text) > 256 || len(parsed.Templates()) > 1 || parsed.Tree == nil || !plainTemplate(parsed.Root) {
		return errors.New("a name takes up to 256 characters of text, fields such as {{ .Version }}, and {{ if .Field }}; remove the rest")
	}
	n.template = parsed
	first, err := n.Render(ReleaseFields{"chart", "1.0.0", "1.0.0"})
	if err != nil {
		return fmt.Errorf("%w; %s", err, fields)
	}
	if second, _ := n.Render(ReleaseFields{"chart", "2.0.0", "2.0.0"}); first == second {
		return errors.New("every version would get the same name; put {{ .Version }} in it")
	}
	return nil
}

// Render returns the tag. A nil template gives NAME-VERSION.
func (n *ReleaseName) Render(fields ReleaseFields) (string, error) {
	var out strings.Builder
	if n == nil {
		out.WriteString(fields.Name + "-" + fields.Version)
	} else if err := n.template.Execute(&out, fields); err != nil {
		return "", err
	}
	tag := strings.TrimSpace(out.String())
	if !tagName.MatchString(tag) || refTrouble.MatchString(tag) || len(tag) > 250 {
		return "", fmt.Errorf("%.80q is not a tag that git allows; use letters, digits and ._+@-/", tag)
	}
	return tag, nil
}
