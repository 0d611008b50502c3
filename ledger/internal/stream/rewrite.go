package stream

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
)

// These are in the stream's own folder, so they go wherever the stream's files do, and vanish with them.
const (
	// erasedFile holds the position of the last erasure event that these files have had carried out.
	erasedFile = "erased"
	// draftDir holds new blocks while they are written. It is renamed to committedDir once all are
	// there and checked: before that the old blocks count, and after it the new ones.
	draftDir     = "erasure-draft"
	committedDir = "erasure"
	// indexFile is NATS's summary of the blocks, which it makes again if it is gone.
	indexFile = "index.db"
)

// ErasedUpTo gives the position of the last erasure event that a store has carried out, or 0.
func ErasedUpTo(store string) uint64 {
	folder := folderIn(store)
	if folder == "" {
		return 0
	}
	text, _ := os.ReadFile(filepath.Join(folder, erasedFile)) // Without it, erasures are carried out again, which is harmless.
	seq, _ := strconv.ParseUint(string(text), 10, 64)
	return seq
}

// Rewrite carries out the erasure events of a store whose server has shut down cleanly: it writes anew each
// block that holds an erased event, with the stub in its place. NATS offers no way to change a message, and to
// delete the stream and fill it again would leave a team with one copy of its ledger meanwhile.
type Rewrite struct {
	Store string
	// Projections is the folder that is emptied, since it holds the events too.
	Projections string
	// RaftGroup names the stream's Raft log, on a node of a cluster.
	RaftGroup string
	// Progress is told the position reached, and the last. It may be nil.
	Progress func(done, total uint64)
}

// Run may be killed at any point, and run again.
func (w Rewrite) Run(ctx context.Context) error {
	folder, blocks := folderIn(w.Store), Blocks(w.Store)
	pending, last, err := pendingErasures(ctx, blocks, ErasedUpTo(w.Store))
	if err != nil || len(pending) == 0 {
		return err
	}
	// Until the log is clean, a server that starts may put old messages back from it.
	if w.RaftGroup != "" {
		if err := trimRaftLog(w.Store, w.RaftGroup, last); err != nil {
			return err
		}
	}
	draft := filepath.Join(folder, draftDir)
	if err := errors.Join(os.RemoveAll(draft), os.Mkdir(draft, 0o700)); err != nil {
		return err
	}
	changed, err := w.draft(ctx, blocks, pending, last, draft)
	if err != nil {
		return errors.Join(err, os.RemoveAll(draft))
	}
	// A node's projections may be older than its store, which NATS can copy again from another node.
	if changed || w.RaftGroup != "" {
		if err := errors.Join(os.RemoveAll(w.Projections), syncDir(filepath.Dir(w.Projections))); err != nil {
			return err
		}
	}
	if err := errors.Join(removeLeftovers(folder), syncDir(draft)); err != nil {
		return err
	}
	if err := os.Rename(draft, filepath.Join(folder, committedDir)); err != nil {
		return err
	}
	return finishRewrite(w.Store)
}

// pendingErasure is an erasure event, and the stubs that were made or found for it so far.
type pendingErasure struct {
	*ledger.Erasure
	seq   uint64
	stubs merkle.Stubs
}

// pendingErasures finds the erasure events after a position, and the position of the last.
func pendingErasures(ctx context.Context, blocks map[int]string, after uint64) (pending []*pendingErasure, last uint64, err error) {
	subject := Subject(ledger.ErasedEvent, "")
	err = eachBlock(ctx, blocks, func(_ int, _ *Block, records []Record) error {
		for _, r := range records {
			if r.Seq <= after || string(r.subject()) != subject {
				continue
			}
			e, err := ledger.Decode(r.Data)
			if err != nil || e.Erasure == nil {
				return ledger.Damaged("event %d is not the erasure that its subject says", r.Seq)
			}
			pending, last = append(pending, &pendingErasure{Erasure: e.Erasure, seq: r.Seq}), r.Seq
		}
		return nil
	})
	return pending, last, err
}

func eachBlock(ctx context.Context, blocks map[int]string, each func(number int, b *Block, records []Record) error) error {
	var records []Record
	for _, number := range slices.Sorted(maps.Keys(blocks)) {
		b, err := ReadBlock(number, blocks[number])
		if err != nil {
			return err
		}
		for records = records[:0]; !b.Ended(); {
			r, sound := b.Next()
			if !sound {
				return ledger.Damaged("a record in %s fails its checksum", blocks[number])
			}
			records = append(records, r)
		}
		if err := errors.Join(ctx.Err(), each(number, &b, records)); err != nil {
			return err
		}
	}
	return nil
}

// draft writes the blocks that change into dir, and checks their stubs against the erasure events.
func (w Rewrite) draft(ctx context.Context, blocks map[int]string, pending []*pendingErasure, last uint64, dir string) (changed bool, err error) {
	var fresh []byte
	err = eachBlock(ctx, blocks, func(number int, b *Block, records []Record) error {
		differs := false
		fresh = fresh[:0]
		for _, r := range records {
			stub, err := stubFor(r, pending)
			switch {
			case err != nil:
				return err
			case stub == nil:
				fresh = append(fresh, r.raw...)
			default:
				fresh, differs = b.appendWith(fresh, r, stub), true
			}
		}
		if w.Progress != nil && len(records) > 0 {
			w.Progress(min(records[0].Seq, last), last)
		}
		if !differs {
			return nil
		}
		changed = true
		return b.writeLike(filepath.Join(dir, fmt.Sprintf("%d.blk", number)), fresh)
	})
	if err != nil {
		return false, err
	}
	for _, p := range pending {
		if !p.stubs.Match(p.Erasure) {
			return false, ledger.Damaged("the events that erasure event %d lists do not give the stubs that it covers", p.seq)
		}
	}
	return changed, WriteSynced(filepath.Join(dir, erasedFile), strconv.AppendUint(nil, last, 10))
}

// writeLike writes records to a new block file, which is compressed if this one was.
func (b *Block) writeLike(path string, records []byte) (err error) {
	if b.compressed {
		if records, err = CompressBlock(records); err != nil {
			return err
		}
	}
	return WriteSynced(path, records)
}

// stubFor gives the bytes that are to replace a record's event, or nil if it stays or is a stub already.
func stubFor(r Record, pending []*pendingErasure) ([]byte, error) {
	i := slices.IndexFunc(pending, func(p *pendingErasure) bool { return p.Events.Has(r.Seq) })
	if i < 0 {
		return nil, nil
	}
	e, err := ledger.Decode(r.Data)
	if err != nil {
		return nil, err
	}
	if e.Erased != nil {
		pending[i].stubs.Add(e)
		return nil, nil
	}
	stub, err := e.Stub(pending[i].ID)
	pending[i].stubs.Add(stub)
	return stub.Data, err
}

// finishRewrite moves a committed rewrite's blocks into place. It runs before any server opens the store.
func finishRewrite(store string) error {
	folder := folderIn(store)
	committed, live := filepath.Join(folder, committedDir), filepath.Join(folder, blocksDir)
	if _, err := os.Stat(committed); folder == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := errors.Join(os.RemoveAll(filepath.Join(live, indexFile)), syncDir(folder), syncDir(live)); err != nil {
		return err
	}
	blocks := map[int]string{}
	addBlocks(blocks, committed)
	for _, path := range blocks {
		if err := os.Rename(path, filepath.Join(live, filepath.Base(path))); err != nil {
			return err
		}
	}
	if err := syncDir(live); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(committed, erasedFile), filepath.Join(folder, erasedFile)); !errors.Is(err, fs.ErrNotExist) && err != nil {
		return err
	}
	return os.Remove(committed)
}

// removeLeftovers deletes the copies that a server may leave beside the blocks of a stream or a Raft log: batches
// that it was putting together, blocks that it had purged, and blocks that it was compacting.
func removeLeftovers(folder string) (err error) {
	for _, pattern := range []string{"batches", "__msgs__", blocksDir + "/*.tmp", blocksDir + "/*.new"} {
		names, _ := fs.Glob(os.DirFS(folder), pattern) // The patterns are valid.
		for _, name := range names {
			err = errors.Join(err, os.RemoveAll(filepath.Join(folder, name)))
		}
	}
	return err
}

// WriteSynced writes a private file, and returns once its bytes are on the disk.
func WriteSynced(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// syncDir makes a folder's renames and removals outlast a power cut. Windows has no such call.
func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// blockBytes is the most that NATS puts in one block.
const blockBytes = 8 << 20

// RoomToRewrite is the most free disk that a [Rewrite] needs, for runs of events whose stubs have so many bytes.
func (s *Stream) RoomToRewrite(spans ledger.Spans, stubBytes uint64) uint64 {
	// Each run shares a block with other events at either end.
	return stubBytes + min(s.bytes.Load(), uint64(len(spans))*2*blockBytes)
}
