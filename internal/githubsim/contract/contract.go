// Package contract holds both sides of a simulated conversation to GitHub's
// OpenAPI description, so that a client and the simulator cannot agree on
// something that GitHub would not. It is for tests only.
package contract

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
)

const jsonType = "application/json"

// Links and redirects name a repository by ID, a form that the description leaves out.
var repositoryByID = regexp.MustCompile(`^/repositories/\d+`)

// shared is set once per process, since loading takes longer than most tests do.
var shared struct {
	load, warn  sync.Once
	description *description
	err         error
}

// Observer returns a function for [githubsim.Options.Observe] that fails the
// test on a request that is not as described, or a reply that breaks the schema
// of its status. Without the description it checks nothing.
func Observer(tb testing.TB) func(githubsim.Exchange) {
	tb.Helper()
	file, found := testenv.OptionalReference(tb, "github", "openapi.json")
	if !found {
		shared.warn.Do(func() { tb.Logf("API traffic is not checked: there is no %s", file) })
		return func(githubsim.Exchange) {}
	}
	shared.load.Do(func() { shared.description, shared.err = load(file) })
	if shared.err != nil {
		tb.Fatalf("loading GitHub's API description: %v", shared.err)
	}
	return func(x githubsim.Exchange) {
		// The simulator itself holds a GraphQL request to its schema.
		if x.Request.URL.Path == githubsim.GraphQLPath {
			return
		}
		if err := shared.description.check(x); err != nil {
			tb.Errorf("%s %s breaks GitHub's API description: %v", x.Request.Method, x.Request.URL.RequestURI(), err)
		}
	}
}

func (d *description) check(x githubsim.Exchange) error {
	path, isUpload := strings.CutPrefix(x.Request.URL.Path, "/api/uploads")
	path = repositoryByID.ReplaceAllString(strings.TrimPrefix(path, "/api/v3"), "/repos/owner/repo")
	op, found := d.find(x.Request.Method, path)
	// Uploading is the one operation with a server of its own.
	if !found || isUpload != (op.Servers != nil) {
		return errors.New("no such operation")
	}
	return errors.Join(checkQuery(op, x), d.checkRequestBody(op, x.RequestBody), d.checkReply(op, x))
}

func checkQuery(op operation, x githubsim.Exchange) error {
	var problems []error
	for name := range x.Request.URL.Query() {
		if op.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			problems = append(problems, fmt.Errorf("%s has no query parameter %q", op.OperationID, name))
		}
	}
	input := &openapi3filter.RequestValidationInput{Request: x.Request, Options: &openapi3filter.Options{SkipSettingDefaults: true}}
	for _, p := range op.Parameters {
		if p.Value.In == openapi3.ParameterInQuery {
			problems = append(problems, openapi3filter.ValidateParameter(context.Background(), input, p.Value))
		}
	}
	return errors.Join(problems...)
}

func (d *description) checkRequestBody(op operation, body []byte) error {
	// Some clients send null where they have nothing to say.
	text := string(bytes.TrimSpace(body))
	empty := text == "" || text == "null"
	switch {
	case empty && op.RequestBody != nil && op.RequestBody.Value.Required:
		return errors.New("request: the body is missing")
	case empty:
		return nil
	case op.RequestBody == nil:
		return errors.New("request: the operation takes no body")
	}
	if err := d.checkJSON(op.RequestBody.Value.Content[jsonType], body, openapi3.VisitAsRequest()); err != nil {
		return fmt.Errorf("request: %w", err)
	}
	return nil
}

// checkReply passes an undeclared error status, since the description lists few of those that GitHub sends.
func (d *description) checkReply(op operation, x githubsim.Exchange) error {
	declared := op.Responses.Status(x.Status)
	switch {
	case x.Injected:
		return nil
	case declared == nil && x.Status/100 == 2:
		return fmt.Errorf("reply: %s does not succeed with %d", op.OperationID, x.Status)
	case declared == nil || !strings.HasPrefix(x.Header.Get("Content-Type"), jsonType):
		return nil
	}
	if err := d.checkJSON(declared.Value.Content[jsonType], x.Body, openapi3.VisitAsResponse()); err != nil {
		return fmt.Errorf("reply %d: %w", x.Status, err)
	}
	return nil
}

func (d *description) checkJSON(media *openapi3.MediaType, body []byte, direction openapi3.SchemaValidationOption) error {
	if media == nil || media.Schema == nil {
		return nil
	}
	type checked struct {
		media *openapi3.MediaType
		sum   [sha256.Size]byte
	}
	key := checked{media, sha256.Sum256(body)}
	if _, done := d.valid.Load(key); done {
		return nil
	}
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return err
	}
	if err := media.Schema.Value.VisitJSON(value, direction, openapi3.DisableSchemaErrorDetails()); err != nil {
		return err
	}
	d.valid.Store(key, true)
	return nil
}
