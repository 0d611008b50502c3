package connectors

import (
	"context"
	"fmt"

	"github.com/planledger/planledger/ledger"
)

// SelfTest is a driver's part of the selftest command, which tries the driver's assumptions on a real site.
type SelfTest[C ledger.Connector] struct {
	// Writes tells a person what Run will write, or refuses the request. It makes no request itself.
	// Without it, Run may only read.
	Writes func(C, TrialRequest) (string, error)
	// Run notes each check in the trial. It returns an error only if it could not go on.
	Run func(C, context.Context, TrialRequest, Trial) error
}

// TrialRequest is what a person asked of a self-test.
type TrialRequest struct {
	// Project may be "" for a driver that only reads.
	Project string
	// Create, if set, is an object with more input for the things that the self-test creates.
	Create ledger.JSON
}

// Trial is one site's self-test. It writes through a throwaway ledger, and refuses a write while the real ledger is
// paused, or if the real policy denies it.
type Trial interface {
	// Plan plans one write with the connector, which may wrap the driver's own.
	Plan(context.Context, ledger.Connector, ledger.Intent) (ledger.ID, error)
	// Apply gives the receipt if the plan is applied, even beside an error. An uncertain plan does not hold up later ones.
	Apply(context.Context, ledger.Connector, ledger.ID) (*ledger.Receipt, error)
	// Note records a check, in place of any earlier one of that name.
	Note(TrialCheck)
	// Made and Closed keep the list of what a person has to tidy up if the self-test ends early.
	Made(what string)
	Closed(what string)
}

// TrialResult is how an assumption fared.
type TrialResult string

// The results.
const (
	Held    TrialResult = "held"
	Differs TrialResult = "differs"
	Skipped TrialResult = "skipped"
)

// TrialCheck is one assumption that was tried.
type TrialCheck struct {
	// Name is the operation and what was checked, such as "comment.add marker".
	Name   string      `json:"name"`
	Result TrialResult `json:"result"`
	// Detail goes into a report that users publish. So it holds only the driver's own words, counts and statuses, and
	// never a name, a key or any text from the site.
	Detail string `json:"detail"`
	// Cause is the error behind the result. It is shown to the person, and left out of the report.
	Cause string `json:"cause,omitempty"`
}

// Because adds an error to the check: its code and HTTP status to the detail, and its message as the cause.
func (c TrialCheck) Because(err error) TrialCheck {
	e := ledger.AsError(err)
	if e == nil {
		return c
	}
	status := string(e.Code)
	if e.Details != nil && e.Details.HTTPStatus != 0 {
		status += fmt.Sprintf(", HTTP %d", e.Details.HTTPStatus)
	}
	c.Detail, c.Cause = c.Detail+" ("+status+")", e.Message
	return c
}
