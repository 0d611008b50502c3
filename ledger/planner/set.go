package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
)

// PlanSet plans a change set: all of its steps, or none.
func (p Planner) PlanSet(ctx context.Context, steps []ledger.Step, terms ledger.Terms) (Result, error) {
	drafts := make([]*draft, len(steps))
	for i, step := range steps {
		drafts[i] = p.parse(p.Drivers.OnUsualSite(step, terms.Site))
	}
	if err := p.checkUsualSite(steps, terms.Site); err != nil {
		return Result{}, err
	}
	return p.planSet(ctx, drafts, terms)
}

func (p Planner) planSet(ctx context.Context, drafts []*draft, terms ledger.Terms) (Result, error) {
	if err := checkSet(drafts, terms); err != nil {
		return Result{}, err
	}
	o := &order{drafts: drafts, terms: terms, set: true}
	return p.fill(ctx, o, func() (Result, error) { return p.finishSet(ctx, o) })
}

func (p Planner) finishSet(ctx context.Context, o *order) (Result, error) {
	drafts := o.drafts
	p.checkRefs(drafts)
	checkOverlap(drafts, o.terms)
	if err := problems(drafts); err != nil {
		return Result{}, err
	}

	skipped := o.notes
	drafts = slices.DeleteFunc(drafts, func(d *draft) bool {
		if d.unchanged() {
			skipped = append(skipped, fmt.Sprintf("step %d: %s", d.number, ledger.AsError(d.err).Message))
		}
		return d.unchanged()
	})
	if len(drafts) == 0 {
		return Result{}, ledger.Errorf(ledger.NoChange, "%s", listed("no step of the set would change anything", o.notes)).
			WithHint("Nothing is left to do.")
	}
	return p.createSet(ctx, o, drafts, skipped)
}

// checkUsualSite refuses a site that can take none of the steps, which would all go elsewhere unnoticed.
func (p Planner) checkUsualSite(steps []ledger.Step, name string) error {
	if name == "" {
		return nil
	}
	usual, err := p.Drivers.Called(name)
	if err != nil {
		return err
	}
	for _, step := range steps {
		if _, found := usual.Operation(step.Operation); found {
			return nil
		}
	}
	return ledger.Errorf(ledger.InputInvalid, "the site %s has none of the steps' operations", usual.SiteName()).
		WithHint("Name the site that the steps are for, or none.")
}

// checkSet numbers the drafts of a set, and lists their faults.
func checkSet(drafts []*draft, terms ledger.Terms) error {
	if err := terms.Validate(); err != nil {
		return err
	}
	if len(drafts) == 0 || len(drafts) > ledger.MaxSetSteps {
		return ledger.Errorf(ledger.InputInvalid, "a change set has 1 to %d steps, and this has %d", ledger.MaxSetSteps, len(drafts)).
			WithHint("Split a larger one into several sets.")
	}
	for i, d := range drafts {
		d.number = i + 1
	}
	checkNames(drafts)
	return problems(drafts)
}

// checkNames refuses a step that has the name of an earlier one.
func checkNames(drafts []*draft) {
	named := map[string]int{}
	for _, d := range drafts {
		if first, taken := named[d.Name]; taken {
			d.refuse("step %d has the id %q too", first, d.Name)
		} else if d.Name != "" {
			named[d.Name] = d.number
		}
	}
}

// askedOf identifies a set by its steps, their names and their sites.
func askedOf(drafts []*draft) string {
	intents := make([]ledger.Intent, len(drafts))
	var context strings.Builder
	for i, d := range drafts {
		intents[i] = d.Intent
		fmt.Fprintf(&context, "%s %q ", d.connector.Site(), d.Name)
		if d.Query != "" || len(d.Follows) > 0 {
			fmt.Fprintf(&context, "%q %q ", d.Query, d.Follows)
		}
	}
	return ledger.Asked(context.String(), intents...)
}

// checkRefs lets "@name" stand only for what an earlier step creates on the same site.
func (p Planner) checkRefs(drafts []*draft) {
	earlier := map[string]*draft{}
	for _, d := range drafts {
		for _, ref := range d.refs {
			switch creator := earlier[ref]; {
			case creator == nil:
				d.refuse("%s is not the id of an earlier step", ref)
			case creator.site() != d.site():
				// This replaces the connector's own complaint, since it was not shown the other site's steps.
				d.err = ledger.Errorf(ledger.InputInvalid, "%s is made on the site %s, and this step is for the site %s",
					ref, p.Drivers.NameOf(creator.site().url), p.Drivers.NameOf(d.site().url))
			case creator.err == nil && !creator.plan.Facts.Creates && creator.plan.Facts.File == "", creator.unchanged():
				d.refuse("%s is step %d, which creates nothing", ref, creator.number)
			}
		}
		for _, name := range d.Follows {
			switch first := earlier["@"+name]; {
			case first == nil:
				d.refuse("%s is not the id of an earlier step", name)
			case !first.unchanged(): // one that is skipped has nothing left to wait for
				d.refs = append(d.refs, "@"+name)
			}
		}
		if d.Name != "" {
			earlier["@"+d.Name] = d
		}
	}
}

// checkOverlap refuses steps that would undo or repeat one another. Each was
// resolved against the remote as it is now, not as an earlier step will leave it.
func checkOverlap(drafts []*draft, terms ledger.Terms) {
	type field struct {
		site
		target, name string
	}
	writer, equal := map[field]*draft{}, map[string]*draft{}
	for _, d := range drafts {
		if d.err == nil && !terms.AllowDuplicate {
			fingerprint := d.plan.Fingerprint(nil)
			if first := equal[fingerprint]; first != nil {
				d.err = ledger.Errorf(ledger.Duplicate, "it is the same write as step %d; to make both, add %s",
					first.number, hint.AllowDuplicateFlag)
				continue
			}
			equal[fingerprint] = d
		}
		if (d.err != nil && !d.unchanged()) || len(d.basis.Targets) == 0 {
			continue
		}
		if at := (field{site: d.site(), name: d.subject}); d.subject != "" {
			if first := writer[at]; first != nil && (d.plan == nil || d.Operation == first.Operation) {
				d.refuse("step %d also changes %s: keep one of the two steps", first.number, d.subject)
				continue
			} else if d.plan != nil {
				writer[at] = d
			}
		}
		target := d.basis.Targets[0]
		for _, name := range d.fields() {
			at := field{d.site(), target.ID, name}
			switch first := writer[at]; {
			case first != nil && (d.plan == nil || slices.Contains(d.plan.Facts.Replaces, name)):
				d.refuse("step %d also changes the %s of %s: make them one step", first.number, name, d.Key)
			case d.plan != nil:
				writer[at] = d
			}
		}
	}
}

// fields lists the fields of its target that the step changes, or would.
func (d *draft) fields() []string {
	var names []string
	if d.plan != nil {
		names = slices.Clone(d.plan.Facts.Replaces)
	}
	for name := range d.basis.Before {
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// createSet makes the steps, which stay inert until the set is closed.
func (p Planner) createSet(ctx context.Context, o *order, drafts []*draft, skipped []string) (Result, error) {
	if same, err := p.sameSet(ctx, o.prepared.Unbegun, drafts); err != nil {
		return Result{}, err
	} else if same {
		return p.existing(ctx, o.prepared.Unbegun, o.terms)
	}
	set := ledger.CloseSet{SetID: ledger.NewID(time.Now()), Set: ledger.Set{Skipped: skipped}, Terms: o.terms, Asked: o.asked}
	creates := stepCommands(drafts, &set, o.prepared.Position)

	// One step that needs approval holds them all, so a set never half runs
	// while a person is deciding. One that is denied is recorded, alone.
	hold := ""
	for _, c := range creates {
		plan := c.Create.Plan
		ruling := o.prepared.Policy.Judge(ledger.Case{
			Actor: o.prepared.Caller.Name, Site: plan.Site, Operation: plan.Operation, Facts: plan.Facts,
			Reason: set.Terms.Reason, Steps: len(drafts),
		})
		if ruling.Effect == ledger.Deny {
			c.Create.Step.Needs, c.Create.Step.After = nil, nil
			_, _ = p.Ledger.Do(ctx, c) // The refusal stands whether or not it could be recorded.
			refusal := ledger.Denied(ruling)
			refusal.Message = plan.Preview.Summary + ": " + refusal.Message
			return Result{}, refusal
		}
		if ruling.Effect == ledger.Approve && hold == "" {
			hold = ruling.Rule
		}
	}
	for _, c := range creates {
		c.Create.Hold = hold
	}

	// The first goes alone, so that a cap refuses one step and not hundreds.
	for _, part := range [][]ledger.Command{creates[:1], creates[1:]} {
		if err := p.Ledger.DoAll(ctx, part); err != nil {
			return Result{}, unfinished(ctx, err)
		}
	}
	r, err := p.Ledger.Do(ctx, ledger.Command{CloseSet: &set})
	switch {
	case client.MayHaveHappened(err):
		return Result{}, unacknowledged(err, set.SetID, set.Terms)
	case err != nil:
		return Result{}, unfinished(ctx, err)
	}
	return Result{Record: r, Existing: r.ID != set.SetID, Notes: set.Set.Skipped}, nil
}

// unfinished is the error of a set that was surely not closed.
func unfinished(ctx context.Context, err error) error {
	if !errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	return ledger.Errorf(ledger.Internal, "interrupted before the change set was planned, so none of its steps will run").
		WithHint("Run the command again.")
}

// sameSet reports whether an earlier set, which may be nil, has exactly these plans.
// If it has not, the ledger judges whether it is out of date.
func (p Planner) sameSet(ctx context.Context, set *ledger.Record, drafts []*draft) (bool, error) {
	if set == nil {
		return false, nil
	}
	steps, err := p.Ledger.Steps(ctx, set.ID)
	return slices.EqualFunc(steps, drafts, func(r *ledger.Record, d *draft) bool {
		return (r.State.Open() || r.State == ledger.Applied) && r.Digest == d.plan.Digest()
	}), err
}

// linesOf names what a step takes turns on: its targets or, since a site hands out
// keys in the order of the requests, the project that it creates in.
func linesOf(p *ledger.Plan) []string {
	if len(p.Targets) == 0 && p.Facts.Creates {
		return []string{"new in " + strings.Join(p.Facts.Projects, ",")}
	}
	lines := make([]string, len(p.Targets))
	for i, t := range p.Targets {
		lines[i] = t.ID
	}
	return lines
}

// stepCommands gives each draft its id and its place, and lists the ids in set.
func stepCommands(drafts []*draft, set *ledger.CloseSet, since uint64) []ledger.Command {
	terms := set.Terms
	terms.IdempotencyKey = ""
	commands := make([]ledger.Command, len(drafts))
	named, last := map[string]ledger.ID{}, map[ledger.Place]ledger.ID{}
	for i, d := range drafts {
		id := ledger.NewID(time.Now())
		step := &ledger.SetStep{SetID: set.SetID, Size: len(drafts), Name: d.Name}
		for _, ref := range d.refs {
			if step.Needs == nil {
				step.Needs = map[string]ledger.ID{}
			}
			step.Needs[ref] = named[ref]
		}
		for _, line := range linesOf(d.plan) {
			at := ledger.Place{Site: d.plan.Site, ID: line}
			if before := last[at]; before != "" && before != id && !slices.Contains(step.After, before) {
				step.After = append(step.After, before)
			}
			last[at] = id
		}
		named["@"+d.Name] = id
		set.Set.Steps = append(set.Set.Steps, id)
		commands[i].Create = &ledger.Create{PlanID: id, Plan: d.plan, Terms: terms, Since: since, Step: step}
	}
	return commands
}
