package git

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// batch is a running `git cat-file`, which answers one object name at a time.
type batch struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// objectReader holds the processes that give objects' sizes and their bytes.
type objectReader struct {
	sizes, contents *batch
	// found spares a second question about an object that is here.
	found map[OID]int64
}

var (
	errMissing = errors.New("object is not in the repository")
	objectName = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

func (r *Repo) startBatch(ctx context.Context, mode string) (*batch, error) {
	// The process outlives this call, and ends with Close.
	cmd := r.command(context.WithoutCancel(ctx), call{args: []string{"cat-file", mode}})
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &batch{cmd, in, bufio.NewReader(out)}, cmd.Start()
}

func (r *Repo) reader(ctx context.Context) (*objectReader, error) {
	if r.objects != nil {
		return r.objects, ctx.Err()
	}
	sizes, err := r.startBatch(ctx, "--batch-check")
	if err != nil {
		return nil, err
	}
	contents, err := r.startBatch(ctx, "--batch")
	if err != nil {
		sizes.stop()
		return nil, err
	}
	r.objects = &objectReader{sizes, contents, map[OID]int64{}}
	return r.objects, nil
}

func (r *Repo) stopReader() {
	if r.objects != nil {
		r.objects.sizes.stop()
		r.objects.contents.stop()
		r.objects = nil
	}
}

func (b *batch) stop() {
	_ = b.in.Close()
	_ = b.cmd.Process.Kill()
	_ = b.cmd.Wait()
}

// ask returns the object's size; with --batch its bytes follow on b.out.
func (b *batch) ask(id OID) (int64, error) {
	if !objectName.MatchString(string(id)) {
		return 0, fmt.Errorf("%q is not an object name", id)
	}
	if _, err := fmt.Fprintln(b.in, id); err != nil {
		return 0, fmt.Errorf("git cat-file: %w", err)
	}
	header, err := b.out.ReadString('\n')
	if err != nil {
		return 0, fmt.Errorf("git cat-file: %w", err)
	}
	fields := strings.Fields(header)
	if len(fields) != 3 {
		return 0, fmt.Errorf("%s: %w", id, errMissing)
	}
	return strconv.ParseInt(fields[2], 10, 64)
}

// Has reports whether the object is here, without asking the remote.
func (r *Repo) Has(ctx context.Context, id OID) (bool, error) {
	_, err := r.size(ctx, id)
	if errors.Is(err, errMissing) {
		return false, nil
	}
	return err == nil, err
}

func (r *Repo) size(ctx context.Context, id OID) (int64, error) {
	objects, err := r.reader(ctx)
	if err != nil {
		return 0, err
	}
	if size, found := objects.found[id]; found {
		return size, nil
	}
	size, err := objects.sizes.ask(id)
	if err == nil {
		objects.found[id] = size
	} else if !errors.Is(err, errMissing) {
		err = r.unreadable(id, err)
	}
	return size, err
}

// BlobSize returns a blob's size, fetching the blob if need be.
func (r *Repo) BlobSize(ctx context.Context, blob OID) (int64, error) {
	if err := r.FetchBlobs(ctx, []OID{blob}); err != nil {
		return 0, err
	}
	size, err := r.size(ctx, blob)
	if errors.Is(err, errMissing) {
		err = r.unreadable(blob, err)
	}
	return size, err
}

// CopyBlob writes a blob to w, fetching it if need be.
func (r *Repo) CopyBlob(ctx context.Context, w io.Writer, blob OID) error {
	if err := r.FetchBlobs(ctx, []OID{blob}); err != nil {
		return err
	}
	return r.copyObject(ctx, w, blob)
}

// ReadBlob returns a blob's bytes, fetching it if need be.
func (r *Repo) ReadBlob(ctx context.Context, blob OID) ([]byte, error) {
	var data bytes.Buffer
	err := r.CopyBlob(ctx, &data, blob)
	return data.Bytes(), err
}

func (r *Repo) copyObject(ctx context.Context, w io.Writer, id OID) error {
	objects, err := r.reader(ctx)
	if err != nil {
		return err
	}
	size, err := objects.contents.ask(id)
	if err != nil {
		return r.unreadable(id, err)
	}
	if _, err = io.CopyN(w, objects.contents.out, size); err == nil {
		_, err = objects.contents.out.Discard(1)
	}
	if err != nil {
		// The rest of the object is still in the pipe.
		r.stopReader()
	}
	if errors.Is(err, io.EOF) {
		return r.unreadable(id, err)
	}
	return err
}

// unreadable is the error of an object that should be here. A mirror that gives one is fetched anew at its next use.
func (r *Repo) unreadable(id OID, err error) error {
	switch {
	case !objectName.MatchString(string(id)):
		return err
	case r.remote.URL == "":
		return fmt.Errorf("git cannot read object %s of this clone; run git fsck, or clone it again", id.Short())
	}
	r.damaged = true
	return fault.Passing(fmt.Errorf("git cannot read object %s in its copy of %s, which is fetched anew", id.Short(), r.remote.URL), 0)
}

// Mode is a tree entry's type.
type Mode string

// The modes that git stores.
const (
	ModeFile       Mode = "100644"
	ModeExecutable Mode = "100755"
	ModeSymlink    Mode = "120000"
	ModeTree       Mode = "040000"
	ModeSubmodule  Mode = "160000"
)

// Object is what a path holds. The zero Object is an absent path.
type Object struct {
	Mode Mode
	ID   OID
}

// IsFile reports whether the object is a regular file.
func (o Object) IsFile() bool { return strings.HasPrefix(string(o.Mode), "100") }

type treeEntry struct {
	name string
	Object
}

// readTree returns a tree's entries sorted by name.
func (r *Repo) readTree(ctx context.Context, tree OID) ([]treeEntry, error) {
	if entries, ok := r.trees[tree]; ok || tree == "" {
		return entries, nil
	}
	var data bytes.Buffer
	if err := r.copyObject(ctx, &data, tree); err != nil {
		return nil, err
	}
	const idBytes = 20
	var entries []treeEntry
	for rest := data.Bytes(); len(rest) > 0; rest = rest[idBytes:] {
		var header []byte
		header, rest, _ = bytes.Cut(rest, []byte{0})
		mode, name, ok := strings.Cut(string(header), " ")
		if !ok || len(rest) < idBytes {
			return nil, fmt.Errorf("tree %s is damaged", tree)
		}
		entries = append(entries, treeEntry{name, Object{Mode(fmt.Sprintf("%06s", mode)), OID(hex.EncodeToString(rest[:idBytes]))}})
	}
	slices.SortFunc(entries, func(a, b treeEntry) int { return strings.Compare(a.name, b.name) })
	r.trees[tree] = entries
	return entries, nil
}

// Commit is a commit's links and author.
type Commit struct {
	ID, Tree    OID
	Parents     []OID
	AuthorEmail string
	Message     string
}

// ReadCommit reads a commit that was fetched.
func (r *Repo) ReadCommit(ctx context.Context, id OID) (Commit, error) {
	var data strings.Builder
	if err := r.copyObject(ctx, &data, id); err != nil {
		return Commit{}, err
	}
	header, message, _ := strings.Cut(data.String(), "\n\n")
	commit := Commit{ID: id, Message: message}
	for line := range strings.SplitSeq(header, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			commit.Tree = OID(value)
		case "parent":
			commit.Parents = append(commit.Parents, OID(value))
		case "author":
			_, email, _ := strings.Cut(value, "<")
			commit.AuthorEmail, _, _ = strings.Cut(email, ">")
		}
	}
	return commit, nil
}
