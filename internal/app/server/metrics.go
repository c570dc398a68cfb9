package server

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/chartwright/chartwright/internal/app/queue"
	"github.com/chartwright/chartwright/internal/app/store"
)

// metrics has no label that names a repository or an account, which may be private.
type metrics struct {
	registry                   *prometheus.Registry
	deliveries, looks, resyncs *prometheus.CounterVec
	deliveryTime, waitTime     *prometheus.HistogramVec
	lookTime, releaseTime      prometheus.Histogram
	mirrorBytes                prometheus.Gauge
}

func newMetrics(s *Service) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), newGauges(s))
	with := promauto.With(registry)
	counter := func(name, help, label string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	long := func(name, help string) prometheus.HistogramOpts {
		return prometheus.HistogramOpts{Name: name, Help: help, Buckets: []float64{.1, .25, .5, 1, 2, 5, 15, 30, 60, 120, 300, 900, 3600}}
	}
	m := &metrics{
		registry:   registry,
		deliveries: counter("chartwright_deliveries_total", "Webhook deliveries, by the answer's status.", "code"),
		looks:      counter("chartwright_looks_total", "Looks at a repository, by how they ended.", "result"),
		resyncs:    counter("chartwright_resyncs_total", "Listings of all repositories, by how they ended.", "result"),
		deliveryTime: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "chartwright_delivery_duration_seconds", Help: "Time to store and answer a delivery.", Buckets: prometheus.DefBuckets,
		}, nil),
		waitTime:    with.NewHistogramVec(long("chartwright_look_wait_seconds", "Time from a look being due to its beginning."), []string{"cause"}),
		lookTime:    with.NewHistogram(long("chartwright_look_duration_seconds", "Time that a look took.")),
		releaseTime: with.NewHistogram(long("chartwright_release_duration_seconds", "Time from packaging a version to announcing it at a destination.")),
		mirrorBytes: with.NewGauge(prometheus.GaugeOpts{Name: "chartwright_mirror_bytes", Help: "Size of this replica's git mirrors when they were last tidied."}),
	}
	// A series that begins at its first failure would hide that failure from increase().
	for _, code := range []string{"202", "401", "503"} {
		m.deliveries.WithLabelValues(code)
	}
	for ending := queue.Done; ending <= queue.Failed; ending++ {
		m.looks.WithLabelValues(ending.String())
		m.resyncs.WithLabelValues(ending.String())
	}
	return m
}

func (m *metrics) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	return mux
}

func (m *metrics) count(deliveries http.Handler) http.Handler {
	return promhttp.InstrumentHandlerCounter(m.deliveries, promhttp.InstrumentHandlerDuration(m.deliveryTime, deliveries))
}

func (m *metrics) announced(took time.Duration) { m.releaseTime.Observe(took.Seconds()) }

func (m *metrics) ended(e queue.Ended) {
	if e.Resync {
		m.resyncs.WithLabelValues(e.Ending.String()).Inc()
		return
	}
	m.looks.WithLabelValues(e.Ending.String()).Inc()
	m.lookTime.Observe(e.Took.Seconds())
	m.waitTime.WithLabelValues(cause(e.Background)).Observe(e.Waited.Seconds())
}

func cause(background bool) string {
	if background {
		return "resync"
	}
	return "delivery"
}

// gauges are read at each scrape.
type gauges struct {
	service                   *Service
	up, looks, age, allowance *prometheus.Desc
}

func newGauges(s *Service) gauges {
	return gauges{
		service:   s,
		up:        prometheus.NewDesc("chartwright_database_up", "Whether the database answered this scrape.", nil, nil),
		looks:     prometheus.NewDesc("chartwright_queue_looks", "Looks that are due or running, on all replicas.", []string{"cause"}, nil),
		age:       prometheus.NewDesc("chartwright_queue_age_seconds", "How long the oldest unfinished look has been due.", []string{"cause"}, nil),
		allowance: prometheus.NewDesc("chartwright_github_rate_limit_remaining", "Requests left in an installation's hour.", []string{"installation"}, nil),
	}
}

func (g gauges) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{g.up, g.looks, g.age, g.allowance} {
		out <- desc
	}
}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	set := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	if awaited, background, err := g.service.store.Backlogs(ctx); err != nil {
		set(g.up, 0)
	} else {
		set(g.up, 1)
		for label, backlog := range map[string]store.Backlog{cause(false): awaited, cause(true): background} {
			set(g.looks, float64(backlog.Looks), label)
			set(g.age, backlog.Age.Seconds(), label)
		}
	}
	for _, allowance := range g.service.app.Allowances() {
		set(g.allowance, float64(allowance.Remaining), strconv.FormatInt(allowance.Installation, 10))
	}
}
