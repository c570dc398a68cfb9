package githubsim

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// DeliveryMode says what becomes of new webhook deliveries.
type DeliveryMode int

const (
	// Deliver sends each once, in order, in the background, and never retries.
	Deliver DeliveryMode = iota
	// Drop loses them.
	Drop
	// Hold keeps them until the mode is Deliver or Duplicate again.
	Hold
	// Duplicate sends each twice, under one delivery ID.
	Duplicate
)

const deliveryTimeout = 10 * time.Second

type delivery struct {
	event, id string
	body      []byte
}

// outbox has its own lock, so that a receiver can call the API while it handles a delivery.
type outbox struct {
	client  *http.Client
	stop    context.CancelFunc
	stopped chan struct{}

	mu   sync.Mutex
	url  string
	mode DeliveryMode
	// queue keeps its first delivery until that has been answered.
	queue, held []delivery
	attempted   int
	attempts    []attemptJSON
	// changed is closed and replaced whenever the queue changes.
	changed chan struct{}
}

// SetWebhookURL says where deliveries go. While it is empty, they are lost.
func (s *Server) SetWebhookURL(url string) {
	s.outbox.mu.Lock()
	defer s.outbox.mu.Unlock()
	s.outbox.url = url
}

// SetDeliveries changes the fate of the deliveries made from now on.
func (s *Server) SetDeliveries(m DeliveryMode) {
	o := s.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	o.mode = m
	if m == Deliver || m == Duplicate {
		for _, d := range o.held {
			o.route(d)
		}
		o.held = nil
	}
}

// Flush returns once every delivery queued so far, except those held, was answered or failed.
func (s *Server) Flush(ctx context.Context) error {
	o := s.outbox
	o.mu.Lock()
	goal := o.attempted + len(o.queue)
	o.mu.Unlock()
	for {
		o.mu.Lock()
		done, changed := o.attempted >= goal, o.changed
		o.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-o.stopped:
			return errors.New("the local GitHub was closed with deliveries unsent")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Delivered counts the deliveries that were answered or failed.
func (s *Server) Delivered() int {
	s.outbox.mu.Lock()
	defer s.outbox.mu.Unlock()
	return s.outbox.attempted
}

func startOutbox() *outbox {
	ctx, stop := context.WithCancel(context.Background())
	o := &outbox{
		client: &http.Client{
			// A kept connection may be dead after the receiver restarts, and would lose a delivery.
			Transport:     &http.Transport{DisableKeepAlives: true},
			Timeout:       deliveryTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		stop: stop, stopped: make(chan struct{}), changed: make(chan struct{}),
	}
	go o.run(ctx)
	return o
}

func (o *outbox) close() {
	o.stop()
	<-o.stopped
}

func (o *outbox) add(event string, body []byte) {
	var id [16]byte
	rand.Read(id[:])
	o.mu.Lock()
	defer o.mu.Unlock()
	o.route(delivery{event, fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]), body})
}

func (o *outbox) route(d delivery) {
	switch {
	case o.mode == Hold:
		o.held = append(o.held, d)
	case o.mode == Drop || o.url == "":
	case o.mode == Duplicate:
		o.queue = append(o.queue, d, d)
	default:
		o.queue = append(o.queue, d)
	}
	o.notify()
}

func (o *outbox) notify() {
	close(o.changed)
	o.changed = make(chan struct{})
}

func (o *outbox) run(ctx context.Context) {
	defer close(o.stopped)
	for ctx.Err() == nil {
		o.mu.Lock()
		queue, url, changed := o.queue, o.url, o.changed
		o.mu.Unlock()
		if len(queue) == 0 {
			select {
			case <-changed:
			case <-ctx.Done():
			}
			continue
		}
		code := o.send(ctx, url, queue[0])
		o.mu.Lock()
		o.record(queue[0], code)
		o.queue = o.queue[1:]
		o.attempted++
		o.notify()
		o.mu.Unlock()
	}
}

// send returns the answer's status, or 0. Like GitHub, it never tries again.
func (o *outbox) send(ctx context.Context, url string, d delivery) int {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(d.body))
	if err != nil {
		return 0
	}
	mac := hmac.New(sha256.New, []byte(webhookSecret))
	mac.Write(d.body)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "GitHub-Hookshot/local")
	req.Header.Set("X-GitHub-Event", d.event)
	req.Header.Set("X-GitHub-Delivery", d.id)
	req.Header.Set("X-GitHub-Hook-Installation-Target-Type", "integration")
	req.Header.Set("X-GitHub-Hook-Installation-Target-ID", strconv.Itoa(appID))
	req.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	resp, err := o.client.Do(req)
	if err != nil {
		return 0
	}
	resp.Body.Close()
	return resp.StatusCode
}
