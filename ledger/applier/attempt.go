package applier

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
)

// checkLife bounds the time from the target's reply to the write's first byte.
// After a longer wait, someone may well have changed the target.
const checkLife = 2 * time.Second

// write is one attempt to apply a plan.
type write struct {
	*Applier
	brief     client.Brief
	connector ledger.Connector
	secrets   *secret.Scanner
	attempt   *ledger.Attempt
	token     ledger.ID
	// run is set for a step of a set that this process applies as a whole.
	run *stepRun
	// unattended is true in the applier service. It waits for a ledger that is away, and shows the plan to nobody.
	unattended bool
	// admission adds up the waits for the rate limiter.
	admission time.Duration
	// fresh is until when the last check is good for a send, and claimed is when the claim ends.
	fresh, claimed ledger.Deadline
	// sent is what came of the send, once there has been one.
	sent *verdict
}

// checkAndSend is the one path by which a write is made. Everything that can fail harmlessly comes
// before the claim. If it gets as far as the send, the caller must pass w.sent to [write.record].
// Otherwise it returns the plan as it then stands.
func (w *write) checkAndSend(ctx context.Context) (*ledger.Record, error) {
	b := w.brief
	if b.Plan == nil {
		return b.Record, b.Record.WhyNotApplicable()
	}
	if b.Obstacle != nil {
		return b.Record, b.Obstacle
	}
	connector, err := w.Drivers.For(b.Plan)
	if err != nil {
		return b.Record, err
	}
	w.connector, w.attempt, w.secrets = connector, w.attemptOf(b), w.Tokens.Under(b.Secrets)
	if err := outdated(b, connector); err != nil {
		// A newer applier can still apply a newer plan.
		if b.Plan.Derivation > connector.Derivation() {
			return b.Record, err
		}
		return w.refuse(ctx, verdict{failure: err})
	}

	release, err := w.fetchFile(ctx)
	defer release()
	if ledger.CodeOf(err) == ledger.NotFound {
		return w.refuse(ctx, verdict{failure: w.about(ledger.AsError(err))})
	} else if err != nil {
		return b.Record, err
	}
	admitted, v, err := w.firstCheck(ctx)
	if err != nil {
		return b.Record, err
	}
	// A conflict is reported first: a target that has moved is not a forgery.
	if v.clear() {
		v.failure = w.forged()
	}
	if !v.clear() {
		return w.refuse(ctx, v)
	}
	if ctx.Err() != nil {
		return b.Record, interrupted()
	}
	if r, err := w.claim(ctx); err != nil {
		return r, err
	}
	w.sent = new(w.send(admitted))
	b.Expect.Report(b.Plan, w.sent.receipt)
	return nil, nil
}

// verdict is how a plan is to end. The zero value lets it be sent.
type verdict struct {
	receipt *ledger.Receipt
	failure *ledger.Error
	doubt   *ledger.Doubt
}

func (v verdict) clear() bool { return v == verdict{} }

// mask keeps secrets out of the ledger: a verdict quotes the remote, where anyone may have pasted one.
func (v verdict) mask(secrets *secret.Scanner) {
	secrets.MaskReceipt(v.receipt)
	secret.MaskAll(secrets, v.failure)
	secret.MaskAll(secrets, v.doubt)
}

// check waits for the rate limiter, and compares the remote with the plan. The
// context that it returns has been admitted. Its error is no verdict on the plan.
func (w *write) check(ctx context.Context) (context.Context, verdict, error) {
	asked := time.Now()
	admitted, err := w.connector.Admit(ctx, w.attempt)
	w.admission += time.Since(asked)
	if err != nil {
		return ctx, verdict{}, err
	}
	seen, err := w.connector.Check(admitted, w.attempt)
	switch ledger.CodeOf(err) {
	case "":
	case ledger.Conflict, ledger.PlanTampered, ledger.FieldNotAllowed:
		return admitted, verdict{failure: w.about(ledger.AsError(err))}, nil
	case ledger.InputInvalid, ledger.OperationNotAllowed:
		return admitted, verdict{failure: w.tampered(ledger.AsError(err).Message)}, nil
	default:
		return admitted, verdict{}, err
	}
	w.attempt.Seen, w.fresh = seen, ledger.Deadline{At: cmp.Or(seen.ReadAt, time.Now()).Add(checkLife)}
	if seen.Landed != nil {
		w.brief.Expect.Report(w.brief.Plan, seen.Landed)
		return admitted, verdict{receipt: seen.Landed}, nil
	}
	if changes := w.brief.Expect.Changes(w.brief.Plan, seen); len(changes) > 0 {
		next := hint.ReplanAfterConflict.For(string(w.brief.Record.ID))
		if w.brief.Plan.Facts.Overwrites() && len(w.brief.Expect.Overwrites(w.brief.Plan, seen)) > 0 {
			next = hint.AskWhichValue // A retry would be refused.
		}
		seen.HashTexts(changes)
		secret.MaskAll(w.secrets, &changes) // before a description cuts a value short
		conflict := ledger.Errorf(ledger.Conflict, "%s has changed since it was planned: %s", cmp.Or(w.brief.Plan.Key, "the remote"), ledger.DescribeChanges(changes)).
			WithNext(next).
			WithDetails(ledger.Details{Changes: changes})
		return admitted, verdict{failure: w.about(conflict)}, nil
	}
	return admitted, verdict{}, nil
}

// outdated is the error of a plan that another version of its connector derived.
func outdated(b client.Brief, connector ledger.Connector) *ledger.Error {
	theirs, ours := b.Plan.Derivation, connector.Derivation()
	if theirs == ours {
		return nil
	}
	const message = "the plan was derived by version %d of its connector, and this is version %d"
	next := hint.Replan
	if theirs > ours {
		next = hint.ShowAfterUpgrade
	}
	return ledger.Errorf(ledger.PlanOutdated, message, theirs, ours).
		WithNextFor(next, b.Record.ID).WithDetails(ledger.Details{PlanID: b.Record.ID})
}

// forged derives the plan again from its own basis, and asks no remote.
func (w *write) forged() *ledger.Error {
	plan := w.brief.Plan
	intent, err := w.connector.Parse(plan.Intent)
	again := *plan
	// Whoever planned it may not have known this process's tokens for what they are.
	if err = cmp.Or(err, w.secrets.RefuseInBasis(plan.Basis)); err == nil {
		again.Derived, err = w.connector.Derive(plan.Basis, w.brief.Fields)
	}
	switch e := ledger.AsError(err); {
	case e != nil && e.Code == ledger.FieldNotAllowed:
		return w.about(e)
	case e != nil:
		return w.tampered(e.Message)
	case intent.Operation != plan.Operation || intent.Key != plan.Key || !bytes.Equal(intent.Input, plan.Input):
		return w.tampered("its input is not in the form that planning gives")
	case again.Digest() != w.brief.Record.Digest:
		return w.tampered("its request, preview or facts do not follow from its input")
	}
	// What is sent is the derivation just made, which the digest vouches for.
	w.attempt.Plan = &again
	return nil
}

func (w *write) tampered(why string) *ledger.Error {
	return w.about(ledger.Errorf(ledger.PlanTampered, "the plan is not what planning would have made: %s", why).
		WithNextFor(hint.ShowAuthor, w.brief.Record.ID))
}

// about is a copy of e that names the plan.
func (w *write) about(e *ledger.Error) *ledger.Error {
	named, details := *e, ledger.Details{}
	if e.Details != nil {
		details = *e.Details
	}
	details.PlanID = w.brief.Record.ID
	return named.WithDetails(details)
}

// refuse ends the plan with no claim. Only the host may say so: what looks like
// a conflict here can be another process's write of this very plan.
func (w *write) refuse(ctx context.Context, v verdict) (*ledger.Record, error) {
	v.mask(w.secrets)
	r, err := w.Ledger.Do(ctx, ledger.Command{Refuse: &ledger.Refusal{
		PlanID: w.brief.Record.ID, CheckedAt: w.brief.Position, Failure: v.failure, Receipt: v.receipt,
	}})
	switch {
	case r == nil && v.receipt != nil:
		return w.brief.Record, w.unrecorded(v, err)
	case err != nil:
		return cmp.Or(r, w.brief.Record), err
	}
	return r, v.err(r)
}

// claim returns the plan only beside a refusal. The end of stop never cuts a
// request short.
func (w *write) claim(stop context.Context) (*ledger.Record, error) {
	claimant, err := w.presence.claimant()
	if err != nil {
		return w.brief.Record, err
	}
	// The ledger's clock may differ from ours, so the claim is counted from before
	// it was asked for, which can only shorten it.
	asked := time.Now()
	w.token = ledger.NewID(asked)
	claimant.Token, claimant.Account, claimant.Version = w.token, w.attempt.Seen.Account, w.attempt.Seen.Version
	w.presence.willClaim()
	ctx, request := context.WithoutCancel(stop), ledger.ClaimRequest{PlanID: w.brief.Record.ID, CheckedAt: w.brief.Position, Claimant: claimant}
	claim, r, err := w.Ledger.Claim(ctx, request)
	unsure := client.MayHaveHappened(err)
	// Nobody else can say that a claim of a live service was never used.
	for unsure && w.waitForLedger(stop, err) {
		claim, r, err = w.Ledger.Claim(ctx, request)
	}
	switch {
	case err == nil:
		w.attempt.Claimed, w.attempt.Account = claim.At, claimant.Account
		w.claimed = ledger.Deadline{At: asked.Add(claim.Deadline.Sub(claim.At))}
		return nil, nil
	case r != nil && r.Claim != nil && r.Claim.Token == w.token:
		// The claim was ours, and ran out before we heard of it.
		return w.record(stop, verdict{failure: w.tooLate()})
	case !unsure || r != nil:
		w.presence.claimEnded()
	}
	return cmp.Or(r, w.brief.Record), err
}

func interrupted() *ledger.Error {
	return ledger.Errorf(ledger.LedgerUnavailable, "interrupted before the claim, so nothing was written").WithHint("Apply the plan again.")
}
