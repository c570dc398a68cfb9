package githubsim

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"sync"
	"time"
)

const (
	appID         = 4242
	appSlug       = "chartwright"
	appOwner      = "acme"
	webhookSecret = "local-webhook-secret"

	// The other App is the one behind Repo.SetCheck.
	otherAppID   = 77
	otherAppSlug = "ci"

	actionsAppID   = 15368
	actionsAppSlug = "github-actions"
)

// App is the one GitHub App that can authenticate to the simulator.
type App struct {
	ID   int64
	Slug string
	// PrivateKey is PKCS#1 PEM.
	PrivateKey    []byte
	WebhookSecret string
	Owner         string
}

type appKey struct {
	public *rsa.PublicKey
	pem    []byte
}

// processKey is shared by every Server, since making a key takes longer than most tests do.
var processKey = sync.OnceValues(newKey)

func newKey() (appKey, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return appKey{}, err
	}
	block := &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}
	return appKey{public: &key.PublicKey, pem: pem.EncodeToMemory(block)}, nil
}

// ReplaceKey gives the App a new private key, and deletes the old one.
func (s *Server) ReplaceKey() error {
	key, err := newKey()
	if err == nil {
		defer s.lock()()
		s.key = key
	}
	return err
}

// App returns the App's identity and credentials.
func (s *Server) App() App {
	defer s.lock()()
	return App{ID: appID, Slug: appSlug, PrivateKey: slices.Clone(s.key.pem), WebhookSecret: webhookSecret, Owner: appOwner}
}

func defaultPermissions() permissions {
	return permissions{
		"metadata": levelRead, "contents": levelWrite, "pull_requests": levelWrite, "issues": levelWrite,
		"checks": levelWrite, "statuses": levelRead, "pages": levelWrite, "members": levelRead, "actions": levelRead,
	}
}

func subscribedEvents() []string {
	return []string{
		"check_run", "check_suite", "issue_comment", "merge_group", "page_build", "pull_request",
		"pull_request_review", "push", "release", "repository", "status",
	}
}

type appJSON struct {
	identityJSON
	Slug        string      `json:"slug"`
	Name        string      `json:"name"`
	Owner       *userJSON   `json:"owner"`
	Description null        `json:"description"`
	ExternalURL string      `json:"external_url"`
	HTMLURL     string      `json:"html_url"`
	CreatedAt   time.Time   `json:"created_at"`
	UpdatedAt   time.Time   `json:"updated_at"`
	Permissions permissions `json:"permissions"`
	Events      []string    `json:"events"`
}

func (s *Server) appJSON(id int64) *appJSON {
	slug := map[int64]string{appID: appSlug, otherAppID: otherAppSlug, actionsAppID: actionsAppSlug}[id]
	page := s.url + "/github-apps/" + slug
	return &appJSON{
		identityJSON: identity(id), Slug: slug, Name: slug, Owner: s.userJSON(s.findAccount(appOwner)),
		ExternalURL: page, HTMLURL: page, CreatedAt: s.bot.created, UpdatedAt: s.bot.created,
		Permissions: s.appPermissions(), Events: s.appEvents(),
	}
}

// viaApp fills performed_via_github_app.
func (s *Server) viaApp(actor *account) *appJSON {
	switch actor.name() {
	case s.bot.login:
		return s.appJSON(appID)
	case ActionsBot:
		return s.appJSON(actionsAppID)
	}
	return nil
}

// GiveAppToEnterprise makes an enterprise the App's owner, which has a slug and no login.
func (s *Server) GiveAppToEnterprise() {
	defer s.lock()()
	s.enterprise = true
}

type enterpriseJSON struct {
	identityJSON
	Name      string    `json:"name"`
	Slug      string    `json:"slug"`
	HTMLURL   string    `json:"html_url"`
	AvatarURL string    `json:"avatar_url"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

func (c *call) getApp() reply {
	type countedJSON struct {
		*appJSON
		InstallationsCount int `json:"installations_count"`
	}
	app, page := countedJSON{c.appJSON(appID), len(c.installations)}, c.url+"/enterprises/acme-group"
	if !c.enterprise {
		return ok(app)
	}
	return ok(struct {
		countedJSON
		Owner enterpriseJSON `json:"owner"`
	}{app, enterpriseJSON{identity(1), "Acme Group", "acme-group", page, page, c.bot.created, c.bot.created}})
}
