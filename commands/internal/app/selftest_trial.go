package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/applier"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/ledger/planner"
	"github.com/planledger/planledger/ledger/solo"
)

// trial is one site's self-test. [connectors.Trial] describes its methods.
type trial struct {
	app     *App
	site    *site
	outcome *SelfTested
	made    func(what string)

	// home and scratch are the throwaway ledger, which starts with the first plan.
	home    string
	scratch *client.Client
}

func (t *trial) Note(check connectors.TrialCheck) {
	checks := &t.outcome.Checks
	if i := slices.IndexFunc(*checks, func(c connectors.TrialCheck) bool { return c.Name == check.Name }); i >= 0 {
		(*checks)[i] = check
	} else {
		*checks = append(*checks, check)
	}
}

func (t *trial) Made(what string) {
	t.outcome.Left = append(t.outcome.Left, what)
	t.made(what)
}

func (t *trial) Closed(what string) {
	t.outcome.Left = slices.DeleteFunc(t.outcome.Left, func(left string) bool { return left == what })
	t.outcome.Closed = append(t.outcome.Closed, what)
}

func (t *trial) Plan(ctx context.Context, c ledger.Connector, intent ledger.Intent) (ledger.ID, error) {
	if t.site.Driver.SelfTest.Writes == nil {
		return "", ledger.Errorf(ledger.OperationNotAllowed, "the self-test of %s said that it only reads", t.site.Driver.Title)
	}
	if err := t.start(ctx); err != nil {
		return "", err
	}
	p := planner.Planner{Ledger: t.scratch, Drivers: t.drivers(c), Tokens: t.app.Sites.knownTokens, Open: t.app.Planning.openFile}
	made, err := p.Plan(ctx, intent, ledger.Terms{Reason: "planledger selftest"})
	switch {
	case err != nil:
		return "", err
	case made.Record.Set != nil:
		return "", ledger.Errorf(ledger.InputInvalid, "a self-test plans single writes, and this %s is a change set", intent.Operation)
	}
	return made.Record.ID, t.permit(ctx, made.Record)
}

func (t *trial) Apply(ctx context.Context, c ledger.Connector, id ledger.ID) (*ledger.Receipt, error) {
	brief, err := t.scratch.Brief(ctx, id)
	if err == nil {
		err = t.permit(ctx, brief.Record)
	}
	if err != nil {
		return nil, err
	}
	ap := applier.New(applier.Config{Ledger: t.scratch, Drivers: t.drivers(c), Tokens: t.app.Sites.knownTokens})
	defer ap.Close()
	done, err := ap.ApplyBrief(ctx, brief)
	switch r := done.Record; {
	case r != nil && r.State == ledger.Applied:
		return r.Receipt, err
	case r != nil && r.State == ledger.Uncertain:
		// The verdict only frees the target, and is thrown away with the ledger.
		_, unresolved := ap.Resolve(context.WithoutCancel(ctx), id, true, "", "")
		err = errors.Join(err, unresolved)
	}
	return nil, err
}

func (t *trial) drivers(c ledger.Connector) ledger.Drivers {
	d := t.site.Driver
	return ledger.Drivers{{
		Name: d.Name, Operations: d.Operations, Site: d.Word, URL: c.Site(), Open: func() (ledger.Connector, error) { return c, nil },
	}}
}

// permit asks the real ledger, each time, so that a pause stops a test that is under way.
func (t *trial) permit(ctx context.Context, r *ledger.Record) error {
	rules, err := t.app.inForce(ctx)
	if err != nil {
		return err
	}
	write := r.Case()
	write.Actor = rules.Caller.Name
	if ruling := rules.Policy.Judge(write); ruling.Effect == ledger.Deny {
		return ledger.Errorf(ledger.PolicyDenied, "policy denies this %s, by the rule %q", r.Operation, ruling.Rule).
			WithHint("Test in a project where `planledger policy show` allows it.").WithDetails(ledger.Details{Rule: ruling.Rule})
	}
	return nil
}

// inForce gives the real ledger's policy and caller, if that ledger lets this caller write at all.
func (a *App) inForce(ctx context.Context) (client.Prepared, error) {
	status, err := a.Queries.Status(ctx)
	switch {
	case err != nil:
		return client.Prepared{}, err
	case status.Sealed:
		return client.Prepared{}, ledger.Errorf(ledger.LedgerSealed, "this ledger has moved to a team, whose rules a self-test must obey").
			WithHint("Set %s to your credentials file.", settings.TeamVar)
	case status.Paused:
		return client.Prepared{}, ledger.Errorf(ledger.LedgerPaused, "the ledger is paused, so a self-test may not write").
			WithNext(hint.AskToResume)
	}
	prepared, err := a.Connection.prepare(ctx)
	if err != nil {
		return prepared, err
	}
	return prepared, prepared.Caller.Require("run a self-test", ledger.PlannerRole)
}

func (t *trial) start(ctx context.Context) error {
	if t.scratch != nil {
		return nil
	}
	policy, err := t.app.Connection.Policy(ctx)
	if err != nil {
		return err
	}
	host, err := t.app.Connection.hostCommand()
	if err != nil {
		return err
	}
	if t.home, err = os.MkdirTemp("", "planledger-selftest-"); err != nil {
		return fmt.Errorf("making a folder for the throwaway ledger: %w", err)
	}
	t.scratch = solo.Connect(solo.Options{Home: t.home, Person: true, HostCommand: host})
	// The rules stay with the real ledger: see permit.
	_, err = t.scratch.Do(ctx, ledger.Command{SetPolicy: &ledger.Policy{
		Fields: policy.Fields, Watch: policy.Watch, Automation: policy.Automation, Secrets: policy.Secrets, Files: policy.Files,
	}})
	return err
}

func (t *trial) close() error {
	if t.scratch == nil {
		return nil
	}
	t.scratch.Close()
	return errors.Join(solo.Stop(context.Background(), t.home), os.RemoveAll(t.home))
}
