package audit

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/ledger/internal/stream"
)

// Eraser erases plans from a running ledger. It reads and chooses in this process, so a text that it looks
// for goes nowhere. It is for one erasure.
type Eraser struct {
	ledger  *client.Client
	chooser *chooser
	// Reading, if set, is told how far the first reading of the history is.
	Reading func(done, total uint64)
	// readTime is how long that reading took, which shows how fast this ledger is.
	readTime time.Duration
	team     bool
}

// NewEraser reads nothing yet.
func NewEraser(l *client.Client, s Selection) *Eraser {
	return &Eraser{ledger: l, chooser: newChooser(l, s)}
}

// Choose says what would be erased now. It refuses to take an open plan.
func (e *Eraser) Choose(ctx context.Context) (Choice, error) {
	info, err := e.ledger.Info(ctx)
	if err != nil {
		return Choice{}, err
	}
	prepared, err := e.ledger.Prepare(ctx, client.Prepare{})
	if err != nil {
		return Choice{}, err
	}
	began := time.Now()
	if err := e.chooser.read(ctx, info.Head.Seq, e.Reading); err != nil {
		return Choice{}, err
	}
	e.readTime, e.team, e.Reading = e.readTime+time.Since(began), prepared.Caller.Team, nil
	return e.chooser.choose(ctx)
}

// Chosen is one plan, change set, refusal or download of a choice.
type Chosen struct {
	Line
	State ledger.State
	Why   Why
}

// Describe gives the oldest few of a choice's plans, sets, refusals and downloads.
func (e *Eraser) Describe(ctx context.Context, c Choice, limit int) (chosen []Chosen, err error) {
	items := slices.SortedFunc(slices.Values(c.taken), func(a, b *item) int { return cmp.Compare(a.events[0], b.events[0]) })
	var firsts ledger.Spans
	for _, it := range items[:min(limit, len(items))] {
		firsts = firsts.With(it.events[0])
	}
	err = stream.ReadSpans(ctx, e.ledger, firsts, func(first ledger.Entry) error {
		it := items[len(chosen)]
		subject, _ := subjects{open: map[ledger.ID]Subject{}}.of(first.Event)
		if first.Set != nil {
			subject.Summary = "The change set's reason, key and digest"
		}
		chosen = append(chosen, Chosen{Line{first, subject}, it.state, c.why[it]})
		return nil
	})
	return chosen, err
}

const (
	// A host folds a history again in about foldFactor times the time that a client takes to read it. It reads
	// each erased event twice more, to cover its stub and to write it.
	foldFactor, stubFactor = 2, 2
	// electionTime is about how long nodes take to start, and to elect a leader.
	electionTime = 10 * time.Second

	askEvery = 100 * time.Millisecond
	// nodesWait is how long a node may take beyond the others before it is named.
	nodesWait = 5 * time.Second
	// leastPatience is how long a ledger may be away, if its estimate does not allow it more.
	leastPatience = 3 * time.Minute
)

// Estimate is about how long the ledger will be away for a choice.
func (e *Eraser) Estimate(c Choice) time.Duration {
	share := float64(c.Events.Count()) / float64(max(c.Through, 1))
	away := time.Duration(float64(e.readTime) * (foldFactor + stubFactor*share))
	if e.team {
		away += electionTime
	}
	return away.Truncate(time.Second) + time.Second
}

// Erased is an erasure that has been carried out.
type Erased struct {
	ID ledger.ID
	// Unerased names the nodes that have not said that they carried it out. Each does so when it is back.
	Unerased []string
}

// Erase records the erasure of a choice, and returns once the ledger has carried it out and serves again.
// It refuses a choice that no longer stands.
func (e *Eraser) Erase(ctx context.Context, c Choice, reason string) (Erased, error) {
	now, err := e.Choose(ctx)
	if err == nil && !slices.Equal(now.Events, c.Events) {
		err = ledger.ChangedSinceChosen()
	}
	if err != nil {
		return Erased{}, err
	}
	done := Erased{ID: ledger.NewID(time.Now())}
	estimate := e.Estimate(c)
	ctx, cancel := context.WithTimeout(ctx, max(leastPatience, 10*estimate))
	defer cancel()
	err = e.record(ctx, ledger.Command{ID: done.ID, Erase: &ledger.Erase{
		Events: c.Events, Chosen: e.chooser.String(), Reason: reason, Through: now.Through,
	}})
	if err != nil {
		return done, err
	}
	done.Unerased, err = e.await(ctx, nodesWait+e.readTime)
	return done, err
}

// record asks again while the host waits for the writes in flight, or may have stored the event unheard.
func (e *Eraser) record(ctx context.Context, cmd ledger.Command) error {
	for unsure := false; ; {
		_, err := e.ledger.Do(ctx, cmd)
		refusal := ledger.AsError(err)
		// Any answer from a host settles the doubt.
		unsure = client.MayHaveHappened(err) || unsure && ledger.CodeOf(err) == ledger.LedgerUnavailable
		switch again := unsure || refusal != nil && refusal.Details != nil && refusal.Details.Recheck; {
		case again && sleep.For(ctx, askEvery):
		case unsure:
			return ledger.Errorf(ledger.LedgerUnavailable, "the ledger may have recorded the erasure, and did not say: %s", refusal.Message).
				WithHint("If it did, it finishes the erasure by itself. Run the command again: it takes only what is left.")
		default:
			return err
		}
	}
}

// await relies on this: a host answers nothing until its own store has carried out every erasure.
func (e *Eraser) await(ctx context.Context, forNodes time.Duration) (unerased []string, err error) {
	var back time.Time
	for {
		info, err := e.ledger.Info(ctx)
		if err == nil && back.IsZero() {
			back = time.Now()
		}
		switch {
		case err == nil && (len(info.Unerased) == 0 || time.Since(back) > forNodes):
			return info.Unerased, nil
		case (err == nil || ledger.CodeOf(err) == ledger.LedgerUnavailable) && sleep.For(ctx, askEvery):
		case err == nil:
			return info.Unerased, nil
		default:
			failure := ledger.AsError(err)
			return nil, ledger.Errorf(failure.Code, "the erasure is recorded, and was not seen to end: %s", failure.Message).
				WithNext(hint.AwaitErasure)
		}
	}
}
