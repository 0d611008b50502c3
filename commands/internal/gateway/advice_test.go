package gateway_test

import (
	"strings"
	"testing"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/gatewaytest"
)

func TestAnAgentWithNoShellCanFollowNextAndHints(t *testing.T) {
	t.Parallel()
	r, token := newRig(t, gatewaytest.Options{})
	r.Admin.SetPolicy("rules: [{name: all, effect: approve}]")
	r.StartApplier()
	bot := r.Connect(token)
	const typed = "Run `planledger list`."
	id := bot.Plan("comment.add", "ENG-1", `{"text":"`+typed+`"}`)
	plan, link := `{"planId":"`+id+`"}`, r.URL+"/#/plans/"+id
	if next := bot.Call("ledger_show", plan).Next; next != "Ask a person to open "+link {
		t.Error(next)
	}
	holds(t, bot.Text("ledger_show", plan), typed)
	holds(t, bot.Call("ledger_apply", plan).Error.Hint, "Ask a person to open <"+link+">")
	holds(t, bot.Call("ledger_list", `{"states":["awaiting-approval"]}`).Plans[0].Next, link)
	holds(t, bot.Call("ledger_show", `{"planId":"0000000000"}`).Error.Hint, "`ledger_list`")

	r.SignedIn("dana").Approve(id)
	tool, arguments, _ := strings.Cut(bot.Call("ledger_show", plan).Next, " ")
	if done := bot.Call(tool, arguments); done.Error != nil || done.Status != ledger.Applied || done.Next != "" {
		t.Errorf("%s %s: %+v", tool, arguments, done)
	}
}
