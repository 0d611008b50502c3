// Command chaos runs the built program, as real processes, under a seeded
// schedule of faults, and has package judge compare the ledger's word with what
// the simulators stored. It runs on Linux.
//
// Its parts are the run under faults, the mutants that show that the judge can
// fail, the run against a rate limit, kills during erasures, and a team's upgrade from the last release.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

// options are a run's size and shape.
type options struct {
	program    string
	deployment string
	seed       uint64
	plans      int
	appliers   int
	// faults is how many of each kind must fire.
	faults     int
	dataCenter bool
	contrary   bool
	// only, if set, lists the kinds of fault that the schedule may have.
	only []kind
	keep bool
}

func main() {
	var o options
	flag.StringVar(&o.program, "program", "", "the built `program`; by default it is built afresh")
	flag.StringVar(&o.deployment, "ledger", "solo", "how the ledger runs: "+strings.Join(slices.Sorted(maps.Keys(deployments())), " or "))
	flag.Uint64Var(&o.seed, "seed", 0, "repeat this schedule; by default a new one is drawn")
	flag.IntVar(&o.plans, "plans", 10_000, "the number of plans")
	flag.IntVar(&o.appliers, "appliers", 4, "the number of applier processes")
	flag.IntVar(&o.faults, "faults", 20, "how many faults of each kind must fire")
	flag.BoolVar(&o.dataCenter, "data-center", false, "simulate Jira Data Center, not Cloud")
	flag.BoolVar(&o.contrary, "contrary", false, "turn around all that the simulators assume")
	flag.BoolVar(&o.keep, "keep", false, "keep the logs and events of a run that passes, too")
	only := flag.String("only", "", "schedule only these `kinds` of fault, with commas")
	parts := flag.String("parts", "faults,mutants,rate,erasure", "the `parts` to run")
	perSecond := flag.Int("rate", 10, "the requests a second that the rate part allows")
	flag.Parse()
	for o.seed == 0 {
		o.seed = rand.Uint64N(1e9)
	}
	for name := range strings.FieldsFuncSeq(*only, func(r rune) bool { return r == ',' }) {
		o.only = append(o.only, kind(name))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	if o.deployment == "team" {
		if ran, err := isolate(ctx); err != nil {
			log.Fatal(err)
		} else if ran {
			return
		}
	}
	err := runParts(ctx, o, strings.Split(*parts, ","), *perSecond)
	stop()
	if err != nil {
		fmt.Fprintf(os.Stderr, "\nFAIL: %v\nRepeat the schedule with -seed %d\n", err, o.seed)
		os.Exit(1)
	}
}

func runParts(ctx context.Context, o options, parts []string, perSecond int) error {
	if deployments()[o.deployment] == nil {
		return fmt.Errorf("there is no ledger %q", o.deployment)
	}
	dir, err := os.MkdirTemp("", "planledger-chaos-bin")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if o.program, err = programIn(ctx, dir, o.program); err != nil {
		return err
	}
	for _, part := range parts {
		var failure error
		switch part {
		case "faults":
			failure = runFaults(ctx, o)
		case "mutants":
			failure = runMutants(ctx, o, dir)
		case "rate":
			failure = runRate(ctx, o, perSecond)
		case "upgrade":
			failure = runUpgrade(ctx, o, dir)
		case "erasure":
			failure = runErasure(ctx, o, "")
		case "erasure-upgrade":
			var released string
			if released, failure = buildCommit(ctx, dir, releasedCommit); failure == nil {
				failure = runErasure(ctx, o, released)
			}
		default:
			failure = errors.New("the parts are faults, mutants, rate, erasure, upgrade and erasure-upgrade")
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", part, failure))
		}
	}
	return err
}
