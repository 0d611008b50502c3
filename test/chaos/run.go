package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/applier"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/ledger/planner"
	"github.com/planledger/planledger/test/chaos/judge"
)

// run is one ledger, its appliers, the simulators, and the tasks between them.
// Appliers and hosts are processes of the program. Planning is the program's
// own package, called from here: a process for each plan would take most of the run.
type run struct {
	options
	dir     string
	sites   *sites
	ledger  deployment
	planner planner.Planner
	person  *client.Client
	fleet   fleet

	colleague *colleague
	user      *user

	tasks []*task
	byKey map[string]*task
	// front is the latest task whose write has reached a site.
	front atomic.Int64

	kinds        []kind
	readFaults   chan fault.Fault
	ledgerFaults chan *task
	striking     sync.WaitGroup

	mu       sync.Mutex
	counts   map[kind]int
	droppers int
	// mishaps are what went wrong that is not for the judge, such as an applier that crashed.
	mishaps []error
}

// within gives body a fresh run. It keeps the run's logs if anything fails.
func within(ctx context.Context, o options, body func(context.Context, *run) error) (err error) {
	r := &run{options: o, ledger: deployments()[o.deployment](), counts: map[kind]int{}, byKey: map[string]*task{}}
	if r.dir, err = os.MkdirTemp("", "planledger-chaos"); err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, r.ledger.stop()); err != nil || o.keep {
			fmt.Println("Logs and events are in", r.dir)
		} else {
			err = os.RemoveAll(r.dir)
		}
	}()
	if err := r.ledger.start(ctx, o.program, r.dir, o.plans); err != nil {
		return err
	}
	r.sites = startSites(o)
	defer r.sites.close()
	r.colleague, r.user = &colleague{sites: r.sites, used: map[[2]string]int{}}, newUser(r)
	r.planner = planner.Planner{Ledger: r.ledger.connect(asPlanner), Drivers: r.sites.drivers(), Open: openFile}
	r.person = r.ledger.connect(asPerson)
	defer r.planner.Ledger.Close()
	defer r.person.Close()

	// A run that hangs has found something too.
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute+time.Duration(o.plans)*200*time.Millisecond+time.Duration(o.faults*len(r.ledger.faults()))*30*time.Second)
	defer r.fleet.running.Wait()
	defer cancel()
	return body(ctx, r)
}

// underFaults makes the plans, applies them under the schedule, and judges.
func (r *run) underFaults(ctx context.Context) (_ *judge.Verdict, err error) {
	if name, found := uncovered(); found {
		return nil, fmt.Errorf("the workload has no recipe for %s", name)
	}
	random := rand.New(rand.NewPCG(r.seed, 0))
	r.tasks = newTasks(r.sites, recipes(), r.plans, random)
	if r.kinds, err = schedule(r.tasks, r.options, r.ledger.faults(), random); err != nil {
		return nil, err
	}
	if err := r.layGroundwork(ctx); err != nil {
		return nil, fmt.Errorf("laying the groundwork: %w", err)
	}
	policy := &ledger.Policy{Claim: ledger.Duration(claimTime), Settle: ledger.Duration(settleTime)}
	if err := do(ctx, r.person, ledger.Command{SetPolicy: policy}); err != nil {
		return nil, err
	}
	for _, t := range r.tasks {
		r.byKey[t.Key] = t
	}
	r.readFaults, r.ledgerFaults = make(chan fault.Fault, len(r.tasks)), make(chan *task, len(r.tasks))
	r.startFleet(ctx)
	if err := r.storm(ctx); err != nil {
		return nil, err
	}
	r.fleet.retire()
	if err := r.windUp(ctx); err != nil {
		return nil, err
	}
	return r.judge(ctx)
}

// storm lasts until all is planned, the appliers and the user have done what they can, and every fault is over.
func (r *run) storm(ctx context.Context) error {
	var mu sync.RWMutex
	calm := false
	for _, in := range r.sites.injectors() {
		in.Choose(func(request fault.Request) fault.Fault {
			if request.Header.Get("User-Agent") == ownAgent {
				return fault.Fault{}
			}
			r.sites.noteRead(request)
			mu.RLock()
			defer mu.RUnlock()
			if calm {
				return fault.Fault{}
			}
			return r.strike(ctx, request)
		})
	}
	r.striking.Go(func() { r.faultLedger(ctx) })
	var quiet atomic.Bool
	g, busy := errgroup.WithContext(ctx)
	g.Go(func() error { return r.user.attend(busy, &quiet) })
	g.Go(func() error {
		defer quiet.Store(true)
		if err := r.planAll(busy); err != nil {
			return err
		}
		return r.awaitQuiet(busy)
	})
	err := g.Wait()
	mu.Lock()
	calm = true
	mu.Unlock()
	close(r.ledgerFaults)
	r.striking.Wait()
	for _, in := range r.sites.injectors() {
		in.Settle()
	}
	return err
}

func (r *run) ownApplier() *applier.Applier {
	return applier.New(applier.Config{Ledger: r.ledger.connect(asApplier), Drivers: r.planner.Drivers})
}

func (r *run) fired(k kind) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts[k]++
}

func (r *run) mishap(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.mishaps = append(r.mishaps, err)
}

func (r *run) reached(index int) {
	for front := r.front.Load(); int64(index) > front && !r.front.CompareAndSwap(front, int64(index)); {
		front = r.front.Load()
	}
}

func do(ctx context.Context, c *client.Client, cmd ledger.Command) error {
	cmd.ID = ledger.NewID(time.Now())
	return retryOutages(ctx, func() error {
		_, err := c.Do(ctx, cmd)
		return err
	})
}

func group(ctx context.Context, limit int) (*errgroup.Group, context.Context) {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(limit)
	return g, ctx
}
