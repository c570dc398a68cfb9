package git

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"
)

// UserSetting returns a value of git's configuration as seen from a directory, or "".
func UserSetting(ctx context.Context, dir, key string) string {
	cmd := exec.CommandContext(ctx, "git", "config", "--get", key)
	cmd.Dir = dir
	out, _ := cmd.Output()
	return strings.TrimSpace(string(out))
}

// UserIdentity returns who the user commits as here. A CI job often has no
// identity, so there is one to fall back on.
func UserIdentity(ctx context.Context) Identity {
	return Identity{
		Name:  cmp.Or(os.Getenv("GIT_AUTHOR_NAME"), UserSetting(ctx, ".", "user.name"), "Chartwright"),
		Email: cmp.Or(os.Getenv("GIT_AUTHOR_EMAIL"), UserSetting(ctx, ".", "user.email"), "chartwright@localhost"),
	}
}
