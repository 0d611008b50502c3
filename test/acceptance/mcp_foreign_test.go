package acceptance_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	adosim "github.com/planledger/planledger/connectors/azuredevops/simulator"
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/gatewaytest"
	"github.com/planledger/planledger/test/programtest"
)

func TestTheTypeScriptSDKCallsEveryToolAndPrompt(t *testing.T) {
	t.Parallel()
	script, side := typeScriptClient(t), newParitySide(t)
	side.SetPolicy(elicitationOn)
	if questions := callEveryTool(t, side.User, side.jira, everyTool(), script, programtest.Binary(t)); len(questions) != 3 {
		t.Errorf("the questions were %q", questions)
	}
}

func TestTheTypeScriptSDKCallsEveryToolOfAGateway(t *testing.T) {
	t.Parallel()
	script := typeScriptClient(t)
	r := gatewaytest.New(t, gatewaytest.Options{Prepare: func(u *programtest.User) { u.ADO(adosim.Options{}).SeedSample() }})
	r.AddPerson("dana", ledger.ApproverRole)
	r.StartApplier()
	tools := slices.DeleteFunc(everyTool(), func(tool string) bool { return strings.Contains(tool, "download") })
	agent := programtest.New(t).With("PLANLEDGER_TOKEN=" + r.AddAgent("bot", "dana"))
	if questions := callEveryTool(t, agent, r.Jira, tools, script, r.URL+"/mcp"); len(questions) != 0 {
		t.Errorf("the questions were %q", questions)
	}
}

func typeScriptClient(t *testing.T) string {
	folder, _ := filepath.Abs("../../.ci/mcp-client")
	if _, err := os.Stat(filepath.Join(folder, "node_modules")); err != nil {
		t.Skip("the TypeScript SDK is not installed: run `npm ci` in .ci/mcp-client")
	}
	return filepath.Join(folder, "client.js")
}

// callEveryTool runs the parity cases against a program or a URL, which must offer just these tools. It gives the
// questions that the client was asked.
func callEveryTool(t *testing.T, side *programtest.User, jira *jirasim.Server, tools []string, script, server string) []string {
	remote := strings.HasPrefix(server, "http:")
	type call struct {
		Tool      string      `json:"tool"`
		Arguments ledger.JSON `json:"arguments"`
		Before    string      `json:"before,omitempty"`
	}
	var calls []call
	cases := parityCases()
	if remote {
		// An applier may take a queued plan before it can be cancelled, so this plan is cancelled unqueued.
		cases = slices.DeleteFunc(cases, func(c parityCase) bool { return strings.Contains(c.arguments, `"queue":true`) })
	}
	for _, c := range cases {
		next := call{Tool: c.tool, Arguments: ledger.JSON(c.arguments)}
		if c.before != nil {
			colleague := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { c.before(jira) }))
			t.Cleanup(colleague.Close)
			next.Before = colleague.URL
		}
		calls = append(calls, next)
	}
	node := exec.Command("node", script, server)
	node.Dir, node.Env, node.Stdin = side.Dir, side.Environ(), bytes.NewReader(ledger.MustJSON(calls))
	seen := programtest.Decode[struct {
		Tools, Questions []string
		Prompts          map[string]string
		Answers          []*struct {
			FitsSchema, IsError bool
			Error               *ledger.Error
		}
	}](side.StartCommand(node).Wait().OK())

	worked := map[string]bool{}
	for i, answer := range seen.Answers {
		if answer == nil {
			continue
		}
		c, code := cases[i], ledger.Code("")
		if answer.Error != nil {
			code = answer.Error.Code
		}
		// This client's user approves, unless it is a gateway's, which never asks.
		if c.code == ledger.ApprovalRequired && !remote {
			c.code = ""
		}
		if code != c.code || answer.IsError != (code != "") || code == "" && !answer.FitsSchema {
			t.Errorf("%s %s gave %+v", c.tool, c.arguments, answer)
		}
		worked[c.tool] = worked[c.tool] || code == "" || code == ledger.ApprovalRequired
	}
	if idle := slices.DeleteFunc(slices.Clone(seen.Tools), func(tool string) bool { return worked[tool] }); len(idle) > 0 {
		t.Errorf("of %d tools, these never worked: %v", len(seen.Tools), idle)
	}
	if got := slices.Sorted(slices.Values(seen.Tools)); !slices.Equal(got, tools) {
		t.Errorf("the tools are %v, want %v", got, tools)
	}
	for _, name := range []string{"doctor", "status", "logs", "artifacts", "diagnose", "diagnose-deep", "run", "cancel", "rerun"} {
		requireText(t, seen.Prompts["ado-"+name], "azure_devops_", "build 103")
	}
	return seen.Questions
}
