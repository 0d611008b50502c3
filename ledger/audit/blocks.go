package audit

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/minio/highwayhash"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/stream"
	"github.com/planledger/planledger/ledger/solo"
)

// A block file of NATS is a run of records, with numbers in little-endian:
//
//	length(4) position(8) time(8) subjectLength(2) subject [headersLength(4) headers] data checksum(8)
const (
	recordStart = 22
	sumBytes    = 8
	// hasHeaders is a bit of the length.
	hasHeaders = 1 << 31
)

// blocks finds the stream's block files that are not empty, by their numbers.
func (f Folder) blocks() map[int]string {
	store := solo.Home(f).Store()
	found := map[int]string{}
	names, _ := fs.Glob(os.DirFS(store), "jetstream/*/streams/"+stream.Name+"/msgs/*.blk") // The pattern is valid.
	for _, name := range names {
		path := filepath.Join(store, name)
		number, numberErr := strconv.Atoi(strings.TrimSuffix(filepath.Base(name), ".blk"))
		if info, err := os.Stat(path); numberErr == nil && (err != nil || info.Size() > 0) {
			found[number] = path
		}
	}
	return found
}

// Store reads the stream's files with no server, to verify or salvage them. A server would not
// do: NATS repairs a store as it opens it, which spoils the evidence; it answers from its cache
// when the disk has gone bad; and it opens a node's store only in a cluster.
func (f Folder) Store() Source { return f.readBlocks }

func (f Folder) readBlocks(ctx context.Context, each func(data []byte) error) error {
	blocks, next := f.blocks(), uint64(1)
	numbers := slices.Sorted(maps.Keys(blocks))
	for i, number := range numbers {
		b, err := readBlock(number, blocks[number])
		if err != nil {
			return ledger.Damaged("event %d cannot be read: %v", next, err)
		}
		// The last record may be torn, or still being written. If it was
		// acknowledged, the head says so.
		for ; len(b.rest) > 0 && (i < len(numbers)-1 || !b.torn()); next++ {
			seq, data, sound := b.next()
			if !sound {
				return ledger.Damaged("event %d is corrupt: its record in %d.blk fails its checksum", next, number)
			}
			if seq != next {
				return ledger.Damaged("event %d is missing from the store", next)
			}
			if err := each(data); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// block is what is left to read of a block file.
type block struct {
	rest []byte
	sum  hash.Hash64
}

func readBlock(number int, path string) (b block, err error) {
	key := sha256.Sum256(fmt.Appendf(nil, "%s-%d", stream.Name, number))
	if b.sum, err = highwayhash.New64(key[:]); err == nil {
		b.rest, _, err = stream.ReadBlockFile(path)
	}
	return b, err
}

func (b *block) length() int { return int(binary.LittleEndian.Uint32(b.rest) &^ hasHeaders) }

func (b *block) torn() bool { return len(b.rest) < recordStart || b.length() > len(b.rest) }

func (b *block) next() (seq uint64, data []byte, sound bool) {
	if b.torn() || b.length() < recordStart+sumBytes {
		return 0, nil, false
	}
	le := binary.LittleEndian
	record := b.rest[:b.length()]
	b.rest = b.rest[len(record):]
	end := len(record) - sumBytes
	// The checksum leaves out the lengths, so they are checked against the record's.
	subjectEnd := recordStart + int(le.Uint16(record[20:]))
	if subjectEnd > end {
		return 0, nil, false
	}
	headers, start := subjectEnd, subjectEnd
	if le.Uint32(record)&hasHeaders != 0 {
		headers += 4
		if start = headers + int(le.Uint32(record[subjectEnd:])); start > end {
			return 0, nil, false
		}
	}
	// A wrong length that still fits only moves the start of the event, which is the record's
	// first brace. NATS's own markers hold no event.
	early := bytes.ContainsRune(record[recordStart:subjectEnd], '{') || bytes.ContainsRune(record[headers:start], '{')
	if early || start < end && record[start] != '{' {
		return 0, nil, false
	}
	b.sum.Reset()
	for _, part := range [...][]byte{record[4:20], record[recordStart:subjectEnd], record[headers:end]} {
		_, _ = b.sum.Write(part) // A hash takes anything.
	}
	return le.Uint64(record[4:]), record[start:end:end], b.sum.Sum64() == le.Uint64(record[end:])
}
