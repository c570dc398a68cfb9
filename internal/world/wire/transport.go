package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

const (
	// leastBytes must move in each Stall, so that a trickle counts as silence.
	leastBytes = 1 << 10
	// longest is how many Stalls a request may take in all.
	longest = 20
)

// Transport ends a request that stalls or goes on too long, in its reply's body too. Its failures are of the type Error.
type Transport struct{ Next http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (t Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	x := &exchange{address: Address(req.URL), stall: StallIn(req.Context())}
	x.ctx, x.stop = Watch(req.Context(), x.address, x.overdue)
	req = req.WithContext(x.ctx)
	if req.Body != nil && req.Body != http.NoBody {
		req.Body = counted{req.Body, &x.bytes}
	}
	resp, err := t.Next.RoundTrip(req)
	if err != nil {
		defer x.stop()
		return nil, x.explain(err)
	}
	x.bytes.Add(leastBytes)
	resp.Body = reply{counted{resp.Body, &x.bytes}, x}
	return resp, nil
}

// CloseIdleConnections is what http.Client looks for.
func (t Transport) CloseIdleConnections() { (&http.Client{Transport: t.Next}).CloseIdleConnections() }

type exchange struct {
	ctx     context.Context
	stop    func()
	address string
	stall   time.Duration
	bytes   atomic.Int64
	// seen is the count at the last sign of life, and lively when that was.
	seen   int64
	lively time.Duration
}

func (x *exchange) overdue(waited time.Duration) error {
	if now := x.bytes.Load(); now-x.seen >= leastBytes {
		x.seen, x.lively = now, waited
	}
	switch {
	case waited-x.lively >= x.stall:
		return Silent(x.address, x.stall)
	case waited >= longest*x.stall:
		return &Error{URL: x.address, Cause: fmt.Sprintf("has not finished after %s; the connection is too slow", Duration(longest*x.stall)), Hangs: true}
	}
	return nil
}

func (x *exchange) explain(err error) error {
	if cause := context.Cause(x.ctx); cause != nil {
		return cause
	}
	if _, passing := fault.RetryAfter(err); passing || fault.IsFixable(err) {
		return err
	}
	// http.Client would say this itself, but does not look into a wrapped error.
	if header, ok := errors.AsType[tls.RecordHeaderError](err); ok && string(header.RecordHeader[:]) == "HTTP/" {
		err = errors.Join(err, http.ErrSchemeMismatch)
	}
	return &Error{URL: x.address, Cause: cause(err), err: err}
}

type counted struct {
	io.ReadCloser
	bytes *atomic.Int64
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.bytes.Add(int64(n))
	return n, err
}

type reply struct {
	counted
	exchange *exchange
}

func (r reply) Read(p []byte) (int, error) {
	n, err := r.counted.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = r.exchange.explain(err)
	}
	return n, err
}

func (r reply) Close() error {
	defer r.exchange.stop()
	return r.counted.Close()
}
