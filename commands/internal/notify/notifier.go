// Package notify tells people and programs of plans that need a person. Each endpoint follows the events by itself, from
// a cursor that the ledger's host keeps, so it is told at least once and in order, and a dead one holds up nothing else.
package notify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/httpserver"
	"github.com/planledger/planledger/ledger"
)

// Notifier has the endpoints of the user's config, which may be none.
type Notifier struct {
	app       *app.App
	log       *slog.Logger
	endpoints []*endpoint
}

// New refuses settings that could not work. It reaches neither the ledger nor an endpoint.
func New(a *app.App, log *slog.Logger) (*Notifier, error) {
	endpoints, err := readEndpoints(a.Settings)
	return &Notifier{app: a, log: log, endpoints: endpoints}, err
}

// Listing describes an endpoint without its URL.
type Listing struct {
	Name    string         `json:"name"`
	Service string         `json:"service"`
	On      []ledger.State `json:"on"`
	Text    bool           `json:"text"`
}

// Endpoints lists the endpoints, in the config's order.
func (n *Notifier) Endpoints() (listed []Listing) {
	for _, e := range n.endpoints {
		listed = append(listed, e.Listing)
	}
	return listed
}

// Test sends each endpoint one message about no plan.
func (n *Notifier) Test(ctx context.Context) error {
	now := time.Now().UTC()
	test := notice{ID: "test-" + string(ledger.NewID(now)), Type: testType, Timestamp: now}
	var sending sync.WaitGroup
	failures := make([]error, len(n.endpoints))
	for i, e := range n.endpoints {
		sending.Go(func() {
			if err := e.deliver(ctx, test); err != nil {
				failures[i] = fmt.Errorf("%s: %w", e.Name, err)
			}
		})
	}
	sending.Wait()
	if err := errors.Join(failures...); err != nil {
		return ledger.Errorf(ledger.SetupRequired, "the test message did not reach %s", strings.ReplaceAll(err.Error(), "\n", "; ")).
			WithHint("Check the URL, and that this machine can reach it.")
	}
	return nil
}

// Options say how a notifier runs.
type Options struct {
	// Page is the URL of a gateway, to which messages link. Without it they name a command.
	Page string
	// Metrics is the address of metrics and health. Without it no port is opened.
	Metrics string
}

// Running is a notifier at work.
type Running struct {
	cancel  context.CancelFunc
	group   *errgroup.Group
	monitor *httpserver.Server
}

// Start returns once every endpoint has its cursor, so that no later event is missed. If the ledger cannot store one
// in time, its follower goes on trying, from the same position.
func (n *Notifier) Start(ctx context.Context, o Options) (_ *Running, err error) {
	l, err := n.app.Connection.Ledger()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	r, m := &Running{cancel: cancel}, newMeter()
	r.group, ctx = errgroup.WithContext(ctx)
	defer func() {
		if err != nil {
			r.Stop()
		}
	}()
	if o.Metrics != "" {
		health := func() error {
			ctx, cancel := context.WithTimeout(ctx, healthWait)
			defer cancel()
			_, err := l.Info(ctx)
			return err
		}
		if r.monitor, err = httpserver.Monitor(o.Metrics, health, m.sent, m.late, app.BuildGauge(), n.app.Queries.QueueGauges(ctx)); err != nil {
			return nil, err
		}
		n.log.Info("serving metrics and health", "address", r.monitor.Address)
	}
	info, err := l.Info(ctx)
	if err != nil {
		return nil, err
	}
	if info.Unfounded {
		// An import would otherwise be told as news.
		return nil, ledger.Errorf(ledger.SetupRequired, "the team's ledger has no events of its own yet").
			WithHint("Add a member for the notifier first: `planledger team add notifier --role auditor --output notifier.creds`.")
	}
	taking, giveUp := context.WithTimeout(ctx, startWait)
	defer giveUp()
	for _, e := range n.endpoints {
		f := &follower{endpoint: e, ledger: l, page: o.Page, log: n.log.With("endpoint", e.Name), meter: m, start: info.Head.Seq}
		lease, err := f.takeLease(taking)
		if refused(err) {
			return nil, err
		} else if err != nil {
			f.log.Warn("the ledger cannot keep the endpoint's cursor yet; a team's first cursor needs every node", "error", err)
		}
		r.group.Go(func() error { return f.run(ctx, lease) })
	}
	return r, nil
}

const (
	healthWait = 5 * time.Second
	// startWait bounds how long the cursors may delay a gateway's start.
	startWait = 10 * time.Second
)

// Wait returns when the context of Start ends, or with the error of a ledger that will never answer this member again.
func (r *Running) Wait() error { return r.group.Wait() }

// Stop hands each endpoint on to any other notifier.
func (r *Running) Stop() {
	r.cancel()
	_ = r.Wait() // Each follower has logged its own.
	if r.monitor != nil {
		r.monitor.Close()
	}
}
