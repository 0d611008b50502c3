// Command wide times the commands, MCP tools and web views that the other
// benchmarks leave out, through the built program and against the simulators.
// It plays one script on small inputs, and again on large ones. Only `auth login`
// and `auth logout` are left out, since they need a keychain.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/planledger/planledger/test/bench/lab"
)

// input is a way in which a call's input can be large.
type input struct {
	unit         string
	small, large int
}

var (
	issues   = input{"issues", 10, 5000}
	keys     = input{"keys", 1, 500}
	comments = input{"comments", 2, 2000}
	text     = input{"characters", 40, 32_000}
	steps    = input{"steps", 3, 2000}
	tasks    = input{"tasks", 3, 2000}
	logged   = input{"kB of log", 10, 20_000}
	artifact = input{"kB of artifact", 10, 20_000}
	history  = input{"plans", 10, 20_000}
	members  = input{"issues", 3, 400}
	periods  = input{"sprints and versions", 3, 1000}
	edits    = input{"edits", 2, 2000}
	files    = input{"files", 2, 200}
	attached = input{"kB of file", 10, 10_000}
	// fixed marks a call that has no large form.
	fixed input
)

// sizing picks each input's size.
type sizing func(input) int

// figures are one call's.
type figures struct {
	millis lab.Samples
	memory lab.Megabytes
	// These are of the last playing. cpu is a command's own, without that of a host or a server.
	requests, bytes int
	cpu             time.Duration
}

func main() {
	program := flag.String("program", "bin/planledger", "the built program")
	rounds := flag.Int("rounds", 3, "how often to play the small inputs, for a median; the large are played once")
	shrink := flag.Int("shrink", 1, "divide the large inputs by this")
	flag.Parse()
	if err := run(*program, max(*rounds, 1), max(*shrink, 1)); err != nil {
		log.Fatal(err)
	}
}

func run(program string, rounds, shrink int) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	calls, began := script(), time.Now()
	small, large := make([]figures, len(calls)), make([]figures, len(calls))
	for range rounds {
		err = errors.Join(err, play(ctx, program, func(in input) int { return in.small }, calls, small, false))
	}
	grown := func(in input) int { return max(in.large/shrink, in.small) }
	err = errors.Join(err, play(ctx, program, grown, calls, large, true))
	if last := len(calls) - 1; small[last].millis == nil || large[last].millis == nil {
		return err // A playing did not get to its end.
	}
	var rows []row
	for i, c := range calls {
		if !c.untimed {
			rows = append(rows, rowOf(c, grown(c.input), small[i], large[i]))
		}
	}
	if err != nil {
		fmt.Println("Some calls failed, so these figures do not count.")
	}
	err = errors.Join(err, printRows(rows))
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(b.millis, a.millis) })
	fmt.Printf("\nThe run took %s. Its ten slowest rows:\n\n", time.Since(began).Round(time.Second))
	return errors.Join(err, printRows(rows[:10]))
}

type row struct {
	cells  []string
	millis float64
}

// rowOf gives the CPU time, requests and output of the large input, where there is one.
func rowOf(c call, size int, small, large figures) row {
	cells, last := []string{c.title(), fmt.Sprintf("%.1f", small.millis.Median()), "", "", "", "", "", ""}, small
	if c.input != fixed {
		cells[2], cells[3], last = humanize.Comma(int64(size))+" "+c.input.unit, fmt.Sprintf("%.1f", large.millis.Median()), large
	}
	if last.cpu > 0 {
		cells[4] = fmt.Sprintf("%.0f", lab.Millis(last.cpu))
	}
	cells[5], cells[6] = humanize.Comma(int64(last.requests)), humanize.Comma(int64(last.bytes))
	if peak := max(small.memory, large.memory); peak > 0 {
		cells[7] = peak.String()
	}
	return row{cells, last.millis.Median()}
}

func printRows(rows []row) error {
	table := lab.Table{{"What", "Small, ms", "Large input", "Large, ms", "Own CPU, ms", "Requests", "Bytes out", "Peak memory"}}
	for _, r := range rows {
		table = append(table, r.cells)
	}
	return table.Print(os.Stdout)
}

// play goes on past a call that fails, so that one run names them all.
func play(ctx context.Context, program string, size sizing, calls []call, into []figures, sizedOnly bool) (err error) {
	t := &trial{size: size}
	defer func() { err = errors.Join(err, t.close()) }()
	if err := t.open(ctx, program); err != nil {
		return err
	}
	for i, c := range calls {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if sizedOnly && c.input == fixed && !c.always {
			continue
		}
		before := t.requests()
		ran, failure := t.do(ctx, c)
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%.100s: %w", c.line, failure))
		}
		into[i] = figures{append(into[i].millis, lab.Millis(ran.Took)), max(into[i].memory, ran.Memory), t.requests() - before, ran.Bytes, ran.CPU}
	}
	return err
}
