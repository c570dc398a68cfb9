package webhooks_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	logtest "github.com/sirupsen/logrus/hooks/test"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/webhooks"
)

func sign(secret, body string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

type attempt struct {
	secret, event, signature string
	body                     io.Reader
	storeErr                 error
}

func (a attempt) deliver() (status int, stored []webhooks.Delivery) {
	log, _ := logtest.NewNullLogger()
	request := httptest.NewRequest(http.MethodPost, "/", a.body)
	request.Header.Set("X-GitHub-Event", a.event)
	request.Header.Set("X-Hub-Signature-256", a.signature)
	reply := httptest.NewRecorder()
	webhooks.Handler{Secret: []byte(a.secret), Log: log, Store: func(_ context.Context, d webhooks.Delivery) error {
		stored = append(stored, d)
		return a.storeErr
	}}.ServeHTTP(reply, request)
	return reply.Code, stored
}

func TestAnswers(t *testing.T) {
	const body = `{"repository": {"full_name": "acme/controller"}}`
	huge := strings.Repeat(" ", 25<<20) + body
	text := strings.NewReader
	for name, c := range map[string]struct {
		attempt
		status, stored int
	}{
		"signed":            {attempt{"s", "push", sign("s", body), text(body), nil}, 202, 1},
		"unknown event":     {attempt{"s", "star", sign("s", body), text(body), nil}, 202, 0},
		"wrong secret":      {attempt{"s", "push", sign("t", body), text(body), nil}, 401, 0},
		"unsigned":          {attempt{"s", "push", "", text(body), nil}, 401, 0},
		"no secret is set":  {attempt{"", "push", sign("", body), text(body), nil}, 401, 0},
		"too large":         {attempt{"s", "push", sign("s", huge), text(huge), nil}, 413, 0},
		"too large, unsaid": {attempt{"s", "push", sign("s", huge), io.MultiReader(text(huge)), nil}, 413, 0},
		"not stored":        {attempt{"s", "push", sign("s", body), text(body), errors.New("disk full")}, 503, 1},
		// GitHub's documented vector: its signature is right, and its body is not JSON.
		"documented": {attempt{
			"It's a Secret to Everybody", "push", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17", text("Hello, World!"), nil,
		}, 400, 0},
	} {
		if status, stored := c.deliver(); status != c.status || len(stored) != c.stored {
			t.Errorf("%s: status %d with %d stored, want %d with %d", name, status, len(stored), c.status, c.stored)
		}
	}
}

func TestRealPayloadsNameTheirRepositories(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testenv.Reference(t, "github", "payloads"), "*.json"))
	if err != nil || len(files) == 0 {
		t.Fatal("no payloads: ", err)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		body := string(data)
		event, _, _ := strings.Cut(filepath.Base(file), ".")
		status, stored := attempt{"s", event, sign("s", body), strings.NewReader(body), nil}.deliver()
		wanted := event != "ping" && event != "create" && strings.Contains(body, `"full_name"`)
		if status != http.StatusAccepted || wanted != (len(stored) == 1) {
			t.Errorf("%s: status %d, stored %v", filepath.Base(file), status, stored)
		}
	}
}
