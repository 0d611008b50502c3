package planner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
)

// draft is a step on its way to being a plan. The first error stops it.
type draft struct {
	ledger.Step
	// number counts from 1, as errors name steps.
	number    int
	driver    string
	connector ledger.Connector
	// stored says that the input comes from the ledger, and was not typed just now.
	stored bool
	// expanded says that the step is one of those that a request stands for.
	expanded bool
	// list, if set, gives the steps that the draft stands for, in place of its connector.
	list Lister
	// typedFile is what the input had in the place of its file's hash.
	typedFile string

	basis   ledger.Basis
	refs    []string
	subject string
	plan    *ledger.Plan
	err     error
}

// parse begins the draft of a step.
func (p Planner) parse(step ledger.Step) *draft {
	site, err := p.Drivers.Locate(step)
	if err != nil {
		return p.parseFor("", step, nil, err)
	}
	op, _ := site.Operation(step.Operation)
	step.Operation = op.Name
	connector, err := site.Open()
	return p.parseFor(site.Name, step, connector, err)
}

// parseAfter begins the draft of a retry or an undo, which goes to the old plan's site whatever the default one is.
func (p Planner) parseAfter(old *ledger.Plan, step ledger.Step) *draft {
	connector, err := p.Drivers.For(old)
	d := p.parseFor(old.Connector, step, connector, err)
	d.stored = true
	return d
}

// parseFor has a connector parse the step, unless err says why there is no connector.
func (p Planner) parseFor(driver string, step ledger.Step, connector ledger.Connector, err error) *draft {
	d := &draft{Step: step, driver: driver, connector: connector, err: err}
	if len(step.Input) > ledger.MaxInputBytes {
		d.err = ledger.Errorf(ledger.InputInvalid, "the input has %d bytes, and the limit is %d", len(step.Input), ledger.MaxInputBytes).
			WithHint("Shorten the input, or split it into several requests.")
	}
	switch {
	case d.err != nil:
	case d.Query == "":
		d.Intent, d.err = connector.Parse(d.Intent)
	case !d.expands():
		d.refuse("%s cannot be planned for the matches of a query", d.Operation)
	}
	// The policy is not known yet. But a refusal may quote the input, so it is masked.
	if d.err != nil {
		d.err = secret.MaskAll(p.Tokens.Under(nil), ledger.AsError(d.err))
	}
	return d
}

// site tells apart the connectors of a set's drafts.
type site struct{ driver, url string }

func (d *draft) site() site { return site{d.driver, d.connector.Site()} }

// resolve has each site's connector settle all of its steps at once, and derives their plans.
func (p Planner) resolve(ctx context.Context, drafts []*draft, bound map[string]ledger.Target, prepared client.Prepared) error {
	policy := prepared.Policy
	secrets := p.Tokens.Under(policy.Secrets)
	var sites []site
	onSite := map[site][]*draft{}
	for _, d := range drafts {
		// A retry sends the same text as its forerunner, so that a look knows either. An undo puts back exactly what was there.
		if d.err == nil && !d.stored {
			d.For = policy.Attribute(prepared.Caller)
			d.err = secrets.RefuseInStep(d.Step)
		}
		if d.err != nil {
			continue
		}
		if onSite[d.site()] == nil {
			sites = append(sites, d.site())
		}
		onSite[d.site()] = append(onSite[d.site()], d)
	}
	for _, at := range sites {
		own, inquiry := onSite[at], ledger.Inquiry{Bound: bound}
		for _, d := range own {
			inquiry.Steps = append(inquiry.Steps, d.Step)
		}
		c := own[0].connector
		inquiry.Scope = p.Ledger.Scope(c.Site(), policy.Fields)
		resolutions, err := c.Resolve(ctx, inquiry)
		if err != nil {
			return err
		}
		if len(resolutions) != len(own) {
			return fmt.Errorf("the %s connector gave %d answers for %d steps", at.driver, len(resolutions), len(own))
		}
		for i, d := range own {
			d.derive(resolutions[i], policy.Fields, secrets)
		}
	}
	p.storeFiles(ctx, drafts)
	return nil
}

func (d *draft) derive(r ledger.Resolution, fields []string, secrets *secret.Scanner) {
	d.basis, d.refs, d.subject, d.err = r.Basis, r.Refs, r.Subject, r.Err
	if d.basis.Intent, d.basis.For = d.Intent, d.For; d.err == nil {
		d.err = secrets.RefuseInBasis(d.basis)
	}
	if d.err != nil {
		return
	}
	derived, err := d.connector.Derive(d.basis, fields)
	if d.err = err; err == nil {
		d.err = secrets.RefuseInDerived(derived)
	}
	if d.err == nil {
		d.plan = &ledger.Plan{Connector: d.driver, Site: d.connector.Site(), Derivation: d.connector.Derivation(), Basis: d.basis, Derived: derived}
	}
}

// unchanged reports whether the step would change nothing.
func (d *draft) unchanged() bool { return ledger.CodeOf(d.err) == ledger.NoChange }

// refuse stops the draft, unless it has already been stopped by a fault.
func (d *draft) refuse(format string, args ...any) {
	if d.err == nil || d.unchanged() {
		d.err = ledger.Errorf(ledger.InputInvalid, format, args...)
	}
}

// maxStepHints is how many of its steps' own hints the refusal of a set repeats.
const maxStepHints = 3

// problems lists every fault of the drafts, each with its step and line.
func problems(drafts []*draft) error {
	var all ledger.Problems
	hints := []string{"Nothing was planned. Correct these steps, and run the same command again."}
	for _, d := range drafts {
		if d.unchanged() {
			continue
		}
		// These are nobody's mistake, and their own hint says what to do.
		if ledger.Outage(d.err) {
			return d.err
		}
		// Some cures lie outside the steps, such as a change of policy.
		if e := ledger.AsError(d.err); e != nil && len(hints) <= maxStepHints {
			own := strings.TrimPrefix(e.Hint, "Nothing was planned. ")
			if own != "" && own != string(hint.CorrectInput) && !slices.Contains(hints, own) {
				hints = append(hints, own)
			}
		}
		from := len(all)
		all.Merge(d.err)
		for i := range all[from:] {
			problem := &all[from+i]
			problem.Step, problem.Line = d.number, d.Line
			if d.expanded && d.Key != "" && !strings.Contains(problem.Message, d.Key) {
				problem.Message += " (for " + d.Key + ")"
			}
		}
	}
	return all.Err(strings.Join(hints, " "))
}
