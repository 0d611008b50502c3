// Command writes times Jira writes through the built program, against the
// simulator on loopback: one comment, an append, a deep queue, a blocked one, and a triage.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/test/bench/lab"
)

// trial is one part's own ledger and site.
type trial struct {
	lab.Home
	site  *simulator.Server
	table *lab.Table
	plans int
}

func main() {
	program := flag.String("program", "bin/planledger", "the built program")
	only := flag.String("only", "comment,append,backlog,blocked,triage", "the parts to run")
	plans := flag.Int("plans", 100_000, "the plans in the deep queue; a tenth as many are blocked")
	flag.Parse()
	if err := run(*program, strings.Split(*only, ","), *plans); err != nil {
		log.Fatal(err)
	}
}

func run(program string, only []string, plans int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	table := lab.Table{{"Measure", "Result", "Target"}}
	for _, part := range []struct {
		name    string
		measure func(*trial, context.Context) error
	}{
		{"comment", (*trial).comment}, {"append", (*trial).kept}, {"backlog", (*trial).backlog}, {"blocked", (*trial).blocked},
		{"triage", (*trial).triage},
	} {
		if !slices.Contains(only, part.name) {
			continue
		}
		home, err := lab.NewHome(program)
		if err != nil {
			return err
		}
		site := simulator.Start(simulator.Options{NoRecord: true})
		err = part.measure(&trial{Home: home.WithJira(site), site: site, table: &table, plans: plans}, ctx)
		site.Close()
		if err = errors.Join(err, home.Close()); err != nil {
			return err
		}
	}
	return table.Print(os.Stdout)
}

// issues adds n issues to the site, and gives their keys.
func (t *trial) issues(n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = t.site.Add(simulator.Seed{Project: "ENG", Summary: "Checkout fails for some cards", Description: "It began with the last release."})
	}
	return keys
}
