package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/internal/hint"
)

func (d *decider) claim(c *ClaimRequest) *Error {
	r, err := d.find(c.PlanID, "claim a plan", ApplierRole)
	if err != nil {
		return err
	}
	if !c.Claimant.Token.valid() {
		return invalid("a claim needs a token")
	}
	if r.State == Claimed && d.claimedBy(r, c.Claimant.Token) && d.now.Before(r.Claim.Deadline) {
		// A deposed host could say this of a claim that has since ended. Only one
		// that can still append may let a write be sent.
		d.follow(Event{Type: FenceEvent})
		return nil
	}
	if err := d.checked(r, c.CheckedAt); err != nil {
		return err
	}
	if name, found := d.summary.Policy.Unlisted(r.Facts); found {
		err := Errorf(FieldNotAllowed, "policy no longer lists the field %s", name).
			WithNext(hint.ShowFields).WithDetails(Details{PlanID: r.ID})
		d.emit(Event{Type: PlanFailedEvent, PlanID: r.ID, Failure: err})
		return err
	}
	switch ruling := d.summary.Policy.Judge(r.Case()); {
	case ruling.Effect == Deny:
		err := Denied(ruling)
		d.emit(Event{Type: PlanFailedEvent, PlanID: r.ID, Failure: err, Rule: ruling.Rule})
		return err
	case ruling.Effect == Approve && !d.summary.Policy.honours(r):
		d.emit(Event{Type: ApprovalNeededEvent, PlanID: r.ID, Rule: ruling.Rule})
		held := *r
		held.State, held.Rule = AwaitingApproval, ruling.Rule
		return held.WhyNotApplicable()
	}
	claim := &Claim{Claimant: c.Claimant, Actor: d.by.Name, At: d.now, Deadline: d.now.Add(d.summary.Policy.ClaimTime())}
	for _, at := range d.Places(r) {
		claim.TargetIDs = append(claim.TargetIDs, at.ID)
	}
	// Steps must not expire while their set is being applied.
	prolongs := d.by.Speaks(2) && r.Step != nil && r.prolongable() && r.ExpiresAt.Sub(d.now) <= PlanTTL
	d.emit(Event{Type: PlanClaimedEvent, PlanID: r.ID, Claim: claim, Prolongs: prolongs})
	return nil
}

func (d *decider) claimedBy(r *Record, token ID) bool {
	return r.Claim != nil && r.Claim.Token == token && r.Claim.Actor == d.by.Name
}

// checked refuses to act on a check that another plan's write may have overtaken, or that was
// made by a program that cannot read the policy.
func (d *decider) checked(r *Record, checkedAt uint64) *Error {
	if o := d.Obstacle(r, d.now); o != nil {
		return o.Err
	}
	if err := d.summary.Policy.readableBy(d.by); err != nil {
		return err
	}
	for _, at := range d.Places(r) {
		for _, other := range d.ClaimedOn(at, checkedAt) {
			if other.LastSeq() > checkedAt {
				return Errorf(TargetBusy, "plan %s held the same target during the check", other.ID).
					WithHint("Apply again.").WithDetails(Details{PlanID: r.ID, Status: r.State, BlockedBy: other.ID, Recheck: true})
			}
		}
	}
	return nil
}

func (d *decider) refuse(c *Refusal) *Error {
	r, err := d.find(c.PlanID, "end a plan", ApplierRole)
	if err != nil || d.repeated(r) {
		return err
	}
	if err := d.checked(r, c.CheckedAt); err != nil {
		return err
	}
	switch {
	case c.Receipt != nil:
		d.emit(Event{Type: PlanAppliedEvent, PlanID: r.ID, Receipt: c.Receipt})
	case c.Failure != nil:
		d.emit(Event{Type: PlanFailedEvent, PlanID: r.ID, Failure: c.Failure})
	default:
		return invalid("a refusal needs a failure or a receipt")
	}
	return nil
}

// outcome records the claimant's word. However late, it wins over a verdict.
func (d *decider) outcome(c *Outcome) *Error {
	r, err := d.find(c.PlanID, "record an outcome", ApplierRole)
	switch {
	case err != nil:
		return err
	case d.repeated(r):
		d.finish(r)
		return nil
	case !d.claimedBy(r, c.Token):
		return Errorf(Forbidden, "only the claimant of plan %s may record its outcome", r.ID).WithNextFor(hint.Show, r.ID)
	case !r.State.InFlight() && !r.Verdict:
		return r.WhyNotApplicable()
	}
	switch {
	case c.Receipt != nil:
		d.emit(Event{Type: PlanAppliedEvent, PlanID: r.ID, Receipt: c.Receipt})
		d.cancelRetry(r)
	case c.Failure != nil:
		d.emit(Event{Type: PlanFailedEvent, PlanID: r.ID, Failure: c.Failure})
		d.retry(r, c.Failure)
	case c.Doubt == nil:
		return invalid("an outcome needs a receipt, a failure or a doubt")
	case r.State != Applied:
		// The request may have left just now, however long ago the deadline was.
		settles := d.settles(r)
		if late := d.now.Add(d.summary.Policy.SettleTime()); late.After(settles) {
			settles = late
		}
		d.emit(Event{Type: PlanUncertainEvent, PlanID: r.ID, Doubt: &Doubt{
			Reason: c.Doubt.Reason, Seen: c.Doubt.Seen, URL: c.Doubt.URL, ByClaimant: true, SettlesAt: settles,
		}})
		d.cancelRetry(r)
	}
	return nil
}

// look draws a verdict from what was seen, where the evidence allows one.
func (d *decider) look(c *Look) *Error {
	r, err := d.find(c.PlanID, "reconcile", ApplierRole)
	if err != nil {
		return err
	}
	if r.State != Uncertain {
		d.finish(r)
		return nil
	}
	if err := d.mayLook(r); err != nil {
		return err
	}
	f := c.Finding
	if f.Receipt != nil {
		d.emit(Event{Type: PlanAppliedEvent, PlanID: r.ID, Receipt: f.Receipt, Verdict: true})
		d.cancelRetry(r)
		return nil
	}
	doubt := *r.Doubt
	doubt.Seen, doubt.URL = f.Seen, cmp.Or(f.URL, doubt.URL)
	if f.NoTrace {
		lacking := d.lackingProof(r, c)
		if lacking == "" {
			failure := Errorf(WriteNotLanded, "the write never reached the remote: %s", f.Seen).
				WithNextFor(hint.Retry, r.ID)
			d.emit(Event{Type: PlanFailedEvent, PlanID: r.ID, Failure: failure, Verdict: true})
			d.retry(r, failure)
			return nil
		}
		doubt.Seen = strings.TrimSuffix(f.Seen, ".") + "; that is no proof, since " + lacking
	}
	if doubt != *r.Doubt {
		d.emit(Event{Type: PlanUncertainEvent, PlanID: r.ID, Doubt: &doubt})
	}
	return nil
}

// lackingProof says why finding no trace does not show that nothing landed.
func (d *decider) lackingProof(r *Record, c *Look) string {
	account := d.summary.Proven[provenKey(r)]
	if account == "" {
		return "no marker of this operation has been read back from this site"
	}
	if r.Claim != nil {
		account = r.Claim.Account
	}
	switch {
	case c.Began.Before(r.Doubt.SettlesAt) || d.now.Before(r.Doubt.SettlesAt):
		return "the request could land until " + r.Doubt.SettlesAt.Format(time.RFC3339)
	case !r.Doubt.ByClaimant && !r.Doubt.Restored && !c.ClaimantGone, account == "" || account != c.Finding.Account:
		// One sentence for both, or appliers on different machines would record
		// each other's evidence over and over.
		return "it takes a look from the claimant's machine and remote account, once the claimant has exited"
	}
	return ""
}

func (d *decider) resolve(c *Resolve) *Error {
	r, err := d.find(c.PlanID, "resolve a plan", ApproverRole, AdminRole)
	if err != nil || d.repeated(r) {
		return err
	}
	if err := cmp.Or(d.needPerson("resolve a plan"), CheckText("the note", c.Note, MaxNoteBytes)); err != nil {
		return err
	}
	switch {
	case r.State != Uncertain && (!d.by.Speaks(2) || !r.keyedBy(c.Receipt)):
		return r.WhyNotApplicable()
	case c.Receipt == nil:
		return d.resolveNotLanded(r, c.Note)
	}
	if made := c.Receipt.Created; made != nil {
		if other := d.maker(Place{r.Site, made.ID}); other != nil {
			return invalid("%s was made by plan %s", cmp.Or(made.Key, made.ID), other.ID).
				WithHint("Give the key of what plan %s made.", r.ID)
		}
	}
	receipt := *c.Receipt
	receipt.JudgedBy = ByPerson
	d.emit(Event{Type: PlanAppliedEvent, PlanID: r.ID, Receipt: &receipt, Verdict: true, Note: c.Note})
	d.cancelRetry(r)
	return nil
}

func (d *decider) resolveNotLanded(r *Record, note string) *Error {
	if settles := r.Doubt.SettlesAt; d.now.Before(settles) {
		return Errorf(WriteUncertain, "it is too early to say that plan %s wrote nothing: its request could land until %s, in %s",
			r.ID, settles.Format(time.RFC3339), Duration(settles.Sub(d.now).Truncate(time.Second)+time.Second)).
			WithNextFor(hint.ReconcileOnceSettled, r.ID).
			WithDetails(Details{PlanID: r.ID, Status: r.State})
	}
	failure := Errorf(WriteNotLanded, "%s found that the write did not land", d.by.Name).WithNextFor(hint.Retry, r.ID)
	d.emit(Event{Type: PlanFailedEvent, PlanID: r.ID, Failure: failure, Verdict: true, Note: note})
	return nil
}

// TakesKey reports whether a person may still add the key that their verdict left out.
func (r *Record) TakesKey() bool { return r.Verdict && r.LacksKey() }

func (r *Record) keyedBy(receipt *Receipt) bool {
	return r.TakesKey() && receipt != nil && receipt.Created != nil
}

// maker finds the plan whose receipt says that it created a target.
func (l *Ledger) maker(at Place) *Record {
	past, err := l.projections.OnTarget(at.Site, at.ID, 0)
	l.note(nil, err)
	for _, r := range slices.AppendSeq(past, maps.Values(l.records)) {
		if r.Site == at.Site && r.Receipt != nil && r.Receipt.Created != nil && r.Receipt.Created.ID == at.ID {
			return r
		}
	}
	return nil
}
