package jira_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/planledger/planledger/connectors/conformance"
	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira"
	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/applier"
	"github.com/planledger/planledger/ledger/planner"
	"github.com/planledger/planledger/test/hosttest"
)

var (
	cloud      = simulator.Options{}
	dataCenter = simulator.Options{Deployment: simulator.DataCenter, ContextPath: "/jira"}
)

// sites are both kinds of Jira, each also with every assumption about it turned over.
func sites() map[string]simulator.Options {
	contrary := func(o simulator.Options) simulator.Options { o.Contrary = true; return o }
	return map[string]simulator.Options{
		"cloud": cloud, "cloud contrary": contrary(cloud), "data center": dataCenter, "data center contrary": contrary(dataCenter),
	}
}

var customFields = []string{
	"Story Points", "Start date", "Severity", "Platforms", "Region", "Reviewer", "Approvers", "Acceptance Criteria", "Root Cause",
	"Deployed At", "customfield_10038", "Tags", "Team", "Sprint", "Owning Group",
}

// startSite serves a simulator. Every request that a Cloud site gets is held to Atlassian's spec.
func startSite(t *testing.T, options simulator.Options) *simulator.Server {
	t.Helper()
	sim := simulator.Start(options)
	sim.Faults.SetLogging(true)
	t.Cleanup(func() {
		sim.Close()
		checkNeverSent(t, sim.Faults.Log(fault.Match{}))
		if options.Deployment == simulator.Cloud {
			checkAgainstSpec(t, sim.Faults.Log(fault.Match{}))
		}
	})
	return sim
}

func configFor(sim *simulator.Server) jira.Config {
	return jira.Config{
		BaseURL: sim.URL, Email: sim.Email, Token: simulator.Token, Projects: []string{"eng", "OPS", "HELP"},
		GatewayURL: sim.GatewayURL, Backoff: time.Millisecond,
	}
}

func connect(t *testing.T, cfg jira.Config) *jira.Connector {
	t.Helper()
	c, err := jira.New(cfg)
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

func driverOf(c *jira.Connector) ledger.Driver {
	return ledger.Driver{Name: jira.Name, Operations: jira.Operations(), Open: func() (ledger.Connector, error) { return c, nil }}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// do reads "operation [KEY] {input}".
func do(line string) ledger.Intent {
	head, input, _ := strings.Cut(line, " {")
	operation, key, _ := strings.Cut(head, " ")
	return ledger.Intent{Operation: operation, Key: key, Input: ledger.JSON("{" + input)}
}

// bench is a simulated site, a ledger, and a planner and an applier that share no connector, as two processes would not.
type bench struct {
	*testing.T
	sim             *simulator.Server
	cloud, contrary bool
	host            *hosttest.Host
	jira            *jira.Connector
	planner         planner.Planner
	applier         *applier.Applier
}

func newBench(t *testing.T, options simulator.Options) *bench {
	t.Helper()
	b := &bench{T: t, sim: startSite(t, options), cloud: options.Deployment == simulator.Cloud, contrary: options.Contrary, host: hosttest.Start(t)}
	b.allow(customFields...)
	b.signIn(func(*jira.Config) {})
	return b
}

func onSites(t *testing.T, test func(*bench)) {
	t.Helper()
	t.Parallel()
	for name, options := range sites() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newBench(t, options))
		})
	}
}

func (b *bench) allow(fields ...string) {
	_, err := b.host.Do(b.Context(), ledger.Command{SetPolicy: &ledger.Policy{Fields: fields}})
	must(b.T, err)
}

func (b *bench) signIn(edit func(*jira.Config)) {
	cfg := configFor(b.sim)
	edit(&cfg)
	b.jira = connect(b.T, cfg)
	b.planner = planner.Planner{Ledger: b.host.Client, Drivers: ledger.Drivers{driverOf(b.jira)}, Open: conformance.OpenFile}
	b.applyAs(cfg)
}

func (b *bench) applyAs(cfg jira.Config) {
	a := applier.New(applier.Config{Ledger: b.host.Client, Drivers: ledger.Drivers{driverOf(connect(b.T, cfg))}, LockDir: b.host.Home})
	b.Cleanup(func() { a.Close() })
	b.applier = a
}

func (b *bench) tryPlan(line string) (planner.Result, error) {
	return b.planner.Plan(b.Context(), do(line), ledger.Terms{})
}

func (b *bench) plan(line string) planner.Result {
	b.Helper()
	result, err := b.tryPlan(line)
	must(b.T, err)
	return result
}

func (b *bench) tryApply(p planner.Result) (*ledger.Record, error) {
	_, err := b.applier.Apply(b.Context(), p.Record.ID)
	return b.record(p.Record.ID), err
}

func (b *bench) record(id ledger.ID) *ledger.Record {
	brief, err := b.host.Brief(b.Context(), id)
	must(b.T, err)
	return brief.Record
}

// apply applies a plan, which must verify.
func (b *bench) apply(p planner.Result) *ledger.Record {
	b.Helper()
	r, err := b.tryApply(p)
	if must(b.T, err); !r.Receipt.Verified {
		b.Fatalf("the write was not verified: %s", ledger.MustJSON(r.Receipt))
	}
	return r
}

func (b *bench) run(line string) *ledger.Record {
	b.Helper()
	return b.apply(b.plan(line))
}

// tryPlanSet reads steps as [do] does, each after an optional "name=".
func (b *bench) tryPlanSet(lines ...string) (planner.Result, error) {
	var steps []ledger.Step
	for _, line := range lines {
		name := ""
		if word, _, _ := strings.Cut(line, " "); strings.Contains(word, "=") {
			name, line, _ = strings.Cut(line, "=")
		}
		steps = append(steps, ledger.Step{Name: name, Intent: do(line)})
	}
	return b.planner.PlanSet(b.Context(), steps, ledger.Terms{})
}

func (b *bench) applySet(p planner.Result, err error) []*ledger.Record {
	b.Helper()
	must(b.T, err)
	if p.Record.Set == nil {
		return []*ledger.Record{b.apply(p)}
	}
	must(b.T, b.applier.ApplySet(b.Context(), p.Record.ID, func(int, int) {}))
	steps, err := b.host.Steps(b.Context(), p.Record.ID)
	must(b.T, err)
	for _, r := range steps {
		if r.Receipt == nil || !r.Receipt.Verified {
			b.Fatalf("a step was not applied and verified: %s", ledger.MustJSON(r))
		}
	}
	return steps
}

func (b *bench) tryUndo(ids ...ledger.ID) (planner.Result, error) {
	return b.planner.Undo(b.Context(), ids, ledger.Terms{})
}

// refused checks an error's code, and that its message has all the words.
func (b *bench) refused(err error, code ledger.Code, words ...string) {
	b.Helper()
	if ledger.CodeOf(err) != code || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(err.Error(), w) }) {
		b.Errorf("got the error %v, want %s with %q", err, cmp.Or(code, "none"), words)
	}
}

func (b *bench) equal(what string, got, want string) {
	b.Helper()
	if got != want {
		b.Errorf("%s is %s, want %s", what, got, want)
	}
}

func jsonOf[T any](v T) string { return string(ledger.MustJSON(v)) }

// requests counts the requests that a function makes.
func (b *bench) requests(f func()) int {
	before := b.sim.Faults.Counts().Requests
	f()
	return b.sim.Faults.Counts().Requests - before
}

// lose applies a plan whose request meets a fault, and then looks for it from another process, once it has settled.
func (b *bench) lose(p planner.Result, kind fault.Kind, meanwhile func()) *ledger.Record {
	b.Helper()
	b.sim.Faults.Choose(func(r fault.Request) fault.Fault {
		if !r.Write {
			return fault.Fault{}
		}
		b.sim.Faults.Add(fault.Rule{Match: fault.Reads(), Times: fault.Always, Fault: fault.Fault{Kind: fault.FailBefore}})
		return fault.Fault{Kind: kind}
	})
	_, err := b.tryApply(p)
	b.refused(err, ledger.WriteUncertain)
	b.sim.Faults.Heal()
	meanwhile()
	b.host.Advance(ledger.DefaultClaim + ledger.DefaultSettle + time.Second)
	b.applyAs(configFor(b.sim))
	_, _ = b.applier.Reconcile(b.Context(), p.Record.ID) // the record tells what came of it
	return b.record(p.Record.ID)
}
