package git_test

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/wire"
)

func TestSilentRemoteIsGivenUp(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t) // it takes connections, and never reads one
	defer listener.Close()
	for _, scheme := range []string{"git://", "http://"} {
		address := scheme + listener.Addr().String() + "/charts.git"
		repo := must(git.Temp(t.Context(), git.Remote{URL: address, Unattended: true}))(t)
		_, err := repo.Fetch(wire.WithStall(t.Context(), 50*time.Millisecond), "main")
		repo.Close()
		if !wire.Hangs(err) || !strings.Contains(err.Error(), address+" has sent next to nothing") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

// Each of these leaves git with something that it cannot read, or with less than the refs promise.
func TestMirrorHealsWhateverItsDamage(t *testing.T) {
	garble := func(file string) error {
		data := must(os.ReadFile(file))(t)
		for i := 12; i < len(data)-20; i++ {
			data[i] ^= 0x55
		}
		return os.WriteFile(file, data, 0o600)
	}
	halve := func(file string) error { return os.Truncate(file, must(os.Stat(file))(t).Size()/2) }
	scribble := func(file string) error { return os.WriteFile(file, []byte("[\x00nonsense"), 0o600) }
	for name, damage := range map[string]struct {
		pattern string
		do      func(string) error
	}{
		"garbled packs": {"objects/pack/*.pack", garble}, "cut packs": {"objects/pack/*.pack", halve}, "no packs": {"objects/pack/*.pack", os.Remove},
		"garbled indexes": {"objects/pack/*.idx", garble}, "cut indexes": {"objects/pack/*.idx", halve}, "no objects": {"objects", os.RemoveAll},
		"config": {"config", scribble}, "HEAD": {"HEAD", scribble}, "refs": {"refs/fetched/*", scribble}, "no refs": {"refs", os.RemoveAll},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			remote, cache := newRemote(t, map[string]string{"chart/a": "text"}), git.NewCache(dir)
			tip := git.OID(run(t, remote.URL, "rev-parse", "HEAD"))
			look := func() error {
				repo, err := cache.Open(t.Context(), "key", remote)
				if err != nil {
					return err
				}
				defer repo.Close()
				if has, _ := repo.Has(t.Context(), tip); !has {
					if _, err := repo.Fetch(t.Context(), "main"); err != nil {
						return err
					}
				}
				files, err := repo.Snapshot(t.Context(), tip)
				if err == nil {
					_, err = fs.ReadFile(files, "chart/a")
				}
				return err
			}
			must(0, look())(t)
			files := must(filepath.Glob(filepath.Join(dir, "key.git", damage.pattern)))(t)
			if len(files) == 0 {
				t.Fatal("there is nothing to damage")
			}
			for _, file := range files {
				must(0, os.Chmod(file, 0o700))(t)
				must(0, damage.do(file))(t)
			}
			_ = look() // the use that meets the damage may fail
			must(0, look())(t)
		})
	}
}
