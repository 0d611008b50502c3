package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/planledger/planledger/ledger"
)

// Result is the one JSON document that a call about plans answers with: a plan,
// several, or an error. Where a write landed or may have, or several were tried,
// an error comes with the plans that it is about.
type Result struct {
	*Plan
	Plans  []*Plan       `json:"plans,omitzero"`
	Cursor string        `json:"cursor,omitempty"`
	Error  *ledger.Error `json:"error,omitempty"`
}

// Err is the result's error, or nil.
func (r Result) Err() error {
	if r.Error == nil {
		return nil
	}
	return r.Error
}

// Failure is the result that is only an error. The error always has a hint.
func Failure(err error) Result {
	if _, coded := errors.AsType[*ledger.Error](err); !coded && errors.Is(err, context.Canceled) {
		err = ledger.Errorf(ledger.Internal, "interrupted").WithHint("Run the command again.")
	}
	return Result{Error: withHint(ledger.AsError(err))}
}

func withHint(e *ledger.Error) *ledger.Error {
	if e == nil || e.Hint != "" {
		return e
	}
	hinted := *e
	hinted.Hint = e.Code.DefaultHint()
	return &hinted
}

// alone is the result of a call on one id.
func alone(p *Plan) Result {
	e := p.Error
	if e != nil && !p.IsSet() && (!ledger.MayHaveWritten(e) || p.Status == "") {
		return Result{Error: e}
	}
	p.Error = nil
	return Result{Plan: p, Error: e}
}

// together is the result of a call on several ids. If writes is true, the call
// set out to have them written.
func together(plans []*Plan, writes bool) Result {
	var worst, repeated *ledger.Error
	applied, failures, repeats := 0, 0, 0
	for _, p := range plans {
		if writes && p.Status == ledger.Applied {
			applied++
		}
		switch {
		case p.Error == nil:
		case writes && p.Error.Code == ledger.AlreadyApplied:
			repeated, repeats = cmp.Or(repeated, p.Error), repeats+1
		default:
			worst, failures = ledger.Graver(worst, p.Error), failures+1
		}
	}
	// A plan that was applied before is as the caller wants it. That is an error only
	// if the call had nothing else to do.
	if repeats == len(plans) {
		worst, failures = repeated, repeats
	}
	switch {
	case applied > 0 && applied < len(plans):
		worst = ledger.Errorf(ledger.WritePartial, "%d of %d are applied", applied, len(plans)).
			WithHint("Do not plan them all again. Each of the others has its own error, and its next command.")
	case failures > 1:
		several := *worst
		several.Message += fmt.Sprintf(" (and %s)", Count(failures-1, "more error"))
		worst = &several
	}
	return Result{Plans: plans, Error: worst}
}

// gather gives the shape that fits the number of ids that were typed.
func gather(typed int, plans []*Plan, writes bool) Result {
	if typed == 1 && len(plans) == 1 {
		return alone(plans[0])
	}
	return together(plans, writes)
}

// Count writes an amount of a noun that takes "s".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
