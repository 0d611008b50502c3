// Command versus measures planledger beside River on PostgreSQL, and beside
// jr and jira-cli, in one run, taking turns. `make bench-peers` sets it up.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/test/bench/lab"
)

// contest is one run of the comparison.
type contest struct {
	ours  *ours
	river *river
	// program and jiraCLI are command-line programs, as jr is.
	program, jiraCLI, jr string
	// wait is about how long a row may wait for a rate limit.
	wait time.Duration

	rounds, jobs, history int
	table                 lab.Table
	settings              []string
}

func main() {
	c := &contest{river: &river{}, table: lab.Table{{"Measure", "planledger", "Peer", "Ratio", "Target"}}}
	programs := flag.String("programs", "", "the folder that holds planledger, poster and peers")
	only := flag.String("only", "triage,limits,rate,latency,cli,history,kill", "the parts to run")
	flag.StringVar(&c.river.bin, "postgres-bin", "", "PostgreSQL's programs")
	flag.StringVar(&c.river.dir, "postgres-dir", "", "the folder of the running server's socket and data")
	flag.StringVar(&c.jiraCLI, "jira-cli", "", "a built jira-cli")
	flag.StringVar(&c.jr, "jr", "", "a built jr, with its mcp and write tags")
	flag.DurationVar(&c.wait, "wait", 2*time.Minute, "cut the rate-limited rows to about this long; 17m gives 2,000 issues at 10 requests a second")
	flag.IntVar(&c.rounds, "rounds", 5, "how many turns each side has")
	flag.IntVar(&c.jobs, "jobs", 50_000, "the jobs in a round")
	flag.IntVar(&c.history, "history", 1_000_000, "the plans in the full ledger; a million take about 6 GB in TMPDIR")
	flag.Parse()
	c.program = filepath.Join(*programs, "planledger")
	c.ours = &ours{path: filepath.Join(*programs, "poster")}
	c.river.path = filepath.Join(*programs, "peers")
	if err := c.run(strings.Split(*only, ",")); err != nil {
		log.Fatal(err)
	}
}

func (c *contest) run(only []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var err error
	version := "not used"
	if c.river.bin != "" {
		version, err = c.river.sql(ctx, "SHOW server_version")
	}
	for _, part := range []struct {
		name    string
		measure func(context.Context) error
	}{
		{"triage", c.triage}, {"limits", c.limited}, {"cli", c.comment},
		{"rate", c.rate}, {"latency", c.latency}, {"history", c.withHistory}, {"kill", c.kill},
	} {
		if err == nil && slices.Contains(only, part.name) {
			err = part.measure(ctx)
		}
	}
	err = errors.Join(err, c.table.Print(os.Stdout))
	fmt.Printf("Medians of %d rounds, with their range. %d cores, %s, PostgreSQL %s.\n%s\n",
		c.rounds, runtime.NumCPU(), runtime.Version(), version, strings.Join(c.settings, "\n"))
	return err
}

// compare adds a row whose ratio is ours to theirs.
func (c *contest) compare(measure, format string, ours, theirs lab.Samples, target string) {
	c.table.Add(measure, ours.Spread(format), theirs.Spread(format), fmt.Sprintf("%.2f", ours.Median()/theirs.Median()), target)
}
