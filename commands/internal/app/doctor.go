package app

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/ledger"
)

func outcome(name, good string, err error) connectors.Check {
	check := connectors.Checked(good, Failure(err).Err())
	check.Name = name
	return check
}

func warning(name, message, hint string) connectors.Check {
	return connectors.Check{Name: name, Status: connectors.CheckWarning, Message: message, Hint: hint}
}

// FirstFailure is the error of the first check that failed, or nil.
func FirstFailure(checks []connectors.Check) *ledger.Error {
	at := slices.IndexFunc(checks, func(c connectors.Check) bool { return c.Status == connectors.CheckFailed })
	if at < 0 {
		return nil
	}
	return &ledger.Error{Code: checks[at].Code, Message: checks[at].Message, Hint: checks[at].Hint}
}

// Checkup is the state of the set-up.
type Checkup struct {
	Settings []settings.Setting `json:"settings,omitempty"`
	Checks   []connectors.Check `json:"checks"`
	Error    *ledger.Error      `json:"error,omitempty"`
}

// Doctor looks at the settings, the ledger and each remote, whatever it finds of the others.
func (a *App) Doctor(ctx context.Context) Checkup {
	var ofLedger []connectors.Check
	var wg sync.WaitGroup
	wg.Go(func() { ofLedger = a.checkLedger(ctx) })
	ofRemotes := a.Sites.check(ctx, true)
	wg.Wait()
	checks := slices.Concat(ofLedger, ofRemotes)
	if !a.Settings.Person() {
		checks = append(checks, warning("person", "this caller cannot approve, since "+a.Settings.WhyNoPerson(), "Approve from a terminal of your own."))
	}
	secret.MaskAll(a.Masker(), &checks)
	return Checkup{Settings: a.Settings.InForce(), Checks: checks, Error: FirstFailure(checks)}
}

// AuthStatus says, for each remote, where its token comes from and whose it is.
func (a *App) AuthStatus(ctx context.Context) Checkup {
	checks := a.Sites.check(ctx, false)
	secret.MaskAll(a.Masker(), &checks)
	return Checkup{Checks: checks, Error: FirstFailure(checks)}
}

func (a *App) checkLedger(ctx context.Context) []connectors.Check {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	caller, err := a.Connection.Caller(ctx)
	var s Status
	if err == nil {
		s, err = a.Queries.Status(ctx)
	}
	if err != nil {
		if ctx.Err() != nil {
			err = ledger.Errorf(ledger.LedgerUnavailable, "the ledger did not answer within %s", checkTime).
				WithHint("A team's ledger needs most of its nodes up and in reach. A solo one may be rebuilding: `planledger status` waits for it.")
		}
		return []connectors.Check{outcome("ledger", "", err)}
	}
	checks := []connectors.Check{outcome("ledger", fmt.Sprintf("%s has %d events, and knows you as %s", s.Ledger, s.Head.Seq, caller.Name), nil)}
	warn := func(holds bool, message, hint string) {
		if holds {
			checks = append(checks, warning("ledger", message, hint))
		}
	}
	uncertain := s.Counts[ledger.Uncertain]
	warn(s.Sealed, "its history has moved to a team", "Set "+settings.TeamVar+" to your credentials file.")
	warn(s.Paused, "it is paused, so no plan can be applied", "A person can run `planledger resume`.")
	warn(uncertain > 0, "it is uncertain of "+Count(uncertain, "write"), "Run `planledger reconcile`.")
	warn(s.Queue.Depth > 0 && !s.applierAtWork(), "no applier is at work on "+Count(s.Queue.Depth, "queued plan"), "Run `planledger applier --drain`.")
	return checks
}
