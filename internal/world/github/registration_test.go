package github

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

func TestDocumentedPermissionsAreCurrent(t *testing.T) {
	const marker = "<!-- permissions -->\n"
	file := filepath.Join(testenv.ModuleRoot(), "SECURITY.md")
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	text, _, _ := strings.Cut(string(data), marker)
	text += marker + "\n| Permission | Level | For | Events |\n|---|---|---|---|\n"
	for _, need := range Needs() {
		text += fmt.Sprintf("| %s | %s%s | %s | %s |\n", need.Title, need.Level, map[bool]string{true: ", optional"}[need.Optional], need.Reason, strings.Join(need.Events, ", "))
	}
	testenv.Golden(t, file, text)
}
