package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/planledger/planledger/connectors/fault"
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

func TestThePageTellsTheTruth(t *testing.T) {
	t.Parallel()
	takeTurns(t, map[string]func(*testing.T, tab){
		"notes and refusals last":       notesAndRefusalsLast,
		"a search finds later events":   aSearchFindsLaterEvents,
		"a set names all it touches":    aSetNamesAllItTouches,
		"text keeps its order":          textKeepsItsOrder,
		"a large set is summed up":      aLargeSetIsSummedUp,
		"files, sprints and an erasure": filesSprintsAndAnErasure,
	})
}

func notesAndRefusalsLast(t *testing.T, b tab) {
	u, sim := heldUser(t)
	plan := func(key string, rest ...string) string {
		return u.Plan("comment.add", key, append(rest, "text=Hello")...)
	}
	approved, cancelled, twice, failing := plan("ENG-1"), plan("ENG-2"), plan("ENG-3"), plan("ENG-4")
	b.open(startAtTerminal(t, u).page("/inbox"))
	for _, id := range []string{approved, cancelled, twice} {
		b.fill("#note-"+id, "My doubts")
	}
	b.click("#approve-" + failing)
	b.sees("#decided-"+failing, "Approved by")

	b.freeze(true)
	u.Person("approve", approved, twice, "--yes").Wait().OK()
	u.OK("cancel", cancelled)
	sim.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.FailBefore, Status: 400})
	u.Run("apply", failing).Fails(ledger.WriteRejected)
	evaluate[bool](b, `["#approve-%s", "#reject-%s"].forEach(button => document.querySelector(button).click()), true`, twice, cancelled)
	b.freeze(false)
	b.sees("#decided-"+cancelled, "Cancelled by")
	b.sees("#decided-"+twice, "Approved by")
	b.sees("#decided-"+failing, "Failed.", "400", "planledger retry")
	b.sees("#answer-"+cancelled, "Not recorded, because", "cancelled")
	b.sees("#answer-"+twice, "Not recorded, because", "already approved")
	for _, id := range []string{approved, cancelled, twice} {
		b.until(`(note => note.value == "My doubts" && note.checkVisibility())(document.getElementById("note-%s"))`, id)
	}
	b.shoot("inbox-decided")
	b.click("#reject-" + approved)
	b.sees("#decided-"+approved, "Rejected by", "My doubts")
}

func aSearchFindsLaterEvents(t *testing.T, b tab) {
	u, sim := heldUser(t)
	u.SetPolicy("rules: [{name: frozen, operation: status.transition, effect: deny}]")
	idle, failed := u.Plan("comment.add", "OPS-1", "text=Idle"), u.Plan("comment.add", "OPS-2", "text=Doomed")
	created := u.Plan("issue.create", "", "project=ENG", "issueType=Task", "summary=New")
	set, otherSet := planSet(u, "ENG-2", 2), planSet(u, "ENG-3", 2)
	u.Run(programtest.PlanArgs("status.transition", "ENG-1", "status=Done")...).Fails(ledger.PolicyDenied)
	key := u.OK("apply", created).Result().Key
	since := time.Now().UTC().Format(time.RFC3339Nano)
	sim.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.FailBefore, Status: 418})
	u.Run("apply", failed).Fails(ledger.WriteRejected)
	u.OK("cancel", set, "--note=Wrong quarter")

	b.open(startAtTerminal(t, u).page("/plans"))
	for query, want := range map[string][]string{
		"state=failed&since=" + since: {failed}, "sets=yes&since=" + since: {set}, "text=write_rejected": {failed},
		"text=" + key: {created}, "sets=yes&text=wrong+quarter": {set}, "sets=yes&key=eng-3": {otherSet}, "text=idle": {idle},
		"sets=yes&operation=comment.add": {otherSet, set}, "sets=yes&operation=issue.create": nil, "key=OPS-1&since=" + since: nil,
	} {
		b.visit("/plans?" + query)
		b.until(`[...document.querySelectorAll("#found tbody tr")].map(row => row.id.slice(4)).join() == %q`, strings.Join(want, ","))
	}
	for _, query := range []string{"state=denied", "key=ENG-1", "text=frozen"} {
		b.visit("/plans?" + query)
		b.sees("#denials", "ENG-1", "frozen")
	}
	b.shoot("denials")
	b.visit("/plans/" + failed)
	b.sees("#timeline", time.Now().Format(" MST"))
	b.shoot("failed")
}

func aSetNamesAllItTouches(t *testing.T, b tab) {
	u, main := heldUser(t)
	lab := addLab(t, u)
	u.SetPolicy("rules: [{name: engineering, project: ENG, effect: approve}, {name: operations, project: OPS, effect: approve}]")
	set := u.Stdin(`[{operation: comment.add, key: OPS-1, input: {text: One}}, {operation: comment.add, key: OPS-2, input: {text: Two}},
		{operation: comment.add, key: ENG-1, site: lab, input: {text: Three}}]`).OK("plan", "-").Result()
	id, second := string(set.PlanID), string(set.Steps[1].PlanID)
	u.OK("cancel", second, "--note=drop step two")
	b.open(startAtTerminal(t, u).page("/inbox"))
	b.sees("#card-"+id+" .facts", main.URL, lab.URL, "engineering", "operations")
	b.sees("#step-"+second, "Rule: operations", "Cancelled by", "drop step two")
	b.sees("#step-"+string(set.Steps[2].PlanID), "Rule: engineering")
	b.fill("#note-"+id, "Go ahead")
	b.click("#approve-" + id)
	b.sees("#decided-"+id, "Approved by", "Go ahead", "1 cancelled")
	if got := b.text("#decided-" + id); strings.Contains(got, "drop step two") {
		t.Errorf("a step's note passes for the set's: %s", got)
	}
	b.visit("/plans/" + id)
	b.shoot("set")
}

func textKeepsItsOrder(t *testing.T, b tab) {
	u, _ := heldUser(t)
	const hebrew = "ENG-1 חסומה עד שנסיים את ENG-2 השבוע"
	long := strings.Repeat("Many words stay as they are. ", 20)
	u.OK("apply", u.Plan("description.update", "OPS-1", "replace="+long+"Do ship it."))
	reworded := u.Plan("description.update", "OPS-1", "replace="+long+"Do not ship it.")
	u.Plan("issue.create", "", "project=ENG", "issueType=Task", "summary="+hebrew, "description=In English.\n\n"+hebrew, "--reason="+hebrew)
	link := u.Plan("link.add", "ENG-2", "relation=blocks", "issue=ENG-4")
	b.open(startAtTerminal(t, u).page("/inbox"))
	b.sees("#card-"+link+" .changes", "Add link: blocks ENG-4")
	// Read from the right, each copy of the sentence has its first key, its first word and its last word in that order.
	b.until(`(() => {
		const texts = document.createTreeWalker(document.querySelector("article"), NodeFilter.SHOW_TEXT), range = new Range();
		const x = (node, word) => (range.setStart(node, node.data.indexOf(word)), range.collapse(true), range.getBoundingClientRect().x);
		let right = 0;
		for (let n; n = texts.nextNode();) right += n.data.includes("חסומה") && x(n, "NG-1") > x(n, "סומה") && x(n, "סומה") > x(n, "שבוע");
		return right == 4;
	})()`)
	b.shoot("inbox")
	b.visit("/plans/" + reworded)
	b.until(`[...document.querySelectorAll("mark")].map(mark => mark.innerText.trim()).join() == "not"`)
	b.shoot("reworded")
	if got := u.OK("show", link, "--text").Stdout; !strings.Contains(got, "Add link: blocks ENG-4\n") || strings.Contains(got, "false") {
		t.Errorf("a terminal shows:\n%s", got)
	}
}

func aLargeSetIsSummedUp(t *testing.T, b tab) {
	u, sim := heldUser(t)
	var steps strings.Builder
	for i := range 4 {
		fmt.Fprintf(&steps, "- {operation: field.update, key: ENG-%d, input: {labels: {add: [swept]}}}\n", i+1)
	}
	for i := range 496 {
		fmt.Fprintf(&steps, "- {operation: comment.add, key: ENG-%d, input: {text: Remark %d.}}\n", i%4+1, i+1)
	}
	set := u.Stdin(steps.String()).OK("plan", "-").Result()
	id := string(set.PlanID)
	b.open(startAtTerminal(t, u).page("/inbox"))
	b.sees("#card-"+id, "500 Awaiting approval", "comment.add", "Review all 500 steps")
	b.shoot("inbox-large")
	b.visit("/plans/" + id)
	b.sees("#changes", "496×", "swept")
	b.sees(".targets", "ENG-2", "ENG-3")
	for i, shown := 0, b.text("#changes"); i < 496; i++ {
		if !strings.Contains(shown, fmt.Sprintf("Remark %d.", i+1)) {
			t.Fatalf("remark %d is left out", i+1)
		}
	}
	b.click("#approve-" + id)
	b.sees("#decided-"+id, "Approved by", "planledger apply "+id)
	b.until(`scrollY > 0 && document.getElementById("decided-%s").getBoundingClientRect().top < innerHeight`, id)

	place := evaluate[int](b, "Math.round(scrollY)")
	evaluate[bool](b, `[...document.querySelectorAll("#changes .steps a")].pop().click(), true`)
	b.sees("#details", "Step of")
	evaluate[bool](b, "history.back(), true")
	b.until(`document.getElementById("summary") && Math.round(scrollY) == %d`, place)

	sim.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.FailBefore, Status: 400})
	u.Run("apply", string(set.Steps[0].PlanID)).Fails(ledger.WriteRejected)
	u.OK("apply", string(set.Steps[1].PlanID))
	b.freeze(false)
	b.sees("#summary", "498 Planned", "1 Applied", "1 Failed", "400")
	b.shoot("large")
	b.click("#summary .badge.failed")
	b.until(`document.querySelectorAll("#found tbody tr").length == 1`)
}

func filesSprintsAndAnErasure(t *testing.T, b tab) {
	u, _ := heldUser(t)
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	if err != nil {
		t.Fatal(err)
	}
	const markup = "<script>document.title = 'run'</script>"
	shot := u.Plan("attachment.add", "ENG-1", "file="+u.Write("shot.png", string(picture)))
	page := u.Plan("attachment.add", "ENG-2", "file="+u.Write("page.html", markup))
	sprint := string(u.OK("jira", "plan", "sprint.close", "active", "moveUnfinishedTo=next").Result().PlanID)
	erased := u.Plan("comment.add", "OPS-1", "text=Private words")
	u.OK("cancel", erased)
	u.Person("audit", "erase", erased, "--reason=Asked for", "--yes").Wait().OK()

	s := startAtTerminal(t, u)
	b.open(s.page("/inbox"))
	b.until(`document.querySelector("#card-%s img").naturalWidth > 0`, shot)
	b.sees("#final-"+sprint, "cannot be undone")
	b.shoot("inbox-files")
	if !evaluate[bool](b, `fetch(document.querySelector("#card-%s [download]").href).then(reply => reply.ok)`, page) {
		t.Error("the file's link is refused")
	}
	if got := s.send("/plans/"+page+"/file", nil); got.body != markup || got.header.Get("Content-Type") != "application/octet-stream" ||
		got.header.Get("Content-Disposition") != "attachment; filename=page.html" {
		t.Errorf("got %+v", got)
	}
	if got := s.send("/plans/"+erased+"/file", nil); !strings.Contains(got.body, "sends no file") {
		t.Errorf("got %+v", got)
	}
	b.visit("/plans/" + erased)
	b.sees("#erased", "Its text was erased")
	b.shoot("erased")
}

func addLab(t *testing.T, u *programtest.User) *jirasim.Server {
	t.Helper()
	lab := jirasim.Start(jirasim.Options{Deployment: jirasim.DataCenter})
	t.Cleanup(lab.Close)
	config := fmt.Sprintf("sites: {lab: {jira: {baseUrl: %q, projects: [ENG]}, tokenEnv: LAB_TOKEN}}", lab.URL)
	if err := os.WriteFile(filepath.Join(u.Home, "config.yaml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	u.Setenv("LAB_TOKEN=" + jirasim.Token)
	return lab
}
