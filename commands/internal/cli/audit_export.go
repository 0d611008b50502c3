package cli

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger/audit"
)

func auditExportCommand() Command {
	return Command{
		Name: "audit export", Args: "[KEY]",
		Summary: "write the events as JSON Lines or CSV",
		Doc: "JSON Lines holds each event's exact bytes, so `audit verify FILE` can check an export with no filter anywhere, with no ledger at hand. " +
			"With `--proof` it can check a filtered one too: each event comes with proof that it is in a history that the ledger signed. " +
			"CSV is for a spreadsheet: text that could be read as a formula or a number gets an apostrophe before it.",
		Flags: append(eventFlags(),
			textFlag("format", "the `FORMAT`, jsonl or csv; the default is jsonl, or csv for an output that ends in .csv"),
			boolFlag("proof", "write evidence: the events, their proofs and a signed checkpoint"),
			extendsFlag(),
			textFlag("output", "write to this `FILE`, and not to stdout"),
			overwriteFlag()),
		Examples: []string{
			"planledger audit export > ledger.jsonl",
			"planledger audit export --since 30d --output review.csv",
			"planledger audit export ENG-42 --proof --output ENG-42.jsonl",
		},
		Run: auditExport,
	}
}

func auditExport(c *Call) error {
	path, format := c.String("output"), strings.ToLower(c.String("format"))
	if format == "" && strings.EqualFold(filepath.Ext(path), ".csv") {
		format = "csv"
	}
	if format != "" && format != "jsonl" && format != "csv" {
		return c.Usage("--format is jsonl or csv, and not %q", format)
	}
	proof := c.Bool("proof")
	if proof && format == "csv" {
		return c.Usage("--proof needs each event's exact bytes, so it writes JSON Lines and not CSV")
	} else if !proof && c.IsSet("extends") {
		return c.Usage("--extends goes with --proof")
	}
	earlier, err := c.checkpoints("extends")
	if err != nil {
		return err
	}
	r, err := c.logRequest()
	if err != nil {
		return err
	}
	events, describer, err := c.App.Queries.Log(r)
	if err != nil {
		return err
	}
	result := struct {
		File   string `json:"file"`
		Events uint64 `json:"events"`
	}{File: path}
	write := func(to io.Writer) (err error) {
		switch {
		case proof:
			result.Events, err = c.App.Queries.Evidence(c.Ctx, to, r, earlier)
		case format == "csv":
			result.Events, err = audit.WriteCSV(c.Ctx, to, events, describer)
		default:
			result.Events, err = audit.WriteLines(c.Ctx, to, events)
		}
		return err
	}
	if path == "" || path == "-" {
		// An error must not land in the export.
		c.printed = true
		if c.Streams.OutScreen.Terminal {
			return write(&screenLines{to: c.Stdout})
		}
		return write(c.Streams.Out)
	}
	if err := c.createFile(path, write); err != nil {
		return err
	}
	return c.Print(result, func(w *terminal.Writer) { w.Printf("Wrote %d events to %s\n", result.Events, path) })
}

// screenLines gives a terminal's writer whole lines, which is what it can clean.
type screenLines struct {
	to   io.Writer
	rest string
}

func (s *screenLines) Write(p []byte) (int, error) {
	text := strings.ReplaceAll(s.rest+string(p), "\r\n", "\n")
	end := strings.LastIndex(text, "\n") + 1
	s.rest = text[end:]
	_, err := io.WriteString(s.to, strings.TrimPrefix(text[:end], "\ufeff"))
	return len(p), err
}
