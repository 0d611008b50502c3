package wire

import "github.com/planledger/planledger/ledger"

// FileQuery is the kind of query that reaches the file store. It takes one line of JSON, a [FileCall]. The bytes of a
// chunk follow that line. Any of them may be repeated, on any leader.
const FileQuery = "file"

// ChunkBytes is the size of each chunk of a file but the last.
const ChunkBytes = 1 << 20

// Chunks is how many chunks a file of this size has.
func Chunks(size int64) int { return int((size + ChunkBytes - 1) / ChunkBytes) }

// FileCall asks for one thing to be done with a file.
type FileCall struct {
	Verb FileVerb    `json:"verb"`
	File ledger.File `json:"file"`
	// Chunk counts from 0.
	Chunk int `json:"chunk,omitempty"`
}

// FileVerb is what a [FileCall] asks for.
type FileVerb string

// The verbs.
const (
	// KeepFile gives a whole file another day. It fails with the code NotFound if the store has no such file.
	KeepFile FileVerb = "keep"
	// PutChunk stores a chunk. The first one counts the whole file against its sender's quota.
	PutChunk FileVerb = "put"
	// FinishFile checks the chunks against the file's hash. After that they never change.
	FinishFile FileVerb = "finish"
	// GetChunk is answered with a chunk's bytes.
	GetChunk FileVerb = "get"
	// DropFile removes a file at once.
	DropFile FileVerb = "drop"
)
