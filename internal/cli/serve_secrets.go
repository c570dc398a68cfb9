package cli

import (
	"bytes"
	"os"
	"sync"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/app/status"
	"github.com/chartwright/chartwright/internal/world/github"
)

func (o *serveOptions) readSecrets(log logrus.FieldLogger) error {
	key := &rotating{name: "PRIVATE_KEY", file: o.keyFile, check: github.CheckKeys, log: log}
	webhook := &rotating{name: "WEBHOOK_SECRET", file: o.secretFile, check: func([]byte) error { return nil }, log: log}
	for _, r := range []*rotating{key, webhook} {
		if r == webhook && o.poll && !o.hasWebhookSecret() {
			continue // with none, every delivery is refused
		}
		if err := r.start(); err != nil {
			return err
		}
	}
	o.GitHub.PrivateKeys = key.get
	o.WebhookSecrets = func() [][]byte { return eachLine(webhook.get()) }
	return nil
}

func (o *serveOptions) readStatusPassword() error {
	password := &rotating{name: "STATUS_PASSWORD", file: o.passwordFile, check: status.CheckPassword, log: o.Log}
	if password.file == "" && os.Getenv(envPrefix+password.name) == "" {
		return nil
	}
	if err := password.start(); err != nil {
		return err
	}
	if err := password.check(password.value); err != nil {
		return usage("%w", err)
	}
	o.StatusPassword = password.get
	return nil
}

func (o *serveOptions) readDatabaseURL() error {
	if o.databaseFile == "" && os.Getenv(envPrefix+"DATABASE_URL") == "" {
		return nil
	}
	url, err := secret("DATABASE_URL", o.databaseFile)
	o.DatabaseURL = string(url)
	return err
}

// eachLine returns a text's lines. The whole comes too, since a secret may have a line end in it.
func eachLine(text []byte) [][]byte {
	secrets := [][]byte{text}
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && len(line) < len(text) {
			secrets = append(secrets, line)
		}
	}
	return secrets
}

// rotating is a secret whose file is read at each use. While the file is
// missing, empty or half written, the last good value stays.
type rotating struct {
	name, file string
	check      func([]byte) error
	log        logrus.FieldLogger

	mu     sync.Mutex
	value  []byte
	broken bool
}

func (r *rotating) start() (err error) {
	r.value, err = secret(r.name, r.file)
	// A pipe can be read only once.
	if info, err := os.Stat(r.file); err != nil || !info.Mode().IsRegular() {
		r.file = ""
	}
	return err
}

func (r *rotating) get() []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file == "" {
		return r.value
	}
	value, err := secret(r.name, r.file)
	if err == nil && !bytes.Equal(value, r.value) {
		if err = r.check(value); err == nil {
			r.value = value
			r.log.WithField("file", r.file).Info("read a changed secret")
		}
	}
	if err != nil && !r.broken {
		r.log.WithField("file", r.file).WithError(err).Warn("keeping the secret that this file held before")
	}
	r.broken = err != nil
	return r.value
}
