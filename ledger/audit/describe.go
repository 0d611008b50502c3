package audit

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/planledger/planledger/ledger"
)

// Subject is the write that an event is about.
type Subject struct {
	Site, Operation, Target, Summary string
}

func newSubject(site, operation, summary string, targets []ledger.Target) Subject {
	names := make([]string, len(targets))
	for i, t := range targets {
		if names[i] = t.Key; t.Key == "" {
			names[i] = t.ID
		}
	}
	return Subject{Site: site, Operation: operation, Target: strings.Join(names, " "), Summary: summary}
}

func subjectOf(p *ledger.Plan) Subject {
	return newSubject(p.Site, p.Operation, p.Preview.Summary, p.Targets)
}

// subjects remembers what the plans are about that have begun and not ended.
type subjects struct{ open map[ledger.ID]Subject }

// of reports false for an event of a plan that it does not remember.
func (s subjects) of(e *ledger.Event) (subject Subject, known bool) {
	switch {
	case e.Plan != nil:
		s.open[e.PlanID] = subjectOf(e.Plan)
	case e.Denial != nil:
		return newSubject(e.Denial.Site, e.Denial.Operation, e.Denial.Summary, e.Denial.Targets), true
	case e.Download != nil:
		return Subject{Site: e.Download.Site}, true
	case e.Set != nil || e.PlanID == "":
		return Subject{}, true
	}
	subject, known = s.open[e.PlanID]
	if ends(e.Type) {
		delete(s.open, e.PlanID)
	}
	return subject, known
}

func ends(t ledger.EventType) bool {
	return t == ledger.PlanAppliedEvent || t == ledger.PlanFailedEvent || t == ledger.PlanRejectedEvent ||
		t == ledger.PlanCancelledEvent || t == ledger.PlanExpiredEvent
}

// Line is an event, with what a reader needs to make sense of it alone.
type Line struct {
	ledger.Entry
	Subject
}

// Describer makes lines of events, in the order of their positions.
type Describer struct {
	planOf   func(context.Context, ledger.ID) (*ledger.Plan, error)
	subjects subjects
}

// rememberedPlans bounds a describer's memory when a filter hides the plans' ends.
const rememberedPlans = 20_000

// NewDescriber asks planOf for the plans whose creation it is not shown. For a change set, planOf gives nil.
func NewDescriber(planOf func(context.Context, ledger.ID) (*ledger.Plan, error)) Describer {
	return Describer{planOf, subjects{open: map[ledger.ID]Subject{}}}
}

// Line reads one event.
func (d Describer) Line(ctx context.Context, data []byte) (Line, error) {
	e, err := ledger.Decode(data)
	if err != nil {
		return Line{}, err
	}
	if len(d.subjects.open) >= rememberedPlans {
		clear(d.subjects.open)
	}
	subject, known := d.subjects.of(e.Event)
	if !known {
		plan, err := d.planOf(ctx, e.PlanID)
		if err != nil || plan == nil {
			return Line{Entry: e}, err
		}
		subject = subjectOf(plan)
	}
	return Line{e, subject}, nil
}

// Details gives the facts of the event that its type and subject do not. Each
// starts with a word of ours, so no user's text opens one.
func (l Line) Details() []string {
	var facts []string
	add := func(label, value string) {
		if value != "" {
			facts = append(facts, label+": "+value)
		}
	}
	add("via", l.Via)
	if o := l.Origin; o != nil {
		add("owner", o.Owner)
		add("reason", o.Reason)
		add("needs approval", o.Rule)
		add("retry of", string(o.RetryOf))
		if o.Approval != nil {
			add("approved earlier by", o.Approval.By)
		}
		if o.Step != nil {
			add("set", string(o.Step.SetID))
		}
	}
	if l.Set != nil {
		add("steps", fmt.Sprint(len(l.Set.Steps)))
	}
	if l.Claim != nil {
		add("remote account", l.Claim.Account)
	}
	if r := l.Receipt; r != nil {
		add("url", r.URL)
		add("judged by", string(r.JudgedBy))
		add("differs", ledger.DescribeChanges(r.Differences))
		for _, e := range r.Overwritten {
			add("overwrote", wholeEdit(e))
		}
		for _, e := range r.Overtaken {
			add("came just after", wholeEdit(e))
		}
		if !r.Verified {
			add("verified", "no")
		}
	}
	if l.Failure != nil {
		add("error", l.Failure.Error())
	}
	if l.Denial != nil {
		add("reason", l.Denial.Reason)
	}
	if l.Doubt != nil {
		add("doubt", l.Doubt.Reason)
		add("seen", l.Doubt.Seen)
	}
	if l.Policy != nil {
		add("policy", string(ledger.MustJSON(l.Policy)))
	}
	if m := l.Member; m != nil {
		add("member", fmt.Sprint(m.Name, " ", m.Roles))
		add("owner", m.Owner)
		add("email", m.Email)
	}
	if d := l.Download; d != nil && d.Issue != "" {
		add("attachment", fmt.Sprintf("%s of %s, %d bytes, saved to %s", d.Artifact, d.Issue, d.Bytes, d.Path))
	} else if d != nil {
		add("artifact", fmt.Sprintf("%s of build %d in %s, %d bytes, saved to %s", d.Artifact, d.BuildID, d.Project, d.Bytes, d.Path))
	}
	add("new signer", l.Signer)
	if e := l.Erasure; e != nil {
		add("erasure", string(e.ID))
		add("plans", fmt.Sprint(e.Plans))
		add("events", fmt.Sprint(e.Events.Count()))
		add("chosen", e.Chosen)
	}
	if l.Erased != nil {
		add("erased by", string(l.Erased.By))
	}
	add("rule", l.Rule)
	add("note", l.Note)
	return facts
}

// wholeEdit does not shorten the value, which the remote may no longer have.
func wholeEdit(e ledger.Edit) string {
	return fmt.Sprintf("%s's change of %s to %s", cmp.Or(e.By, "someone"), e.Field, cmp.Or(string(e.Value), "null"))
}
