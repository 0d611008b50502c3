package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/filestore"
	"github.com/planledger/planledger/ledger/internal/wire"
)

const (
	fileSweepEvery = time.Minute
	// diskPerFileByte leaves room for a team's Raft log, which holds a file a second time.
	diskPerFileByte = 2
)

// files is the host's side of the file store. Calls and sweeps run outside the host's loop, so they delay no commit.
type files struct {
	// store is made anew for each term.
	store  *filestore.Store
	limits atomic.Pointer[ledger.FileLimits]
	sweeps chan fileSweep
	swept  time.Time
}

// fileSweep is the files that open plans needed at a time.
type fileSweep struct {
	needed []ledger.File
	at     time.Time
}

// serveFiles sweeps the store until ctx ends.
func (h *Host) serveFiles(ctx context.Context, in *inbox) {
	store, sweeps := filestore.New(h.Conn, h.replicas()), make(chan fileSweep, 1)
	h.files.store, h.files.sweeps, h.files.swept = store, sweeps, time.Time{}
	in.running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case s := <-sweeps:
				if err := store.Sweep(ctx, s.needed, s.at); err != nil && ctx.Err() == nil {
					h.Log.Warn("the file store could not be swept", "error", err)
				}
			}
		}
	})
}

// startFileSweep hands the sweeper what open plans need, if a sweep is due.
func (h *Host) startFileSweep(now time.Time) {
	if now.Sub(h.files.swept) < fileSweepEvery || len(h.files.sweeps) > 0 {
		return
	}
	sweep := fileSweep{at: now}
	for _, r := range h.ledger.Open(func(r *ledger.Record) bool { return r.Facts.File != "" }) {
		sweep.needed = append(sweep.needed, r.Facts.File)
	}
	h.files.swept = now
	h.files.sweeps <- sweep
}

func (h *Host) answerFileCall(ctx context.Context, by ledger.Caller, request []byte) ([]byte, error) {
	var c wire.FileCall
	line, data, _ := bytes.Cut(request, []byte("\n"))
	if ledger.Unmarshal(line, &c) != nil || !c.File.Valid() || c.Chunk < 0 || c.Chunk >= wire.Chunks(c.File.Size()) {
		return nil, malformedFileCall()
	}
	reply, err := h.doFileCall(ctx, by, c, data)
	if _, refusal := errors.AsType[*ledger.Error](err); err != nil && !refusal {
		h.Log.Warn("the file store did not answer", "error", err)
		return nil, errAgain
	}
	return reply, err
}

func (h *Host) doFileCall(ctx context.Context, by ledger.Caller, c wire.FileCall, data []byte) ([]byte, error) {
	store, limits := h.files.store, h.files.limits.Load()
	refusal := by.Require("store a file", ledger.PlannerRole)
	switch c.Verb {
	case wire.GetChunk:
		refusal = by.Require("read a plan's file", ledger.ApplierRole, ledger.ApproverRole)
	case wire.DropFile:
		refusal = by.Require("drop a file", ledger.AdminRole)
	case wire.PutChunk:
		refusal = cmp.Or(refusal, limits.Admit(c.File.Size()), h.roomFor(c))
	}
	if refusal != nil {
		return nil, refusal
	}
	switch c.Verb {
	case wire.KeepFile:
		return nil, store.Keep(ctx, c.File)
	case wire.PutChunk:
		return nil, store.Put(ctx, c.File, c.Chunk, data, by.Name, limits.QuotaBytes())
	case wire.FinishFile:
		return nil, store.Finish(ctx, c.File)
	case wire.GetChunk:
		return store.Get(ctx, c.File, c.Chunk)
	case wire.DropFile:
		return nil, store.Drop(ctx, c.File)
	}
	return nil, malformedFileCall()
}

// roomFor refuses a chunk if the rest of its file would use up the room that is kept for outcomes.
func (h *Host) roomFor(c wire.FileCall) error {
	rest := uint64(c.File.Size() - int64(c.Chunk)*wire.ChunkBytes)
	if free, err := FreeBytes(h.Dir); err == nil && free < 2*diskReserve+diskPerFileByte*rest {
		return ledgerFull()
	}
	return nil
}

func malformedFileCall() error {
	return ledger.Errorf(ledger.InputInvalid, "the call about a file is malformed").WithHint("Use the planledger program as the client.")
}
