package mcp

import (
	"testing"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
)

func TestEachCommandBecomesAToolALinkOrAnAdminsTask(t *testing.T) {
	const id = "01MBCQ2K99MZVWMABTSQ2QQ1DG"
	a := advisor{page: "https://plans.example.com", drivers: []*connectors.Declaration{{Word: "jira", Actions: []connectors.Action{
		{Usage: connectors.Usage{Name: "fields", Tool: "jira_fields"}},
		{Usage: connectors.Usage{Name: "download", Tool: "jira_download"}, Effect: connectors.Downloads},
	}}}}
	for hint, want := range map[string]string{
		"Run `planledger retry " + id + "`.":       "Call `ledger_retry {\"planId\":\"" + id + "\"}`.",
		"Ask a person to run `planledger resume`.": "Ask a person to open <https://plans.example.com/#/>.",
		"`planledger jira fields` lists them.":     "`jira_fields` lists them.",
		"Use `planledger jira download`.":          "Use `planledger jira download`." + adminOnly,
		"Run `planledger setup`.":                  "Run `planledger setup`." + adminOnly,
	} {
		shared := &ledger.Error{Hint: hint}
		if got := a.hinted(shared).Hint; got != want || shared.Hint != hint {
			t.Errorf("%q became %q, and its error has %q", hint, got, shared.Hint)
		}
	}
	if got := a.next("planledger reconcile " + id); got != "Ask a person to open https://plans.example.com/#/plans/"+id {
		t.Error(got)
	}
}
