// Package host is the one writer of a ledger. It takes commands over NATS,
// decides them in one order, commits together those that waited together, and
// answers only once their events are stored.
package host

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/stream"
)

// Config is what a host is made of. The caller closes the parts.
type Config struct {
	Conn        *nats.Conn
	Stream      *stream.Stream
	Head        *stream.HeadFile
	Projections ledger.Projections
	Log         *slog.Logger
	// Identify says who the member in a request's subject is, or refuses.
	Identify func(member string, storedMembers map[string]ledger.Member) (ledger.Caller, error)

	// The rest is optional.

	// Team is set on a team's nodes.
	Team *Team
	// Dir is on the disk that the ledger fills. Planning stops when it is nearly full.
	// A solo host keeps its clock file there.
	Dir string
	// Store is the folder of the server's files, which say what erasures they have had carried out.
	Store string
	// SigningKey gives the key that signs checkpoints.
	SigningKey func(context.Context) (merkle.Key, error)
	// Guard runs before each append. Its error stops the host.
	Guard func() error
	// Stop is called when a client asks the host to leave, or needs a newer one.
	Stop func()
	// Progress reports on a long replay.
	Progress func(done, total uint64)
	// Committed is told of each commit, and how long it took.
	Committed func(events int, took time.Duration)
	// Now replaces the wall clock, and Uptime the time since the machine started.
	Now    func() time.Time
	Uptime func() time.Duration
}

// Host serves one ledger. Serve and CatchUp must not overlap.
type Host struct {
	Config
	ledger        *ledger.Ledger
	dispatch      *dispatch
	clock         clock
	readings      readings
	foldSaver     foldSaver
	appliers      appliers
	files         files
	drain         drain
	polls         []*poll
	storedMembers atomic.Pointer[map[string]ledger.Member]
	// teamProtocol is as of the last stored event, and 0 until the team is founded.
	teamProtocol atomic.Int64
	// founded is as of the last stored event. See [Host.unfounded].
	founded bool
	// diskLow is as of the last tick.
	diskLow bool
	// stale is true while the ledger in memory may hold what the stream does not.
	stale bool

	// projectionsLock keeps queries out while the projections are reset.
	projectionsLock sync.RWMutex
}

const (
	tick = 250 * time.Millisecond
	// settleTimeout outlasts two elections.
	settleTimeout = 20 * time.Second
)

// Open checks the stream, and brings the ledger and its projections up to date.
func Open(ctx context.Context, cfg Config) (*Host, error) {
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	if cfg.Uptime == nil {
		cfg.Uptime = Uptime
	}
	h := &Host{Config: cfg, appliers: appliers{}, foldSaver: foldSaver{done: make(chan error, 1)}}
	h.storedMembers.Store(new(map[string]ledger.Member))
	h.checkDisk()
	if cfg.Team == nil {
		h.loadReading()
	}
	return h, h.load(ctx)
}

// Members gives the team's members, as of the last stored event that the host has
// seen. It may be called at any time.
func (h *Host) Members() map[string]ledger.Member { return *h.storedMembers.Load() }

// Serve answers clients until ctx ends, and calls ready once they can be heard.
// After an error, or ctx's end, it may be called again.
func (h *Host) Serve(ctx context.Context, ready func()) (err error) {
	if err := h.CatchUp(ctx); err != nil {
		return err
	}
	if err := h.takeOver(ctx); err != nil {
		return err
	}
	if h.Erasing() {
		return ErrErasing
	}
	erased := stream.ErasedUpTo(h.Store)
	h.dispatch = newDispatch(h.ledger, h.now())
	in, err := h.listen(ctx)
	if err != nil {
		return err
	}
	defer func() {
		h.dropPolls()
		err = errors.Join(err, in.close())
	}()
	ready()

	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for err == nil {
		select {
		case <-ctx.Done():
			h.saveReading(0)
			return h.flush()
		case r := <-in.requests:
			err = h.step(ctx, in.gather(r))
		case q := <-in.syncs:
			// Expire overdue plans first, so that the query sees that.
			if err = h.step(ctx, nil); err == nil {
				err = h.sync(q)
			} else {
				q.done <- errAgain
			}
		case saved := <-h.foldSaver.done:
			err = h.folded(saved)
		case <-ticker.C:
			err = h.tick(ctx)
		}
		if err != nil {
			err = h.recover(ctx, err)
		}
		if err == nil && h.founded && h.ledger.LastErasure() > erased {
			h.saveReading(0)
			return errors.Join(ErrErasing, h.flush())
		}
	}
	return err
}

func (h *Host) now() time.Time {
	return h.ledger.Clock(h.clock.read(h.Now(), h.ledger.Clock(time.Time{})))
}

func (h *Host) tick(ctx context.Context) error {
	h.checkDisk()
	h.dispatch.tick(h.now())
	if err := h.step(ctx, nil); err != nil {
		return err
	}
	h.startFold()
	h.startFileSweep(h.now())
	if err := h.Head.Sync(); err != nil {
		h.Log.Warn("the head file could not be synced", "error", err)
	}
	return nil
}

// ErrRebuild ends [Host.Serve] when a long history must be folded again. The
// next load does that.
var ErrRebuild = errors.New("the projections must be rebuilt")

// recover rebuilds the host's memory from what is stored, or gives up.
func (h *Host) recover(ctx context.Context, cause error) error {
	h.Log.Warn("reloading the ledger", "cause", cause)
	h.stale = true
	h.dropPolls()
	var projections *projectionsError
	var doubt *unacknowledged
	var aborted *abortedRequest
	switch {
	case errors.As(cause, &aborted):
	case errors.As(cause, &doubt) && !h.founded:
		// During an import a fence would break the chain. None is needed, as a repeat stores the same bytes.
	case errors.As(cause, &projections):
		long := h.ledger.Head().Seq > foldEvents
		if err := h.resetProjections(); err != nil {
			return err
		}
		// Clients give up on a silent host. They wait for a starting one as long as
		// it makes progress, and a team's are served by another node meanwhile.
		if long && (h.Stop != nil || h.Team != nil) {
			return ErrRebuild
		}
	case errors.As(cause, &doubt):
		settling, cancel := context.WithTimeout(ctx, settleTimeout)
		defer cancel()
		if err := h.Stream.Settle(settling, doubt.head, h.timeByUptime()); err != nil {
			return err
		}
	default:
		return cause
	}
	if err := h.load(ctx); err != nil {
		return err
	}
	h.dispatch = newDispatch(h.ledger, h.now())
	return nil
}

// projectionsError is a failure of the projections, which a rebuild mends.
type projectionsError struct{ error }

func (e *projectionsError) Unwrap() error { return e.error }

// unacknowledged is an append after head that was not acknowledged, and may or may not be stored.
type unacknowledged struct {
	error
	head ledger.Head
}
