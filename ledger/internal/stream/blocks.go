package stream

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/minio/highwayhash"
)

// A block file of NATS is a run of records, with numbers in little-endian:
//
//	length(4) position(8) time(8) subjectLength(2) subject [headersLength(4) headers] data checksum(8)
const (
	recordStart = 22
	sumBytes    = 8
	// hasHeaders is a bit of the length.
	hasHeaders = 1 << 31
	// blocksDir holds the blocks of a stream or of a Raft log.
	blocksDir = "msgs"
)

// folderIn finds the stream's folder in a store. It is "" if there is none.
func folderIn(store string) string {
	names, _ := fs.Glob(os.DirFS(store), "jetstream/*/streams/"+Name) // The pattern is valid.
	if len(names) == 0 {
		return ""
	}
	return filepath.Join(store, names[0])
}

// Blocks finds the stream's block files that are not empty, by their numbers. Those of an erasure that
// was cut short after its commit stand in for the ones that they are to replace.
func Blocks(store string) map[int]string {
	found := map[int]string{}
	if folder := folderIn(store); folder != "" {
		addBlocks(found, filepath.Join(folder, blocksDir))
		addBlocks(found, filepath.Join(folder, committedDir))
	}
	return found
}

func addBlocks(found map[int]string, dir string) {
	entries, _ := os.ReadDir(dir) // A missing block is reported by the position that is missing.
	for _, entry := range entries {
		name, isBlock := strings.CutSuffix(entry.Name(), ".blk")
		number, numberErr := strconv.Atoi(name)
		if info, err := entry.Info(); isBlock && numberErr == nil && (err != nil || info.Size() > 0) {
			found[number] = filepath.Join(dir, entry.Name())
		}
	}
}

// Block is what is left to read of a block file.
type Block struct {
	rest       []byte
	sum        hash.Hash64
	compressed bool
}

// ReadBlock reads one of the stream's block files.
func ReadBlock(number int, path string) (b Block, err error) {
	key := sha256.Sum256(fmt.Appendf(nil, "%s-%d", Name, number))
	if b.sum, err = highwayhash.New64(key[:]); err == nil {
		b.rest, b.compressed, err = ReadBlockFile(path)
	}
	return b, err
}

// Ended reports whether nothing is left.
func (b *Block) Ended() bool { return len(b.rest) == 0 }

func (b *Block) length() int { return int(binary.LittleEndian.Uint32(b.rest) &^ hasHeaders) }

// Torn reports whether the file ends within the next record.
func (b *Block) Torn() bool { return len(b.rest) < recordStart || b.length() > len(b.rest) }

// take gives the next record's bytes, or nil if its length cannot be right.
func (b *Block) take() []byte {
	if b.Torn() || b.length() < recordStart+sumBytes {
		return nil
	}
	raw := b.rest[:b.length()]
	b.rest = b.rest[len(raw):]
	return raw
}

func positionOf(raw []byte) uint64 { return binary.LittleEndian.Uint64(raw[4:]) }

// Record is one message of a block.
type Record struct {
	Seq  uint64
	Data []byte

	raw []byte
	// The subject ends, and the headers and the data start, at these offsets of raw.
	subjectEnd, headers, start int
}

func (r Record) subject() []byte { return r.raw[recordStart:r.subjectEnd] }

// Next gives the next record, and whether it is sound.
func (b *Block) Next() (r Record, sound bool) {
	if r.raw = b.take(); r.raw == nil {
		return Record{}, false
	}
	le := binary.LittleEndian
	end := len(r.raw) - sumBytes
	// The checksum leaves out the lengths, so they are checked against the record's.
	if r.subjectEnd = recordStart + int(le.Uint16(r.raw[20:])); r.subjectEnd > end {
		return Record{}, false
	}
	r.headers, r.start = r.subjectEnd, r.subjectEnd
	if le.Uint32(r.raw)&hasHeaders != 0 {
		r.headers += 4
		if r.start = r.headers + int(le.Uint32(r.raw[r.subjectEnd:])); r.start > end {
			return Record{}, false
		}
	}
	// A wrong length that still fits only moves the start of the event, which is the record's
	// first brace. NATS's own markers hold no event.
	early := bytes.ContainsRune(r.subject(), '{') || bytes.ContainsRune(r.raw[r.headers:r.start], '{')
	if early || r.start < end && r.raw[r.start] != '{' {
		return Record{}, false
	}
	r.Seq, r.Data = positionOf(r.raw), r.raw[r.start:end:end]
	return r, b.checksum(r) == le.Uint64(r.raw[end:])
}

func (b *Block) checksum(r Record) uint64 {
	b.sum.Reset()
	for _, part := range [...][]byte{r.raw[4:20], r.subject(), r.raw[r.headers:r.start], r.Data} {
		_, _ = b.sum.Write(part) // A hash takes anything.
	}
	return b.sum.Sum64()
}

// appendWith appends one of the block's records, with other data and all else as it was.
func (b *Block) appendWith(to []byte, r Record, data []byte) []byte {
	le := binary.LittleEndian
	r.Data = data
	to = le.AppendUint32(to, le.Uint32(r.raw)&hasHeaders|uint32(r.start+len(data)+sumBytes))
	to = append(append(to, r.raw[4:r.start]...), data...)
	return le.AppendUint64(to, b.checksum(r))
}
