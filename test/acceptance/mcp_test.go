package acceptance_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	adosim "github.com/planledger/planledger/connectors/azuredevops/simulator"
	"github.com/planledger/planledger/connectors/fault"
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

func TestAPlanOutlivesTheProcessThatMadeIt(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	sim := u.Jira(jirasim.Options{})

	first := startMCP(t, u, mcpOptions{})
	id := first.gives(ledger.Planned, "jira_write_plan", commentArguments).PlanID
	first.kill()
	u.OK("apply", string(id))

	second := startMCP(t, u, mcpOptions{})
	second.fails(ledger.AlreadyApplied, "jira_write_apply", planIDArgument(id))
	second.fails(ledger.Duplicate, "jira_write_plan", commentArguments)
	other := u.Plan("comment.add", "ENG-2", "text=Hello")
	u.OK("stop")
	second.gives(ledger.Applied, "jira_write_apply", planIDArgument(other))
	u.Run("apply", other).Fails(ledger.AlreadyApplied)
	if one, two := sim.WritesTo("ENG-1"), sim.WritesTo("ENG-2"); len(one) != 1 || len(two) != 1 {
		t.Errorf("writes: %+v and %+v", one, two)
	}
}

func TestAServerThatIsEndedInMidWriteLeavesOneWrite(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(mcpClient){
		"SIGKILL":      func(c mcpClient) { _ = c.server.Process.Kill() },
		"SIGTERM":      func(c mcpClient) { _ = c.server.Process.Signal(syscall.SIGTERM) },
		"cancellation": func(mcpClient) {},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "SIGTERM" && runtime.GOOS == "windows" {
				t.Skip("Windows has no SIGTERM")
			}
			u := programtest.New(t)
			sim := u.Jira(jirasim.Options{})
			c := startMCP(t, u, mcpOptions{})
			id := string(c.gives(ledger.Planned, "jira_write_plan", commentArguments).PlanID)
			gate := fault.NewGate()
			sim.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.HoldAfter, Gate: gate})
			ctx, cancel := context.WithCancel(t.Context())
			var calling sync.WaitGroup
			calling.Go(func() {
				_, _ = c.CallTool(ctx, &sdk.CallToolParams{Name: "ledger_apply", Arguments: json.RawMessage(planIDArgument(id))})
			})
			<-gate.Reached()
			end(c)
			cancel()
			calling.Wait()
			u.Run("apply", id).Fails(ledger.PlanClaimed)
			if gate.Release(); name != "SIGKILL" {
				u.OK("wait", id)
			}
			if writes := sim.Writes(); len(writes) != 1 {
				t.Errorf("writes: %+v", writes)
			}
		})
	}
}

func TestToolDefinitionsAreSmallAndPlain(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	// check returns the names of the tools that are marked read-only.
	check := func(setup string, maxBytes int, want []string, flags ...string) (readOnly []string) {
		t.Helper()
		tools, names := startMCP(t, u, mcpOptions{flags: flags}).tools()
		if got := slices.Sorted(strings.FieldsSeq(names)); !slices.Equal(got, want) {
			t.Errorf("%s, the tools are\n%v, want\n%v\nA new tool needs a case in parityCases.", setup, got, want)
		}
		data, _ := json.Marshal(tools)
		if t.Logf("%s: %d tools, %d bytes", setup, len(tools), len(data)); len(data) > maxBytes {
			t.Errorf("%s, the tools' definitions take %d bytes, over the limit of %d", setup, len(data), maxBytes)
		}
		for _, keyword := range []string{"oneOf", "anyOf", "allOf", "$ref", "additionalProperties"} {
			if strings.Contains(string(data), `"`+keyword+`"`) {
				t.Errorf("a schema has %s", keyword)
			}
		}
		for _, tool := range tools {
			if tool.Annotations.ReadOnlyHint {
				readOnly = append(readOnly, tool.Name)
			} else if len(flags) > 0 {
				t.Errorf("%s is offered with --read-only", tool.Name)
			}
		}
		slices.Sort(readOnly)
		return readOnly
	}
	without := func(prefix string) []string {
		return slices.DeleteFunc(everyTool(), func(name string) bool { return strings.HasPrefix(name, prefix) })
	}
	readOnly := check("with nothing set up", 24_000, everyTool())
	if others := len(everyTool()) - len(readOnly); others != 13 {
		t.Errorf("%d tools are not marked read-only, want 13; those that are: %v", others, readOnly)
	}
	u.ADO(adosim.Options{})
	check("with Azure DevOps alone", 24_000, without("jira_"))
	u.Jira(jirasim.Options{})
	check("with both", 24_000, everyTool())
	check("with --read-only", 24_000, readOnly, "--read-only")
	u.Setenv("ADO_ORGANIZATION=")
	check("with Jira alone", 12_000, without("azure_"))
	requireNoHome(t, u)
}

func TestTheServerStartsWithNoSetUpAndSeesOneThatComesLater(t *testing.T) {
	t.Parallel()
	u := programtest.New(t).With("JIRA_API_TOKEN=" + jirasim.Token)
	c := startMCP(t, u, mcpOptions{})
	const search = `{"jql":"key = ENG-1"}`
	for tool, arguments := range map[string]string{
		"jira_search": search, "jira_write_plan": commentArguments,
		"azure_devops_get_status": `{"kind":"build","buildId":7}`, "azure_devops_queue_run": `{"kind":"pipeline","pipelineId":7}`,
	} {
		requireText(t, c.fails(ledger.SetupRequired, tool, arguments).Hint, "planledger setup")
	}
	sim := jirasim.Start(jirasim.Options{})
	t.Cleanup(sim.Close)
	config := fmt.Sprintf("jira: {baseUrl: %q, email: %q, projects: [ENG]}\n", sim.URL, sim.Email)
	if err := errors.Join(os.MkdirAll(u.Home, 0o700), os.WriteFile(filepath.Join(u.Home, "config.yaml"), []byte(config), 0o600)); err != nil {
		t.Fatal(err)
	}
	requireText(t, c.text("jira_search", search), "Checkout times out")
	c.gives(ledger.Planned, "jira_write_plan", commentArguments)
}

func TestBadArgumentsAreRefusedByName(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	sim := u.Jira(jirasim.Options{})
	c := startMCP(t, u, mcpOptions{})
	id := c.gives(ledger.Planned, "jira_write_plan", `{"operation":"assignee.update","key":"ENG-4","input":{"assignee":null},"reason":null}`).PlanID
	for _, row := range [][3]string{
		{"jira_write_apply", `{"planId":"` + string(id) + `","input":{"assignee":"me"}}`, "input: is not a known key"},
		{"jira_write_plan", `{"operation":"comment.add","key":"ENG-1","input":{"text":"x"},"approve":true}`, "approve: is not a known key"},
		{"jira_write_plan", `{"operation":"comment.add","key":"ENG-1","input":{"text":"x"},"idempotencyKey":""}`, "must not be empty"},
		{"jira_write_plan", `{"operation":"comment.add","key":"ENG-1","input":{"text":"x"},"ttl":"soon"}`, "ttl"},
		{"jira_write_plan", `{"operation":"comment.add","key":"ENG-1","input":"text"}`, "keys and values"},
		{"jira_write_plan", `{"operation":"comment.add","key":"ENG-1"}`, "input: is required"},
		{"ledger_plan", `{"steps":[{"operation":"comment.add","issue":"ENG-1"}]}`, "issue"},
		{"ledger_plan", `{}`, "steps: is required"},
		{"jira_context", `{"key":"ENG-1"}`, "keys: is required"},
		{"ledger_show", `[]`, "not a JSON object"},
	} {
		requireText(t, c.fails(ledger.InputInvalid, row[0], row[1]).Message, row[2])
	}
	if len(sim.Writes()) != 0 {
		t.Errorf("writes: %+v", sim.Writes())
	}
}

func TestAWriteIsRecordedThoughTheClientHasGone(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	sim := u.Jira(jirasim.Options{})
	id := u.Plan("comment.add", "ENG-1", "text=Shipped.")
	gate := fault.NewGate()
	sim.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.HoldAfter, Gate: gate})

	server := u.Command("mcp")
	in, noIn := server.StdinPipe()
	out, noOut := server.StdoutPipe()
	if err := errors.Join(noIn, noOut, server.Start()); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test"}}}`)
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"ledger_apply","arguments":`+planIDArgument(id)+`}}`)
	<-gate.Reached()
	// The answer to the ping meets a broken pipe.
	out.Close()
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":3,"method":"ping"}`)
	u.Run("apply", id).Fails(ledger.PlanClaimed)
	in.Close()
	gate.Release()
	_ = server.Wait() // It may report the broken pipe.
	if p := u.Show(id); p.Status != ledger.Applied || len(sim.Writes()) != 1 {
		t.Errorf("the plan is %s, after the writes %+v", p.Status, sim.Writes())
	}
}
