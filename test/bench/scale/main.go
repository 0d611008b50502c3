// Command scale times the built program on ledgers of a great many plans:
// queries as whole processes, a cold start, a rebuild, a verification and an
// export.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/bench/lab"
)

func main() {
	program := flag.String("program", "bin/planledger", "the built program")
	sizes := flag.String("plans", "100000,1000000", "the sizes of ledger to measure; a million plans take about 5 GB in TMPDIR")
	flag.Parse()
	if err := run(*program, strings.Split(*sizes, ",")); err != nil {
		log.Fatal(err)
	}
}

func run(program string, sizes []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var table lab.Table
	for _, size := range sizes {
		plans, err := strconv.Atoi(size)
		if err != nil || plans < lab.FillChunk {
			return fmt.Errorf("%q is not a number of plans, from %d up", size, lab.FillChunk)
		}
		home, err := lab.NewHome(program)
		if err != nil {
			return err
		}
		t := &trial{Home: home, plans: plans}
		if err := errors.Join(t.measure(ctx), home.Close()); err != nil {
			return err
		}
		// Each size adds a column.
		for i, row := range t.table {
			if i == len(table) {
				table = append(table, row)
			} else {
				table[i] = append(table[i], row[len(row)-1])
			}
		}
	}
	return table.Print(os.Stdout)
}

// trial is the measuring of one ledger.
type trial struct {
	lab.Home
	plans int
	// samples come from all over the history, so that no query finds its answer in a cache.
	samples []*ledger.Event
	table   lab.Table
}

func (t *trial) measure(ctx context.Context) (err error) {
	t.table.Add("Measure", "Target", fmt.Sprint(t.plans, " plans"))
	t.samples, err = t.Fill(ctx, t.plans)
	// The store has no projections yet, so the first start is a rebuild.
	for _, step := range []func(context.Context) error{t.rebuild, t.coldStart, t.queries, t.evidence, t.wholeHistory} {
		if err == nil {
			err = step(ctx)
		}
	}
	return err
}

func (t *trial) rate(took time.Duration) string {
	return fmt.Sprintf("%.0f events/s", float64(3*t.plans)/took.Seconds())
}

func (t *trial) rebuild(ctx context.Context) error {
	r, err := t.Run(ctx, "status")
	if err == nil {
		t.table.Add("Rebuild", "30,000 events/s", fmt.Sprintf("%s; host %s", t.rate(r.Took), lab.PeakMemory(t.HostPID(ctx))))
	}
	return err
}

func (t *trial) coldStart(ctx context.Context) error {
	times, err := lab.Times(5, func(int) (time.Duration, error) {
		if _, err := t.Run(ctx, "stop"); err != nil {
			return 0, err
		}
		r, err := t.Run(ctx, "status")
		return r.Took, err
	})
	if err == nil {
		t.table.Add("Cold start, to the end of `status`", "500 ms, 100 MB",
			fmt.Sprintf("%.0f ms; host %s", times.Median(), lab.PeakMemory(t.HostPID(ctx))))
	}
	return err
}

func (t *trial) queries(ctx context.Context) error {
	const repeats = 21
	for _, line := range []string{
		"show ID", "status", "list", "list --key KEY", "list --state failed", "list --actor agent-1 --until TIME",
		"list --operation comment.add --state failed", "audit log KEY", "audit log --plan ID",
		"audit log --actor agent-1 --until TIME --limit 50", "audit log --state failed --limit 50",
	} {
		times, err := lab.Times(repeats, func(i int) (time.Duration, error) {
			e := t.samples[(i+1)*(len(t.samples)-1)/repeats]
			typed := strings.NewReplacer("ID", string(e.PlanID), "KEY", e.Plan.Key, "TIME", e.Time.Add(time.Minute).Format(time.RFC3339)).Replace(line)
			r, err := t.Run(ctx, strings.Fields(typed)...)
			if err == nil && r.Bytes < 100 {
				err = fmt.Errorf("%s found nothing", typed)
			}
			return r.Took, err
		})
		if err != nil {
			return err
		}
		t.table.Add("`"+line+"`", "25 ms", fmt.Sprintf("%.1f ms", times.Median()))
	}
	return nil
}

func (t *trial) wholeHistory(ctx context.Context) error {
	for _, c := range [][2]string{
		{"audit verify", "100,000 events/s"}, {"audit export", "constant memory"}, {"audit export --format csv", "constant memory"},
	} {
		r, err := t.Run(ctx, strings.Fields(c[0])...)
		if err != nil {
			return err
		}
		t.table.Add("`"+c[0]+"`", c[1], fmt.Sprintf("%s; %s", t.rate(r.Took), r.Memory))
	}
	return nil
}
