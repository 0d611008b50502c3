// Command erase times `audit erase` in a large ledger, solo and on three nodes. Each time is the whole command's:
// reading, choosing, rewriting, and the wait until every node has its projections again.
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
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/planledger/planledger/test/bench/lab"
	"github.com/planledger/planledger/test/cluster"
	"github.com/planledger/planledger/test/residue"
)

// targetPlans is the size for which there are targets.
const targetPlans = 100_000

type bench struct {
	program string
	plans   int
	table   lab.Table
}

func main() {
	b := bench{table: lab.Table{{"Ledger", "Erasure", "Seconds", "It said the ledger would be away for", "Target"}}}
	flag.StringVar(&b.program, "program", "bin/planledger", "the built `program`")
	flag.IntVar(&b.plans, "plans", targetPlans, "the plans in the ledger")
	ledgers := flag.String("ledgers", "solo,team", "the `ledgers` to measure")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	for name := range strings.SplitSeq(*ledgers, ",") {
		err = errors.Join(err, b.measure(ctx, name == "team"))
	}
	err = errors.Join(err, b.table.Print(os.Stdout))
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) measure(ctx context.Context, team bool) (err error) {
	home, err := lab.NewHome(b.program)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, home.Close()) }()
	if _, err := home.Fill(ctx, b.plans); err != nil {
		return err
	}
	l := ledgerAt{Program: home.Program, name: "Solo", dir: home.Dir, target: "30 s", settled: func(context.Context) error { return nil }}
	if team {
		dir := filepath.Join(home.Dir, "team")
		nodes, err := cluster.Start(ctx, cluster.Options{Program: home.Path, Dir: dir, Nodes: 3})
		if err != nil {
			return err
		}
		defer nodes.Close()
		l = ledgerAt{home.With(cluster.Env(nodes.Admin)), "Three nodes on one machine", dir, "90 s", nodes.AwaitHealthy}
		if _, err := l.RunAsPerson(ctx, lab.Reply{}, "team", "import"); err != nil {
			return err
		}
	}
	if _, err := l.Run(ctx, "status"); err != nil {
		return err
	}
	// Each made-up plan has the text of its number.
	if err := b.erase(ctx, l, "one plan, by its text", b.plans/2, "--contains", textOf(b.plans/2)); err != nil {
		return err
	}
	if err := b.erase(ctx, l, "all the rest, by age", b.plans/3, "--before", "1s"); err != nil {
		return err
	}
	_, err = l.Run(ctx, "audit", "verify")
	return err
}

// ledgerAt is a filled ledger, and the program that reaches it.
type ledgerAt struct {
	lab.Program
	name, dir, target string
	// settled waits for every node.
	settled func(context.Context) error
}

func textOf(plan int) string { return fmt.Sprintf("Build %d passed", plan) }

var estimate = regexp.MustCompile(`away\s+for\s+about\s+(\w+)`)

// erase checks that the text of one plan is in the ledger's files before, and in none after.
func (b *bench) erase(ctx context.Context, l ledgerAt, what string, plan int, args ...string) error {
	if files, err := residue.Find(l.dir, textOf(plan)); err != nil || len(files) == 0 {
		return errors.Join(err, errors.New("the text to erase is in no file"))
	}
	if err := l.settled(ctx); err != nil {
		return err
	}
	began := time.Now()
	ran, err := l.RunAsPerson(ctx, lab.Reply{}, append([]string{"audit", "erase", "--yes", "--reason", "Benchmark"}, args...)...)
	if err = errors.Join(err, l.settled(ctx)); err != nil {
		return err
	}
	took := time.Since(began)
	said := estimate.FindSubmatch(ran.Out)
	if files, err := residue.Find(l.dir, textOf(plan)); err != nil || len(files) > 0 || said == nil {
		return errors.Join(err, fmt.Errorf("the text is still in %v, after: %s", files, ran.Out))
	}
	if b.plans != targetPlans {
		l.target = ""
	}
	b.table.Add(fmt.Sprintf("%s, %d plans", l.name, b.plans), what, fmt.Sprintf("%.1f", took.Seconds()), string(said[1]), l.target)
	return nil
}
