package app

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/projections"
)

// Plan is a plan or, with Steps, a change set, as users see it.
type Plan struct {
	PlanID    ledger.ID    `json:"planId"`
	Status    ledger.State `json:"status,omitempty"`
	Operation string       `json:"operation,omitempty"`
	// Target is the key of what is written or, for a create, its project.
	Target        string        `json:"target,omitempty"`
	Site          string        `json:"site,omitempty"`
	Summary       string        `json:"summary,omitempty"`
	Before        ledger.Values `json:"before,omitzero"`
	IntendedAfter ledger.Values `json:"intendedAfter,omitzero"`
	Warnings      []string      `json:"warnings,omitempty"`
	Reason        string        `json:"reason,omitempty"`
	Actor         string        `json:"actor,omitempty"`
	Label         string        `json:"label,omitempty"`
	Owner         string        `json:"owner,omitempty"`
	CreatedAt     time.Time     `json:"createdAt,omitzero"`
	ExpiresAt     time.Time     `json:"expiresAt,omitzero"`
	Queued        bool          `json:"queued,omitempty"`
	// Existing is true when planning gave back a plan that was already there.
	Existing bool `json:"existing,omitempty"`
	// ErasedAt is set if its text has been erased.
	ErasedAt time.Time `json:"erasedAt,omitzero"`

	// Rule is why the plan needs, or needed, approval.
	Rule     string           `json:"rule,omitempty"`
	Approval *ledger.Approval `json:"approval,omitempty"`
	// Approvers are who may approve it, where a rule leaves some approvers out. Only `show` gives them.
	Approvers []string `json:"approvers,omitzero"`
	// EndedBy and Note are who rejected, cancelled or resolved it, and why.
	EndedBy string `json:"endedBy,omitempty"`
	Note    string `json:"note,omitempty"`

	*Written
	Failure *ledger.Error `json:"failure,omitempty"`
	// HeldUp is what keeps a queued plan, or a queued step of a set, from running.
	HeldUp    *ledger.Error `json:"heldUp,omitempty"`
	Uncertain *Uncertainty  `json:"uncertain,omitempty"`
	RetryOf   ledger.ID     `json:"retryOf,omitempty"`
	RetriedAs ledger.ID     `json:"retriedAs,omitempty"`

	// SetID and StepName place a step in its change set.
	SetID    ledger.ID `json:"setId,omitempty"`
	StepName string    `json:"stepName,omitempty"`
	// Counts and Steps belong to a change set.
	Counts map[ledger.State]int `json:"counts,omitempty"`
	Steps  []*Plan              `json:"steps,omitempty"`
	// Overview sums up a large set. Grouped stands for the steps that [Result.Condensed] has left out.
	Overview []Kind  `json:"overview,omitempty"`
	Grouped  []Group `json:"groups,omitempty"`
	// More says how to read the steps that a sample leaves out.
	More string `json:"more,omitempty"`
	// Notes say what was skipped, or cannot be undone.
	Notes []string `json:"notes,omitempty"`

	// Next is the command to run next, and is empty when nothing is left to do.
	Next   string          `json:"next"`
	Events []*ledger.Event `json:"events,omitempty"`
	// Error is what this call met on this id, where it was given several.
	Error *ledger.Error `json:"error,omitempty"`

	// Digest is what an approval of this very view is given to.
	Digest ledger.Hash `json:"-"`

	record *ledger.Record
}

// Written is what an applied plan has beside the rest.
type Written struct {
	After       ledger.Values   `json:"after,omitzero"`
	Verified    bool            `json:"verified"`
	Key         string          `json:"key"`
	URL         string          `json:"url"`
	Created     bool            `json:"created,omitempty"`
	RemoteID    string          `json:"remoteId,omitempty"`
	Differences []ledger.Change `json:"differences,omitempty"`
	// Overwritten and Overtaken are what others saved between the check and the
	// write: in fields that the write replaced, and in other watched fields.
	Overwritten []ledger.Edit   `json:"overwritten,omitempty"`
	Overtaken   []ledger.Edit   `json:"overtaken,omitempty"`
	JudgedBy    ledger.Evidence `json:"judgedBy,omitempty"`
	ReceiptNote string          `json:"receiptNote,omitempty"`
}

// Uncertainty says what was seen of an uncertain plan, where to look, and what
// a person can run once they have looked.
type Uncertainty struct {
	Reason    string    `json:"reason"`
	Seen      string    `json:"seen,omitempty"`
	LookAt    string    `json:"lookAt"`
	SettlesAt time.Time `json:"settlesAt"`
	IfApplied string    `json:"ifApplied"`
	// IfNotApplied is refused until the plan has settled.
	IfNotApplied string `json:"ifNotApplied"`
}

// Settled reports whether the write's request can no longer arrive.
func (u *Uncertainty) Settled() bool { return !time.Now().Before(u.SettlesAt) }

// IsSet reports whether p is a change set.
func (p *Plan) IsSet() bool { return p.Operation == "" && p.Status != "" }

// OpenSteps counts the steps of a set that have yet to end.
func (p *Plan) OpenSteps() (open int) {
	for state, n := range p.Counts {
		if state.Open() {
			open += n
		}
	}
	return open
}

// Tally says how a set's steps stand, such as "2 applied, 1 failed, 7 queued". It
// is empty where the set's status says it all.
func (p *Plan) Tally() string {
	if len(p.Counts) < 2 {
		return ""
	}
	return ledger.DescribeCounts(p.Counts, p.Queued)
}

// PlanOf is the view of a plan, or of a change set without its steps.
func PlanOf(item projections.Item) *Plan {
	r := item.Record
	p := &Plan{
		PlanID: r.ID, Status: r.State, Operation: r.Operation, Site: r.Site, Target: targetOf(r),
		Reason: r.Reason, Actor: r.Actor, Label: r.Label, Owner: r.Owner, CreatedAt: r.Created, ExpiresAt: r.ExpiresAt,
		Queued: r.Queued && (r.State.Waiting() || item.Counts != nil) && !r.Inert, Counts: item.Counts,
		Rule: r.Rule, Approval: r.Approval, EndedBy: r.EndedBy, Note: r.Note,
		RetryOf: r.RetryOf, RetriedAs: r.Successor, Next: nextOf(r), Digest: r.Digest, record: r,
	}
	if body := item.Plan; body != nil {
		p.Summary, p.Warnings = body.Preview.Summary, body.Preview.Warnings
		p.Before, p.IntendedAfter = orEmpty(body.Before), orEmpty(body.Preview.After)
	}
	if r.Erased != "" {
		p.ErasedAt = r.ErasedAt()
	}
	if r.Step != nil {
		p.SetID, p.StepName = r.Step.SetID, r.Step.Name
	}
	switch {
	case !r.Listed():
		p.Notes = []string{"Its change set was never finished, so it will not run."}
	case r.Set != nil:
		p.Summary, p.Notes = "Change set of "+Count(len(r.Set.Steps), "step"), r.Set.Skipped
	case r.State == ledger.Applied:
		p.Written = &Written{
			After: orEmpty(r.Receipt.After), Verified: r.Receipt.Verified, Key: r.Receipt.Key, URL: r.Receipt.URL,
			Created: r.Receipt.Created != nil, RemoteID: r.Receipt.RemoteID, Differences: r.Receipt.Differences,
			Overwritten: r.Receipt.Overwritten, Overtaken: r.Receipt.Overtaken,
			JudgedBy: r.Receipt.JudgedBy, ReceiptNote: r.Receipt.Note,
		}
		if r.Step != nil && len(r.Step.Needs) > 0 {
			p.nameMade(r)
		}
		if r.TakesKey() {
			p.Notes = []string{keyNote(r)}
		}
	case r.State == ledger.Failed:
		p.Failure = withHint(r.Failure)
	case r.State == ledger.Uncertain:
		p.Uncertain = uncertaintyOf(r)
	}
	return p
}

// DetailOf is the view of a plan, or of a change set with its steps.
func DetailOf(d projections.Detail) *Plan {
	p := PlanOf(d.Item)
	if d.Record.Set == nil {
		return p
	}
	p.Counts = map[ledger.State]int{}
	records := make([]*ledger.Record, len(d.Steps))
	for i, item := range d.Steps {
		step := PlanOf(item)
		records[i], p.Steps = item.Record, append(p.Steps, step)
		p.Counts[step.Status]++
		if step.Written != nil {
			p.Notes = append(slices.Clip(p.Notes), step.Notes...)
		}
		p.Queued = p.Queued || step.Queued
		p.Rule, p.Approval = cmp.Or(p.Rule, step.Rule), cmp.Or(p.Approval, step.Approval)
		if step.Status == ledger.Rejected || step.Status == ledger.Cancelled {
			p.EndedBy, p.Note = step.EndedBy, step.Note
		}
	}
	if first := slices.IndexFunc(p.Steps, func(step *Plan) bool { return step.Status.Waiting() }); first >= 0 {
		p.ExpiresAt = p.Steps[first].ExpiresAt
	}
	if len(p.Steps) > LargeSet {
		p.Overview = kindsOf(p.Steps)
	}
	p.Digest, p.Next = ledger.SetDigest(records), nextOfSet(p.PlanID, records)
	return p
}

func keyNote(r *ledger.Record) string {
	return fmt.Sprintf("The key of what plan %s made is not known, and any step that needs it waits. "+
		"A person can add it: %s --applied --key KEY", r.ID, command("resolve", r.ID))
}

func orEmpty(values ledger.Values) ledger.Values {
	if values == nil {
		return ledger.Values{}
	}
	return values
}

func targetOf(r *ledger.Record) string {
	if len(r.Targets) == 0 {
		return strings.Join(r.Facts.Projects, ",")
	}
	return cmp.Or(r.Targets[0].Key, r.Targets[0].ID)
}

func uncertaintyOf(r *ledger.Record) *Uncertainty {
	u := &Uncertainty{
		Reason: r.Doubt.Reason, Seen: r.Doubt.Seen, LookAt: cmp.Or(r.Doubt.URL, r.Site), SettlesAt: r.Doubt.SettlesAt,
		IfApplied: command("resolve", r.ID) + " --applied", IfNotApplied: command("resolve", r.ID) + " --not-applied",
	}
	if r.Facts.Creates {
		u.IfApplied += " --key KEY"
	}
	return u
}

// AwaitsApproval reports whether the plan, or a step of the set, waits for a person.
func (p *Plan) AwaitsApproval() bool {
	return p.Status == ledger.AwaitingApproval || p.Counts[ledger.AwaitingApproval] > 0
}
