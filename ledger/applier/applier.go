// Package applier makes a plan's one write. The CLI, the MCP server and the
// applier service all go through [write.checkAndSend]: check, claim, send and
// verify. They then record the outcome.
package applier

import (
	"context"
	"log/slog"
	"time"

	"github.com/planledger/planledger/internal/backoff"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
)

// Config is what an applier is made of.
type Config struct {
	Ledger  *client.Client
	Drivers ledger.Drivers
	Tokens  secret.Tokens
	// LockDir is where claimants on this machine keep their locks. Without one,
	// a write that this process leaves uncertain by dying needs a person.
	LockDir string
	Log     *slog.Logger
}

// Applier is safe for concurrent use.
type Applier struct {
	Config
	presence *presence
}

// New makes an applier. Close it before the process exits.
func New(cfg Config) *Applier {
	if cfg.Log == nil {
		cfg.Log = slog.New(slog.DiscardHandler)
	}
	return &Applier{Config: cfg, presence: newPresence(cfg.LockDir)}
}

// Close lets go of the claimant's lock. Nothing may be applied after it.
func (a *Applier) Close() { a.presence.leave() }

// Result is a plan as an attempt left it. It is filled in beside an error too,
// if the ledger has the plan.
type Result struct {
	Record *ledger.Record
	Plan   *ledger.Plan
}

const (
	// applyTimeout is how long Apply waits for a busy target or a rate limit. It
	// outlasts a claim of the default length.
	applyTimeout = ledger.DefaultClaim + 30*time.Second
	firstPause   = 2 * time.Millisecond
	lastPause    = 250 * time.Millisecond
)

// Apply applies one plan, waiting for its target if another plan has it. When
// ctx ends after the claim, it still finishes and records what it has begun.
func (a *Applier) Apply(ctx context.Context, id ledger.ID) (Result, error) {
	brief, err := a.Ledger.Brief(ctx, id)
	if err != nil {
		return Result{}, err
	}
	return a.ApplyBrief(ctx, brief)
}

// ApplyBrief is [Applier.Apply] for a caller who has just asked for the plan's brief.
func (a *Applier) ApplyBrief(ctx context.Context, brief client.Brief) (Result, error) {
	return a.applyInRun(ctx, brief, nil)
}

func (a *Applier) applyInRun(ctx context.Context, brief client.Brief, run *stepRun) (Result, error) {
	giveUp := time.Now().Add(applyTimeout)
	for tries := 0; ; tries++ {
		w := &write{Applier: a, brief: brief, run: run}
		r, err := w.checkAndSend(ctx)
		if w.sent != nil {
			r, err = w.record(ctx, *w.sent)
		}
		e := ledger.AsError(err)
		if !r.State.Waiting() || !worthRetryingSoon(e) || time.Now().Add(e.RetryAfter).After(giveUp) ||
			!sleep.For(ctx, backoff.Pause(tries, firstPause, lastPause)) {
			return Result{Record: r, Plan: brief.Plan}, err
		}
		if brief, err = a.Ledger.Brief(ctx, brief.Record.ID); err != nil {
			return Result{}, err
		}
	}
}

// worthRetryingSoon reports whether a refusal before the claim says nothing about the plan
// itself, so that another attempt will soon do better.
func worthRetryingSoon(e *ledger.Error) bool {
	return e != nil && (e.Code == ledger.RateLimited || (e.Details != nil && e.Details.Recheck))
}

// attemptOf is what the connector is told of a plan.
func (a *Applier) attemptOf(b client.Brief) *ledger.Attempt {
	attempt := &ledger.Attempt{
		Plan: b.Plan, Marker: b.Record.Marker(), Forerunners: b.Record.Forerunners, Bound: b.Bound,
		Scope: a.Ledger.Scope(b.Plan.Site, b.Fields), Planned: b.Planned, OthersMade: b.Expect.Made,
	}
	if c := b.Record.Claim; c != nil {
		attempt.Claimed, attempt.Account, attempt.Seen.Version = c.At, c.Account, c.Version
	}
	return attempt
}
