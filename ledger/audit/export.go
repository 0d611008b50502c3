package audit

import (
	"bufio"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/planledger/planledger/internal/spreadsheet"
	"github.com/planledger/planledger/ledger"
)

// WriteLines writes each event's exact bytes on a line, and counts them.
func WriteLines(ctx context.Context, to io.Writer, events Source) (count uint64, err error) {
	w := bufio.NewWriterSize(to, 1<<16)
	err = events(ctx, func(data []byte) error {
		count++
		return writeLine(w, data)
	})
	return count, errors.Join(err, w.Flush())
}

func writeLine(w *bufio.Writer, data []byte) error {
	_, _ = w.Write(data) // The next write gives its error.
	return w.WriteByte('\n')
}

// WriteBackup writes a history as gzipped JSON Lines, and verifies it on the way.
func WriteBackup(ctx context.Context, to io.Writer, events Source, v Verifier) (Report, error) {
	zipped, err := gzip.NewWriterLevel(to, gzip.BestSpeed)
	if err != nil {
		return Report{}, err
	}
	w := bufio.NewWriterSize(zipped, 1<<16)
	v.Each = func(e ledger.Entry) error { return writeLine(w, e.Data) }
	report, err := v.Verify(ctx, events)
	if err != nil {
		// With no trailer, what was written cannot pass for a backup.
		return report, err
	}
	return report, errors.Join(w.Flush(), zipped.Close())
}

// WriteCSV writes a row for each event, for a spreadsheet, and counts them.
func WriteCSV(ctx context.Context, to io.Writer, events Source, d Describer) (count uint64, err error) {
	// Without the mark, Excel reads the file in the local code page.
	if _, err := io.WriteString(to, "\ufeff"); err != nil {
		return 0, err
	}
	w := csv.NewWriter(to)
	w.UseCRLF = true
	_ = w.Write([]string{ // Error gives its error.
		"seq", "time", "type", "planId", "actor", "label", "person", "site", "operation", "target", "summary",
		"details", "before", "after", "hash",
	})
	err = events(ctx, func(data []byte) error {
		l, err := d.Line(ctx, data)
		if err != nil {
			return err
		}
		count++
		return w.Write(l.row())
	})
	w.Flush()
	return count, errors.Join(err, w.Error())
}

func (l Line) row() []string {
	var before, after ledger.Values
	switch {
	case l.Plan != nil:
		before, after = l.Plan.Before, l.Plan.Preview.After
	case l.Receipt != nil:
		before, after = l.Receipt.Before, l.Receipt.After
	}
	return []string{
		strconv.FormatUint(l.Seq, 10), l.Time.UTC().Format("2006-01-02T15:04:05.000Z"), spreadsheet.Cell(string(l.Type)), idCell(l.PlanID),
		spreadsheet.Cell(l.Actor), spreadsheet.Cell(l.Label), strconv.FormatBool(l.Person), spreadsheet.Cell(l.Site), spreadsheet.Cell(l.Operation), spreadsheet.Cell(l.Target), spreadsheet.Cell(l.Summary),
		spreadsheet.Cell(strings.Join(l.Details(), "; ")), valuesCell(before), valuesCell(after), string(l.Hash),
	}
}

func valuesCell(values ledger.Values) string {
	if len(values) == 0 {
		return ""
	}
	return spreadsheet.Cell(string(ledger.MustJSON(values)))
}

// idCell leaves a ULID as it is. A restored history may hold any text there.
func idCell(id ledger.ID) string {
	if parsed, err := ledger.ParseID(string(id)); err == nil && parsed == id {
		return string(id)
	}
	return spreadsheet.Cell(string(id))
}
