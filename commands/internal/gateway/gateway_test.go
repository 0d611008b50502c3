package gateway_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/test/cluster"
	"github.com/planledger/planledger/test/gatewaytest"
	"github.com/planledger/planledger/test/programtest"
)

func TestMain(m *testing.M) { programtest.Main(m) }

func want(t *testing.T, got gatewaytest.Reply, status int, text string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Body, text) {
		t.Errorf("want %d with %q, got %d %s", status, text, got.Status, got.Body)
	}
}

func holds(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in %s", part, got)
		}
	}
}

// newRig has dana, an approver, and her agent, whose token it gives.
func newRig(t *testing.T, o gatewaytest.Options) (*gatewaytest.Rig, string) {
	r := gatewaytest.New(t, o)
	r.AddPerson("dana", ledger.ApproverRole)
	return r, r.AddAgent("bot", "dana")
}

func TestAnAgentPlansItsOwnerApprovesAndAnApplierWritesOnce(t *testing.T) {
	t.Parallel()
	r, token := newRig(t, gatewaytest.Options{})
	r.AddPerson("priya", ledger.ApproverRole, ledger.AdminRole)
	r.Admin.SetPolicy("rules: [{name: all, effect: approve, approvers: [dana]}]")
	r.StartApplier()
	bot := r.Connect(token)
	holds(t, bot.InitializeResult().Instructions, r.URL+"/#/plans/")
	id := bot.Plan("comment.add", "ENG-1", `{"text":"Hello"}`)
	plan := `{"planId":"` + id + `"}`
	if early := bot.Call("ledger_apply", plan); early.Error == nil || early.Error.Code != ledger.ApprovalRequired {
		t.Fatalf("%+v", early)
	}

	dana := r.Visitor()
	want(t, dana.Send("/", nil), http.StatusUnauthorized, "single sign-on")
	if back := dana.SignIn("dana", "/plans/"+id); back.Status != http.StatusOK || back.URL.Fragment != "/plans/"+id {
		t.Fatalf("%+v", back)
	}
	for _, view := range []string{"/view/", "/view/inbox", "/view/plans", "/view/plans/" + id} {
		want(t, dana.Send(view, nil), http.StatusOK, `bot <span class="quiet">for</span> dana`)
	}
	approve, approval := "/plans/"+id+"/approve", dana.Approval(id)

	t.Run("an agent's token on Approve", func(t *testing.T) {
		for _, token := range []string{token, r.Token("dana")} {
			want(t, r.Visitor().Send(approve, approval, "Authorization", "Bearer "+token), http.StatusUnauthorized, "not signed in")
		}
	})
	t.Run("an approver whom the rule does not name", func(t *testing.T) {
		want(t, r.SignedIn("priya").Send(approve, approval), http.StatusConflict, `the rule "all" needs approval by dana`)
	})
	t.Run("a request from another origin", func(t *testing.T) {
		for _, origin := range []string{"https://elsewhere.example", "http://127.0.0.1:1", "null", ""} {
			want(t, dana.Send(approve, approval, "Origin", origin), http.StatusForbidden, "another origin")
		}
		want(t, dana.Send("/view/inbox", nil, "Sec-Fetch-Site", "same-site"), http.StatusForbidden, "another origin")
		want(t, call(r.Visitor(), token, "Origin", "https://elsewhere.example"), http.StatusForbidden, "another origin")
	})
	if p := r.Admin.Show(id); p.Status != ledger.AwaitingApproval || p.Owner != "dana" || !slices.Equal(p.Approvers, []string{"dana"}) {
		t.Fatalf("%+v", p)
	}

	want(t, dana.Send(approve, approval), http.StatusNoContent, "")
	if done := bot.Call("ledger_apply", plan); done.Error != nil || done.Status != ledger.Applied {
		t.Fatalf("%+v", done)
	}
	bot.Call("ledger_apply", plan)
	if writes := r.Jira.WritesTo("ENG-1"); len(writes) != 1 {
		t.Errorf("%d writes", len(writes))
	}
	var story []string
	for _, e := range r.Admin.Show(id).Events {
		story = append(story, strings.TrimSpace(string(e.Type)+" "+e.Actor+" "+e.Via))
	}
	if !slices.Equal(story, []string{
		"plan-created bot gateway", "plan-approved dana gateway", "plan-queued bot gateway", "plan-claimed applier", "plan-applied applier",
	}) {
		t.Errorf("%q", story)
	}
	holds(t, r.Admin.OK("show", id, "--text").Stdout, "bot for dana")
	holds(t, r.Admin.OK("audit", "log", "--text").Stdout, "owner: dana", "via: gateway", "member-signed-in")
	r.Admin.OK("audit", "verify")
}

func TestMeIsTheMemberOrTheOwner(t *testing.T) {
	t.Parallel()
	r, token := newRig(t, gatewaytest.Options{})
	r.StartApplier()
	bot := r.Connect(token)
	id := bot.Plan("assignee.update", "ENG-1", `{"assignee":"me"}`)
	if done := bot.Call("ledger_apply", `{"planId":"`+id+`"}`); done.Error != nil ||
		r.Jira.Issue("ENG-1").Fields.One("assignee") != "dana" {
		t.Fatalf("%v, %+v", done.Error, r.Jira.Issue("ENG-1").Fields)
	}
	r.Jira.Edit("ENG-2", "assignee", "alex")
	r.Jira.Edit("ENG-1", "summary", "Why currentUser() is slow")
	r.Jira.Reindex()
	const search = `{"jql":"project = ENG AND assignee = CurrentUser ( )"}`
	if found := bot.Text("jira_search", search); !strings.Contains(found, `"ENG-1"`) || strings.Contains(found, `"ENG-2"`) {
		t.Error(found)
	}

	each := bot.Text("jira_write_plan", `{"operation":"comment.add","input":{"text":"Hi"},`+search[1:])
	if !strings.Contains(each, `"ENG-1"`) || strings.Contains(each, `"ENG-2"`) {
		t.Error(each)
	}

	r.Admin.OK("team", "set", "dana", "--email", "")
	// A new token has the gateway look at the members again.
	bot = r.Connect(r.Token("bot"))
	holds(t, bot.Text("jira_search", search), "INPUT_INVALID", "stands for nobody")
	holds(t, bot.Text("jira_write_plan", `{"operation":"assignee.update","key":"ENG-2","input":{"assignee":"me"}}`), "stands for nobody")
	holds(t, bot.Text("jira_search", `{"jql":"summary ~ \"currentUser()\""}`), "ENG-1")
}

func TestNoToolTouchesTheServersFiles(t *testing.T) {
	t.Parallel()
	r, token := newRig(t, gatewaytest.Options{})
	bot := r.Connect(token)
	tools, err := bot.ListTools(t.Context(), nil)
	if err != nil || len(tools.Tools) == 0 {
		t.Fatal(tools, err)
	}
	for _, tool := range tools.Tools {
		if strings.Contains(tool.Name, "download") {
			t.Errorf("%s is offered", tool.Name)
		}
	}
	r.Gateway.Write("notes.txt", "the gateway's own")
	attach := func(input string) string {
		return bot.Text("jira_write_plan", `{"operation":"attachment.add","key":"ENG-1","input":`+input+`}`)
	}
	holds(t, attach(`{"file":"notes.txt"}`), "cannot read your files")
	holds(t, attach(`{"file":"data:;base64,aGVsbG8=","name":"a.txt"}`), `"status":"planned"`)
}

func TestRolesChangeWithoutANewKeyOrToken(t *testing.T) {
	t.Parallel()
	r, token := newRig(t, gatewaytest.Options{})
	bot, cy := r.Connect(token), r.Admin.As(r.Team.Credentials("cy", ledger.AuditorRole))
	comment := programtest.PlanArgs("comment.add", "ENG-1", "text=Hello")
	cy.Run(comment...).Fails(ledger.Forbidden)
	r.Admin.OK("team", "roles", "cy", "planner", "approver")
	cy.OK(comment...)
	cy.Run("team", "token", "bot").Fails(ledger.Forbidden)
	cy.Run("team", "roles", "cy", "admin").Fails(ledger.Forbidden)
	cy.Run("gateway", "--listen", "127.0.0.1:0").Fails(ledger.Forbidden)

	r.Admin.OK("team", "roles", "bot", "auditor")
	holds(t, bot.Text("jira_write_plan", `{"operation":"comment.add","key":"ENG-2","input":{"text":"Hi"}}`), "FORBIDDEN")
}

// The host has the last word, whatever a gateway or any other member tells it.
func TestTheHostJudgesEachPass(t *testing.T) {
	t.Parallel()
	r, token := newRig(t, gatewaytest.Options{})
	pass := ledger.Pass{Member: "bot", Proof: ledger.HashOf([]byte(token))}
	for role, code := range map[ledger.Role]ledger.Code{ledger.AdminRole: ledger.Forbidden, ledger.GatewayRole: ""} {
		own, err := cluster.Connect(r.Team.Credentials("a-"+string(role), role), true)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(own.Close)
		acting := own.For(pass)
		t.Cleanup(acting.Close)
		prepared, err := acting.Prepare(t.Context(), client.Prepare{})
		if by := prepared.Caller; ledger.CodeOf(err) != code || err == nil && (by.Name != "bot" || by.Person || by.Via != "a-gateway") {
			t.Errorf("as %s: %+v, %v", role, by, err)
		}
		if _, err := acting.Read(t.Context(), 1, 1); ledger.CodeOf(err) != ledger.Forbidden {
			t.Errorf("reading the stream as %s: %v", role, err)
		}
	}
}

// requireUnseen looks for secrets in the gateway's output, the ledger, and every file of the nodes and the gateway.
func requireUnseen(t *testing.T, r *gatewaytest.Rig, secrets ...string) {
	t.Helper()
	places := map[string]string{"the log": r.Process.Stderr() + r.Process.Stdout(), "the ledger": r.Admin.OK("audit", "export").Stdout}
	for _, root := range []string{filepath.Dir(r.Team.Admin), r.Gateway.Root} {
		_ = filepath.WalkDir(root, func(path string, _ os.DirEntry, _ error) error {
			data, _ := os.ReadFile(path) // A folder has nothing to read, and a node may have just deleted a file.
			places[path] = string(data)
			return nil
		})
	}
	holds(t, places["the log"], "refused a request")
	for place, text := range places {
		for _, secret := range secrets {
			if strings.Contains(text, secret) {
				t.Errorf("%s holds %s", place, secret)
			}
		}
	}
}
