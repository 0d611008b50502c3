package app

import (
	"context"
	"log/slog"

	"github.com/planledger/planledger/commands/internal/httpserver"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/applier"
	"github.com/planledger/planledger/ledger/client"
)

// ServeOptions say how an applier serves the queue.
type ServeOptions struct {
	Concurrency int
	Drain       bool
	// Listen is the address of metrics and health. Without it no port is opened.
	Listen string
	Log    *slog.Logger
}

// Served is what an applier did, and what a drain had to leave.
type Served struct {
	// Counts has the plans that this applier brought to each state.
	Counts map[ledger.State]int `json:"counts"`
	// Blocked lists the oldest of BlockedTotal plans that need help.
	Blocked      []client.BlockedPlan `json:"blocked"`
	BlockedTotal int                  `json:"blockedTotal"`
	// Error is why a drain gave up on a site. It still finished the others.
	Error *ledger.Error `json:"error,omitempty"`
}

// ServeQueue applies queued plans until ctx ends or, draining, until nothing
// more can run. It finishes and records whatever it has claimed.
func (a *Applying) ServeQueue(ctx context.Context, o ServeOptions) (Served, error) {
	ap, err := a.NewApplier(o.Log)
	if err != nil {
		return Served{}, err
	}
	defer ap.Close()
	sites, err := ap.Sites()
	if err != nil {
		return Served{}, err
	}
	m := newMeter()
	if o.Listen != "" {
		server, err := httpserver.Monitor(o.Listen, m.health, m.attempts, m.seconds, BuildGauge(), a.queries.QueueGauges(ctx))
		if err != nil {
			return Served{}, err
		}
		defer server.Close()
		ap.Log.Info("serving metrics and health", "address", server.Address)
	}
	err = ap.Serve(ctx, applier.Service{Concurrency: o.Concurrency, Drain: o.Drain, Observe: m.observe, Heard: m.heard})
	served := Served{Counts: m.counts, Blocked: []client.BlockedPlan{}}
	if ledger.ReachOf(err) == ledger.OfLedger || !o.Drain {
		return served, err
	}
	if served.Error = Failure(err).Error; ctx.Err() != nil {
		return served, nil
	}
	for _, site := range sites {
		blocked, err := ap.Ledger.Blocked(ctx, site)
		if err != nil {
			return served, err
		}
		served.Blocked, served.BlockedTotal = append(served.Blocked, blocked.Plans...), served.BlockedTotal+blocked.Total
	}
	return served, nil
}
