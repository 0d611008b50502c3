package web_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/gatewaytest"
	"github.com/planledger/planledger/test/hooktest"
	"github.com/planledger/planledger/test/programtest"
)

func TestAnOwnerIsToldSignsInOnAPhoneAndApprovesWhatAnAgentPlanned(t *testing.T) {
	t.Parallel()
	b, hook := newTab(t), hooktest.Start(t, nil)
	r := gatewaytest.New(t, gatewaytest.Options{Prepare: func(u *programtest.User) {
		u.Setenv("HOOK_SECRET=" + hook.Secret)
		err := os.MkdirAll(u.Home, 0o700)
		if err == nil {
			err = os.WriteFile(filepath.Join(u.Home, "config.yaml"), []byte(`notify: [{webhook: "`+hook.URL+`", secretEnv: HOOK_SECRET}]`), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}})
	r.AddPerson("dana", ledger.ApproverRole)
	bot := r.Connect(r.AddAgent("triage-bot", "dana"))
	r.Admin.SetPolicy("{attribution: true, rules: [{name: agents, actor: triage-bot, effect: approve, approvers: [dana]}]}")
	r.StartApplier()
	r.Jira.Edit("ENG-1", "summary", "Login is slow")

	id := bot.Call("jira_write_plan", `{"operation":"field.update","key":"ENG-1","input":{"summary":"Login times out after 30 s"},`+
		`"reason":"The logs show a timeout"}`).PlanID
	bot.Call("ledger_apply", `{"planId":"`+string(id)+`","queue":true}`)
	notice := hook.Until(id)[0].Data
	if notice.Status != ledger.AwaitingApproval || notice.Actor != "triage-bot" || notice.Owner != "dana" {
		t.Fatalf("the webhook was told %+v", notice)
	}

	onPhone := func(view string) {
		t.Helper()
		b.shoot("story-" + view)
		b.do(chromedp.EmulateViewport(390, 844))
	}
	b.do(chromedp.Navigate(notice.URL))
	b.sees("#provider", "single sign-on")
	onPhone("sign-in")
	b.click("#provider")
	b.do(chromedp.WaitVisible(chromedp.CSS("#username")))
	b.fill("#username", "dana")
	b.fill("#password", gatewaytest.Password)
	b.click("button")
	b.do(chromedp.WaitVisible(chromedp.CSS("#approve-" + string(id))))
	const attribution = "Sent through planledger for dana, by triage-bot."
	b.sees("main", "triage-bot for dana", "The logs show a timeout", "is slow", "times out after 30 s", attribution)
	onPhone("plan")
	if writes := r.Jira.WritesTo("ENG-1"); len(writes) != 0 {
		t.Fatalf("%d writes before the approval", len(writes))
	}
	b.click("#approve-" + string(id))
	programtest.Eventually(t, "the write", func() bool { return r.Admin.Show(string(id)).Status == ledger.Applied })
	b.until(`/applied/i.test(document.querySelector("main").innerText)`)
	onPhone("applied")

	bot.Call("ledger_apply", `{"planId":"`+string(id)+`"}`)
	issue := r.Jira.Issue("ENG-1")
	if writes := r.Jira.WritesTo("ENG-1"); len(writes) != 1 || issue.Fields.One("summary") != "Login times out after 30 s" ||
		!strings.Contains(string(ledger.MustJSON(issue)), attribution) {
		t.Errorf("after %d writes, the issue is %s", len(writes), ledger.MustJSON(issue))
	}
	var story []string
	for _, e := range r.Admin.Show(string(id)).Events {
		story = append(story, string(e.Type)+" "+e.Actor)
	}
	if !slices.Equal(story, []string{
		"plan-created triage-bot", "plan-queued triage-bot", "plan-approved dana", "plan-claimed applier", "plan-applied applier",
	}) {
		t.Errorf("the audit says %q", story)
	}
	r.Admin.OK("audit", "verify")
}
