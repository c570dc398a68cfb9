package githubsim

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"html/template"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"
)

// Manifest is what an App was created from.
type Manifest struct {
	// Organization is empty if the App was created for the user.
	Organization string `json:"-"`
	Name         string `json:"name"`
	URL          string `json:"url"`
	Hook         *struct {
		URL    string `json:"url"`
		Active *bool  `json:"active"`
	} `json:"hook_attributes"`
	RedirectURL string            `json:"redirect_url"`
	Public      bool              `json:"public"`
	Events      []string          `json:"default_events"`
	Permissions map[string]string `json:"default_permissions"`
}

// registration is a manifest whose code has not been exchanged yet.
type registration struct {
	Manifest
	expires time.Time
}

var (
	newAppPath  = regexp.MustCompile(`^(?:/organizations/([^/]+))?/settings/apps/new$`)
	installPath = "/github-apps/" + appSlug + "/installations/new"

	confirmPage = template.Must(template.New("").Parse(`<!doctype html><title>Create GitHub App</title><h1>{{ .Name }}</h1><a id="create" href="{{ .Back }}">Create GitHub App</a>`))
)

// eventNeeds holds the permission without which GitHub refuses a manifest's event.
var eventNeeds = map[string]string{
	"release": "contents", "push": "contents", "pull_request": "pull_requests", "pull_request_review": "pull_requests", "issue_comment": "issues",
	"status": "statuses", "repository": "metadata", "page_build": "pages", "merge_group": "merge_queues", "check_run": "checks", "check_suite": "checks",
}

func isWebPage(path string) bool { return newAppPath.MatchString(path) || path == installPath }

// serveWebPage stands for the two pages that a person passes on the way to an installed App.
func (s *Server) serveWebPage(req *http.Request, body []byte) reply {
	defer s.lock()()
	if req.URL.Path == installPath {
		return rawReply(http.StatusOK, "text/html", []byte(`<!doctype html><title>Install</title><h1 id="install">Install `+appSlug+`</h1>`))
	}
	form, _ := url.ParseQuery(string(body))
	m := Manifest{Organization: newAppPath.FindStringSubmatch(req.URL.Path)[1]}
	if req.Method != http.MethodPost || json.Unmarshal([]byte(form.Get("manifest")), &m) != nil || m.URL == "" || m.Hook != nil && m.Hook.URL == "" {
		return textReply(http.StatusUnprocessableEntity, "Invalid GitHub App configuration")
	}
	for _, event := range m.Events {
		if m.Permissions[eventNeeds[event]] == "" || m.Hook == nil {
			return textReply(http.StatusUnprocessableEntity, "Default events are not supported by permissions: "+event)
		}
	}
	code := rand.Text()
	s.registrations[code] = registration{m, s.Now().Add(time.Hour)}
	var out bytes.Buffer
	back := m.RedirectURL + "?" + url.Values{"code": {code}, "state": {req.URL.Query().Get("state")}}.Encode()
	if err := confirmPage.Execute(&out, struct{ Name, Back string }{m.Name, back}); err != nil {
		return failed(err)
	}
	return rawReply(http.StatusOK, "text/html", out.Bytes())
}

// convertManifest makes the simulator's one App the manifest's.
func (c *call) convertManifest() reply {
	pending, known := c.registrations[c.args[0]]
	delete(c.registrations, c.args[0])
	if !known || c.Now().After(pending.expires) {
		return notFound()
	}
	c.manifest = &pending.Manifest
	var secret *string
	if hook := pending.Hook; hook != nil && (hook.Active == nil || *hook.Active) {
		secret = new(webhookSecret)
		c.SetWebhookURL(hook.URL)
	}
	return created(struct {
		*appJSON
		ClientID      string  `json:"client_id"`
		ClientSecret  string  `json:"client_secret"`
		WebhookSecret *string `json:"webhook_secret"`
		PEM           string  `json:"pem"`
	}{c.appJSON(appID), "Iv1.local", rand.Text(), secret, string(c.key.pem)})
}

// Manifest returns what the App was created from, or nil.
func (s *Server) Manifest() *Manifest {
	defer s.lock()()
	return s.manifest
}

// UseManifest makes the App one that was created from a manifest. It applies to later installations.
func (s *Server) UseManifest(m Manifest) {
	defer s.lock()()
	s.manifest = &m
}

// hears reports whether the App gets an event. One that may write checks is asked for them without subscribing.
func (s *Server) hears(event, action string) bool {
	return slices.Contains(s.appEvents(), event) || action == "rerequested" && s.appPermissions().allow(write("checks"))
}

func (s *Server) appPermissions() permissions {
	if s.manifest == nil {
		return defaultPermissions()
	}
	granted := permissions{}
	for name, text := range s.manifest.Permissions {
		granted[name] = level(text)
	}
	return granted
}

func (s *Server) appEvents() []string {
	if s.manifest == nil {
		return subscribedEvents()
	}
	return append([]string{}, s.manifest.Events...)
}
