package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/stream"
	"github.com/planledger/planledger/ledger/solo"
)

// Restored is what a restore or a salvage came to.
type Restored struct {
	// Events is how many events of the history were kept.
	Events uint64 `json:"events"`
	Plans  int    `json:"plans"`
	// Uncertain counts the plans to reconcile.
	Uncertain int  `json:"uncertain"`
	Paused    bool `json:"paused"`
	// Sealed is true of a history that had moved to a team. It can only be read.
	Sealed bool `json:"sealed,omitempty"`
	// Signer is the public half of the new key that signs checkpoints.
	Signer string `json:"signer"`
	// Lost counts the events that a salvaged ledger is known to have lost.
	Lost uint64 `json:"lost,omitempty"`
	// Damaged is the folder that keeps a salvaged ledger's old files.
	Damaged string `json:"damaged,omitempty"`
	Next    string `json:"next"`
}

// Restorer puts a history into a solo home.
type Restorer struct {
	Home  solo.Home
	Label string
	// OpenProjections opens the projections in a folder, and ReadProjections reads the events that they hold.
	OpenProjections func(dir string) (ledger.Projections, error)
	ReadProjections func(ctx context.Context, dir string, each func([]byte) error) error
	// Progress is told of the events stored, with no total, and then of those folded.
	Progress func(done, total uint64)
}

const lockWait = 10 * time.Second

// Restore fills an empty home, with the whole of a sound history or with nothing.
func (r Restorer) Restore(ctx context.Context, history Source, name string) (Restored, error) {
	notEmpty := ledger.Errorf(ledger.InputInvalid, "%s already holds a ledger", r.Home).WithNext(hint.RestoreElsewhere)
	if !Folder(r.Home).Empty() {
		return Restored{}, notEmpty
	}
	return r.locked(ctx, func() (Restored, error) {
		if !Folder(r.Home).Empty() {
			return Restored{}, notEmpty
		}
		return r.replace(ctx, history, "restored from "+name, Restored{})
	})
}

// Salvage replaces a damaged ledger with its sound prefix, and keeps the old
// files. The projections hold every event too, and may reach further than the store.
func (r Restorer) Salvage(ctx context.Context, now time.Time) (Restored, error) {
	return r.locked(ctx, func() (Restored, error) {
		if stage := stageOf(r.Home); stage.moving() {
			return stage.moveIn(r.Home)
		}
		folder := Folder(r.Home)
		head, _ := folder.Head() // An unreadable head may be the damage.
		var best Source
		var good uint64
		projections := func(ctx context.Context, each func([]byte) error) error {
			return r.ReadProjections(ctx, r.Home.Projections(), each)
		}
		for _, source := range []Source{folder.Store(), projections} {
			report, err := Verifier{Checkpoints: []Checkpoint{head}}.Verify(ctx, source)
			if err != nil && ledger.CodeOf(err) != ledger.LedgerDamaged {
				return Restored{}, err
			}
			if best == nil || report.Good.Seq > good {
				best, good = source, report.Good.Seq
			}
		}
		aside, err := os.MkdirTemp(string(r.Home), now.UTC().Format("damaged-20060102-150405-"))
		if err != nil {
			return Restored{}, err
		}
		note := fmt.Sprintf("salvaged %d events; the damaged files are in %s", good, filepath.Base(aside))
		done, err := r.replace(ctx, best.SoundStart(good), note, Restored{Lost: max(head.Seq, good) - good, Damaged: aside})
		if err != nil {
			_ = os.Remove(aside) // It stays if it holds anything.
		}
		return done, err
	})
}

func (r Restorer) locked(ctx context.Context, work func() (Restored, error)) (Restored, error) {
	if err := solo.Stop(ctx, string(r.Home)); err != nil {
		return Restored{}, err
	}
	waiting, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock, err := solo.Lock(waiting, r.Home)
	if err != nil {
		return Restored{}, err
	}
	defer func() { _ = lock.Close() }()
	return work()
}

// replace builds the ledger in a folder of its own, and moves it in only once it
// is paused and its open plans are in doubt. So no host ever serves the bare
// history, whose plans may have been applied since.
func (r Restorer) replace(ctx context.Context, history Source, note string, done Restored) (Restored, error) {
	stage := stageOf(r.Home)
	err := stage.discard()
	if err == nil {
		done, err = r.build(ctx, stage.Home, history, note, done)
	}
	if err == nil {
		err = stage.commit(r.Home, done)
	}
	if err != nil && !stage.moving() {
		return Restored{}, errors.Join(err, stage.discard())
	}
	return stage.moveIn(r.Home)
}

func (r Restorer) build(ctx context.Context, stage solo.Home, history Source, note string, done Restored) (Restored, error) {
	progress := func(events uint64) {
		if r.Progress != nil {
			r.Progress(events, 0)
		}
	}
	report, err := storeThen(ctx, stage, history, progress, func(l *ledger.Ledger) ([]*ledger.Event, error) {
		// The old key may have signed events that this history lacks, so it must sign no others in their place.
		signer, err := stage.Signer(ctx)
		if err != nil {
			return nil, err
		}
		done.Signer = signer
		return r.doubts(l, note, signer)
	})
	if err != nil {
		return done, err
	}
	if report.Good.Seq == 0 && done.Damaged == "" {
		return done, ledger.Errorf(ledger.InputInvalid, "there are no events to restore").WithHint("Give a backup, or an export in JSON Lines.")
	}
	if err := r.project(ctx, stage); err != nil {
		return done, err
	}
	summary, uncertain, err := r.readBack(stage)
	if err != nil {
		return done, err
	}
	done.Events, done.Plans, done.Uncertain = report.Good.Seq, report.Plans, uncertain
	done.Paused, done.Sealed, done.Next = summary.Paused, summary.Sealed, hint.ResumeCommand
	if done.Sealed {
		done.Next = hint.AuditLogCommand
	} else if done.Uncertain > 0 {
		done.Next = hint.ReconcileCommand
	}
	return done, nil
}

// doubts gives the events that pause a ledger, and make its open plans uncertain.
// A host cannot be asked for them: it would first expire the plans whose time has
// passed since the backup, and those may have been applied. A sealed ledger gives none.
func (r Restorer) doubts(l *ledger.Ledger, note, signer string) ([]*ledger.Event, error) {
	now := l.Clock(time.Now())
	d, err := l.Decide(ledger.Command{ID: ledger.NewID(now), Restored: &ledger.Remark{Note: note}}, ledger.Caller{Name: solo.UserName(), Label: r.Label}, now)
	if d.Refusal != nil && d.Refusal.Code != ledger.LedgerSealed {
		return nil, d.Refusal
	}
	for _, e := range d.Events {
		if e.Type == ledger.RestoredEvent {
			e.Signer = signer
		}
	}
	return d.Events, err
}

// Store verifies a history, and appends it unchanged to the stream of a new home.
func Store(ctx context.Context, home solo.Home, history Source, progress func(events uint64)) (Report, error) {
	return storeThen(ctx, home, history, progress, func(*ledger.Ledger) ([]*ledger.Event, error) { return nil, nil })
}

// storeThen is Store, with more events after the history's.
func storeThen(ctx context.Context, home solo.Home, history Source, progress func(events uint64),
	more func(*ledger.Ledger) ([]*ledger.Event, error),
) (report Report, err error) {
	err = withStream(ctx, home, func(store *solo.Store, s *stream.Stream) (err error) {
		var head ledger.Head
		var batch []stream.Message
		size := 0
		flush := func() (err error) {
			head, err = s.Append(ctx, head, batch)
			batch, size = batch[:0], 0
			return err
		}
		subjects := subjects{open: map[ledger.ID]Subject{}}
		add := func(e ledger.Entry) error {
			subject, _ := subjects.of(e.Event)
			batch, size = append(batch, stream.Message{Entry: e, Site: subject.Site}), size+len(e.Data)
			if len(batch) < 1000 && size < 8<<20 {
				return nil
			}
			return flush()
		}
		report, err = Verifier{Progress: progress, Each: add, finish: func(l *ledger.Ledger) error {
			events, err := more(l)
			for last := l.Head(); err == nil && len(events) > 0; events = events[1:] {
				var e ledger.Entry
				if e, err = ledger.Chain(last, events[0]); err == nil {
					last, err = e.Head(), add(e)
				}
			}
			return err
		}}.Verify(ctx, history)
		if err == nil {
			err = flush()
		}
		if err != nil {
			return err
		}
		return store.Head.Set(head)
	})
	return report, err
}

func withStream(ctx context.Context, home solo.Home, use func(*solo.Store, *stream.Stream) error) error {
	store, err := solo.OpenStore(ctx, home, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	s, err := store.Stream(ctx)
	if err == nil {
		err = use(store, s)
	}
	return errors.Join(err, store.Close())
}

// project hosts the staged ledger in this process, which builds its projections.
func (r Restorer) project(ctx context.Context, stage solo.Home) error {
	hosting, stop := context.WithCancel(ctx)
	defer stop()
	err := solo.Serve(hosting, solo.Config{Home: string(stage), Ready: stop, Progress: r.Progress, OpenProjections: r.OpenProjections})
	return errors.Join(err, ctx.Err())
}

// readBack gives how the staged ledger stands, by its projections.
func (r Restorer) readBack(stage solo.Home) (summary ledger.Summary, uncertain int, err error) {
	head, err := Folder(stage).Head()
	if err != nil {
		return summary, 0, err
	}
	projections, err := r.OpenProjections(stage.Projections())
	if err != nil {
		return summary, 0, err
	}
	summary, err = projections.Load(func(plan *ledger.Record) {
		if plan.State == ledger.Uncertain && plan.Listed() {
			uncertain++
		}
	})
	// A host that stops leaves its projections behind only when they do not fit.
	if err == nil && summary.Head != head.Head {
		err = ledger.Errorf(ledger.LedgerFull, "the disk has no room for the restored ledger").WithHint("Free some space, and try again.")
	}
	return summary, uncertain, errors.Join(err, projections.Close())
}
