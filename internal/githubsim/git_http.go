package githubsim

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
)

const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"
	flushPacket = "0000"
)

var gitPath = regexp.MustCompile(`^/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)$`)

func packet(payload string) string { return fmt.Sprintf("%04x%s", len(payload)+4, payload) }

// serveGit speaks git's smart HTTP protocol. No lock is held while git runs.
func (s *Server) serveGit(req *http.Request, body []byte) reply {
	m := gitPath.FindStringSubmatch(req.URL.Path)
	service, discovery := m[2], m[2] == "info/refs"
	if discovery {
		service = req.URL.Query().Get("service")
	}
	if (service != uploadPack && service != receivePack) || discovery != (req.Method == http.MethodGet) {
		return textReply(http.StatusForbidden, "Only the smart HTTP protocol is supported.")
	}
	s.mu.Lock()
	r, who, denial := s.admitGit(req, m[1], m[2], service)
	s.mu.Unlock()
	if r == nil {
		return denial
	}
	body, err := inflate(req, body)
	if err != nil {
		return textReply(http.StatusBadRequest, err.Error())
	}

	var out []byte
	protocol, kind := req.Header.Get("Git-Protocol"), "result"
	switch {
	case discovery:
		kind = "advertisement"
		out, err = r.serveDiscovery(req, service, protocol)
	case service == uploadPack:
		out, err = r.git.UploadPack(req.Context(), protocol, body)
	default:
		out, err = r.servePush(req.Context(), who, body)
	}
	if err != nil && len(out) == 0 {
		return textReply(http.StatusInternalServerError, err.Error())
	}
	return rawReply(http.StatusOK, "application/x-"+service+"-"+kind, out).with("Cache-Control", "no-cache")
}

// admitGit returns the repository, or nil and the reply that turns the caller away.
func (s *Server) admitGit(req *http.Request, fullName, endpoint, service string) (*Repo, caller, reply) {
	who, err := s.authenticate(req)
	deny := func(status int, text string) (*Repo, caller, reply) {
		out := textReply(status, text)
		if status == http.StatusUnauthorized {
			out.header.Set("WWW-Authenticate", `Basic realm="GitHub"`)
		}
		return nil, who, out
	}
	wanted := read("contents")
	if service == receivePack {
		wanted = write("contents")
	}
	r, renamed := s.findRepo(fullName)
	_, _, isBasic := req.BasicAuth()
	switch {
	case err != nil && failed(err).status == http.StatusForbidden:
		return deny(http.StatusForbidden, err.Error())
	case err != nil || (who.secret != "" && !isBasic):
		return deny(http.StatusUnauthorized, "Invalid username or token.")
	case who.account == nil && (r == nil || !who.may(r, wanted)):
		// Git offers its credentials only when challenged.
		return deny(http.StatusUnauthorized, "Authentication required.")
	case r == nil || !who.sees(r):
		return deny(http.StatusNotFound, "Repository not found.")
	case renamed && req.Method == http.MethodGet:
		to := r.htmlURL() + ".git/" + endpoint + "?" + req.URL.RawQuery
		return nil, who, textReply(http.StatusMovedPermanently, "Moved Permanently").with("Location", to)
	case !who.may(r, wanted):
		return deny(http.StatusForbidden, fmt.Sprintf("Permission to %s.git denied to %s.", r.fullName(), who.account.login))
	case r.archived && service == receivePack:
		return deny(http.StatusForbidden, "This repository was archived so it is read-only.")
	}
	return r, who, reply{}
}

func inflate(req *http.Request, body []byte) ([]byte, error) {
	if req.Header.Get("Content-Encoding") != "gzip" {
		return body, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, maxRequestSize))
}

func (r *Repo) serveDiscovery(req *http.Request, service, protocol string) ([]byte, error) {
	s, banner := r.s, packet("# service="+service+"\n")+flushPacket
	if service == receivePack {
		defer s.lock()()
		return []byte(banner + r.advertiseForPush()), nil
	}
	// Version 2 names no refs at this point, so one answer serves every repository.
	constant := strings.Contains(protocol, "version=2")
	s.mu.Lock()
	out := s.capabilities
	s.mu.Unlock()
	if constant && out != nil {
		return out, nil
	}
	out, err := r.git.Advertise(req.Context(), protocol)
	if err != nil {
		return nil, err
	}
	out = append([]byte(banner), out...)
	if constant {
		defer s.lock()()
		s.capabilities = out
	}
	return out, nil
}
