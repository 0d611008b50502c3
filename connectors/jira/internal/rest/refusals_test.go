package rest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
)

func TestARefusedRequestIsToldFromARefusedToken(t *testing.T) {
	const own = `{"errorMessages":["Нет прав"],"errors":{}}`
	seraph := func(reason string) http.Header { return http.Header{"X-Seraph-Loginreason": {reason}} }
	for name, c := range map[string]struct {
		answer fault.Fault
		// everywhere has /myself answered so too.
		everywhere bool
		issue      ledger.Code
		reach      ledger.Reach
	}{
		"403, signed in":           {fault.Fault{Status: 403, Body: own, Header: seraph("OK")}, false, ledger.NotFound, ledger.OfPlan},
		"401, signed in":           {fault.Fault{Status: 401, Body: own, Header: seraph("OK")}, false, ledger.NotFound, ledger.OfPlan},
		"403, headers stripped":    {fault.Fault{Status: 403, Body: own}, false, ledger.NotFound, ledger.OfPlan},
		"a firewall, for one path": {fault.Fault{Status: 403, Body: "<html>Blocked</html>"}, false, ledger.AuthFailed, ledger.OfPlan},
		"a firewall, for all":      {fault.Fault{Status: 403, Body: "<html>Blocked</html>"}, true, ledger.AuthFailed, ledger.OfSite},
		"403 for all":              {fault.Fault{Status: 403, Body: own}, true, ledger.AuthFailed, ledger.OfSite},
		"a CAPTCHA": {
			fault.Fault{Status: 403, Body: own, Header: seraph("AUTHENTICATION_DENIED")}, false, ledger.AuthFailed, ledger.OfSite,
		},
	} {
		sim, client := startSite(t, simulator.Options{Deployment: simulator.DataCenter})
		// An earlier answer of /myself must not vouch for a refusal.
		if _, err := client.Myself(t.Context()); err != nil {
			t.Fatal(err)
		}
		c.answer.Kind = fault.Impersonate
		for _, path := range []string{"/user/search", "/issue/ENG-1", "/myself"} {
			if path != "/myself" || c.everywhere {
				sim.Faults.Add(fault.Rule{Match: fault.Match{Path: path}, Times: fault.Always, Fault: c.answer})
			}
		}
		if _, err := client.Users(t.Context(), "dana", ""); ledger.CodeOf(err) != ledger.AuthFailed || ledger.ReachOf(err) != c.reach {
			t.Errorf("%s: a search for users gives %v, of reach %d", name, err, ledger.ReachOf(err))
		}
		if _, err := client.Issue(t.Context(), "ENG-1", rest.View{}); ledger.CodeOf(err) != c.issue || ledger.ReachOf(err) != c.reach {
			t.Errorf("%s: an issue gives %v, of reach %d", name, err, ledger.ReachOf(err))
		}
	}
}

func TestAMissingScopeStopsOnlyWhatNeedsIt(t *testing.T) {
	sim, _ := startSite(t, simulator.Options{})
	sim.AddCredential(simulator.Credential{Token: "no-agile", User: "alex", Scoped: true, NoAgile: true})
	c := newClient(t, rest.Config{BaseURL: sim.URL, GatewayURL: sim.GatewayURL, Email: sim.Email, Access: connectors.Access{Token: "no-agile"}})
	if _, err := c.Issue(t.Context(), "ENG-1", rest.View{}); err != nil {
		t.Fatal(err)
	}
	if _, err := c.OpenSprints(t.Context(), "ENG"); ledger.CodeOf(err) != ledger.AuthFailed || ledger.ReachOf(err) != ledger.OfPlan {
		t.Errorf("with no scope: %v, of reach %d", err, ledger.ReachOf(err))
	}
	sim.Revoke("no-agile")
	if _, err := c.OpenSprints(t.Context(), "ENG"); ledger.CodeOf(err) != ledger.AuthFailed || ledger.ReachOf(err) != ledger.OfSite {
		t.Errorf("once revoked: %v, of reach %d", err, ledger.ReachOf(err))
	}
}

func TestABoardThatDataCenterHidesHasNoSprints(t *testing.T) {
	sim, c := startSite(t, simulator.Options{Deployment: simulator.DataCenter})
	sim.Faults.Once(fault.Match{Path: "/board/1/sprint"}, fault.Fault{Kind: fault.Impersonate, Status: 403, Body: `{"errorMessages":["No"]}`})
	if sprints, err := c.OpenSprints(t.Context(), "ENG"); err != nil || len(sprints) > 0 {
		t.Errorf("%v, %v", sprints, err)
	}
}

func TestARankThatJiraPutsOffIsNotUncertain(t *testing.T) {
	for status, want := range map[int]ledger.Code{503: ledger.WriteRejected, 500: ledger.RemoteUnavailable} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusMultiStatus)
			_, _ = fmt.Fprintf(w, `{"entries":[{"errors":["Try later."],"issueId":1,"status":%d}]}`, status)
		}))
		t.Cleanup(server.Close)
		c := newClient(t, rest.Config{BaseURL: server.URL, Access: connectors.Access{Token: "token"}})
		_, err := c.Write(t.Context(), ledger.Request{Method: http.MethodPut, Path: rest.Agile("issue", "rank")}, "1", ledger.Deadline{})
		if ledger.CodeOf(err) != want {
			t.Errorf("an entry of %d gives %v", status, err)
		}
	}
}
