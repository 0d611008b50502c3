package jira_test

import (
	"fmt"
	"testing"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira"
	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
)

func TestWithTheGatewayAsTheBaseURLLinksOpenTheSite(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	gateway := b.sim.GatewayURL + "/ex/jira/" + simulator.CloudID
	b.signIn(func(cfg *jira.Config) { cfg.BaseURL, cfg.Token = gateway+"/rest/api/3", simulator.ScopedToken })
	b.equal("the site", b.jira.Site(), gateway)
	b.equal("an edit's link", b.run(`field.update ENG-1 {"summary":"New"}`).Receipt.URL, b.sim.URL+"/browse/ENG-1")
	made := b.run(`issue.create {"project":"ENG","issueType":"Task","summary":"S"}`).Receipt
	b.equal("a new issue's link", made.URL, b.sim.URL+"/browse/"+made.Key)
	b.equal("the times that two processes asked for the address", fmt.Sprint(len(b.sim.Faults.Log(fault.Match{Path: "/serverInfo"}))), "2")

	_, err := b.tryPlan(`comment.add https://other.example/browse/ENG-1 {"text":"Hi"}`)
	b.refused(err, ledger.ScopeViolation, "gateway")
	b.signIn(func(cfg *jira.Config) { cfg.BaseURL, cfg.Token = gateway, "expired" })
	_, err = b.tryPlan(`comment.add ENG-1 {"text":"Hi"}`)
	b.refused(err, ledger.AuthFailed)
	_, err = jira.New(jira.Config{BaseURL: gateway, Token: simulator.ScopedToken})
	b.refused(err, ledger.SetupRequired, "email")
}
