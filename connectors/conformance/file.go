package conformance

import (
	"bytes"
	"io"
	"strings"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/planner"
)

// OpenFile stands for a disk on which every file exists, and holds "The bytes of " and its name.
func OpenFile(name string) (planner.Source, error) {
	content := strings.NewReader("The bytes of " + name)
	return planner.Source{ReaderAt: content, Closer: io.NopCloser(nil), Size: content.Size(), Name: name}, nil
}

// contentOf gives a plan's file as an applier would, or nil if it has none.
func (t *trial) contentOf(p *ledger.Plan) io.ReaderAt {
	if p.Facts.File == "" {
		return nil
	}
	var content bytes.Buffer
	t.must("fetching the file", t.host.GetFile(t.ctx, p.Facts.File, &content))
	return bytes.NewReader(content.Bytes())
}
