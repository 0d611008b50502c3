package app

import (
	"context"

	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/audit"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/projections"
)

// importBytes is about how much of a history travels in one request.
const importBytes = 512 << 10

// Imported is a solo history that a team now holds.
type Imported struct {
	Home   string `json:"home"`
	Events uint64 `json:"events"`
	// Checkpoint is the sealed solo ledger's head, which the team's passes through.
	Checkpoint
}

// Import moves the solo ledger's history into an empty team ledger. The team
// takes no command from the first event on, and opens only once it has the solo
// ledger's seal: whenever this stops, no plan can be claimed in both, and it
// can be run again.
func (t *Team) Import(ctx context.Context, progress func(done, total uint64)) (Imported, error) {
	own, err := t.conn.credentials()
	if err != nil {
		return Imported{}, err
	}
	home, err := t.conn.settings.Home()
	if err != nil {
		return Imported{}, err
	}
	if audit.Folder(home).Empty() {
		return Imported{}, ledger.Errorf(ledger.InputInvalid, "%s holds no solo ledger to import", home).
			WithHint("Set %s to the home that has the history.", settings.HomeVar)
	}
	// Nothing opens a sealed ledger again, and the team is blocked from the first event on.
	if !t.conn.settings.Person() {
		return Imported{}, t.conn.settings.ExplainNoPerson(ledger.PersonRequired("move a solo ledger to a team", ""))
	}
	m := move{seal: "moved to team " + own.Team(), progress: progress}
	if m.to, err = t.conn.Ledger(); err != nil {
		return Imported{}, err
	}
	if m.from, err = t.conn.connectSolo(); err != nil {
		return Imported{}, err
	}
	defer m.from.Close()
	head, err := m.run(ctx)
	return Imported{Home: home, Events: head.Seq, Checkpoint: checkpointOf(head)}, err
}

type move struct {
	from, to *client.Client
	// seal is the note that says which team has the history.
	seal     string
	progress func(done, total uint64)
}

func (m move) run(ctx context.Context) (ledger.Head, error) {
	head, sealed, err := m.source(ctx)
	if err != nil {
		return head, err
	}
	if err := m.to.Import(ctx, client.Import{}); err != nil {
		return head, m.unlessDone(ctx, head, err)
	}
	target, err := m.to.Info(ctx)
	if err != nil {
		return head, err
	}
	if sealed && target.Head.Seq == 0 {
		return head, alreadyMoved()
	}
	// A damaged history must not get as far as blocking the team, or being sealed.
	sound := audit.Verifier{Checkpoints: []audit.Checkpoint{{Head: head, From: "the host"}}}
	if _, err := sound.Verify(ctx, audit.FromStream(m.from, head.Seq)); err != nil {
		return head, err
	}
	if held, err := headAt(ctx, m.from, target.Head.Seq); err != nil {
		return head, err
	} else if held != target.Head {
		return head, ledger.Errorf(ledger.InputInvalid, "the team holds a part of another history").
			WithHint("Finish that import from its own home, or make a new team.")
	}
	if err := m.send(ctx, target.Head.Seq, head.Seq); err != nil {
		return head, err
	}
	if _, err := m.from.Do(ctx, ledger.Command{Seal: &ledger.Remark{Note: m.seal}}); err != nil {
		failure := *ledger.AsError(err)
		failure.Message = "the solo ledger cannot be sealed yet: " + failure.Message
		return head, failure.WithHint("Stop its appliers, and run `planledger team import` again. The team takes no command until then.")
	}
	sent := head.Seq
	if head, _, err = m.source(ctx); err == nil {
		err = m.send(ctx, sent, head.Seq)
	}
	if err != nil {
		return head, err
	}
	return head, m.unlessDone(ctx, head, m.to.Import(ctx, client.Import{Last: &head}))
}

// source gives the solo ledger's head, and refuses one that is sealed for another team.
func (m move) source(ctx context.Context) (head ledger.Head, sealed bool, err error) {
	views := projections.Client{Ledger: m.from}
	status, err := views.Status(ctx)
	if err != nil || !status.Sealed {
		return status.Head, false, err
	}
	_, err = views.Log(ctx, projections.LogQuery{Types: []ledger.EventType{ledger.SealedEvent}, Backward: true, Limit: 1}, func(data []byte) error {
		e, err := ledger.Decode(data)
		if err == nil && e.Note != m.seal {
			return alreadyMoved()
		}
		return err
	})
	return status.Head, true, err
}

func alreadyMoved() error {
	return ledger.Errorf(ledger.LedgerSealed, "this solo ledger's history has already moved to a team, where its plans may have been applied").
		WithHint("Restore that team's backup into an empty home, and import that.")
}

// unlessDone drops the refusal of a team that has the whole history already.
func (m move) unlessDone(ctx context.Context, head ledger.Head, refusal error) error {
	if ledger.CodeOf(refusal) == ledger.InputInvalid {
		if held, err := headAt(ctx, m.to, head.Seq); err == nil && held == head {
			if info, err := m.to.Info(ctx); err == nil && !info.Unfounded {
				return nil
			}
		}
	}
	return refusal
}

// headAt is the zero head where the ledger has no such position.
func headAt(ctx context.Context, l *client.Client, seq uint64) (ledger.Head, error) {
	page, err := l.Read(ctx, seq, 1)
	if err != nil || len(page) == 0 || page[0].Seq != seq {
		return ledger.Head{}, err
	}
	return ledger.Head{Seq: seq, Hash: ledger.EventHash(page[0].Data)}, nil
}

// send copies the events after one position, up to another. The team checks their chain.
func (m move) send(ctx context.Context, after, last uint64) error {
	var part client.Import
	size := 0
	_, err := projections.Client{Ledger: m.from}.Log(ctx, projections.LogQuery{After: after, Before: last + 1}, func(data []byte) error {
		part.Events, size, after = append(part.Events, data), size+len(data), after+1
		if size < importBytes && after < last {
			return nil
		}
		err := m.to.Import(ctx, part)
		part, size = client.Import{}, 0
		m.progress(after, last)
		return err
	})
	return err
}
