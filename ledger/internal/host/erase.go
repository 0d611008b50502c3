package host

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/stream"
	"github.com/planledger/planledger/ledger/internal/wire"
)

// ErrErasing ends [Host.Serve] while the ledger has an erasure event that its store has not carried out. The
// caller must shut the server down, run a [stream.Rewrite], and start anew. So no erased text is ever served.
var ErrErasing = errors.New("an erasure must be carried out")

const (
	// drainTime is how long an erasure waits for the writes in flight. One that takes longer is safe all the same:
	// its claimant repeats the outcome until the ledger is back.
	drainTime = 10 * time.Second
	// holdTime is how long claims stay stopped after an erasure was last asked for. Its client may have died.
	holdTime = 2 * time.Second
	// dropTime bounds the dropping of one file.
	dropTime = 30 * time.Second
)

// drain is an erasure's wait for the writes in flight. No new ones start meanwhile.
type drain struct{ began, holds time.Time }

// Erasing reports whether the ledger has an erasure event that the store has not carried out.
func (h *Host) Erasing() bool {
	last := h.ledger.LastErasure()
	return h.founded && last > 0 && last > stream.ErasedUpTo(h.Store)
}

// holdsClaim reports whether a command is a new claim that must wait for an erasure.
func (h *Host) holdsClaim(cmd ledger.Command) bool {
	return cmd.Claim != nil && time.Now().Before(h.drain.holds) && !h.repeats(cmd)
}

func claimHeld() *ledger.Error {
	return ledger.Errorf(ledger.LedgerUnavailable, "an erasure is about to begin, so nothing was written").
		WithHint("Apply the plan again once the erasure has ended.").WithDetails(ledger.Details{Recheck: true})
}

// prepareErasure fills in what only the stream knows of an erasure that has been decided, or refuses it.
func (h *Host) prepareErasure(c *commit, asked *ledger.Erase, erasure *ledger.Erasure) *ledger.Error {
	if asked.Through > c.head.Seq {
		return ledger.ChangedSinceChosen()
	}
	if refusal := h.drainClaims(); refusal != nil {
		return refusal
	}
	var stubs merkle.Stubs
	var stubBytes uint64
	files := map[ledger.File]bool{}
	err := stream.ReadSpans(context.Background(), h.Stream, asked.Events, func(e ledger.Entry) error {
		if refusal := h.ledger.WhyNotErasable(e, asked); refusal != nil {
			return refusal
		}
		if e.Plan != nil && e.Plan.Facts.File != "" {
			files[e.Plan.Facts.File] = true
		}
		stub, err := e.Stub(erasure.ID)
		stubs.Add(stub)
		stubBytes += uint64(len(stub.Data))
		return err
	})
	if err == nil {
		err = h.roomToErase(h.Stream.RoomToRewrite(asked.Events, stubBytes))
	}
	if err == nil {
		err = h.dropFiles(files)
	}
	if err != nil {
		h.drain = drain{}
		if refusal, ours := errors.AsType[*ledger.Error](err); ours {
			return refusal
		}
		return ledger.Errorf(ledger.LedgerUnavailable, "the erasure could not be prepared: %v", err).WithHint("Run the command again.")
	}
	// The claims that wait behind it in this commit are held too.
	h.drain.holds = time.Now().Add(holdTime)
	erasure.Plans, erasure.Stubs = stubs.Plans, stubs.Root()
	return nil
}

// drainClaims stops new claims, and has the client ask again while others are in flight.
func (h *Host) drainClaims() *ledger.Error {
	now := time.Now()
	if now.After(h.drain.holds) {
		h.drain.began = now
	}
	h.drain.holds = now.Add(holdTime)
	claimed := h.ledger.Open(func(r *ledger.Record) bool { return r.State == ledger.Claimed })
	if len(claimed) == 0 || now.Sub(h.drain.began) > drainTime {
		return nil
	}
	return ledger.Errorf(ledger.TargetBusy, "the erasure waits for plan %s, which is being applied", claimed[0].ID).
		WithHint("Run the command again.").WithDetails(ledger.Details{BlockedBy: claimed[0].ID, Recheck: true})
}

// roomToErase asks every node for room, since each rewrites its own files, and one that cannot stops.
func (h *Host) roomToErase(need uint64) error {
	need += diskReserve
	disks := map[string]uint64{}
	if h.Team != nil && h.Team.FreeDisks != nil {
		disks = h.Team.FreeDisks()
	}
	if free, err := FreeBytes(h.Dir); err == nil {
		disks["the ledger"] = free
	}
	for _, name := range slices.Sorted(maps.Keys(disks)) {
		if free := disks[name]; free < need {
			return ledger.Errorf(ledger.LedgerFull, "the erasure needs %d MiB of free disk, and %s has %d", need>>20+1, name, free>>20).
				WithHint("Free some space on that disk, then try again.")
		}
	}
	return nil
}

// dropFiles comes before the erasure event, since nothing names the files after it.
func (h *Host) dropFiles(files map[ledger.File]bool) error {
	if needed := h.ledger.Open(func(r *ledger.Record) bool { return files[r.Facts.File] }); len(needed) > 0 {
		return ledger.StillOpen(needed[0].ID, needed[0].State)
	}
	for file := range files {
		ctx, cancel := context.WithTimeout(context.Background(), dropTime)
		err := h.files.store.Drop(ctx, file)
		if cancel(); err != nil {
			return err
		}
	}
	return nil
}

// withErasure adds how far the last erasure has come.
func (h *Host) withErasure(info *wire.Info) *wire.Info {
	if info.Erasure = h.ledger.LastErasure(); info.Erasure > 0 && h.Team != nil && h.Team.Unerased != nil {
		info.Unerased = h.Team.Unerased(info.Erasure)
	}
	return info
}
