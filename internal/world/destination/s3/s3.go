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
	"github.com/chartwright/chartwright/internal/world/wire"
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
	client    *minio.Client
	settings  config.S3
	transport *transport
	probed    atomic.Bool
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
	b.transport = newTransport(client, access, region)
	if err == nil {
		b.client, err = minio.New(endpoint.Host, &minio.Options{
			Creds:  credentials.NewStaticV4(access.KeyID, access.Secret, access.SessionToken),
			Secure: endpoint.Scheme == "https", Region: region, MaxRetries: 3,
			Transport: b.transport,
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
func (b *Bucket) URL(ctx context.Context) (string, error) {
	if b.settings.URL != "" {
		return string(b.settings.URL), nil
	}
	endpoint, region := string(b.settings.Endpoint), string(b.settings.Region)
	if endpoint+region == "" {
		// Amazon redirects or refuses a reader who asks in another region.
		var err error
		if region, err = b.client.GetBucketLocation(ctx, b.name()); err != nil {
			return "", b.explain("find the region of", ".", err)
		}
	}
	return destination.ArchiveURL(cmp.Or(endpoint, "https://s3."+region+".amazonaws.com"), path.Join(b.name(), b.key("."))), nil
}

// Open implements destination.Store.
func (b *Bucket) Open(context.Context) (destination.View, error) { return &view{Bucket: b}, nil }

// explain decides whose an error is.
func (b *Bucket) explain(action, name string, err error) error {
	if err == nil || fault.IsFixable(err) {
		return wire.Plain(err)
	}
	place := "s3://" + b.name() + "/" + b.key(name)
	switch answer := minio.ToErrorResponse(err); {
	case answer.Code == minio.NoSuchKey:
		return fmt.Errorf("%s: %w", place, fs.ErrNotExist)
	case answer.Code == minio.NoSuchBucket:
		return fault.Fixable("there is no bucket %s; create it, or correct its name", b.name())
	case answer.StatusCode == http.StatusForbidden:
		return fault.Fixable("could not %s %s (%s); check the access key, which needs s3:GetObject, s3:PutObject and s3:ListBucket", action, place, answer.Code)
	case wire.IsPassing(answer.StatusCode), answer.Code == "RequestTimeout":
		err = wire.Status(b.client.EndpointURL().String(), answer.StatusCode)
	case answer.StatusCode >= http.StatusMultipleChoices && strings.Contains(answer.Message, "<"):
		return fault.Fixable("could not %s %s: %w; check the endpoint and region", action, place, wire.Status(b.client.EndpointURL().String(), answer.StatusCode))
	case answer.StatusCode >= http.StatusMultipleChoices:
		return fault.Fixable("could not %s %s (%d %s: %.200s); check the endpoint and region", action, place, answer.StatusCode, answer.Code, answer.Message)
	}
	return fault.Passing(fmt.Errorf("%s %s: %w", action, place, wire.Plain(err)), 0)
}

// uncompressed asks for an object as it is stored. Cloudflare weakens the ETag of what it compresses, and R2 takes no weak one back.
func uncompressed() (options minio.GetObjectOptions) {
	options.Set("Accept-Encoding", "identity")
	return options
}

// get copies an object, and returns the ETag of exactly the bytes that it copied.
func (b *Bucket) get(ctx context.Context, name string, w io.Writer) (etag string, err error) {
	body, info, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name(), b.key(name), uncompressed())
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
	if strings.HasPrefix(v.etag, "W/") {
		return fault.Fixable("%s comes with a weak ETag, so it cannot be replaced safely; have whatever stands before the bucket not compress it, or name the store's own endpoint", v)
	}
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
	return v.replace(ctx, indexFile, patched, v.etag)
}
