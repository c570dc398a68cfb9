package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/chartwright/chartwright/internal/decide/text"
	"github.com/chartwright/chartwright/internal/world/atomicfile"
)

// Stored is the App that setup created, as app/settings.json in the data directory has it. That is a stored format.
type Stored struct {
	AppID     int64    `json:"appId"`
	GitHubURL string   `json:"githubUrl"`
	Owners    []string `json:"owners"`
	// Poll is set if the App has no webhook.
	Poll bool `json:"poll"`

	// KeyFile and SecretFile lie beside it, and can be changed to rotate them.
	KeyFile    string `json:"-"`
	SecretFile string `json:"-"`
}

func appDir(dataDir string) string { return filepath.Join(dataDir, "app") }

func settingsFile(dataDir string) string { return filepath.Join(appDir(dataDir), "settings.json") }

func storedIn(dataDir string) *Stored {
	return &Stored{KeyFile: filepath.Join(appDir(dataDir), "private-key.pem"), SecretFile: filepath.Join(appDir(dataDir), "webhook-secret")}
}

// Load returns the App that a data directory holds, or nil.
func Load(dataDir string) (*Stored, error) {
	data, err := os.ReadFile(settingsFile(dataDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	stored := storedIn(dataDir)
	if err := json.Unmarshal(text.Decode(data), stored); err != nil || stored.AppID <= 0 || stored.GitHubURL == "" {
		return nil, fmt.Errorf("%s needs JSON with appId and githubUrl; restore it, or delete its directory to create another App", settingsFile(dataDir))
	}
	return stored, nil
}

// prepare makes the directory, for its owner alone, and proves that it can be written before there is anything to lose.
func prepare(dataDir string) error {
	if err := errors.Join(os.MkdirAll(appDir(dataDir), 0o700), os.Chmod(appDir(dataDir), 0o700)); err != nil {
		return err
	}
	trial, err := atomicfile.Stage(settingsFile(dataDir), atomicfile.Bytes(make([]byte, 8<<10)))
	if err == nil {
		trial.Discard()
	}
	return err
}

// save writes the settings last, since they say that the rest is there.
func (c created) save(dataDir string) error {
	stored, app := storedIn(dataDir), c.App
	settings, err := json.MarshalIndent(c.Settings, "", "  ")
	for _, file := range [][2]string{{stored.KeyFile, app.PrivateKey}, {stored.SecretFile, app.WebhookSecret}, {settingsFile(dataDir), string(settings) + "\n"}} {
		if err == nil && file[1] != "" {
			err = writePrivate(file[0], []byte(file[1]))
		}
	}
	return err
}

func writePrivate(file string, content []byte) error {
	return errors.Join(atomicfile.Write(file, atomicfile.Bytes(content)), os.Chmod(file, 0o600))
}
