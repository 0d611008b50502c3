package app

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/ledger"
)

// SelfTest tries the drivers' assumptions on the user's own sites.
type SelfTest struct {
	// Intentions say what it will do on each site, and Writes whether any of that is a write.
	Intentions []string
	Writes     bool

	app   *App
	sites []testedSite
}

type testedSite struct {
	*site
	opened  ledger.Connector
	request connectors.TrialRequest
}

// SelfTested is the outcome of a self-test.
type SelfTested struct {
	Checks []connectors.TrialCheck `json:"checks"`
	// Closed and Left are what it made. What is left is still open.
	Closed []string      `json:"closed"`
	Left   []string      `json:"left"`
	Error  *ledger.Error `json:"error,omitempty"`
}

// Count is the number of checks with a result.
func (t SelfTested) Count(result connectors.TrialResult) (n int) {
	for _, check := range t.Checks {
		if check.Result == result {
			n++
		}
	}
	return n
}

// SelfTestReport is the part of an outcome that is safe to publish.
type SelfTestReport struct {
	Checks []connectors.TrialCheck `json:"checks"`
	Build  Build                   `json:"build"`
}

// Report leaves out all that names or quotes the site.
func (t SelfTested) Report() SelfTestReport {
	checks := slices.Clone(t.Checks)
	for i := range checks {
		checks[i].Cause = ""
	}
	return SelfTestReport{checks, ThisBuild()}
}

// NewSelfTest prepares a self-test of the named site or, with no name, of each default site that is set up. It asks
// no remote, and refuses what the test would be refused at once.
func (a *App) NewSelfTest(ctx context.Context, name string, r connectors.TrialRequest) (*SelfTest, error) {
	sites, err := a.Sites.testable(name)
	if err != nil {
		return nil, err
	}
	t := &SelfTest{app: a, Writes: slices.ContainsFunc(sites, func(one *site) bool { return one.Driver.SelfTest.Writes != nil })}
	for _, one := range sites {
		tested := testedSite{site: one, request: r}
		if tested.opened, err = a.Sites.open(one); err != nil {
			return nil, err
		}
		intention := "It only reads and previews."
		if writes := one.Driver.SelfTest.Writes; writes != nil {
			if intention, err = writes(tested.opened, r); err != nil {
				return nil, err
			}
		} else if t.Writes {
			tested.request = connectors.TrialRequest{} // The project is the other site's.
		}
		t.sites = append(t.sites, tested)
		t.Intentions = append(t.Intentions, one.Driver.Title+" at "+tested.opened.Site()+"\n"+intention)
	}
	if t.Writes {
		_, err = a.inForce(ctx)
	}
	return t, err
}

func (s *Sites) testable(name string) (sites []*site, _ error) {
	var names []string
	for _, one := range s.all {
		if one.Driver.SelfTest.Run == nil || one.Missing() != nil {
			continue
		}
		names = append(names, one.Name)
		if name == "" && !one.Named || name != "" && (strings.EqualFold(name, one.Name) || ledger.SameSite(name, one.URL())) {
			sites = append(sites, one)
		}
	}
	switch {
	case s.fault != nil || len(sites) > 0:
		return sites, s.fault
	case len(names) == 0:
		return nil, ledger.Errorf(ledger.SetupRequired, "no site is set up, so there is nothing to test").
			WithHint("Run `planledger setup`. `planledger sandbox` needs no account.")
	}
	problem := ledger.Errorf(ledger.InputInvalid, "no site that can be tested is called %.80q", name)
	if name == "" {
		problem.Message = "no default site is set up"
	}
	return nil, problem.WithHint("Give --site, with one of: %s.", strings.Join(names, ", "))
}

// Run tests each site. made, which is called as soon as something is created, lets a person keep track of it.
func (t *SelfTest) Run(ctx context.Context, made func(what string)) SelfTested {
	outcome := SelfTested{Checks: []connectors.TrialCheck{}, Closed: []string{}, Left: []string{}}
	var failure error
	for _, one := range t.sites {
		if ctx.Err() != nil {
			break
		}
		trial := &trial{app: t.app, site: one.site, outcome: &outcome, made: made}
		err := one.Driver.SelfTest.Run(one.opened, ctx, one.request, trial)
		if ctx.Err() != nil {
			err = ledger.Errorf(ledger.Internal, "interrupted").WithHint("Run the command again for a whole test.")
		}
		if err != nil {
			trial.Note(connectors.TrialCheck{
				Name: one.Driver.Word + " remaining checks", Result: connectors.Skipped, Detail: "The test ended early.",
			}.Because(err))
		}
		if err = errors.Join(err, trial.close()); failure == nil {
			failure = err
		}
	}
	if failure == nil {
		failure = ctx.Err()
	}
	outcome.Error = Failure(failure).Error
	secret.MaskAll(t.app.Masker(), &outcome)
	return outcome
}
