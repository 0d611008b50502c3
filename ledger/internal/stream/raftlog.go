package stream

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/planledger/planledger/ledger"
)

// ErrNoSnapshot is a server that shut down without a snapshot of the stream that reaches the erasure, as
// one does that is still recovering. Its log may be needed, so it must run and shut down again.
var ErrNoSnapshot = errors.New("the stream's Raft log has no snapshot that reaches the erasure")

// tombstone is a bit of a record's position. Such a record has no data, and deletes an earlier one.
const tombstone = 1 << 62

// trimRaftLog removes the entries that the log's snapshot has made needless. NATS no longer reads them,
// but keeps their bytes for as long as a later entry shares their block. Later entries, the term and
// the vote stay, so the node keeps every promise that it has made to the others.
func trimRaftLog(store, group string, erasure uint64) error {
	folder := filepath.Join(store, server.JetStreamStoreDir, server.DEFAULT_SYSTEM_ACCOUNT, "_js_", group)
	index, reaches := newestSnapshot(filepath.Join(folder, "snapshots"))
	if reaches < erasure {
		return ErrNoSnapshot
	}
	dir := filepath.Join(folder, blocksDir)
	if err := errors.Join(os.RemoveAll(filepath.Join(dir, indexFile)), removeLeftovers(folder), syncDir(dir)); err != nil {
		return err
	}
	blocks := map[int]string{}
	addBlocks(blocks, dir)
	for _, path := range blocks {
		if err := trimBlock(path, index); err != nil {
			return err
		}
	}
	return syncDir(dir)
}

func trimBlock(path string, upTo uint64) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var kept []byte
	for b := (Block{rest: data}); !b.Ended(); {
		raw := b.take()
		if raw == nil {
			return ledger.Damaged("a record in %s is cut short", path)
		}
		if seq := positionOf(raw); seq&tombstone != 0 || seq > upTo {
			kept = append(kept, raw...)
		}
	}
	if len(kept) == len(data) {
		return nil
	}
	if err := WriteSynced(path+".tmp", kept); err != nil {
		return err
	}
	return os.Rename(path+".tmp", path)
}

// newestSnapshot gives the last log entry that a snapshot covers, and the stream's last position by then.
// A snapshot file is, with numbers in little-endian:
//
//	term(8) index(8) peersLength(4) peers state checksum(8)
func newestSnapshot(dir string) (index, reaches uint64) {
	const peersStart = 20
	names, _ := fs.Glob(os.DirFS(dir), "snap.*[0-9]") // The pattern is valid.
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil || len(data) < peersStart+sumBytes {
			continue
		}
		at, start := binary.LittleEndian.Uint64(data[8:]), peersStart+int(binary.LittleEndian.Uint32(data[16:]))
		if end := len(data) - sumBytes; at > index && start < end {
			index, reaches = at, lastIn(data[start:end])
		}
	}
	return index, reaches
}

// lastIn reads a stream's state. A server writes it as JSON unless it knows that each peer reads the binary form.
func lastIn(state []byte) uint64 {
	if decoded, err := server.DecodeStreamState(state); err == nil {
		return decoded.LastSeq
	}
	var plain struct {
		Last uint64 `json:"last_seq"`
	}
	_ = ledger.Unmarshal(state, &plain) // What cannot be read reaches nothing.
	return plain.Last
}
