package gatewaytest

import (
	"encoding/json"
	"net/http"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planledger/planledger/commands"
)

// Agent is the official Go client of MCP, with only a URL and a token.
type Agent struct {
	*sdk.ClientSession
	t testing.TB
}

// Bearer is a transport that adds a token to each request.
type Bearer string

// RoundTrip meets [http.RoundTripper].
func (token Bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

// Connect gives an agent, which leaves when the test ends.
func (r *Rig) Connect(token string) *Agent {
	r.t.Helper()
	transport := &sdk.StreamableClientTransport{Endpoint: r.URL + "/mcp", HTTPClient: &http.Client{Transport: Bearer(token)}}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(r.t.Context(), transport, nil)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = session.Close() })
	return &Agent{session, r.t}
}

// Text calls a tool with arguments in JSON, and gives its answer, which may hold an error.
func (a *Agent) Text(tool, arguments string) string {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		a.t.Fatalf("%s: %v", tool, err)
	}
	return result.Content[0].(*sdk.TextContent).Text
}

// Call is [Agent.Text] for a tool that answers with plans.
func (a *Agent) Call(tool, arguments string) (result commands.Result) {
	a.t.Helper()
	if err := json.Unmarshal([]byte(a.Text(tool, arguments)), &result); err != nil {
		a.t.Fatalf("%s: %v", tool, err)
	}
	return result
}

// Plan plans a Jira write whose input is JSON, and gives its id.
func (a *Agent) Plan(operation, key, input string) string {
	a.t.Helper()
	result := a.Call("jira_write_plan", `{"operation":"`+operation+`","key":"`+key+`","input":`+input+`}`)
	if result.Plan == nil {
		a.t.Fatalf("planning %s: %v", operation, result.Error)
	}
	return string(result.PlanID)
}
