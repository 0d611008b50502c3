package gateway_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/bench/lab"
	"github.com/planledger/planledger/test/gatewaytest"
)

var (
	crowdAgents = flag.Int("agents", 200, "the agents of BenchmarkCrowd")
	crowdPages  = flag.Int("pages", 20, "the open pages of BenchmarkCrowd")
	crowdRounds = flag.Int("rounds", 10, "how often all the agents of BenchmarkCrowd plan at once")
)

// BenchmarkCrowd gives the gateway's peak memory when every agent plans and reads at once, beside open pages. Then,
// with all of them still connected, it times calls through the gateway and through `planledger mcp`, in turn.
func BenchmarkCrowd(b *testing.B) {
	r := gatewaytest.New(b, gatewaytest.Options{Args: []string{"--rate", "100000"}})
	agents := make([]*sdk.ClientSession, *crowdAgents)
	ctx, closePages := context.WithCancel(b.Context())
	defer closePages()
	var pages errgroup.Group
	var views atomic.Int64
	var people []*gatewaytest.Visitor
	for i := range *crowdPages {
		r.AddPerson(fmt.Sprint("person-", i), ledger.ApproverRole)
		people = append(people, r.SignedIn(fmt.Sprint("person-", i)))
	}
	for i := range agents {
		agents[i] = r.Connect(r.AddAgent(fmt.Sprint("agent-", i), fmt.Sprint("person-", i%*crowdPages))).ClientSession
	}
	r.Admin.SetPolicy("rules: [{operation: comment.add, effect: approve}]")
	for i, person := range people {
		pages.Go(func() error { return keepOpen(ctx, person, []string{"/", "/inbox", "/plans"}[i%3], &views) })
	}

	var serial atomic.Int64
	plan := func(agent *sdk.ClientSession) error {
		return callTool(ctx, agent, "jira_write_plan", fmt.Sprintf(`{"operation":"comment.add","key":"ENG-1","input":{"text":"Note %d"}}`, serial.Add(1)))
	}
	read := func(agent *sdk.ClientSession) error {
		return callTool(ctx, agent, "jira_context", `{"keys":["ENG-3"]}`)
	}
	for range *crowdRounds {
		var round errgroup.Group
		for _, agent := range agents {
			round.Go(func() error { return plan(agent) })
			round.Go(func() error { return read(agent) })
		}
		if err := round.Wait(); err != nil {
			b.Fatal(err)
		}
	}

	command := &sdk.CommandTransport{Command: r.Admin.As(r.Team.Credentials("local", ledger.PlannerRole)).Command("mcp")}
	local, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(ctx, command, nil)
	if err != nil {
		b.Fatal(err)
	}
	defer local.Close()
	took := func(call func(*sdk.ClientSession) error, agent *sdk.ClientSession) float64 {
		began := time.Now()
		if err := call(agent); err != nil {
			b.Fatal(err)
		}
		return lab.Millis(time.Since(began))
	}
	// A list asks nothing of Jira, so no wait for the site can hide what the gateway adds.
	list := func(agent *sdk.ClientSession) error { return callTool(ctx, agent, "ledger_list", `{"limit":1}`) }
	calls := map[string]func(*sdk.ClientSession) error{"plan": plan, "read": read, "list": list}
	remote, direct := map[string]lab.Samples{}, map[string]lab.Samples{}
	for i := 0; b.Loop(); i++ {
		for name, call := range calls {
			remote[name] = append(remote[name], took(call, agents[i%len(agents)]))
			direct[name] = append(direct[name], took(call, local))
		}
	}
	closePages()
	if err := pages.Wait(); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(lab.PeakMemory(r.Process.Cmd.Process.Pid)), "peak-MB")
	b.ReportMetric(float64(views.Load()), "views")
	for name := range calls {
		b.ReportMetric(remote[name].Median(), name+"-ms")
		b.ReportMetric(remote[name].Median()-direct[name].Median(), name+"-added-ms")
		b.ReportMetric(remote[name].Quantile(0.95)-direct[name].Quantile(0.95), name+"-added-p95-ms")
	}
}

func callTool(ctx context.Context, agent *sdk.ClientSession, tool, arguments string) error {
	result, err := agent.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err == nil && result.IsError {
		err = fmt.Errorf("%s: %s", tool, ledger.MustJSON(result.Content))
	}
	return err
}

// keepOpen does as an open page does: it takes the ledger's pulse each second, and fetches its view after a change.
func keepOpen(ctx context.Context, person *gatewaytest.Visitor, route string, views *atomic.Int64) error {
	get := func(path string) (version string, _ error) {
		reply, err := person.Get(person.URL + path)
		if err != nil {
			return "", err
		}
		defer reply.Body.Close()
		if _, err = io.Copy(io.Discard, reply.Body); reply.StatusCode >= http.StatusBadRequest {
			err = fmt.Errorf("%s: %s", path, reply.Status)
		}
		return reply.Header.Get("ETag"), err
	}
	for shown := ""; ; {
		version, err := get("/pulse")
		if err == nil && version != shown {
			_, err = get("/view" + route)
			shown = version
			views.Add(1)
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
}
