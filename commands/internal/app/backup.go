package app

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/audit"
	"github.com/planledger/planledger/ledger/solo"
	"github.com/planledger/planledger/projections"
)

func (c *Connection) soloHome() (solo.Home, error) {
	team, err := c.settings.Team()
	if err != nil {
		return "", err
	}
	if team != "" {
		return "", ledger.Errorf(ledger.InputInvalid, "only a solo ledger can be restored, and a team's is in force").
			WithHint("Set %s to off, and restore. `planledger team import` then moves the history to an empty team ledger.", settings.TeamVar)
	}
	home, err := c.settings.Home()
	return solo.Home(home), err
}

// Backup writes the whole history as it stands, and verifies it on the way.
func (h *History) Backup(ctx context.Context, to io.Writer, progress func(done, total uint64)) (Checkpoint, error) {
	l, err := h.conn.Ledger()
	if err != nil {
		return Checkpoint{}, err
	}
	// A backup must not depend on the key, so its checkpoint is not signed.
	info, err := l.Info(ctx)
	if err != nil {
		return Checkpoint{}, err
	}
	head, views := info.Head, projections.Client{Ledger: l}
	report, err := audit.WriteBackup(ctx, to, views.Events(projections.LogQuery{Before: head.Seq + 1}), audit.Verifier{
		Checkpoints: []audit.Checkpoint{{Head: head, From: "the host"}}, Progress: towards(head.Seq, progress),
	})
	return treeCheckpoint(ledger.TreeHead{Head: head, Root: report.Root}), unlessErased(ctx, l, head, err)
}

// Restore fills the empty solo home from a backup or an export. With salvage it
// takes the sound part of a damaged file.
func (h *History) Restore(ctx context.Context, file *os.File, salvage bool, progress func(done, total uint64)) (audit.Restored, error) {
	home, err := h.conn.soloHome()
	if err != nil {
		return audit.Restored{}, err
	}
	history := audit.FromFile(file)
	if salvage {
		report, err := audit.Verifier{}.Verify(ctx, history)
		if report.Good.Seq == 0 || ctx.Err() != nil {
			return audit.Restored{}, needEvents(report, err, file.Name())
		}
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return audit.Restored{}, err
		}
		history = history.SoundStart(report.Good.Seq)
	}
	done, err := h.restorer(home, progress).Restore(ctx, history, filepath.Base(file.Name()))
	if ledger.CodeOf(err) == ledger.LedgerDamaged && isPartial(ctx, file) {
		return done, ledger.Errorf(ledger.InputInvalid, "%s leaves out events, as a filtered export or evidence does", file.Name()).
			WithHint("Give a backup, or an export with no filter and no proof. If this was one, --salvage restores its sound start.")
	}
	return done, aboutFile(err, file.Name())
}

// isPartial reads a file again, to tell one that was never a whole history from one that is damaged.
func isPartial(ctx context.Context, file *os.File) bool {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return false
	}
	_, evidence, err := audit.Verifier{}.VerifyFile(ctx, file)
	return evidence != nil || ledger.CodeOf(err) == ledger.InputInvalid
}

// Salvage replaces the damaged solo ledger with what is sound of it.
func (h *History) Salvage(ctx context.Context, progress func(done, total uint64)) (audit.Restored, error) {
	home, err := h.conn.soloHome()
	if err != nil {
		return audit.Restored{}, err
	}
	switch _, err := h.Verify(ctx, Verification{Progress: progress}); {
	case err == nil:
		return audit.Restored{}, ledger.Errorf(ledger.InputInvalid, "the ledger at %s is sound, so there is nothing to salvage", home).
			WithHint("Carry on using it.")
	case ctx.Err() != nil || ledger.CodeOf(err) != ledger.LedgerDamaged:
		return audit.Restored{}, err
	}
	return h.restorer(home, progress).Salvage(ctx, time.Now())
}

func (h *History) restorer(home solo.Home, progress func(done, total uint64)) audit.Restorer {
	return audit.Restorer{
		Home: home, Label: h.conn.settings.Label(), Progress: progress,
		OpenProjections: projections.OpenProjections, ReadProjections: projections.ReadEvents,
	}
}
