package app

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/applier"
)

// meter counts an applier's work, and remembers whether the ledger answers.
type meter struct {
	attempts *prometheus.CounterVec
	seconds  *prometheus.HistogramVec

	mu      sync.Mutex
	counts  map[ledger.State]int
	trouble error
}

func newMeter() *meter {
	return &meter{
		attempts: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "planledger_applier_attempts_total", Help: "Attempts and verdicts, by the state that they left the plan in.",
		}, []string{"site", "operation", "status", "code"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "planledger_applier_attempt_seconds", Help: "Time from taking a plan to recording its outcome.",
			Buckets: prometheus.ExponentialBuckets(0.005, 2, 15),
		}, []string{"site", "operation"}),
		counts:  map[ledger.State]int{ledger.Applied: 0, ledger.Failed: 0, ledger.Uncertain: 0},
		trouble: ledger.Errorf(ledger.LedgerUnavailable, "the ledger has not answered yet"),
	}
}

func (m *meter) observe(r applier.Report) {
	var code ledger.Code
	if r.Err != nil {
		code = r.Err.Code
	}
	m.attempts.WithLabelValues(r.Record.Site, r.Record.Operation, string(r.Record.State), string(code)).Inc()
	if !r.Reconciled {
		m.seconds.WithLabelValues(r.Record.Site, r.Record.Operation).Observe(r.Took.Seconds())
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	// These codes tell of another process's outcome.
	if _, counted := m.counts[r.Record.State]; counted && code != ledger.AlreadyApplied && code != ledger.PlanClosed {
		m.counts[r.Record.State]++
	}
}

func (m *meter) heard(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.trouble = err
}

func (m *meter) health() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.trouble
}

// BuildGauge gives this process's version, as labels.
func BuildGauge() prometheus.Collector {
	b := ThisBuild()
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "planledger_build_info", Help: "Always 1. The labels say which program this process runs.",
		ConstLabels: prometheus.Labels{"version": b.Version, "commit": b.Commit, "protocol": strconv.Itoa(ledger.Protocol)},
	}, func() float64 { return 1 })
}

// QueueGauges asks the ledger at each scrape, and gives nothing if it is silent.
func (qs *Queries) QueueGauges(ctx context.Context) prometheus.Collector {
	plans := prometheus.NewDesc("planledger_plans", "The ledger's plans, by state.", []string{"status"}, nil)
	depth := prometheus.NewDesc("planledger_queue_depth", "Plans that wait for an applier.", nil, nil)
	age := prometheus.NewDesc("planledger_queue_age_seconds", "How long the oldest queued plan has waited.", nil, nil)
	approval := prometheus.NewDesc("planledger_approval_age_seconds", "How long the oldest plan that awaits approval has waited.", nil, nil)
	return prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		s, err := qs.Status(ctx)
		if err != nil {
			return
		}
		for state, n := range s.Counts {
			out <- prometheus.MustNewConstMetric(plans, prometheus.GaugeValue, float64(n), string(state))
		}
		out <- prometheus.MustNewConstMetric(depth, prometheus.GaugeValue, float64(s.Queue.Depth))
		out <- prometheus.MustNewConstMetric(age, prometheus.GaugeValue, float64(s.Queue.AgeSeconds))
		var waited time.Duration
		if !s.OldestAwaiting.IsZero() {
			waited = max(time.Since(s.OldestAwaiting), 0)
		}
		out <- prometheus.MustNewConstMetric(approval, prometheus.GaugeValue, waited.Seconds())
	})
}
