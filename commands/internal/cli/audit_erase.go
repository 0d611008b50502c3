package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

func auditEraseCommand() Command {
	return Command{
		Name: "audit erase", Args: "[ID...]",
		Summary: "permanently erase plans' text from the ledger",
		Doc: "Name plans or change sets, or give one of `--key`, `--contains` and `--before`. It shows what will go and how long that takes, and asks. " +
			"It also erases whatever repeats the text: retries, undos, notes, refusals and files. Who did which operation to which target, when, " +
			"and the outcome stay, and the history still verifies.\n\n" +
			"Only a person at a terminal can erase, and on a team only an admin. Every plan must have ended. The ledger is unavailable until it is done.\n\n" +
			"It cannot reach the remote, earlier backups and exports, or the disk's free blocks.",
		Flags: []Flag{
			textFlag("key", "erase every plan on the issue with this `KEY`"),
			textFlag("contains", "erase every plan that contains this `TEXT`, which is never recorded; with -, it is asked for"),
			textFlag("before", "erase every plan made before this `TIME`, such as 90d or a date"),
			textFlag("reason", "the `TEXT` that says why; it is required, and kept for good"),
			boolFlag("dry-run", "show what would go, and erase nothing"),
			boolFlag("yes", "erase without the question; it still needs a person"),
		},
		Examples: []string{
			`planledger audit erase --contains - --reason "Privacy request 4821"`,
			`planledger audit erase --key ENG-42 --reason "Customer data in a comment"`,
			`planledger audit erase --before 365d --reason "Retention"`,
		},
		Run: auditErase,
	}
}

func auditErase(c *Call) (err error) {
	r := app.EraseRequest{IDs: c.Args, Key: c.String("key"), Contains: c.String("contains"), Before: c.String("before"), Reason: c.String("reason")}
	ways := min(len(c.Args), 1)
	for _, flag := range []string{"key", "contains", "before"} {
		if c.IsSet(flag) {
			ways++
		}
	}
	dryRun, d := c.Bool("dry-run"), c.dialogue()
	switch {
	case ways != 1:
		return c.Usage("give plans' ids, or one of --key, --contains and --before")
	case dryRun:
		r.Reason = cmp.Or(r.Reason, "-")
	case strings.TrimSpace(r.Reason) == "":
		return c.Usage("an erasure needs a --reason")
	}
	if d == nil {
		return c.App.Settings.ExplainNoPerson(ledger.PersonRequired("erase", ""))
	}
	if r.Contains == "-" {
		if r.Contains, err = d.AskSecret("The text to erase (not shown):"); err != nil {
			return err
		}
	}
	var wipe func()
	r.Reading, wipe = progressBar[uint64](c, "Reading the ledger")
	stopClock := func() {}
	r.Confirm = func(e app.Erasure) (bool, error) {
		if wipe(); dryRun {
			return false, nil
		}
		confirmed, err := confirmErasure(d, e, c.Bool("yes"))
		if confirmed {
			stopClock = c.showTimePassing("Erasing", time.Duration(e.Estimate))
		}
		return confirmed, err
	}
	// The bar of the time that passes stands in for that of the host's replay.
	c.App.Connection.Replaying = nil
	result, err := c.App.History.Erase(c.Ctx, r)
	wipe()
	if stopClock(); err != nil {
		return err
	}
	return c.Print(result, func(w *terminal.Writer) { writeErasure(w, result, dryRun) })
}

// askedRows is how many rows stand above the question.
const askedRows = 20

func confirmErasure(d *terminal.Dialogue, e app.Erasure, yes bool) (bool, error) {
	if writeErasurePreview(d.Writer, e, askedRows); yes {
		return true, nil
	}
	confirmed, err := d.Confirm("Erase " + erasureCounts(e) + "? That cannot be undone.")
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return confirmed, err
}

func writeErasurePreview(w *terminal.Writer, e app.Erasure, limit int) {
	var rows [][]terminal.Span
	for _, it := range e.Items[:min(len(e.Items), limit)] {
		row := []string{cmp.Or(string(it.PlanID), fmt.Sprint("event ", it.Seq)), string(it.Status), string(it.Why), cmp.Or(it.Summary, string(it.Type))}
		rows = append(rows, nil)
		for _, cell := range row {
			rows[len(rows)-1] = append(rows[len(rows)-1], terminal.Plain.Of(terminal.Inline(cell)))
		}
	}
	w.Table([]string{"PLAN", "STATE", "WHY", "SUMMARY"}, rows)
	if more := e.Total() - len(rows); more > 0 {
		w.Printf("and %d more\n", more)
	}
	w.Printf("\n")
	w.Block("", terminal.Plain.Of(fmt.Sprintf("This erases the text of %s, in %s. Who, when, the target, the operation and the outcome stay. "+
		"The ledger will be away for about %s.", erasureCounts(e), app.Count(int(e.Events), "event"), e.Estimate)))
	writeNotReached(w, e)
}

func writeNotReached(w *terminal.Writer, e app.Erasure) {
	w.Printf("%s\n", terminal.Bold.Of("It cannot reach:"))
	for _, place := range e.NotReached {
		w.Hang(terminal.Plain.Of("  - "), terminal.Plain.Of(place))
	}
}

func erasureCounts(e app.Erasure) string {
	var parts []string
	for i, n := range []int{e.Plans, e.Sets, e.Refusals, e.Downloads, e.Files} {
		if n > 0 {
			parts = append(parts, app.Count(n, [...]string{"plan", "change set", "refusal", "download", "file"}[i]))
		}
	}
	return strings.Join(parts, ", ")
}

func writeErasure(w *terminal.Writer, e app.Erasure, dryRun bool) {
	switch {
	case e.Erased:
		w.Printf("%s %s.\n", terminal.Green.Of("Erased"), erasureCounts(e))
	case e.Events == 0:
		w.Printf("Nothing matches that has not been erased already.\n")
		writeNotReached(w, e)
	case dryRun:
		writeErasurePreview(w, e, len(e.Items))
		fallthrough
	default:
		w.Printf("Nothing was erased.\n")
	}
	for _, node := range e.NodesBehind {
		w.Hang(terminal.Yellow.Of("Warning: "), terminal.Plain.Of(node+" is down or behind, and may still have the text. It erases it as soon as it is back."))
	}
}

// showTimePassing draws a bar of the time spent against an estimate, for work that cannot be asked how far it is.
func (c *Call) showTimePassing(label string, estimate time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(c.Ctx)
	bar, began := c.Stderr.Progress(label), time.Now()
	bar.Unit = func(n int64) string { return time.Duration(n).Truncate(time.Second).String() }
	var drawing sync.WaitGroup
	drawing.Go(func() {
		defer bar.Close()
		for more := true; more; more = sleep.For(ctx, time.Second) {
			bar.Set(int64(time.Since(began)), int64(estimate))
		}
	})
	return func() {
		cancel()
		drawing.Wait()
	}
}
