package destination

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/wire"
)

// MaxFileBytes is the most that is read of an index or an archive.
const MaxFileBytes = 256 << 20

// ErrNotServed means that a URL answered, but not with the file.
var ErrNotServed = errors.New("not served")

// Download copies a URL's content to w.
func Download(ctx context.Context, client *http.Client, address string, w io.Writer) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return fault.Fixable("an entry's URL is malformed; correct it in the index")
	}
	resp, err := client.Do(req)
	if fault.IsFixable(err) {
		return wire.Plain(err)
	}
	if err != nil {
		return fault.Passing(wire.Plain(err), 0)
	}
	defer resp.Body.Close()
	shown := wire.Address(req.URL)
	switch status := resp.StatusCode; {
	case wire.IsPassing(status):
		return fault.Passing(unserved{wire.Status(shown, status)}, 0)
	case status != http.StatusOK:
		return fmt.Errorf("%s is %w: status %d", shown, ErrNotServed, status)
	}
	// Some servers call every file HTML, so its first bytes decide.
	body := bufio.NewReader(io.LimitReader(resp.Body, MaxFileBytes+1))
	if start, _ := body.Peek(512); wire.IsPage(resp) && strings.HasPrefix(http.DetectContentType(start), "text/html") {
		return unserved{wire.Page(resp, "a chart repository")}
	}
	n, err := io.Copy(w, body)
	if n > MaxFileBytes {
		return fault.Fixable("%s is over the limit of %d MiB", shown, MaxFileBytes>>20)
	}
	if errors.As(err, new(*wire.Error)) {
		return fault.Passing(err, 0)
	}
	return err
}

// unserved is an ErrNotServed in other words.
type unserved struct{ error }

func (u unserved) Unwrap() []error { return []error{u.error, ErrNotServed} }

// DownloadArchive downloads and opens a chart archive.
func DownloadArchive(ctx context.Context, client *http.Client, address string) (*chart.Archive, error) {
	var data bytes.Buffer
	if err := Download(ctx, client, address, &data); err != nil {
		return nil, err
	}
	return chart.Open(data.Bytes())
}

// Spool collects what fill writes in a temporary file, which Close removes,
// so that a large index is never held in memory.
func Spool(fill func(io.Writer) error) (io.ReadSeekCloser, error) {
	file, err := os.CreateTemp("", "chartwright-")
	if err != nil {
		return nil, err
	}
	// Where an open file can be removed, nothing is left behind even by a kill.
	spool := spooled{file, os.Remove(file.Name()) == nil}
	if err = fill(file); err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return spool, nil
}

type spooled struct {
	*os.File
	removed bool
}

func (s spooled) Close() error {
	err := s.File.Close()
	if !s.removed {
		err = errors.Join(err, os.Remove(s.Name()))
	}
	return err
}
