// Package githubsim is a stateful local GitHub, for tests and the demo.
//
// One listener serves the REST API, git over HTTP, Pages and release downloads
// at the URLs of GitHub Enterprise Server. It follows GitHub's documents rather
// than any client's needs; the contract package holds it to the OpenAPI
// description.
//
// It is as awkward as GitHub has been seen to be: a new token is refused at first, the lookup from a commit to its
// pull request lags, checks expire, and only the events that the App subscribes to are sent.
//
// Methods that take a login act as that person and send the webhooks that
// GitHub would. They set a scene, so they check neither roles nor, except for
// [Pull.Merge], branch protection. Every method is safe for concurrent use.
package githubsim

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	apiPrefix     = "/api/v3"
	uploadsPrefix = "/api/uploads"
	pagesPrefix   = "/pages"

	maxRequestSize = 256 << 20
)

// Options configure a Server.
type Options struct {
	// Dir is where repositories are kept. If it is empty, they go to a temporary
	// directory that Close removes. State does not outlive a Server either way.
	Dir string
	// Listen defaults to 127.0.0.1:0.
	Listen string
	// PageSize, if positive, caps per_page, so that short lists need paging.
	PageSize int
	// Observe sees every API request and its reply, before the client does.
	Observe func(Exchange)
}

// Exchange is an API request with its reply.
type Exchange struct {
	Request     *http.Request
	RequestBody []byte
	Status      int
	Header      http.Header
	Body        []byte
	// Injected marks a reply that came from a Fault.
	Injected bool
	// Reads is as in Request.
	Reads bool
}

// Request records an API or git request.
type Request struct {
	Method, Path string
	Status       int
	// Reads is set for a request that can change nothing, whatever its method, and Lagged for one that met a token's first refusal.
	Reads, Lagged bool
}

// Server is a running simulator.
type Server struct {
	options Options
	url     string
	dir     string
	key     appKey
	routes  []route
	http    *http.Server
	serving sync.WaitGroup
	offset  atomic.Int64
	outbox  *outbox

	// mu guards the fields below and all that they lead to. Unexported methods
	// expect it to be held, except those named serve, which take it.
	mu            sync.Mutex
	closed        bool
	lastID        int64
	bot           *account
	accounts      map[string]*account
	teams         map[teamName]*team
	installations []*installation
	tokens        map[string]*token
	budgets       map[string]*budget
	repos         []*Repo
	redirects     map[string]*Repo
	signed        map[string]bool
	capabilities  []byte
	faults        []*armedFault
	hooks         []hook
	requests      []Request
	registrations map[string]registration
	manifest      *Manifest
	enterprise    bool
	tokenLag      tokenLag
	lagged        int
}

// Start listens and serves until Close.
func Start(o Options) (*Server, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return nil, fmt.Errorf("the local GitHub needs git: %w", err)
	}
	key, err := processKey()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", cmp.Or(o.Listen, "127.0.0.1:0"))
	if err != nil {
		return nil, err
	}
	dir, err := makeStateDir(o.Dir)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	s := &Server{
		options: o, url: "http://" + dialAddress(listener), dir: dir, key: key,
		routes: routes(), outbox: startOutbox(), tokenLag: tokenLag{1, 1},
		// Far from any pull request number, so that mixing the two up shows.
		lastID:   10_000,
		accounts: map[string]*account{}, teams: map[teamName]*team{},
		tokens: map[string]*token{}, budgets: map[string]*budget{},
		redirects: map[string]*Repo{}, signed: map[string]bool{}, registrations: map[string]registration{},
	}
	s.organization(appOwner)
	s.bot = s.user(appSlug + "[bot]")
	s.http = &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Minute}
	// Serve ends only when Close asks it to.
	s.serving.Go(func() { _ = s.http.Serve(listener) })
	return s, nil
}

// makeStateDir makes a fresh directory, so that an earlier run's repositories are not in the way.
func makeStateDir(parent string) (string, error) {
	parent, err := filepath.Abs(cmp.Or(parent, os.TempDir()))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "github")
}

func dialAddress(l net.Listener) string {
	if addr, ok := l.Addr().(*net.TCPAddr); ok && addr.IP.IsUnspecified() {
		return fmt.Sprintf("127.0.0.1:%d", addr.Port)
	}
	return l.Addr().String()
}

// Close stops serving and delivering. Observe is not called after it returns.
func (s *Server) Close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	err := s.http.Close()
	s.outbox.close()
	s.serving.Wait()
	if s.options.Dir == "" {
		err = errors.Join(err, os.RemoveAll(s.dir))
	}
	return err
}

// URL returns the web address, without a final slash. The API is under /api/v3/.
func (s *Server) URL() string { return s.url }

// Now returns the simulator's time: the real time, plus every Advance.
func (s *Server) Now() time.Time { return time.Now().Add(time.Duration(s.offset.Load())) }

// Advance moves the simulator's clock forward, and the workflows with it.
func (s *Server) Advance(d time.Duration) {
	defer s.lock()()
	s.offset.Add(int64(d))
	s.runWorkflows()
}

// Requests returns the API and git requests answered so far.
func (s *Server) Requests() []Request {
	defer s.lock()()
	return slices.Clone(s.requests)
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// stamp returns the time as coarsely as GitHub shows it.
func (s *Server) stamp() time.Time { return s.Now().UTC().Truncate(time.Second) }

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

func (s *Server) apiURL() string { return s.url + apiPrefix }

func (s *Server) serve(w http.ResponseWriter, req *http.Request) {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return
	}
	s.serving.Add(1)
	defer s.serving.Done()
	s.mu.Unlock()

	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, maxRequestSize))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	path := req.URL.Path
	isAPI := strings.HasPrefix(path, apiPrefix+"/") || strings.HasPrefix(path, uploadsPrefix+"/") || path == GraphQLPath
	isGit := !isAPI && gitPath.MatchString(path)
	request := Request{Method: req.Method, Path: path}
	request.Reads = req.Method == http.MethodGet || strings.HasSuffix(path, "/access_tokens") || strings.HasSuffix(path, "/"+uploadPack) ||
		path == GraphQLPath && !bytes.Contains(body, []byte("mutation"))
	out, lagged := s.serveLag(req, isGit)
	var fault *Fault
	if !lagged {
		for _, run := range s.serveHooks(req) {
			run()
		}
		fault = s.serveFault(req)
	}
	switch {
	case lagged:
	case fault != nil && !fault.AfterEffect:
		if fault.Status == http.StatusBadGateway && strings.HasPrefix(path, uploadsPrefix+"/") {
			s.serveAPI(&call{req: req, cutOff: true})
		}
	case path == GraphQLPath:
		out = s.serveGraphQL(req, body)
	case isAPI:
		out = s.serveAPI(&call{req: req, body: body})
	case isGit:
		out = s.serveGit(req, body)
	case isWebPage(path):
		out = s.serveWebPage(req, body)
	case strings.HasPrefix(path, pagesPrefix+"/"):
		out = s.servePages(req)
	case rawPath.MatchString(path):
		out = s.serveRaw(req)
	default:
		out = s.serveDownload(req)
	}
	if fault != nil {
		out = fault.reply(s.Now())
	}
	out.header.Set("Date", s.stamp().Format(http.TimeFormat))

	if isAPI || isGit {
		s.mu.Lock()
		request.Status, request.Lagged = out.status, lagged
		s.requests = append(s.requests, request)
		s.mu.Unlock()
	}
	if isAPI && !lagged && s.options.Observe != nil {
		s.options.Observe(Exchange{
			Request: req, RequestBody: body,
			Status: out.status, Header: out.header, Body: out.body, Injected: fault != nil, Reads: request.Reads,
		})
	}
	out.writeTo(w)
}
