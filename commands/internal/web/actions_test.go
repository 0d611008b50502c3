package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/gatewaytest"
	"github.com/planledger/planledger/test/programtest"
)

func TestActionsInABrowser(t *testing.T) {
	t.Parallel()
	takeTurns(t, map[string]func(*testing.T, tab){
		"a person settles, undoes and pauses": aPersonSettlesUndoesAndPauses,
		"a gateway goes by each one's roles":  aGatewayGoesByRoles,
	})
}

func aPersonSettlesUndoesAndPauses(t *testing.T, b tab) {
	u, sim := heldUser(t)
	u.SetPolicy("{claim: 2s, settle: 1s}")
	lost := makeUncertain(u, sim, "OPS-1", "Lost")
	u.SetPolicy("rules: []")
	made := u.Plan("issue.create", "", "project=ENG", "issueType=Task", "summary=Ours")
	sim.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.DropRequest})
	u.Run("apply", made).Fails(ledger.WriteUncertain)
	written := u.Plan("field.update", "OPS-2", "summary=Renamed")
	u.OK("apply", written)
	b.open(startAtTerminal(t, u).page("/uncertain"))
	b.until(`document.getElementById("not-there-%s").disabled`, made)

	b.click("#looked-" + made + " input")
	b.fill("#key-"+made+" input", "ENG-4")
	b.click("#there-" + made)
	b.sees("#settling-"+made, "Not recorded yet", "ENG-4", "summary")
	b.shoot("uncertain")
	requireState(t, u, made, ledger.Uncertain)
	b.click("#confirm-" + made + " input")
	b.click("#there-" + made)
	b.sees("#settle-"+made, "It was written, says")
	if p := u.Show(made); p.Written == nil || p.Key != "ENG-4" {
		t.Errorf("got %+v", p)
	}

	b.visit("/plans/" + written)
	b.click("#undo")
	b.sees("#answer-steer", "not yet written")
	b.shoot("undo")
	b.click("#made")
	b.sees("#details", "Undo of")
	b.click("#queue")
	b.sees("main", "no applier is running")
	if n := len(sim.WritesTo("OPS-2")); n != 1 {
		t.Errorf("the page led to %d writes", n-1)
	}

	b.visit("/")
	b.fill("#note-pause", "A bot runs wild")
	b.click("[value=pause]")
	b.sees("#paused", "Paused")
	b.shoot("overview-paused")
	u.Run("apply", u.Plan("comment.add", "ENG-1", "text=Hello")).Fails(ledger.LedgerPaused)
	b.click("[value=resume]")
	b.until(`!document.getElementById("paused")`)
	if log := u.OK("audit", "log").Stdout; !strings.Contains(log, "A bot runs wild") {
		t.Errorf("the pause's note is not in %s", log)
	}

	programtest.Eventually(t, "the plan settles", u.Show(lost).Uncertain.Settled)
	b.visit("/plans/" + lost)
	b.click("#looked-" + lost + " input")
	b.click("#not-there-" + lost)
	b.sees("#settle-"+lost, "It was not written", "planledger retry")
	requireState(t, u, lost, ledger.Failed)
}

// become gives the browser the cookies of a person who has signed in.
func (b tab) become(v *gatewaytest.Visitor, route string) {
	b.t.Helper()
	b.do(chromedp.Navigate(v.URL + "/healthz"))
	site, _ := url.Parse(v.URL)
	for _, cookie := range v.Jar.Cookies(site) {
		evaluate[string](b, "document.cookie = %q", cookie.String())
	}
	b.open(v.URL + "/#" + route)
}

func aGatewayGoesByRoles(t *testing.T, b tab) {
	r := gatewaytest.New(t, gatewaytest.Options{})
	r.AddPerson("dana", ledger.ApproverRole)
	r.AddPerson("priya", ledger.PlannerRole)
	r.Admin.SetPolicy("rules: [{name: engineering, project: ENG, effect: approve, approvers: [dana]}]")
	worker := r.Admin.As(r.Team.Credentials("worker", ledger.PlannerRole, ledger.ApplierRole, ledger.ApproverRole))
	doubted, written := makeUncertain(worker, r.Jira, "OPS-1", "Lost"), worker.Plan("field.update", "OPS-2", "summary=Renamed")
	worker.OK("apply", written)
	own := worker.Plan("attachment.add", "ENG-2", "file="+worker.Write("notes.txt", "Some notes"), "--queue")
	if walk := worker.Person("approve", own).Expect("Your choice").Type("q\n").Wait().String(); !strings.Contains(walk, "your own plan") ||
		strings.Contains(walk, "approve and apply") {
		t.Errorf("the terminal offers what the ledger refuses:\n%s", walk)
	}
	orphan := r.Connect(r.AddAgent("bot", "priya")).Plan("comment.add", "ENG-1", `{"text":"Hello"}`)
	r.Admin.Person("team", "revoke", "bot").Wait().OK()

	dana, priya := r.SignedIn("dana"), r.SignedIn("priya")
	refused := func(v *gatewaytest.Visitor, path, why string) {
		t.Helper()
		if got := v.Send(path, url.Values{}); got.Status != http.StatusConflict || !strings.Contains(got.Body, "Not recorded, because "+why) {
			t.Errorf("%s: got %d %s", path, got.Status, got.Body)
		}
	}
	refused(dana, "/plans/"+written+"/undo", "dana may not")
	for _, verb := range []string{"applied", "not-applied", "reject"} {
		refused(priya, "/plans/"+doubted+"/"+verb, "priya may not")
	}
	refused(priya, "/plans/"+own+"/cancel", "priya may not")
	refused(priya, "/plans/"+own+"/queue", "priya may not")
	refused(dana, "/plans/"+doubted+"/not-applied", "it is too early")
	if got := dana.Send("/plans/"+own+"/file", nil); got.Body != "Some notes" {
		t.Errorf("got %+v", got)
	}

	b.become(priya, "/uncertain")
	b.sees("#card-"+doubted, "Only an approver or an admin", "dana", "Only an applier")
	if n := b.count("main .command, main button"); n > 0 {
		t.Errorf("a planner is offered %d things that the ledger would refuse", n)
	}
	b.shoot("uncertain-planner")
	b.visit("/plans/" + written)
	b.click("#undo")
	b.click("#made:not([hidden])")
	b.click("#cancel")
	b.sees("main", "Cancelled by priya")
	b.visit("/")
	b.click("[value=pause]")
	b.sees("#paused", "dana")
	refused(priya, "/ledger/resume", "priya may not")
	refused(dana, "/ledger/pause", "the ledger is already paused")

	b.become(dana, "/")
	b.click("[value=resume]")
	b.until(`!document.getElementById("paused")`)
	b.visit("/inbox")
	b.sees("#card-"+orphan, "Revoked", "for priya", "no longer a member", "Approvers")
	b.sees("#decide-"+own, "no applier is running for "+r.Jira.URL, "worker")
	b.shoot("inbox-team")
	b.visit("/uncertain")
	b.click("#looked-" + doubted + " input")
	b.click("#there-" + doubted)
	b.sees("#settle-"+doubted, "It was written, says dana")
	requireState(t, worker, doubted, ledger.Applied)
}
