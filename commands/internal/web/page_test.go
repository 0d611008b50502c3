package web_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/planledger/planledger/connectors/fault"
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

const enter = "\r"

func planSet(u *programtest.User, key string, comments int) string {
	var steps strings.Builder
	for i := range comments {
		fmt.Fprintf(&steps, "- {operation: comment.add, key: %s, input: {text: Remark %d of %d}}\n", key, i+1, comments)
	}
	return string(u.OK("plan", u.Write("set.yaml", steps.String())).Result().PlanID)
}

func makeUncertain(u *programtest.User, sim *jirasim.Server, key, text string) string {
	id := u.Plan("comment.add", key, "text="+text)
	sim.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.DropRequest})
	u.Run("apply", id).Fails(ledger.WriteUncertain)
	return id
}

func TestInABrowser(t *testing.T) {
	t.Parallel()
	takeTurns(t, map[string]func(*testing.T, tab){
		"markup shows as text":                  markupShowsAsText,
		"a person decides by keyboard":          aPersonDecidesByKeyboard,
		"an agent's page cannot approve":        anAgentsPageCannotApprove,
		"another origin cannot approve":         anotherOriginCannotApprove,
		"updates keep focus and typed text":     updatesKeepFocusAndText,
		"the list is searched and paged":        theListIsSearchedAndPaged,
		"each view tells the truth, on a phone": eachViewFitsAPhone,
	})
}

func markupShowsAsText(t *testing.T, b tab) {
	const markup = `<img src=x onerror="document.title='run'"><b id="made">bold</b></textarea>`
	u, _ := heldUser(t)
	id := u.With("PLANLEDGER_ACTOR=<b>bot</b>").Plan("comment.add", "ENG-1", "text=`"+markup+"` pay\u202e001", "--reason="+markup)
	s := startAtTerminal(t, u)
	for route, texts := range map[string][]string{
		"/": nil, "/plans?text=%22%3E%3Cb+id": nil, "/inbox": {"`" + markup, `pay\u{202e}001`}, "/plans/" + id: {"`" + markup},
	} {
		b.open(s.page(route))
		b.sees("main", append(texts, markup, "<b>bot</b>")...)
		if n := b.count("main img, main b"); n > 0 {
			t.Errorf("%s has %d elements made of users' text", route, n)
		}
	}
}

func aPersonDecidesByKeyboard(t *testing.T, b tab) {
	u, sim := heldUser(t)
	yes, no := u.Plan("status.transition", "ENG-1", "status=Done"), u.Plan("comment.add", "ENG-2", "text=Hello")
	set, long := planSet(u, "ENG-3", 2), planSet(u, "ENG-4", 21)
	b.open(startAtTerminal(t, u).page("/"))
	b.tabTo(`#nav [href="#/inbox"]`)
	b.press(enter)
	b.sees("#card-"+yes, "status", "Done", "engineering")
	if n := b.count("article"); n != 4 || !b.focused("h1") {
		t.Fatalf("the inbox has %d cards, or its heading has no focus", n)
	}

	place := func() int { return evaluate[int](b, `document.getElementById("card-%s").offsetTop`, no) }
	before := place()
	b.tabTo("#note-" + yes)
	b.press("Checked" + enter)
	requireState(t, u, yes, ledger.AwaitingApproval)
	b.tabTo("#decide-" + yes + " [value=approve]")
	b.press(enter)
	b.sees("#decided-"+yes, "Approved by", "planledger apply "+yes)
	if p := u.Show(yes); p.Status != ledger.Planned || p.Approval.Note != "Checked" {
		t.Errorf("got %+v", p)
	}
	if after := place(); after != before || !b.focused("#decide-"+yes) {
		t.Errorf("the next card moved from %d to %d, or the focus left the decided one", before, after)
	}

	b.tabTo("#note-" + no)
	b.press("Not now\t" + enter)
	b.sees("#decided-"+no, "Rejected by", "Not now")
	requireState(t, u, no, ledger.Rejected)

	b.tabTo("#decide-" + set + " [value=approve]")
	b.sees("#card-"+set, "Remark 1 of 2", "Remark 2 of 2")
	b.press(" ")
	b.sees("#decided-"+set, "Approved by")
	requireState(t, u, set, ledger.Planned)

	// A long set is approved only where all its steps show.
	b.tabTo("#card-" + long + " .foot a")
	b.press(enter)
	b.until(`document.querySelectorAll(".steps .steps li").length == 21`)
	b.tabTo("[value=approve]")
	b.press(enter)
	b.sees("main", "planledger apply "+long)
	b.sees("#timeline", "Approved by", "21 steps")
	if n := len(sim.Writes()); n > 0 {
		t.Errorf("approving made %d writes", n)
	}
}

func anAgentsPageCannotApprove(t *testing.T, b tab) {
	u, _ := heldUser(t)
	id := u.Plan("comment.add", "ENG-1", "text=Hello")
	b.open(startAtTerminal(t, u.With("CI=1")).page("/inbox"))
	b.sees("#decide-"+id, "cannot approve", "CI is set")
	if b.count("[value=approve]:disabled") != 1 {
		t.Error("Approve is on offer")
	}
	evaluate[bool](b, `(button => { button.disabled = false; button.click(); return true })(document.querySelector("[value=approve]"))`)
	b.sees("form [role=alert]", "CI is set")
	requireState(t, u, id, ledger.AwaitingApproval)
}

func anotherOriginCannotApprove(t *testing.T, b tab) {
	u, _ := heldUser(t)
	id := u.Plan("comment.add", "ENG-1", "text=Hello")
	s := startAtTerminal(t, u)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><form method="post" action="`+s.address("/plans/"+id+"/approve")+`">`+
			`<input name="digest" value="`+s.approval(id).Get("digest")+`"><button>Go</button></form>`)
	}))
	defer other.Close()
	b.do(chromedp.Navigate(other.URL))
	if _, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS("button"))); err != nil {
		t.Fatal(err)
	}
	b.sees("body", "another origin")
	requireState(t, u, id, ledger.AwaitingApproval)
}

func updatesKeepFocusAndText(t *testing.T, b tab) {
	u, _ := heldUser(t)
	first, second := u.Plan("comment.add", "ENG-1", "text=One"), u.Plan("comment.add", "ENG-2", "text=Two")
	s := startAtTerminal(t, u)
	b.open(s.page("/inbox"))
	b.tabTo("#note-" + second)
	b.press("Half a ")
	u.OK("cancel", first)
	u.OK("pause")
	u.OK("stop")
	third := u.Plan("comment.add", "ENG-3", "text=Three")
	b.sees("main", "Paused", "Cancelled by")
	b.sees("#card-"+third, "Three")
	b.press("thought")
	b.until(`document.getElementById("note-%s").value == "Half a thought"`, second)

	b.tabTo("#card-" + third + " h2 a")
	b.press(enter)
	b.sees("#timeline", "Created")
	evaluate[bool](b, "history.back(), true")
	b.until(`document.getElementById("note-%s")?.value == "Half a thought"`, second)

	s.Signal(syscall.SIGINT).Wait()
	b.sees("#outage", "out of date")
	b.sees("#live", "Offline")
}

func theListIsSearchedAndPaged(t *testing.T, b tab) {
	u, _ := heldUser(t)
	oldest := u.Plan("comment.add", "OPS-2", "text=A needle")
	planSet(u, "ENG-1", 30)
	rows := func(n int) { b.until(`document.querySelectorAll(".rows tbody tr").length == %d`, n) }
	b.open(startAtTerminal(t, u).page("/plans"))
	rows(25)
	evaluate[bool](b, `document.querySelector(".rows tr:last-child a").focus(), true`)
	b.tabTo("[rel=next]")
	b.press(enter)
	rows(6)
	b.sees("#row-"+oldest, "OPS-2")

	// Unlike a keyboard, chromedp types the character of a key whose default was prevented.
	b.press("/\bNEED")
	rows(1)
	u.Plan("comment.add", "ENG-2", "text=Another needle")
	rows(2)
	b.press("le")
	b.until(`location.hash == "#/plans?text=NEEDle"`)
	b.tabTo("[name=state]")
	b.press("Pl")
	rows(1)
	b.sees("#row-"+oldest, "Planned")

	b.tabTo("[name=since]")
	b.press("soonish")
	b.sees("#error", "soonish")
	if !b.focused("[name=since]") {
		t.Error("a mistake in the filter took the focus away")
	}
	evaluate[string](b, `location.hash = "#/plans?sets=yes"`)
	b.sees("#found", "Change set of 30 steps")
	b.until(`document.getElementById("search").value == ""`)
}

func eachViewFitsAPhone(t *testing.T, b tab) {
	u, sim := heldUser(t)
	wide := strings.Repeat("unbroken", 30)
	applied := u.Plan("comment.add", "OPS-2", "text="+wide, "--reason="+wide)
	u.OK("apply", applied)
	doubted, set := makeUncertain(u, sim, "OPS-1", wide), planSet(u, "ENG-1", 2)
	s := startAtTerminal(t, u)
	for route, texts := range map[string][]string{
		"/":                 {"Applied 1", "Failed 0", "planledger applier"},
		"/plans":            {"Comment on OPS-2"},
		"/plans/" + applied: {wide, "verified", "Created", "Claimed", "Applied"},
		"/plans/" + set:     {"Change set of 2 steps", "Approve"},
		"/plans/nonsense":   {"Nothing to show", "nonsense"},
		"/inbox":            {"Change set of 2 steps"},
		"/uncertain":        {sim.URL + "/browse/OPS-1", "planledger reconcile " + doubted, "wait until it settles"},
	} {
		b.open(s.page(route))
		b.sees("main", texts...)
		b.shoot("view" + strings.NewReplacer("/", "-", applied, "applied", set, "set").Replace(route))
	}
}
