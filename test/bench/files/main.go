// Command files sends a large attachment through a team of three nodes, loses Jira's reply, and measures each client's
// memory. The planner and the applier are different members, and the file is overwritten between them.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/planledger/planledger/commands"
	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/bench/lab"
	"github.com/planledger/planledger/test/cluster"
)

func main() {
	program := flag.String("program", "bin/planledger", "the built `program`")
	megabytes := flag.Int("mb", 100, "the file's size")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *program, *megabytes<<20)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

// logOf is text, which costs the planner more than other bytes do, since it is searched for secrets.
func logOf(size int) []byte {
	random, text := rand.New(rand.NewPCG(1, 2)), make([]byte, 0, size+200)
	for len(text) < size {
		text = fmt.Appendf(text, "2026-03-01T10:%02d:%02dZ INFO request %016x for /orders/%d took %d ms\n",
			random.IntN(60), random.IntN(60), random.Uint64(), random.IntN(1e6), random.IntN(900))
	}
	return text[:size]
}

func run(ctx context.Context, program string, size int) (err error) {
	home, err := lab.NewHome(program)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, home.Close()) }()
	site := simulator.Start(simulator.Options{})
	defer site.Close()
	team, err := cluster.Start(ctx, cluster.Options{Program: home.Path, Dir: filepath.Join(home.Dir, "team"), Nodes: 3})
	if err != nil {
		return err
	}
	defer team.Close()
	work, content := filepath.Join(home.Dir, "work"), logOf(size)
	planner, plannerErr := team.Add(ctx, "planner", ledger.PlannerRole)
	applier, applierErr := team.Add(ctx, "applier", ledger.ApplierRole)
	path := filepath.Join(work, "server.log")
	if err := errors.Join(plannerErr, applierErr, os.Mkdir(work, 0o700), os.WriteFile(path, content, 0o600)); err != nil {
		return err
	}

	table := lab.Table{{fmt.Sprintf("A log of %d MB, on three nodes", size>>20), "Time", "Peak memory", "Target"}}
	measure := func(row, member string, args ...string) (commands.Result, error) {
		p := home.WithJira(site).With(cluster.Env(member), "PLANLEDGER_HOME="+filepath.Join(home.Dir, "member"))
		p.WorkDir = work
		result, ran, err := lab.RunJSON[commands.Result](ctx, p, args...)
		table.Add(row, fmt.Sprintf("%.1f s", ran.Took.Seconds()), ran.Memory.String(), "at most 100 MB")
		return result, err
	}
	planned, err := measure("Plan: hash, scan and store", planner,
		"jira", "write-plan", "--operation", "attachment.add", "--key", "ENG-1", "--set", "file=server.log")
	if err := errors.Join(err, os.WriteFile(path, []byte("changed after planning"), 0o600)); err != nil {
		return err
	}
	site.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.LoseReply})
	applied, err := measure("Apply: fetch, send, lose the reply, and look", applier, "apply", string(planned.PlanID))
	if err != nil {
		return err
	}
	stored := site.Issue("ENG-1").Attachments
	if len(stored) != 1 || !bytes.Equal(stored[0].Content, content) || applied.JudgedBy != ledger.ByState {
		return fmt.Errorf("want one attachment with the planned bytes, found by looking; got %d, and %s", len(stored), ledger.MustJSON(applied))
	}
	if _, err := measure("Download", planner, "jira", "download", "ENG-1", "--confirm"); err != nil {
		return err
	}
	for i, node := range team.Nodes {
		table.Add(fmt.Sprint("Node ", i+1), "", lab.PeakMemory(node.Process().Pid).String(), "")
	}
	return table.Print(os.Stdout)
}
