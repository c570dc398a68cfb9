package server

import (
	"context"
	"net"
	"net/http"
	"time"
)

// endpoint is a listener and its server. One that is nil does nothing.
type endpoint struct {
	listener net.Listener
	http     *http.Server
}

func listen(ctx context.Context, address string) (*endpoint, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &endpoint{listener, &http.Server{
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}}, nil
}

func (e *endpoint) url() string { return "http://" + e.listener.Addr().String() }

func (e *endpoint) serve(handler http.Handler, failed chan<- error) {
	if e != nil {
		e.http.Handler = handler
		go func() { failed <- e.http.Serve(e.listener) }()
	}
}

// close is for one that never served.
func (e *endpoint) close() error {
	if e == nil {
		return nil
	}
	return e.listener.Close()
}

// shutdown gives the requests under way a moment, even if the looks have used up ctx.
func (e *endpoint) shutdown(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if e != nil && e.http.Shutdown(ctx) != nil {
		_ = e.http.Close()
	}
}
