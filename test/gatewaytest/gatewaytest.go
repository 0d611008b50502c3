// Package gatewaytest runs the built program as a gateway, with a team, a Jira simulator and an OIDC provider, and
// reaches it as agents and people do.
package gatewaytest

import (
	"cmp"
	"slices"
	"strconv"
	"testing"

	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/cluster"
	"github.com/planledger/planledger/test/programtest"
)

// Options may all be left out.
type Options struct {
	// Nodes is 1, the default, or 3.
	Nodes int
	Jira  jirasim.Options
	// Prepare adjusts the gateway's user before it starts, such as its variables or its config.
	Prepare func(*programtest.User)
	// Args are further flags of the gateway.
	Args []string
}

// Rig is a running gateway. All of it stops when the test ends.
type Rig struct {
	// URL is the page's, with no slash at its end. MCP is at URL + "/mcp".
	URL      string
	Team     *programtest.Team
	Jira     *jirasim.Server
	Provider *Provider
	// Admin is the team's first member, and Gateway the member "gateway". Both are set up for Jira.
	Admin, Gateway *programtest.User
	Process        *programtest.Process

	t testing.TB
}

// New starts a gateway whose team has no agent, person or applier yet.
func New(t testing.TB, o Options) *Rig {
	t.Helper()
	u := programtest.New(t)
	r := &Rig{t: t, Team: programtest.NewTeam(t, cmp.Or(o.Nodes, 1)), Jira: u.Jira(o.Jira)}
	r.Admin = u.As(r.Team.Admin)
	r.Gateway = u.As(r.Team.Credentials("gateway", ledger.GatewayRole)).With("PLANLEDGER_OIDC_SECRET=" + ClientSecret)
	if o.Prepare != nil {
		o.Prepare(r.Gateway)
	}
	port, err := cluster.FreePorts(1)
	if err != nil {
		t.Fatal(err)
	}
	listen := "127.0.0.1:" + strconv.Itoa(port)
	r.URL = "http://" + listen
	r.Provider = NewProvider(t, r.URL)
	r.Process, _ = r.Start(slices.Concat([]string{"--listen", listen, "--oidc-issuer", r.Provider.Issuer, "--oidc-client", ClientID}, o.Args)...)
	return r
}

// Addresses are what a gateway prints once it serves.
type Addresses struct{ URL, MCP, Listen string }

// Start starts one more gateway with the same credentials, and these flags.
func (r *Rig) Start(args ...string) (*programtest.Process, Addresses) {
	r.t.Helper()
	p := r.Gateway.Start(append([]string{"gateway"}, args...)...).Expect("}\n")
	r.t.Cleanup(func() {
		if r.t.Failed() {
			r.t.Logf("the gateway's log:\n%s", p.Stderr())
		}
	})
	return p, programtest.Decode[Addresses](p.SoFar())
}

// AddPerson adds a member with no key file, and their account at the provider. Their email is NAME@example.com, as that
// of the simulator's users is.
func (r *Rig) AddPerson(name string, roles ...ledger.Role) {
	r.t.Helper()
	args := []string{"team", "add", name, "--email", name + "@example.com"}
	for _, role := range roles {
		args = append(args, "--role", string(role))
	}
	r.Admin.OK(args...)
	r.Provider.Account(name, name+"@example.com", true)
}

// AddAgent adds a planner with an owner, and gives its token.
func (r *Rig) AddAgent(name, owner string) string {
	r.t.Helper()
	r.Admin.OK("team", "add", name, "--role", "planner", "--owner", owner)
	return r.Token(name)
}

// Token makes a member's token, and ends the one before.
func (r *Rig) Token(name string) string {
	r.t.Helper()
	return programtest.Decode[struct{ Token string }](r.Admin.OK("team", "token", name)).Token
}

// StartApplier adds the member "applier", and runs it.
func (r *Rig) StartApplier() *programtest.Process {
	r.t.Helper()
	return r.Admin.As(r.Team.Credentials("applier", ledger.ApplierRole)).Start("applier")
}
