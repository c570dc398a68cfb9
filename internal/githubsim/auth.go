package githubsim

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

const maxJWTLife = 10 * time.Minute

type level string

const (
	levelRead  level = "read"
	levelWrite level = "write"
)

type permissions map[string]level

// need is a permission that an operation asks for.
type need struct {
	name  string
	level level
}

func read(name string) need  { return need{name, levelRead} }
func write(name string) need { return need{name, levelWrite} }

func (p permissions) allow(n need) bool {
	return p[n.name] == n.level || (p[n.name] == levelWrite && n.level == levelRead)
}

// token is a personal token or, if it has an installation, an installation token.
type token struct {
	account      *account
	installation *installation
	permissions  permissions
	// repos is nil unless the token was narrowed.
	repos   []*Repo
	expires time.Time
	lag     tokenLag
}

// caller is whoever made a request. The zero value is anonymous.
type caller struct {
	token
	// isApp is true for the App's JWT, which has no account.
	isApp  bool
	secret string
}

// PersonalToken returns a new token that acts as a user, within the roles given by Repo.Grant.
func (s *Server) PersonalToken(login string) string {
	defer s.lock()()
	secret := "ghp_" + rand.Text()
	s.tokens[secret] = &token{account: s.user(login)}
	return secret
}

// InstallationToken returns a new token of the App's installation on an account, which lasts an hour.
func (s *Server) InstallationToken(owner string) string {
	defer s.lock()()
	secret := "ghs_" + rand.Text()
	on := s.installationOf(owner)
	s.tokens[secret] = &token{account: s.bot, installation: on, permissions: maps.Clone(on.permissions), expires: s.Now().Add(time.Hour)}
	return secret
}

// ExpireTokens ends every installation token now, whatever its holder was told.
func (s *Server) ExpireTokens() {
	defer s.lock()()
	maps.DeleteFunc(s.tokens, func(_ string, t *token) bool { return t.installation != nil })
}

func errUnauthenticated() error { return refuse(http.StatusUnauthorized, "Requires authentication") }
func errBadCredentials() error  { return refuse(http.StatusUnauthorized, "Bad credentials") }
func errSuspended() error {
	return refuse(http.StatusForbidden, "This installation has been suspended")
}

func (s *Server) authenticate(req *http.Request) (caller, error) {
	header := req.Header.Get("Authorization")
	if header == "" {
		return caller{}, nil
	}
	scheme, secret, _ := strings.Cut(header, " ")
	if _, password, isBasic := req.BasicAuth(); isBasic {
		secret = password
	}
	t := s.tokens[secret]
	switch {
	case t == nil && strings.EqualFold(scheme, "Bearer") && strings.HasPrefix(secret, "eyJ"):
		return caller{isApp: true, secret: secret}, s.verifyJWT(secret)
	case t == nil, t.installation != nil && !s.Now().Before(t.expires):
		return caller{}, errBadCredentials()
	case t.installation != nil && !t.installation.suspended.IsZero():
		return caller{}, errSuspended()
	}
	return caller{token: *t, secret: secret}, nil
}

// appClaims takes the issuer as a number or a string, as GitHub does.
type appClaims struct {
	Issuer    json.Number `json:"iss"`
	IssuedAt  int64       `json:"iat"`
	ExpiresAt int64       `json:"exp"`
}

// Valid leaves the checks to verifyJWT, which has GitHub's words for them.
func (*appClaims) Valid() error { return nil }

// verifyJWT goes by the real time, because the libraries that sign these do.
func (s *Server) verifyJWT(text string) error {
	var claims appClaims
	key := func(*jwt.Token) (any, error) { return s.key.public, nil }
	_, err := jwt.ParseWithClaims(text, &claims, key, jwt.WithValidMethods([]string{"RS256"}))
	now := time.Now()
	var problem string
	switch {
	case err != nil || claims.Issuer.String() != strconv.Itoa(appID):
		problem = "A JSON web token could not be decoded"
	case claims.IssuedAt == 0 || claims.IssuedAt > now.Unix():
		problem = "'Issued at' claim ('iat') must be an Integer representing a time in the past"
	case claims.ExpiresAt <= now.Unix():
		problem = "'Expiration time' claim ('exp') must be a numeric value representing the future time at which the assertion expires"
	case claims.ExpiresAt > now.Add(maxJWTLife).Unix():
		problem = "'Expiration time' claim ('exp') is too far in the future"
	default:
		return nil
	}
	return refuse(http.StatusUnauthorized, "%s", problem)
}

// reaches reports whether the caller has more to do with r than the public has.
func (c caller) reaches(r *Repo) bool {
	if c.installation != nil {
		return c.installation.covers(r) && (c.repos == nil || slices.Contains(c.repos, r))
	}
	return r.roleOf(c.account) > roleNone
}

func (c caller) sees(r *Repo) bool { return !r.private || c.reaches(r) }

func (c caller) granted(n need) bool {
	return c.permissions.allow(n) && c.installation.permissions.allow(n)
}

// holds reports whether the caller has a permission on r in their own right.
func (c caller) holds(r *Repo, n need) bool {
	switch {
	case c.installation != nil:
		return c.reaches(r) && c.granted(n)
	case n.level == levelRead:
		return c.reaches(r)
	default:
		// Only an App can write check runs.
		return n.name != "checks" && r.roleOf(c.account) >= roleWrite
	}
}

// may is holds, or else the public's right to read.
func (c caller) may(r *Repo, n need) bool {
	return (n.level == levelRead && !r.private) || c.holds(r, n)
}

// forbidden answers a caller who has none of the permissions that would do.
func (c *call) forbidden(needs ...need) reply {
	if c.who.account == nil {
		return failed(errUnauthenticated())
	}
	holder := "integration"
	if c.who.installation == nil {
		holder = "personal access token"
	}
	accepted := each(needs, func(n need) string { return n.name + "=" + string(n.level) })
	return failed(refuse(http.StatusForbidden, "Resource not accessible by %s", holder)).
		with("X-Accepted-GitHub-Permissions", strings.Join(accepted, "; "))
}
