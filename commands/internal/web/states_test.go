package web

import (
	"html/template"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/ledger"
)

func TestThePageSaysWhatIsSo(t *testing.T) {
	set := func(status ledger.State, counts map[ledger.State]int) *app.Plan {
		return &app.Plan{Status: status, Queued: true, Counts: counts}
	}
	doubt := func(settlesIn time.Duration) *app.Plan {
		return &app.Plan{Operation: "comment.add", Status: ledger.Uncertain, Uncertain: &app.Uncertainty{
			SettlesAt: time.Now().Add(settlesIn),
		}}
	}
	overwrote := &app.Plan{Operation: "field.update", Status: ledger.Applied, Written: &app.Written{
		Overwritten: []ledger.Edit{{Field: "summary", By: "Bo", Value: ledger.MustJSON("<b>Theirs</b>")}},
		Overtaken:   []ledger.Edit{{Field: "assignee"}},
	}}
	s := new(Server)
	s.templates = template.Must(template.New("").Funcs(functions()).ParseFS(files, "page/*.html"))
	for _, c := range []struct {
		plan      *app.Plan
		has, lack string
	}{
		{set(ledger.Planned, map[ledger.State]int{ledger.Failed: 1, ledger.Planned: 2}), "1 failed, 2 queued", "Nothing was written"},
		{set(ledger.Partial, map[ledger.State]int{ledger.Applied: 1, ledger.Planned: 2}), "2 steps still open", "Nothing"},
		{doubt(time.Hour), "wait until it settles", `"not-applied" >`},
		{doubt(-time.Hour), `"not-applied" >`, "wait until it settles"},
		{overwrote, `Bo changed summary to: <span class="text" dir="auto">&lt;b&gt;Theirs`, "<b>"},
		{overwrote, "Someone changed assignee", "<b>"},
		{&app.Plan{Operation: "step", Status: ledger.Planned, HeldUp: &ledger.Error{Message: "no user search"}}, "No user search", "Nothing was"},
	} {
		page := httptest.NewRecorder()
		s.render(page, "plan", &detail{card: card{c.plan, &viewer{Caller: ledger.Caller{Person: true}}}})
		if body := page.Body.String(); !strings.Contains(body, c.has) || strings.Contains(body, c.lack) {
			t.Errorf("want %q, and no %q, in %s", c.has, c.lack, body)
		}
	}
}
