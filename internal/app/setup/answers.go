package setup

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/world/github"
)

// answers is the form, as it was filled in. It is stored while its App is on the way.
type answers struct {
	GitHubURL, Organization, Name, PublicURL string
	// Others lists the further accounts that will use the App.
	Others string
	// Extras holds the names of the optional permissions that were ticked.
	Extras []string
}

func readAnswers(form url.Values) answers {
	get := func(name string) string { return strings.TrimSpace(form.Get(name)) }
	return answers{get("github"), get("organization"), get("name"), get("public-url"), get("others"), form["extra"]}
}

// Has reports whether an optional permission was ticked.
func (a answers) Has(need github.Need) bool { return slices.Contains(a.Extras, need.Name) }

func (a answers) others() []string {
	return strings.FieldsFunc(a.Others, func(r rune) bool { return r == ',' || r == ' ' || r == '@' })
}

// maxNameRunes is GitHub's limit.
const maxNameRunes = 34

// check cleans the answers, and says what is wrong with the first bad one.
func (a *answers) check() error {
	a.GitHubURL, a.PublicURL = withScheme(a.GitHubURL), withScheme(a.PublicURL)
	if _, err := github.NewAppURL(a.GitHubURL, "", ""); err != nil {
		return err
	}
	// An account that has such a name is written with its @.
	switch strings.ToLower(strings.TrimRight(a.Others, ".")) {
	case "no", "n", "none", "n/a", "-":
		a.Others = ""
	case "yes", "y":
		return errors.New("give the names of the other accounts, as they stand in their addresses on GitHub")
	}
	a.Organization = strings.TrimPrefix(a.Organization, "@")
	for _, account := range append(a.others(), a.Organization) {
		if account != "" && new(config.Login).UnmarshalText([]byte(account)) != nil {
			return fmt.Errorf("%q is not an account's name; write it as it stands in its address on GitHub", account)
		}
	}
	if a.Name == "" || utf8.RuneCountInString(a.Name) > maxNameRunes {
		return fmt.Errorf("give the App a name of up to %d characters", maxNameRunes)
	}
	if a.PublicURL == "" {
		return nil
	}
	var public config.WebURL
	if err := public.UnmarshalText([]byte(a.PublicURL)); err != nil {
		return fmt.Errorf("public URL: %w", err)
	}
	a.PublicURL = strings.TrimSuffix(string(public), webhookPath)
	if isLoopback(a.PublicURL) && !isLoopback(a.GitHubURL) {
		return errors.New("GitHub cannot deliver to this machine's own address; give one that it can reach, or leave the public URL empty to poll")
	}
	return nil
}

func withScheme(address string) string {
	if address == "" || strings.Contains(address, "://") {
		return address
	}
	return "https://" + address
}

func isLoopback(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || ip.IsLoopback()
}

// manifest is what GitHub creates an App from.
type manifest struct {
	Name        string            `json:"name"`
	URL         string            `json:"url"`
	Description string            `json:"description"`
	Hook        *hook             `json:"hook_attributes,omitempty"`
	RedirectURL string            `json:"redirect_url"`
	Public      bool              `json:"public"`
	Events      []string          `json:"default_events,omitempty"`
	Permissions map[string]string `json:"default_permissions"`
}

type hook struct {
	URL string `json:"url"`
}

func (a answers) needs() []github.Need {
	return slices.DeleteFunc(github.Needs(), func(need github.Need) bool { return need.Optional && !a.Has(need) })
}

// manifest asks for no webhook and no events if there is nowhere to deliver them. origin is this server, as the browser reaches it.
func (a answers) manifest(origin string) manifest {
	m := manifest{
		Name: a.Name, URL: "https://github.com/chartwright/chartwright", Description: "Releases Helm charts.",
		RedirectURL: origin + callbackPath, Public: len(a.others()) > 0, Permissions: map[string]string{},
	}
	for _, need := range a.needs() {
		m.Permissions[need.Name] = need.Level
		if a.PublicURL != "" {
			m.Hook, m.Events = &hook{a.PublicURL + webhookPath}, append(m.Events, need.Events...)
		}
	}
	return m
}
