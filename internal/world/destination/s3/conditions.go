package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/destination"
)

var errNotMet = fmt.Errorf("%w", destination.ErrLostRace)

// condition restricts a write.
type condition func(*minio.PutObjectOptions)

func always(*minio.PutObjectOptions)     {}
func ifAbsent(o *minio.PutObjectOptions) { o.SetMatchETagExcept("*") }
func ifStill(etag string) condition      { return func(o *minio.PutObjectOptions) { o.SetMatchETag(etag) } }

func (b *Bucket) put(ctx context.Context, name string, content io.ReadSeeker, only condition) error {
	size, err := content.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = content.Seek(0, io.SeekStart)
	}
	if err != nil {
		return err
	}
	// One request, so that the condition and the write are one step.
	options := minio.PutObjectOptions{DisableMultipart: true, DisableContentSha256: b.transport.bare.Load(), ContentType: "text/plain; charset=utf-8"}
	if destination.IsArchive(name) {
		options.ContentType = "application/gzip"
	} else {
		options.CacheControl = "no-cache"
	}
	only(&options)
	_, err = b.client.PutObject(ctx, b.name(), b.key(name), content, size, options)
	switch answer := minio.ToErrorResponse(err); {
	case answer.StatusCode == http.StatusPreconditionFailed:
		return errNotMet
	case answer.Code == "ConditionalRequestConflict", answer.Code == minio.NoSuchKey:
		return destination.ErrLostRace
	case answer.StatusCode == http.StatusNotImplemented:
		return b.unconditional()
	}
	return b.explain("write", name, err)
}

func (b *Bucket) unconditional() error {
	return fault.Fixable("the store of bucket %s does not honour If-Match and If-None-Match, so two publishers could lose each other's entries; upgrade it, or use another", b.name())
}

// probe makes sure that the store refuses a write whose condition fails. Some
// compatible ones ignore conditions, and would lose entries without a sign.
func (b *Bucket) probe(ctx context.Context) error {
	if b.probed.Load() {
		return nil
	}
	const text = "Chartwright tries this store's conditional writes on this file.\n"
	if err := b.put(ctx, probeFile, strings.NewReader(text), ifAbsent); err != nil && !errors.Is(err, destination.ErrLostRace) {
		return err
	}
	for _, failing := range []condition{ifAbsent, ifStill(strings.Repeat("0", 32))} {
		if err := b.put(ctx, probeFile, strings.NewReader(text), failing); !errors.Is(err, destination.ErrLostRace) {
			return cmp.Or(err, b.unconditional())
		}
	}
	b.probed.Store(true)
	return nil
}

// replace writes a file if it still has an ETag. Some Ceph stores refuse one in the standard's quotes: they answer 412 though nobody has written.
func (b *Bucket) replace(ctx context.Context, name string, content io.ReadSeeker, etag string) error {
	err := b.put(ctx, name, content, ifStill(etag))
	if !errors.Is(err, errNotMet) {
		return err
	}
	now, readErr := b.client.StatObject(ctx, b.name(), b.key(name), uncompressed())
	if readErr != nil || now.ETag != etag {
		return err
	}
	if b.transport.bare.Swap(true) {
		return b.unconditional()
	}
	b.probed.Store(false)
	if err := b.probe(ctx); err != nil {
		return err
	}
	return b.replace(ctx, name, content, etag)
}
