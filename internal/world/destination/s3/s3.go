// Package s3 keeps a chart repository in a bucket. Archives are created only
// if absent, and the index is replaced only if it is still the one that was read.
package s3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync/atomic"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/destination"
)

const (
	amazon    = "https://s3.amazonaws.com"
	indexFile = "index.yaml"
	// probeFile is a few bytes on which the store's conditional writes are tried.
	probeFile = ".chartwright"
)

// Access is an access key. Endpoint and Region apply where the settings name none.
type Access struct {
	KeyID, Secret, SessionToken string
	Endpoint                    config.Endpoint
	Region                      config.Region
}

// Bucket is a prefix in a bucket. It implements destination.Store.
type Bucket struct {
	client   *minio.Client
	settings config.S3
	probed   atomic.Bool
}

// New makes no request. It uses the given key alone, and never looks for one in its surroundings.
func New(settings config.S3, access Access, client *http.Client) (*Bucket, error) {
	b := &Bucket{settings: settings}
	if access.KeyID == "" || access.Secret == "" {
		return nil, fault.Fixable("there is no access key for %s; name a credential, or on the command line set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", b)
	}
	b.settings.Endpoint, b.settings.Region = cmp.Or(settings.Endpoint, access.Endpoint), cmp.Or(settings.Region, access.Region)
	region := string(b.settings.Region)
	if b.settings.Endpoint != "" {
		region = cmp.Or(region, "us-east-1") // other stores need not answer where a bucket is
	}
	endpoint, err := url.Parse(cmp.Or(string(b.settings.Endpoint), amazon))
	if err == nil {
		b.client, err = minio.New(endpoint.Host, &minio.Options{
			Creds:  credentials.NewStaticV4(access.KeyID, access.Secret, access.SessionToken),
			Secure: endpoint.Scheme == "https", Region: region, MaxRetries: 3,
			Transport: cmp.Or(client.Transport, http.DefaultTransport),
		})
	}
	if err != nil {
		return nil, fault.Fixable("the endpoint of %s is not usable (%v); correct it", b, err)
	}
	return b, nil
}

func (b *Bucket) String() string { return "s3://" + b.name() + "/" + b.key(indexFile) }

func (b *Bucket) name() string { return string(b.settings.Bucket) }

func (b *Bucket) key(name string) string { return path.Join(string(b.settings.Dir), name) }

// URL returns where anyone reads the prefix, if the bucket lets them.
func (b *Bucket) URL() string {
	if b.settings.URL != "" {
		return string(b.settings.URL)
	}
	endpoint := cmp.Or(string(b.settings.Endpoint), "https://s3."+cmp.Or(string(b.settings.Region), "us-east-1")+".amazonaws.com")
	return destination.ArchiveURL(endpoint, path.Join(b.name(), b.key(".")))
}

// Open implements destination.Store.
func (b *Bucket) Open(context.Context) (destination.View, error) { return &view{Bucket: b}, nil }

// explain decides whose an error is.
func (b *Bucket) explain(action, name string, err error) error {
	if err == nil || fault.IsFixable(err) {
		return err
	}
	place := "s3://" + b.name() + "/" + b.key(name)
	switch answer := minio.ToErrorResponse(err); {
	case answer.Code == minio.NoSuchKey:
		return fmt.Errorf("%s: %w", place, fs.ErrNotExist)
	case answer.Code == minio.NoSuchBucket:
		return fault.Fixable("there is no bucket %s; create it, or correct its name", b.name())
	case answer.StatusCode == http.StatusForbidden:
		return fault.Fixable("could not %s %s (%s); check the access key, which needs s3:GetObject, s3:PutObject and s3:ListBucket", action, place, answer.Code)
	case answer.StatusCode >= http.StatusMultipleChoices && answer.StatusCode < http.StatusInternalServerError &&
		answer.StatusCode != http.StatusTooManyRequests && answer.Code != "RequestTimeout":
		return fault.Fixable("could not %s %s (%s: %.200s); check the endpoint and region", action, place, answer.Code, answer.Message)
	}
	return fault.Passing(fmt.Errorf("%s %s: %w", action, place, destination.WithoutURL(err)), 0)
}

// get copies an object, and returns the ETag of exactly the bytes that it copied.
func (b *Bucket) get(ctx context.Context, name string, w io.Writer) (etag string, err error) {
	body, info, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name(), b.key(name), minio.GetObjectOptions{})
	if err != nil {
		return "", b.explain("read", name, err)
	}
	defer body.Close()
	n, err := io.Copy(w, io.LimitReader(body, destination.MaxFileBytes+1))
	if n > destination.MaxFileBytes {
		return "", fault.Fixable("%s in bucket %s is over the limit of %d MiB", b.key(name), b.name(), destination.MaxFileBytes>>20)
	}
	return info.ETag, b.explain("read", name, err)
}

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
	options := minio.PutObjectOptions{DisableMultipart: true, ContentType: "text/plain; charset=utf-8"}
	if destination.IsArchive(name) {
		options.ContentType = "application/gzip"
	} else {
		options.CacheControl = "no-cache"
	}
	only(&options)
	_, err = b.client.PutObject(ctx, b.name(), b.key(name), content, size, options)
	switch answer := minio.ToErrorResponse(err); {
	case answer.StatusCode == http.StatusPreconditionFailed, answer.Code == "ConditionalRequestConflict", answer.Code == minio.NoSuchKey:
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

type view struct {
	*Bucket
	// etag is that of the index as it was read, and empty if there was none.
	etag string
}

func (v *view) Close() error { return nil }

func (v *view) Index(ctx context.Context) (io.ReadSeekCloser, error) {
	return destination.Spool(func(w io.Writer) (err error) {
		if v.etag, err = v.get(ctx, indexFile, w); err == nil && v.etag == "" {
			return v.unconditional()
		}
		return err
	})
}

func (v *view) Has(ctx context.Context, name string) (bool, error) {
	_, err := v.client.StatObject(ctx, v.name(), v.key(name), minio.StatObjectOptions{})
	if err = v.explain("look for", name, err); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (v *view) Read(ctx context.Context, name string) ([]byte, error) {
	var data bytes.Buffer
	_, err := v.get(ctx, name, &data)
	return data.Bytes(), err
}

func (v *view) Archives(ctx context.Context) ([]string, error) {
	prefix := strings.TrimSuffix(v.key(indexFile), indexFile)
	var names []string
	for object := range v.client.ListObjectsIter(ctx, v.name(), minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		if object.Err != nil {
			return nil, v.explain("list", ".", object.Err)
		}
		if destination.IsArchive(object.Key) {
			names = append(names, strings.TrimPrefix(object.Key, prefix))
		}
	}
	return names, ctx.Err()
}

func (v *view) Write(ctx context.Context, change destination.Change) error {
	if err := v.probe(ctx); err != nil {
		return err
	}
	for _, name := range change.Names() {
		only := always
		if destination.IsArchive(name) {
			only = ifAbsent
		}
		if err := v.put(ctx, name, bytes.NewReader(change.Files[name]), only); err != nil {
			return err
		}
	}
	if change.Index == nil {
		return nil
	}
	patched, err := destination.Spool(change.Index)
	if err != nil {
		return err
	}
	defer patched.Close()
	if v.etag == "" {
		return v.put(ctx, indexFile, patched, ifAbsent)
	}
	return v.put(ctx, indexFile, patched, ifStill(v.etag))
}
