package applier

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/sleep"
	"github.com/planledger/planledger/ledger/wire"
)

// DefaultConcurrency is how many plans an applier checks and sends at once, for each site.
const DefaultConcurrency = 16

// Service says how to serve the queue.
type Service struct {
	Concurrency int
	// Drain ends the service when nothing more can run without help.
	Drain bool
	// Observe, if set, is told of each attempt and each verdict, from many goroutines.
	Observe func(Report)
	// Heard, if set, is told each time the ledger answers or fails to.
	Heard func(error)
}

// Report is what an attempt or a look came to.
type Report struct {
	Record *ledger.Record
	Err    *ledger.Error
	Took   time.Duration
	// Reconciled is true for a verdict on an uncertain plan.
	Reconciled bool
}

const (
	// A plan in hand waits for its turn, has its turn, or has its outcome recorded.
	// All three go on at once, so the remote's turns do not wait for the ledger.
	stages = 3

	takeWait  = time.Second
	drainWait = 50 * time.Millisecond
	// renewEvery leaves room for two lost renewals in an offer's life.
	renewEvery = wire.OfferLife / 4
)

// Sites lists the sites that this process is set up to write.
func (a *Applier) Sites() ([]string, error) {
	var sites []string
	var lacking error
	for _, d := range a.Drivers {
		switch c, err := d.Open(); {
		case err == nil:
			sites = append(sites, c.Site())
		case ledger.CodeOf(err) == ledger.SetupRequired:
			lacking = cmp.Or(lacking, err)
		default:
			return nil, err
		}
	}
	if len(sites) == 0 {
		return nil, cmp.Or[error](lacking, ledger.Errorf(ledger.SetupRequired, "no remote is set up").WithHint("Run `planledger setup`."))
	}
	return sites, nil
}

// Serve applies queued plans and reconciles uncertain ones, for each site that
// is set up, until ctx ends. It then finishes and records what it has claimed.
func (a *Applier) Serve(ctx context.Context, cfg Service) error {
	sites, err := a.Sites()
	if err != nil {
		return err
	}
	a.presence.tidy()
	cfg.Concurrency = cmp.Or(max(cfg.Concurrency, 0), DefaultConcurrency)
	machine, _ := os.Hostname() // The name is only for people.
	g, ctx := errgroup.WithContext(ctx)
	for _, site := range sites {
		s := &siteService{
			Applier: a, Service: cfg, site: site, name: fmt.Sprintf("%s/%d", machine, os.Getpid()),
			room: make(chan struct{}, stages*cfg.Concurrency), turns: make(chan struct{}, cfg.Concurrency),
			holding: map[ledger.ID]int{},
		}
		g.Go(func() error { return s.run(ctx) })
	}
	return g.Wait()
}

// siteService serves one site, so that no site's trouble holds up another.
type siteService struct {
	*Applier
	Service
	site, name string
	// room has a token for each further plan that may be taken, and turns one for
	// each plan that is being checked or sent.
	room, turns chan struct{}
	hand        hand
	breaker     breaker

	mu      sync.Mutex
	holding map[ledger.ID]int
}

func (s *siteService) run(ctx context.Context) error {
	s.Log.Info("applier started", "site", s.site, "concurrency", s.Concurrency)
	defer s.Log.Info("applier stopped", "site", s.site)
	ctx, stop := context.WithCancel(ctx)
	offers := make(chan wire.Brief, cap(s.room))
	for range cap(s.room) {
		s.room <- struct{}{}
	}
	var running sync.WaitGroup
	// A plan that waits for its turn needs no goroutine.
	for range (stages - 1) * s.Concurrency {
		running.Go(func() {
			for b := range offers {
				s.work(ctx, b)
			}
		})
	}
	running.Go(func() { s.renew(ctx) })
	running.Go(func() { s.reconcile(ctx) })
	err := s.take(ctx, offers)
	stop()
	close(offers)
	running.Wait()
	return err
}

// take keeps the workers fed.
func (s *siteService) take(ctx context.Context, offers chan<- wire.Brief) error {
	request := s.takeRequest()
	// A drain does not wait at the host, which would not hear that its hand is empty.
	if !s.Drain {
		request.Wait = takeWait
	}
	for free := 0; ; {
		pause, trouble := s.breaker.state()
		if s.Drain && s.breaker.hopeless() {
			return trouble
		}
		if trouble != nil {
			s.Log.Warn("backing off", "site", s.site, "pause", pause, "code", trouble.Code, "error", trouble.Message)
			sleep.For(ctx, pause)
		}
		if free = s.gather(ctx, free); ctx.Err() != nil {
			return nil
		}
		// A site in trouble gets one plan at a time, as a probe.
		if request.Max = min(free, s.Concurrency); trouble != nil {
			request.Max = 1
		}
		// Only an answer given with nothing in hand can end a drain.
		request.Drain = s.Drain && free+s.hand.rested() == cap(s.room)
		briefs, drained, err := s.Ledger.Take(ctx, request)
		if err := s.heard(ctx, err); err != nil {
			return err
		}
		s.hold(briefs)
		for _, b := range briefs {
			offers <- b
		}
		if drained && !s.lookAtAll(ctx) {
			return nil
		}
		if s.Drain && len(briefs) == 0 {
			s.awaitRoom(ctx)
		}
		free -= len(briefs)
	}
}

// awaitRoom waits a moment, or until a plan in hand is done, which may free the
// next one on its target.
func (s *siteService) awaitRoom(ctx context.Context) {
	select {
	case token := <-s.room:
		s.room <- token
	case <-time.After(drainWait):
	case <-ctx.Done():
	}
}

func (s *siteService) takeRequest() wire.Take {
	return wire.Take{Applier: s.presence.id, Name: s.name, Site: s.site}
}

// gather adds the room that has come free, waiting for some if there is none.
func (s *siteService) gather(ctx context.Context, free int) int {
	for free == 0 || len(s.room) > 0 {
		select {
		case <-s.room:
			free++
		case <-ctx.Done():
			return free
		}
	}
	return free
}

// heard gives back a ledger's error only if waiting will not mend it.
func (s *siteService) heard(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	if s.Heard != nil {
		s.Heard(err)
	}
	code := ledger.CodeOf(err)
	if s.Drain || (code != ledger.LedgerUnavailable && code != ledger.LedgerFull) {
		return err
	}
	s.Log.Warn("the ledger does not answer", "site", s.site, "error", err)
	sleep.For(ctx, time.Second)
	return nil
}

func (s *siteService) hold(briefs []wire.Brief) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range briefs {
		s.holding[b.Record.ID]++
	}
}

func (s *siteService) work(ctx context.Context, b wire.Brief) {
	s.turns <- struct{}{}
	if s.hand.shed(cap(s.room), s.Concurrency) {
		<-s.turns
		s.release(ctx, b.Record.ID, nil)
		s.drop(b.Record.ID)
		return
	}
	began, endTurn := time.Now(), sync.OnceFunc(func() { <-s.turns })
	var admission time.Duration
	r, err := s.attempt(ctx, b, endTurn, &admission)
	endTurn()
	e := ledger.AsError(err)
	if ctx.Err() == nil {
		s.breaker.note(e)
	}
	if r.State == ledger.Planned {
		s.release(ctx, r.ID, e)
	}
	s.report(ctx, Report{Record: r, Err: e, Took: time.Since(began)})
	s.drop(r.ID)
	for range s.hand.done(cap(s.room), admission) {
		s.room <- struct{}{}
	}
}

// release hands back a plan that was not claimed, with the reason if that will not pass at once.
func (s *siteService) release(ctx context.Context, id ledger.ID, why *ledger.Error) {
	release := wire.Release{PlanID: id, Applier: s.presence.id}
	if !passes(why) && ctx.Err() == nil {
		release.Reason = why
	}
	brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), wire.OfferLife)
	defer cancel()
	_ = s.Ledger.Release(brief, release) // An offer that is not renewed ends by itself.
}

func (s *siteService) drop(id ledger.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holding[id]--; s.holding[id] == 0 {
		delete(s.holding, id)
	}
}

// renew keeps the offers in hand, and shows the host that this applier lives.
func (s *siteService) renew(ctx context.Context) {
	for sleep.For(ctx, renewEvery) {
		request := s.takeRequest()
		s.mu.Lock()
		request.Holding = slices.Collect(maps.Keys(s.holding))
		s.mu.Unlock()
		_, _, _ = s.Ledger.Take(ctx, request) // The loop that takes work reports a ledger's trouble.
	}
}

func (s *siteService) report(ctx context.Context, r Report) {
	if s.Observe != nil {
		s.Observe(r)
	}
	level, message := slog.LevelInfo, "plan "+string(r.Record.State)
	attrs := []slog.Attr{slog.String("planId", string(r.Record.ID)), slog.String("operation", r.Record.Operation), slog.Duration("took", r.Took)}
	if r.Record.State == ledger.Planned {
		message = "plan left for later"
	}
	if r.Reconciled {
		attrs = append(attrs, slog.Bool("reconciled", true))
	}
	if r.Err != nil {
		if level = slog.LevelWarn; passes(r.Err) && r.Record.State.Waiting() {
			level = slog.LevelDebug
		}
		attrs = append(attrs, slog.String("code", string(r.Err.Code)), slog.String("error", r.Err.Message))
	}
	s.Log.LogAttrs(ctx, level, message, attrs...)
}
