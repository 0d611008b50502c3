package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/prose"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

// choice is an answer in the inbox, typed as its key or its word.
type choice struct{ key, word, meaning string }

func inboxChoices() []choice {
	return []choice{
		{"a", "approve", "approve"}, {"aa", "apply", "approve and apply"}, {"aq", "queue", "approve and queue"},
		{"r", "reject", "reject"}, {"s", "skip", "skip"}, {"q", "quit", "quit"},
	}
}

// inbox is a person's walk through what awaits approval.
type inbox struct {
	*Call
	person *terminal.Dialogue
	// decided has each plan as the person's choice left it.
	decided []*app.Plan
}

func walkInbox(c *Call) error {
	in := &inbox{Call: c, person: c.dialogue()}
	if in.person == nil {
		return c.App.Settings.ExplainNoPerson(ledger.Errorf(ledger.ApprovalRequired, "only a person can open the inbox").
			WithHint("Ask a person to run `planledger approve`. To see what waits, run `planledger list --state awaiting-approval`."))
	}
	ids, err := in.waiting()
	if err != nil {
		return err
	}
	for i, id := range ids {
		if err = in.review(id, fmt.Sprintf("%d of %d", i+1, len(ids))); err != nil {
			break
		}
	}
	// Once a plan may have been sent, a fault of the walk must not pass for "nothing was written".
	if err != nil && !errors.Is(err, io.EOF) && c.Ctx.Err() == nil {
		if len(in.decided) == 0 {
			return err
		}
		writeError(in.person.Writer, app.Failure(err).Error)
	}
	in.sayWhatIsLeft()
	result := app.Reviewed(len(c.Args), in.decided)
	switch {
	case c.JSON:
		return c.Report(result)
	case result.Error != nil:
		return ExitStatus(result.Error.Code.Exit())
	}
	return nil
}

// waiting lists the plans that were named or, with none, all that await approval.
func (in *inbox) waiting() ([]ledger.ID, error) {
	if len(in.Args) > 0 {
		return in.App.Queries.IDs(in.Ctx, in.Args)
	}
	return in.App.Queries.Inbox(in.Ctx)
}

func (in *inbox) sayWhatIsLeft() {
	if len(in.decided) > 0 {
		in.person.Printf("\n")
	}
	switch left, err := in.App.Queries.Inbox(in.Ctx); {
	case err != nil:
	case len(left) == 0:
		in.person.Printf("Nothing awaits approval.\n")
	default:
		in.person.Printf("%d still waiting for approval.\n", len(left))
	}
}

// review gives io.EOF when the person leaves.
func (in *inbox) review(id ledger.ID, place string) error {
	if err := in.Ctx.Err(); err != nil {
		return err
	}
	shown := in.App.Queries.Show(in.Ctx, string(id))
	named := len(in.Args) > 0
	switch {
	case shown.Error != nil && named:
		in.record(id, shown)
		return nil
	case shown.Error != nil:
		return shown.Error
	}
	w := in.person.Writer
	title := "── " + place + " "
	w.Printf("\n%s\n", terminal.Dim.Of(title+strings.Repeat("─", max(min(w.Columns, 80)-terminal.Width(title), 0))))
	if !shown.AwaitsApproval() {
		w.Block("", terminal.Dim.Of(fmt.Sprintf("%s is now %s: %s", id, shown.Status, terminal.Inline(shown.Summary))))
		if named {
			in.record(id, in.App.Reviews.NotAwaiting(in.Ctx, shown.Plan))
		}
		return nil
	}
	shown.Events, shown.Next = nil, ""
	writePlan(w, shown.Plan)
	if shown.Queued {
		w.Field("Queued", "once it is approved, an applier sends it")
	}
	choices, err := in.offer(shown.Plan)
	if err != nil {
		return err
	}
	word, err := in.choose(choices)
	if err != nil || word == "skip" {
		return err
	}
	note := in.String("note")
	if word == "reject" && note == "" {
		if note, err = in.person.Ask("Note for the planner:"); err != nil {
			return err
		}
	}
	in.record(id, in.carryOut(word, shown.Plan, note))
	return nil
}

// offer leaves out what the ledger would refuse this person, and says why.
func (in *inbox) offer(p *app.Plan) ([]choice, error) {
	caller, err := in.App.Connection.Caller(in.Ctx)
	if err != nil {
		return nil, err
	}
	status, err := in.App.Queries.Status(in.Ctx)
	if status.Revoked(p.Actor) {
		in.person.Field("Revoked", p.Actor+" is no longer a member of the team")
	}
	why := p.WhyNotApprovable(caller)
	if why != "" {
		in.person.Block("", terminal.Yellow.Of("\n"+why))
	}
	return slices.DeleteFunc(inboxChoices(), func(c choice) bool {
		return why != "" && strings.HasPrefix(c.meaning, "approve") || c.word == "reject" && !caller.Has(ledger.ApproverRole)
	}), err
}

func (in *inbox) choose(choices []choice) (word string, _ error) {
	var keys []string
	var rows [][]terminal.Span
	for three := range slices.Chunk(choices, 3) {
		row := []terminal.Span{{}}
		for _, c := range three {
			keys = append(keys, c.key)
			row = append(row, terminal.Cyan.Of(c.key), terminal.Plain.Of(c.meaning+"   "))
		}
		rows = append(rows, row)
	}
	in.person.Printf("\n")
	in.person.Table(nil, rows)
	for {
		answer, err := in.person.AskAfresh("Your choice:")
		answer = strings.ToLower(answer)
		// People answer a question about one plan with a yes or a no.
		answer = cmp.Or(map[string]string{"y": "a", "yes": "a", "n": "s", "no": "s"}[answer], answer)
		at := slices.IndexFunc(choices, func(c choice) bool { return answer == c.key || answer == c.word })
		switch {
		case err != nil:
			return "", err
		case at < 0:
			in.person.Printf("Type %s, and then Enter.\n", prose.Join(keys, "or"))
		case choices[at].word == "quit":
			return "", io.EOF
		default:
			return choices[at].word, nil
		}
	}
}

func (in *inbox) carryOut(word string, shown *app.Plan, note string) app.Result {
	ids := []string{string(shown.PlanID)}
	if word == "reject" {
		return in.App.Reviews.Reject(in.Ctx, ids, note)
	}
	approved := in.App.Reviews.ApproveShown(in.Ctx, shown, note, false)
	switch {
	case approved.Error != nil || word == "approve":
		return approved
	case word == "queue":
		return in.App.Reviews.Queue(in.Ctx, ids)
	}
	progress, wipe := progressBar[int](in.Call, "Applying")
	defer wipe()
	return in.App.Applying.Apply(in.Ctx, ids, app.ApplyOptions{Progress: progress, Timeout: app.DefaultWait})
}

func (in *inbox) record(id ledger.ID, r app.Result) {
	w, p := in.person.Writer, r.Plan
	if p == nil {
		p = &app.Plan{PlanID: id, Next: "planledger show " + string(id)}
	}
	p.Error = r.Error
	in.decided = append(in.decided, p)
	switch {
	case p.Error != nil:
		writeError(w, p.Error)
	case p.Approval == nil && p.Status == ledger.Planned && !p.IsSet():
		w.Printf("It needs no approval. Next: %s\n", p.Next)
	case p.Status == ledger.Rejected:
		w.Printf("%s\n", terminal.Red.Of("Rejected."))
	case p.Written != nil:
		w.Printf("%s %s\n", terminal.Green.Of("Applied:"), p.URL)
	case p.Status == ledger.Applied:
		w.Printf("%s\n", terminal.Green.Of("Applied all "+app.Count(len(p.Steps), "step")+"."))
	case p.Queued:
		w.Printf("%s An applier will send it.\n", terminal.Green.Of("Approved and queued."))
	default:
		w.Printf("%s Next: %s\n", terminal.Green.Of("Approved."), p.Next)
	}
}
