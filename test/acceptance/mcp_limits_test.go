package acceptance_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	adosim "github.com/planledger/planledger/connectors/azuredevops/simulator"
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
)

func TestAnnotationsAreTrueAndNoAnswerHoldsAToken(t *testing.T) {
	t.Parallel()
	side := newParitySide(t)
	c := startMCP(t, side.User, mcpOptions{})
	tools, _ := c.tools()
	effects := map[string]*sdk.ToolAnnotations{}
	for _, tool := range tools {
		effects[tool.Name] = tool.Annotations
	}
	type world struct {
		writes int
		plans  string
	}
	look := func() world {
		return world{len(side.jira.Writes()) + len(side.ado.Writes()), c.text("ledger_list", `{"detail":true}`)}
	}
	for _, row := range parityCases() {
		effect, arguments, before := effects[row.tool], strings.ReplaceAll(row.arguments, "$ID", side.plan), look()
		text := c.text(row.tool, arguments)
		after := look()
		harmless := effect.DestructiveHint != nil && !*effect.DestructiveHint
		if effect.ReadOnlyHint && after != before || harmless && after.writes != before.writes {
			t.Errorf("%s %s changed more than it says", row.tool, arguments)
		}
		if effect.IdempotentHint {
			if text += c.text(row.tool, arguments); look() != after {
				t.Errorf("%s %s changed something the second time", row.tool, arguments)
			}
		}
		if strings.Contains(text, jirasim.Token) || strings.Contains(text, adosim.DefaultToken) {
			t.Errorf("%s gave a token: %s", row.tool, text)
		}
		var made struct{ PlanID string }
		if err := json.NewDecoder(strings.NewReader(text)).Decode(&made); err != nil {
			t.Fatal(err)
		}
		side.plan = cmp.Or(made.PlanID, side.plan)
	}
	if look().writes == 0 {
		t.Error("nothing was written, so this proves nothing")
	}
}

func TestNoToolGetsPastPolicyOrACap(t *testing.T) {
	t.Parallel()
	side := newParitySide(t)
	side.SetPolicy(`{rules: [{operation: worklog.add, effect: deny}, {effect: allow}], caps: [{writes: 1, per: 1h}]}`)
	c := startMCP(t, side.User, mcpOptions{})
	run := c.gives(ledger.AwaitingApproval, "ledger_plan", `{"steps":[{"operation":"run.queue","input":{"pipeline":10}}]}`).PlanID
	c.result("ledger_apply", `{"planId":"`+string(run)+`","queue":true}`)
	c.fails(ledger.ApprovalRequired, "jira_write_apply", planIDArgument(run))

	const denied = `{"operation":"worklog.add","key":"ENG-1","input":{"timeSpent":"1h"}}`
	c.fails(ledger.PolicyDenied, "jira_write_plan", denied)
	c.fails(ledger.PolicyDenied, "ledger_plan", `{"steps":[`+denied+`]}`)

	other := strings.Replace(commentArguments, "ENG-1", "ENG-2", 1)
	c.fails(ledger.PolicyDenied, "ledger_plan", `{"steps":[`+commentArguments+`,`+other+`]}`)
	first, second := c.gives(ledger.Planned, "jira_write_plan", commentArguments), c.gives(ledger.Planned, "jira_write_plan", other)
	c.gives(ledger.Applied, "ledger_apply", planIDArgument(first.PlanID))
	c.fails(ledger.PolicyDenied, "jira_write_apply", planIDArgument(second.PlanID))
	c.result("ledger_apply", `{"planId":"`+string(second.PlanID)+`","queue":true}`)
	side.Run("applier", "--drain")
	if requireWrites(t, side.jira, 1); len(side.ado.Writes()) != 0 {
		t.Errorf("writes: %+v", side.ado.Writes())
	}
}

func TestAWriteThatHoldsATokenIsRefused(t *testing.T) {
	t.Parallel()
	c := startMCP(t, newParitySide(t).User, mcpOptions{})
	for _, token := range []string{jirasim.Token, adosim.DefaultToken} {
		leak := strings.Replace(commentArguments, "Shipped.", "It fails with "+token, 1)
		requireText(t, c.fails(ledger.InputInvalid, "jira_write_plan", leak).Message, "holds a token")
		requireText(t, c.fails(ledger.InputInvalid, "ledger_plan", `{"steps":[`+leak+`]}`).Message, "holds a token")
	}
}

func TestADownloadCannotReplaceTheLedgerOrTheConfig(t *testing.T) {
	t.Parallel()
	side := newParitySide(t)
	c := startMCP(t, side.With("PLANLEDGER_HOME="+filepath.Join(side.Dir, "data", "drop", "ledger")), mcpOptions{})
	const download = `{"kind":"build","buildId":103,"artifactName":"drop","output":%q,"extract":true,"overwrite":true}`
	for _, output := range []string{"data", "data/drop/ledger", "out/../data/drop/ledger/store", filepath.Join(side.Dir, "data")} {
		requireText(t, c.fails(ledger.InputInvalid, "azure_devops_download_artifact", fmt.Sprintf(download, output)).Message, "own folder")
	}
	requireText(t, c.text("azure_devops_download_artifact", fmt.Sprintf(download, "data/drop/ledgers")), "Nothing was written")
}
