// Package cosign signs a registry's manifests by calling the cosign program.
package cosign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/text"
	"github.com/chartwright/chartwright/internal/world/destination"
)

// The variables that cosign's users keep a key in. The last is a file or the address of a key service.
const (
	KeyVariable       = "COSIGN_PRIVATE_KEY"
	PasswordVariable  = "COSIGN_PASSWORD"
	ReferenceVariable = "COSIGN_KEY"
)

// Signer is what to sign with.
type Signer struct {
	config.Cosign
	// Env is all that cosign gets of an environment, with the key or the way to an identity.
	Env []string
	// Subject is the workflow that a keyless signature names.
	Subject string
}

// actionsIssuer vouches for the workflows of github.com.
const actionsIssuer = "https://token.actions.githubusercontent.com"

// WithKey returns a signer that has nothing of this process's environment but its PATH.
func WithKey(settings config.Cosign, key []byte, password string) Signer {
	return Signer{Cosign: settings, Env: []string{"PATH=" + os.Getenv("PATH"), KeyVariable + "=" + string(key), PasswordVariable + "=" + password}}
}

// Own returns the signer that this process's environment gives. All of it is passed on, as a key service needs, but for our own secrets.
func Own(settings config.Cosign) (Signer, error) {
	s := Signer{Cosign: settings, Env: slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		isKey := name == KeyVariable || name == ReferenceVariable
		return strings.HasPrefix(name, "CHARTWRIGHT_") || name == "GITHUB_TOKEN" || name == "GH_TOKEN" ||
			settings.IsKeyless() && isKey || !settings.IsKeyless() && strings.HasPrefix(name, "ACTIONS_ID_TOKEN_")
	})}
	switch {
	case !settings.IsKeyless() && os.Getenv(KeyVariable)+os.Getenv(ReferenceVariable) == "":
		return s, fault.Fixable("there is no key for cosign; set %s and %s, or set %s to a file or a key service", KeyVariable, PasswordVariable, ReferenceVariable)
	case !settings.IsKeyless():
		s.Env = append(s.Env, PasswordVariable+"="+os.Getenv(PasswordVariable)) // unset, cosign would ask for it
	case os.Getenv("ACTIONS_ID_TOKEN_REQUEST_URL") == "":
		return s, fault.Fixable("keyless signing needs a workflow's identity; in the workflow, add `id-token: write` to the job's permissions")
	default:
		s.Subject = "https://github.com/" + os.Getenv("GITHUB_WORKFLOW_REF")
	}
	return s, nil
}

// Ready fails if the program is missing.
func Ready() error {
	if _, err := exec.LookPath("cosign"); err != nil {
		return fault.Fixable("the cosign program is not on PATH; install it, in a workflow with sigstore/cosign-installer")
	}
	return nil
}

// Manifest is one that a registry holds.
type Manifest struct {
	// Reference is HOST/PATH@DIGEST.
	Reference string
	Login     auth.Credential
	PlainHTTP bool
}

// limit allows for Sigstore's services.
const limit = 5 * time.Minute

// Sign attaches a signature in each form that this cosign has: under the .sig tag, which every Flux reads, and from
// cosign 3 on as a bundle too, since a verifier that finds any bundle looks no further.
func (s Signer) Sign(ctx context.Context, m Manifest) error {
	if err := Ready(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	dir, err := loginDir(ctx, m)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	s.Env = slices.Concat([]string{"HOME=" + dir}, s.Env, []string{"DOCKER_CONFIG=" + dir})

	help, err := s.call(ctx, "sign", "--help")
	if err != nil {
		return err
	}
	args := []string{"sign", "--yes"}
	if slices.ContainsFunc(s.Env, func(variable string) bool {
		return strings.HasPrefix(variable, KeyVariable+"=") && variable != KeyVariable+"="
	}) {
		args = append(args, "--key=env://"+KeyVariable)
	}
	if m.PlainHTTP {
		args = append(args, "--allow-http-registry")
	}
	if !s.isLogged() {
		args = append(args, "--tlog-upload=false")
	}
	forms := [][]string{nil}
	if strings.Contains(help, "--new-bundle-format=true") {
		forms = [][]string{{"--new-bundle-format=false", "--use-signing-config=false"}, {fmt.Sprint("--use-signing-config=", s.isLogged())}}
	}
	for _, form := range forms {
		if _, err := s.call(ctx, slices.Concat(args, form, []string{m.Reference})...); err != nil {
			return err
		}
	}
	return nil
}

func (s Signer) isLogged() bool { return s.Log || s.IsKeyless() }

// loginDir gives cosign the one login as Docker would, which keeps it out of the arguments.
func loginDir(ctx context.Context, m Manifest) (string, error) {
	dir, err := os.MkdirTemp("", "chartwright-cosign-")
	if err != nil {
		return "", err
	}
	host, _, _ := strings.Cut(m.Reference, "/")
	store, err := credentials.NewFileStore(filepath.Join(dir, "config.json"))
	if err == nil && m.Login != auth.EmptyCredential {
		err = store.Put(ctx, credentials.ServerAddressFromRegistry(host), m.Login)
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return dir, nil
}

// call counts every failure as one that may pass, and shows it: cosign does not tell a wrong password from a service that is down.
func (s Signer) call(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "cosign", args...)
	cmd.Env, cmd.WaitDelay = s.Env, time.Second
	said, err := cmd.CombinedOutput()
	if err == nil {
		return string(said), nil
	}
	lines := strings.Split(strings.TrimSpace(string(said)), "\n")
	last := text.Shorten(cmp.Or(lines[len(lines)-1], err.Error()), 400)
	return "", fault.Passing(fault.Fixable("cosign could not sign, so no tag is set; check its key and password, and that the registry takes signatures. It said: %s", last), 0)
}

// Verification returns what tells users that a manifest is ours.
func (s Signer) Verification(m Manifest) destination.Verification {
	var v destination.Verification
	words := []string{"cosign", "verify"}
	if s.IsKeyless() {
		v.Issuer, v.Subject = "^"+regexp.QuoteMeta(actionsIssuer)+"$", "^"+regexp.QuoteMeta(s.Subject)+"$"
		words = append(words, "--certificate-oidc-issuer", actionsIssuer, "--certificate-identity", notes.ShellWord(s.Subject))
	} else {
		words = append(words, "--key", notes.ShellWord(cmp.Or(string(s.PublicKey), "cosign.pub")))
	}
	if !s.isLogged() {
		words = append(words, "--insecure-ignore-tlog")
	}
	if m.PlainHTTP {
		words = append(words, "--allow-http-registry")
	}
	v.Command = strings.Join(append(words, notes.ShellWord(m.Reference)), " ")
	return v
}
