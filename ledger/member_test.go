package ledger_test

import (
	"slices"
	"testing"

	"github.com/planledger/planledger/ledger"
)

var (
	root    = member("root", ledger.AdminRole)
	gateway = member("gw", ledger.GatewayRole)
	planner = []ledger.Role{ledger.PlannerRole}
)

func enrol(m ledger.Member) ledger.Command {
	m.Key = "key of " + m.Name
	return ledger.Command{AddMember: &m}
}

func change(c ledger.MemberChange) ledger.Command { return ledger.Command{ChangeMember: &c} }

// newTeam has ada, who holds every role and a token, and her agent.
func newTeam(t *testing.T) *world {
	w := newWorld(t)
	w.must(root, enrol(ledger.Member{Name: "ada", Roles: ledger.Roles(), Email: "Ada@Example.com"}))
	w.must(root, enrol(ledger.Member{Name: "bot", Roles: planner, Owner: "ada"}))
	w.must(root, change(ledger.MemberChange{Name: "ada", TokenHash: "ada's"}))
	w.must(root, change(ledger.MemberChange{Name: "bot", TokenHash: "bot's"}))
	return w
}

func (w *world) through(name string, proof ledger.Hash) ledger.Caller {
	w.t.Helper()
	c, err := gateway.For(ledger.Pass{Member: name, Proof: proof}, w.Members())
	if err != nil {
		w.t.Fatalf("%v", err)
	}
	return c
}

func (w *world) signedIn(name string) ledger.Caller {
	return w.through(name, w.Members()[name].SignInProof())
}

func TestAGatewayLendsAtMostAPlannersAndAnApproversRights(t *testing.T) {
	w := newTeam(t)
	if c := w.signedIn("ada"); !c.Person || !slices.Equal(c.Roles, []ledger.Role{ledger.ApproverRole, ledger.PlannerRole}) {
		t.Errorf("signed in: %+v", c)
	}
	if c := w.through("bot", "bot's"); c.Person || c.Owner != "ada" || c.Email != "ada@example.com" || c.Via != "gw" {
		t.Errorf("the agent: %+v", c)
	}
	w.policy(ledger.Policy{Rules: []ledger.Rule{{Effect: ledger.Approve}}})
	r := w.must(w.through("bot", "bot's"), w.create(write("1", "summary", "a"), ledger.Terms{}))
	if e := w.log[len(w.log)-1]; r.Owner != "ada" || e.Actor != "bot" || e.Via != "gw" {
		t.Errorf("%s", e.Data)
	}
	w.must(root, ledger.Command{Pause: &ledger.Remark{}})
	for _, cmd := range []ledger.Command{
		w.approval(r.ID), {Reject: &ledger.Review{PlanID: r.ID}}, {Resolve: &ledger.Resolve{PlanID: r.ID}}, {Resume: &ledger.Remark{}},
		w.claim(r.ID), {SignIn: &ledger.SignIn{}}, {MakeLink: "h"}, change(ledger.MemberChange{Name: "bot", TokenHash: "x"}),
	} {
		w.refused(ledger.Forbidden, w.through("ada", "ada's"), cmd)
	}
	w.must(w.signedIn("ada"), w.approval(r.ID))
	w.want(r.ID, ledger.Planned)
}

func TestAPassEndsWithWhatItStandsFor(t *testing.T) {
	for name, c := range map[string]struct {
		by     ledger.Caller
		member string
		proof  func(ledger.Member) ledger.Hash
		then   []ledger.Command
	}{
		"no gateway":         {root, "ada", ledger.Member.SignInProof, nil},
		"an agent's sign-in": {gateway, "bot", ledger.Member.SignInProof, nil},
		"nobody":             {gateway, "nobody", ledger.Member.SignInProof, nil},
		"a new token":        {gateway, "bot", tokenOf, []ledger.Command{change(ledger.MemberChange{Name: "bot", TokenHash: "new"})}},
		"a new email":        {gateway, "ada", ledger.Member.SignInProof, []ledger.Command{change(ledger.MemberChange{Name: "ada", Email: new("")})}},
		"a namesake": {gateway, "bot", tokenOf, []ledger.Command{
			{RevokeMember: &ledger.Member{Name: "bot"}}, enrol(ledger.Member{Name: "bot", Roles: planner, TokenHash: "bot's"}),
		}},
	} {
		w := newTeam(t)
		pass := ledger.Pass{Member: c.member, Proof: c.proof(w.Members()[c.member])}
		for _, cmd := range c.then {
			w.must(root, cmd)
		}
		if caller, err := c.by.For(pass, w.Members()); err == nil {
			t.Errorf("%s: %+v", name, caller)
		}
	}
}

func tokenOf(m ledger.Member) ledger.Hash { return m.TokenHash }

func TestAMemberIsAPersonOrAnAgent(t *testing.T) {
	w := newTeam(t)
	for _, cmd := range []ledger.Command{
		enrol(ledger.Member{Name: "x", Roles: planner, Email: "ADA@example.com"}),
		enrol(ledger.Member{Name: "x", Roles: planner, Email: "\u212aim@example.com"}),
		enrol(ledger.Member{Name: "x", Roles: planner, Email: `a"b@example.com`}),
		enrol(ledger.Member{Name: "x", Roles: planner, Owner: "bot"}),
		enrol(ledger.Member{Name: "x", Roles: planner, Owner: "ada", Email: "x@example.com"}),
		change(ledger.MemberChange{Name: "bot", Roles: []ledger.Role{ledger.ApproverRole}}),
		change(ledger.MemberChange{Name: "ada", Roles: planner}),
	} {
		w.refused(ledger.InputInvalid, root, cmd)
	}
	w.refused(ledger.NotFound, root, enrol(ledger.Member{Name: "x", Roles: planner, Owner: "nobody"}))
}

func TestALinkSignsInOnceWithinFiveMinutes(t *testing.T) {
	w := newTeam(t)
	ada, spend := member("ada"), ledger.Command{SignIn: &ledger.SignIn{Link: "h"}}
	w.refused(ledger.Forbidden, member("bot"), ledger.Command{MakeLink: "h"})
	w.refused(ledger.Forbidden, w.signedIn("ada"), ledger.Command{MakeLink: "h"})
	w.refused(ledger.ApprovalRequired, ledger.Caller{Name: "ada", Team: true}, ledger.Command{MakeLink: "h"})

	w.must(ada, ledger.Command{MakeLink: "h"})
	w.refused(ledger.AuthFailed, w.signedIn("ada"), ledger.Command{SignIn: &ledger.SignIn{Link: "other"}})
	w.must(w.signedIn("ada"), spend)
	w.reload()
	w.refused(ledger.AuthFailed, w.signedIn("ada"), spend)

	w.must(ada, ledger.Command{MakeLink: "h"})
	w.pass(ledger.LinkLife)
	w.refused(ledger.AuthFailed, w.signedIn("ada"), spend)
}

func TestOnlyARulesApproversApprove(t *testing.T) {
	w := newTeam(t)
	ada, cy := member("ada", ledger.ApproverRole), member("cy", ledger.ApproverRole)
	w.policy(ledger.Policy{Rules: []ledger.Rule{
		{Field: ledger.Names{"summary"}, Effect: ledger.Approve, Approvers: ledger.Names{"ada", "c*"}},
		{Field: ledger.Names{"labels"}, Effect: ledger.Approve, Approvers: ledger.Names{"cy"}},
	}})
	both := write("1", "summary", "a")
	both.Facts.Fields = []string{"summary", "labels"}
	id := w.must(w.through("bot", "bot's"), w.create(both, ledger.Terms{})).ID
	w.refused(ledger.Forbidden, ada, w.approval(id))
	w.must(cy, w.approval(id))

	// Policy is judged again at the claim, and so are its approvers.
	w.policy(ledger.Policy{Rules: []ledger.Rule{{Effect: ledger.Approve, Approvers: ledger.Names{"ada"}}}})
	w.refused(ledger.ApprovalRequired, agent, w.claim(id))
	w.must(ada, w.approval(id))
	w.must(agent, w.claim(id))
}
