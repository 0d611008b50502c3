package app

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/planledger/planledger/commands/internal/httpserver"
	"github.com/planledger/planledger/ledger/team"
	"github.com/planledger/planledger/projections"
)

// NodeOptions say how a team's node runs.
type NodeOptions struct {
	Dir, Bind string
	// Listen is the address of metrics and health. Without it no such port is opened.
	Listen string
	Log    *slog.Logger
}

// ServeNode runs a node until ctx ends, or its copy of the ledger is damaged.
func ServeNode(ctx context.Context, o NodeOptions) (err error) {
	commits := prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "planledger_node_commit_seconds", Help: "Time for a majority to store a commit of this node's.",
		Buckets: prometheus.ExponentialBuckets(0.0005, 2, 15),
	})
	defer governHeap()()
	node, err := team.Start(ctx, team.Config{
		Dir: o.Dir, Bind: o.Bind, OpenProjections: projections.OpenProjections, Log: o.Log,
		Committed: func(_ int, took time.Duration) { commits.Observe(took.Seconds()) },
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, node.Close()) }()
	if o.Listen != "" {
		server, err := httpserver.Monitor(o.Listen, node.Health, commits, BuildGauge(), nodeMetrics(ctx, node))
		if err != nil {
			return err
		}
		defer server.Close()
		node.Log.Info("serving metrics and health", "address", server.Address)
	}
	node.Log.Info("listening", "address", node.Stats(ctx).Address)
	return node.Run(ctx)
}

func nodeMetrics(ctx context.Context, node *team.Node) prometheus.Collector {
	return prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		emit := func(kind prometheus.ValueType, name string, value float64, help string) {
			out <- prometheus.MustNewConstMetric(prometheus.NewDesc("planledger_node_"+name, help, nil, nil), kind, value)
		}
		flag := map[bool]float64{true: 1}
		s := node.Stats(ctx)
		emit(prometheus.GaugeValue, "healthy", flag[node.Health() == nil], "1 while this node is in touch with a leader, and has its events.")
		emit(prometheus.GaugeValue, "leader", flag[s.Leader], "1 while this node decides.")
		emit(prometheus.CounterValue, "terms_total", float64(s.Terms), "Times that this node has become the leader.")
		emit(prometheus.GaugeValue, "peers", float64(s.Peers), "Other nodes that this one is connected to.")
		emit(prometheus.GaugeValue, "events", float64(s.Stream.Last), "The last position in this node's copy of the stream.")
		emit(prometheus.GaugeValue, "stream_bytes", float64(s.Stream.Bytes), "The size of this node's copy of the stream.")
		emit(prometheus.GaugeValue, "erased", float64(s.Erased), "The position of the last erasure event that this node has carried out.")
		emit(prometheus.GaugeValue, "connections", float64(s.Connections), "Members' connections to this node.")
		emit(prometheus.CounterValue, "refused_logins_total", float64(s.RefusedLogins), "Logins with no key, or with one that is not on the roll.")
	})
}
