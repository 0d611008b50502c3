package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

// writePlan shows a plan or a change set for a person to judge.
func writePlan(w *terminal.Writer, p *app.Plan) {
	w.Block("", terminal.Bold.Of(terminal.Inline(p.Summary)))
	w.Printf("\n")
	if p.IsSet() {
		writeSteps(w, p)
		w.Printf("\n")
		writeBody(w, "", p)
		writeLeft(w, p)
	} else if len(p.Before)+len(p.IntendedAfter)+len(p.Warnings) > 0 {
		writeBody(w, "  ", p)
		w.Printf("\n")
	}
	writeFacts(w, p)
	writeEvents(w, p.Events)
}

// writeOutcome is [writePlan] without the steps of a set, which were judged
// before.
func writeOutcome(w *terminal.Writer, p *app.Plan) {
	if !p.IsSet() {
		writePlan(w, p)
		return
	}
	w.Printf("%s\n\n", terminal.Bold.Of(p.Summary))
	var made [][]terminal.Span
	for i, step := range p.Steps {
		if step.Written != nil && step.Created {
			made = append(made, []terminal.Span{{Text: fmt.Sprint(i + 1)}, terminal.Green.Of(step.Key), {Text: stepSummary(step, p)}})
		}
	}
	if len(made) > 0 {
		w.Table([]string{"STEP", "MADE", "WRITE"}, made)
		w.Printf("\n")
	}
	writeLeft(w, p)
	writeFacts(w, p)
}

func writeBody(w *terminal.Writer, indent string, p *app.Plan) {
	writeChanges(w, indent, p.Before, p.IntendedAfter)
	for _, warning := range p.Warnings {
		w.Hang(terminal.Yellow.Of(indent+"! "), terminal.Yellow.Of(warning))
	}
}

// stepSummary names the step's site if the set has several. The site comes first, so that no user's text can pass for it.
func stepSummary(step, set *app.Plan) string {
	if step.Site == set.Site {
		return step.Summary
	}
	return step.Site + ": " + step.Summary
}

func writeStep(w *terminal.Writer, number int, step, set *app.Plan) {
	title := stepSummary(step, set)
	if step.StepName != "" {
		title += " (@" + step.StepName + ")"
	}
	if step.Written != nil && step.Created {
		title += " → " + step.Key
	}
	if step.Status != set.Status {
		title += " [" + string(step.Status) + "]"
	}
	w.Hang(terminal.Dim.Of(fmt.Sprintf("%3d. ", number)), terminal.Plain.Of(terminal.Inline(title)))
	writeBody(w, "       ", step)
}

// untriedRows keeps the steps that have yet to run from burying those in trouble.
const untriedRows = 20

// writeLeft lists the steps of a begun set that are not done.
func writeLeft(w *terminal.Writer, set *app.Plan) {
	if set.Counts[set.Status] == len(set.Steps) && set.Status != ledger.Failed && set.Status != ledger.Uncertain {
		writeTroubles(w, set)
		return
	}
	var rows [][]terminal.Span
	untried := 0
	for i, step := range set.Steps {
		if step.Status.Waiting() {
			untried++
		}
		if step.Status != ledger.Applied && (!step.Status.Waiting() || untried <= untriedRows) {
			rows = append(rows, []terminal.Span{
				{Text: fmt.Sprint(i + 1)}, {Text: string(step.PlanID)}, stateOf(step), {Text: stepSummary(step, set)},
			})
		}
	}
	w.Table([]string{"STEP", "LEFT", "STATUS", "WRITE"}, rows)
	if untried > untriedRows {
		w.Printf("And %d more to run: planledger list --set %s\n", untried-untriedRows, set.PlanID)
	}
	if !writeTroubles(w, set) {
		w.Printf("\n")
	}
}

// writeTroubles says what went wrong with each step, and reports whether anything did.
func writeTroubles(w *terminal.Writer, set *app.Plan) (wrote bool) {
	for i, step := range set.Steps {
		if why := troubleOf(step); why != "" {
			w.Hang(terminal.Red.Of(fmt.Sprintf("Step %d: ", i+1)), terminal.Plain.Of(why))
			wrote = true
		}
	}
	if wrote {
		w.Printf("\n")
	}
	return wrote
}

func troubleOf(p *app.Plan) string {
	switch {
	case p.Error != nil:
		return describeError(p.Error)
	case p.Failure != nil:
		return describeError(p.Failure)
	case p.Uncertain != nil:
		return strings.TrimSpace(terminal.Sentence(p.Uncertain.Reason) + " " + terminal.Sentence(p.Uncertain.Seen))
	case p.Written != nil:
		return strings.Trim(ledger.DescribeEdits(slices.Concat(p.Overwritten, p.Overtaken))+"; "+ledger.DescribeChanges(p.Differences), "; ")
	}
	return ""
}

func describeError(e *ledger.Error) string { return e.Message + " [" + string(e.Code) + "]" }

func writeFacts(w *terminal.Writer, p *app.Plan) {
	w.Field("Plan", string(p.PlanID))
	w.Printf("%s %s%s\n", terminal.Dim.Of("Status   "), stateOf(p), statusDetail(p))
	if p.Written != nil && p.URL != "" {
		w.Field("URL", p.URL)
	} else {
		w.Field("Site", p.Site)
	}
	w.Field("By", plannedBy(p))
	if !p.ErasedAt.IsZero() {
		w.Field("Erased", clock(p.ErasedAt))
	}
	w.Field("Reason", p.Reason)
	w.Field("Rule", p.Rule)
	w.Field("Approver", p.WhoApproves())
	if a := p.Approval; a != nil {
		w.Field("Approved", "by "+a.By+", "+clock(a.At))
		w.Field("Note", a.Note)
	}
	if p.EndedBy != "" {
		w.Field("Ended", "by "+p.EndedBy)
	}
	w.Field("Note", p.Note)
	w.Field("In set", string(p.SetID))
	w.Field("Retries", string(p.RetryOf))
	w.Field("Retried", string(p.RetriedAs))
	for _, note := range p.FoldedNotes() {
		w.Field("Note", note)
	}
	writeEvidence(w, p)
	if p.Next != "" {
		w.Printf("%s %s\n", terminal.Dim.Of("Next     "), terminal.Cyan.Of(p.Next))
	}
}

func writeEvidence(w *terminal.Writer, p *app.Plan) {
	if p.HeldUp != nil {
		w.Field("Held up", describeError(p.HeldUp)+" "+p.HeldUp.Hint)
	}
	switch u := p.Uncertain; {
	case p.Written != nil:
		w.Field("Differs", ledger.DescribeChanges(p.Differences))
		for _, e := range p.Overwritten {
			// Their value is gone from the remote, so it is shown whole.
			saved := app.Changes(nil, ledger.Values{e.Field: e.Value})[0]
			w.Field("Replaced", fmt.Sprintf("%s, which %s had just saved as: %s", e.Field, cmp.Or(e.By, "someone"), cmp.Or(saved.To, noValue)))
		}
		w.Field("Meanwhile", ledger.DescribeEdits(p.Overtaken))
		if p.ReceiptNote != p.Note {
			w.Field("Receipt", p.ReceiptNote)
		}
	case p.Failure != nil:
		w.Field("Failure", describeError(p.Failure))
	case u != nil:
		w.Field("Doubt", u.Reason)
		w.Field("Seen", u.Seen)
		w.Field("Look at", u.LookAt)
		if u.Settled() {
			w.Field("Settled", terminal.Relative(u.SettlesAt))
		} else {
			w.Field("Settles", terminal.Relative(u.SettlesAt)+"; the write could land until then")
		}
		w.Printf("%s %s\n", terminal.Dim.Of("If there "), u.IfApplied)
		w.Printf("%s %s\n", terminal.Dim.Of("If not   "), u.IfNotApplied)
	}
}

func statusDetail(p *app.Plan) string {
	var parts []string
	if p.Existing {
		parts = append(parts, "planned before")
	}
	switch {
	case p.Status.Waiting():
		parts = append(parts, cmp.Or(p.Tally(), "nothing written yet"), "expires "+terminal.Relative(p.ExpiresAt))
	case p.Status == ledger.Partial:
		parts = append(parts, fmt.Sprintf("%d of %d applied", p.Counts[ledger.Applied], len(p.Steps)))
	case p.Tally() != "":
		parts = append(parts, p.Tally())
	case p.Written != nil && p.Verified:
		parts = append(parts, "verified")
	case p.Written != nil:
		parts = append(parts, "not verified")
	case !p.Status.Open() && p.Status != ledger.Applied:
		parts = append(parts, "nothing written")
	}
	if p.Written != nil && p.JudgedBy != "" {
		parts = append(parts, "judged by "+string(p.JudgedBy))
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

func writeEvents(w *terminal.Writer, events []*ledger.Event) {
	if len(events) == 0 {
		return
	}
	rows := make([][]terminal.Span, len(events))
	for i, e := range events {
		rows[i] = []terminal.Span{{Text: fmt.Sprint(e.Seq)}, {Text: clock(e.Time)}, {Text: string(e.Type)}, {Text: who(e.Actor, e.Label)}}
	}
	w.Printf("\n")
	w.Table([]string{"SEQ", "TIME", "EVENT", "BY"}, rows)
}

// writePlans gives each plan a line, and then what each one met.
func writePlans(w *terminal.Writer, plans []*app.Plan, drivers ledger.Drivers) {
	if len(plans) == 0 {
		w.Printf("No plans.\n")
		return
	}
	rows := make([][]terminal.Span, len(plans))
	for i, p := range plans {
		summary := strings.TrimSuffix(p.Summary+": "+p.Tally(), ": ")
		if p.IsSet() && p.Reason != "" {
			summary += " (" + p.Reason + ")"
		}
		rows[i] = []terminal.Span{{Text: string(p.PlanID)}, stateOf(p), terminal.Dim.Of(terminal.Age(p.CreatedAt)), {Text: summary}}
	}
	heads := []string{"PLAN", "STATUS", "AGE", "WRITE"}
	if sites := app.SiteNames(drivers, plans); sites != nil {
		const beforeWrite = 3
		heads = slices.Insert(heads, beforeWrite, "SITE")
		for i, site := range sites {
			rows[i] = slices.Insert(rows[i], beforeWrite, terminal.Plain.Of(site))
		}
	}
	w.Table(heads, rows)
	for _, p := range plans {
		if p.Error != nil {
			w.Printf("\n%s\n", terminal.Red.Of(string(p.PlanID)))
			w.Block("  ", terminal.Plain.Of(describeError(p.Error)+"\n"+p.Error.Hint))
		}
	}
}

func stateOf(p *app.Plan) terminal.Span {
	if p.Queued && p.Status == ledger.Planned {
		return terminal.Cyan.Of("queued")
	}
	return styleOf(p.Status).Of(cmp.Or(string(p.Status), "unknown"))
}

func styleOf(state ledger.State) terminal.Style {
	switch state {
	case ledger.Applied:
		return terminal.Green
	case ledger.Failed, ledger.Rejected:
		return terminal.Red
	case ledger.Uncertain, ledger.Partial, ledger.AwaitingApproval:
		return terminal.Yellow
	case ledger.Planned, ledger.Claimed:
		return terminal.Cyan
	default:
		return terminal.Plain
	}
}

func who(actor, label string) string {
	if label == "" {
		return actor
	}
	return actor + " as " + label
}

func clock(t time.Time) string { return t.Local().Format(time.DateTime) }
