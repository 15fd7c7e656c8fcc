package admin

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/exec"
	"acidgate/sql/sqlerr"
)

// latencyBuckets are in seconds.
var latencyBuckets = []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60, 300}

// conflictOutcomes names the errors that come of another transaction's work.
var conflictOutcomes = map[sqlerr.Code]string{
	sqlerr.SerializationFailure: "serialization_failure", sqlerr.DeadlockDetected: "deadlock", sqlerr.LockNotAvailable: "lock_not_available",
}

// metrics counts statements as they end. All else is read at each scrape; see readings.go.
type metrics struct {
	latency   [exec.Kinds]prometheus.Observer
	errors    *prometheus.CounterVec
	conflicts *prometheus.CounterVec
	reruns    prometheus.Counter
	// anonymous leaves out the series that name tables.
	anonymous, full http.Handler
}

func newMetrics(s *Server) *metrics {
	latency := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "acidgate_statement_duration_seconds", Buckets: latencyBuckets,
		Help: "Statements that have ended, well or not, and their time with waits and an implicit commit.",
	}, []string{"kind"})
	m := &metrics{
		errors: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "acidgate_errors_total", Help: "Errors sent to SQL clients."}, []string{"sqlstate"}),
		conflicts: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "acidgate_conflicts_total", Help: "Statements that another transaction made start again, or fail.",
		}, []string{"outcome"}),
	}
	for kind := range exec.Kinds {
		m.latency[kind] = latency.WithLabelValues(kind.String())
	}
	m.reruns = m.conflicts.WithLabelValues("rerun")
	for _, outcome := range conflictOutcomes {
		m.conflicts.WithLabelValues(outcome)
	}
	shared := []prometheus.Collector{
		latency, m.errors, m.conflicts, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	}
	handler := func(named bool) http.Handler {
		registry := prometheus.NewRegistry()
		registry.MustRegister(shared...)
		registry.MustRegister(readings{s, named})
		return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorLog: zap.NewStdLog(s.options.Log), ErrorHandling: promhttp.ContinueOnError})
	}
	m.anonymous, m.full = handler(false), handler(true)
	return m
}

// Statement implements exec.Observer.
func (m *metrics) Statement(kind exec.Kind, took time.Duration) {
	m.latency[kind].Observe(took.Seconds())
}

// Error implements exec.Observer.
func (m *metrics) Error(code sqlerr.Code) {
	m.errors.WithLabelValues(string(code)).Inc()
	if outcome, ok := conflictOutcomes[code]; ok {
		m.conflicts.WithLabelValues(outcome).Inc()
	}
}

// Rerun implements exec.Observer.
func (m *metrics) Rerun() { m.reruns.Inc() }

// serveMetrics refuses only a login that is wrong, so that its owner finds out.
func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request) {
	err := s.admit(r, func(who auth.Subject) bool { return who.ActsAs(catalog.ReadAllStats) })
	switch _, _, given := r.BasicAuth(); {
	case err == nil:
		s.metrics.full.ServeHTTP(w, r)
	case given && isRefusal(err):
		refuse(w, err)
	default:
		s.metrics.anonymous.ServeHTTP(w, r)
	}
}
