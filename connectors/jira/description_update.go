package jira

import (
	"context"
	"errors"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/markup"
	"github.com/planledger/planledger/ledger"
)

type updateDescription struct {
	inHistory
	Append  string  `json:"append,omitempty" doc:"Markdown"`
	Replace *string `json:"replace,omitempty" doc:"All of it, in Markdown; empty clears"`
	Section string  `json:"section,omitempty" doc:"The heading whose section text replaces"`
	Text    *string `json:"text,omitempty" doc:"The section's new Markdown"`
	Raw     bool    `json:"raw,omitempty" doc:"replace is ADF (Cloud) or wiki markup (Data Center)"`
	Revert  string  `json:"revert,omitempty" doc:"For undo"`
}

func (u *updateDescription) tidy(p *parser) {
	ways := 0
	for _, given := range []bool{u.Append != "", u.Replace != nil, u.Section != "", u.Revert != ""} {
		if given {
			ways++
		}
	}
	switch {
	case ways > 1:
		p.refuse("", "give only one of append, replace and section")
	case ways == 0:
		p.missing("give append, replace, or section with text")
	case (u.Section != "") != (u.Text != nil):
		p.missing("section and text go together")
	case u.Raw && u.Replace == nil:
		p.refuse("raw", "goes with replace only")
	}
	if _, ok := u.revert(); u.Revert != "" && !ok {
		p.refuse("revert", "is not as undo writes it; to take an edit back, undo its plan")
	}
	p.text("append", &u.Append, false)
	p.name("section", &u.Section)
	for _, typed := range []*string{u.Replace, u.Text} {
		if typed != nil {
			p.text("", typed, true)
		}
	}
}

func (u *updateDescription) text() text {
	switch {
	case u.Replace != nil:
		return text{"replace", *u.Replace, u.Raw}
	case u.Text != nil:
		return text{field: "text", typed: *u.Text}
	}
	return text{field: "append", typed: u.Append}
}

func (u *updateDescription) needs() needs {
	n := fieldNeeds(nil)
	n.toPlan = editMeta()
	return n
}

func (u *updateDescription) resolve(ctx context.Context, s *scene) error {
	field, _ := systemField(descriptionField)
	s.onForm(setTo(descriptionField, ""), field, s.editForm())
	old := compacted(s.issue.Fields.Raw[descriptionField])
	if u.Replace != nil {
		s.noteText(descriptionField, old)
		return s.resolveMentions(ctx, u.text())
	}
	s.noteText(descriptionField, standIn(s.textHash(old)))
	if err := s.resolveMentions(ctx, u.text()); err != nil || len(s.Problems) > 0 {
		return err
	}
	if r, reverts := u.revert(); reverts && !s.sameText(old, standIn(r.From)) {
		if s.sameText(old, standIn(r.To)) {
			s.idle = s.issue.Key + " already has its former description"
		}
		return nil // with no edit noted, the derivation refuses it as a conflict
	}
	// A draft of its own keeps the warnings out of the preview, which the derivation fills.
	trial := &draft{Basis: s.Basis, client: s.client, notes: s.notes}
	s.notes.Edit = u.partialEdit(trial, old)
	s.Problems = append(s.Problems, trial.Problems...)
	return nil
}

// partialEdit makes the edit on a stored text, and gives what the plan keeps of it.
func (u *updateDescription) partialEdit(d *draft, old ledger.JSON) *partialEdit {
	result := u.edited(d, old, u.text())
	if len(d.Problems) > 0 {
		return nil
	}
	r, reverts := u.revert()
	if !reverts {
		// The same edit with no text bounds what counts as unchanged, so that a section is shown whole.
		was, is := d.parts(old), d.parts(result)
		start, end := sharedEnds(was, is)
		mostAtStart, mostAtEnd := sharedEnds(was, d.parts(u.edited(d, old, text{})))
		start, end = min(start, mostAtStart), min(end, mostAtEnd)
		r.Splices = []splice{{At: start, Drop: len(was) - start - end, Put: is[start : len(is)-end]}}
	}
	_, edit, _ := d.spliced(old, r.Splices)
	edit.Exact, edit.Result = d.exactHash(old), d.textHash(result)
	return &edit
}

// edited is the whole description once t has been written to a stored one.
func (u *updateDescription) edited(d *draft, old ledger.JSON, t text) ledger.JSON {
	var (
		doc  ledger.JSON
		wiki string
		err  error
	)
	switch r, reverts := u.revert(); {
	case reverts:
		return r.reverted(d, old)
	case u.Replace != nil:
		return d.store(t)
	case u.Section != "" && d.client.Cloud():
		doc, err = markup.ReplaceSectionADF(old, u.Section, t.typed, d.accounts(t))
	case u.Section != "":
		wiki, err = markup.ReplaceSectionWiki(unquoted(old), u.Section, t.typed, d.accounts(t))
	case d.client.Cloud():
		doc, err = markup.AppendADF(old, t.typed, d.accounts(t))
	default:
		wiki, err = markup.AppendWiki(unquoted(old), t.typed, d.accounts(t))
	}
	if missing, ok := errors.AsType[*markup.SectionError](err); ok {
		d.matched(u.noSection(missing))
		return null()
	}
	if d.client.Cloud() {
		return d.document(t.field, doc, err)
	}
	return d.wiki(t.field, wiki, err)
}

func (u *updateDescription) noSection(missing *markup.SectionError) *ledger.Problem {
	problem := &ledger.Problem{Code: ledger.InputInvalid, Field: "section", Choices: missing.Choices}
	problem.Message = "no heading of the description is " + string(quoted(u.Section)) + "; to add a new section, give append with its heading and text"
	if missing.Matches > 1 {
		problem.Message = "several headings of the description are " + string(quoted(u.Section))
	}
	return problem
}

func (u *updateDescription) before(_ context.Context, s *scene) (ledger.Values, error) {
	if _, hashed := stoodFor(s.notes.Texts[descriptionField]); !hashed {
		return s.valuesOf(cleared(descriptionField)), nil
	}
	now := compacted(s.issue.Fields.Raw[descriptionField])
	if s.notes.Edit == nil || !s.isCarried(now) {
		return ledger.Values{descriptionField: s.textHash(now)}, nil
	}
	s.memo.Carried = now
	before, _ := s.excerpts()
	return ledger.Values{descriptionField: before}, nil
}

func (u *updateDescription) derive(d *draft) {
	old, t, key := d.notes.Texts[descriptionField], u.text(), d.target(0).Key
	field, _ := systemField(descriptionField)
	// Even an append sends the whole text, so it replaces whatever has come since.
	set := setting{change: cleared(descriptionField), field: field}
	switch _, hashed := stoodFor(old); {
	case !hashed && d.notes.Edit == nil: // a replacement, or any edit of derivation 1
		set.wire = u.edited(d, old, t)
		set.shown = d.readable(set.wire)
	case hashed && d.notes.Edit != nil && u.Replace == nil:
		d.accounts(t)
		set.wire = standIn(d.notes.Edit.Result)
		_, set.shown = d.excerpts()
	case u.Revert != "":
		d.Add(ledger.Conflict, descriptionField, "it is no longer the text that the undo was for")
	default:
		d.Add(ledger.PlanTampered, descriptionField, "the plan does not say what it changes")
	}
	typed := (&draft{client: d.client, notes: d.notes}).store(t)
	summary := "Append to the description of " + key
	switch {
	case u.Revert != "":
		summary, typed = "Take back an edit of the description of "+key, quoted(u.Revert)
		d.warnOfLosses(descriptionField, d.losses(d.removedText()))
	case u.Replace != nil:
		summary = "Replace the description of " + key
		d.warnOfLosses(descriptionField, d.lossesBeyond(old, t, set.wire))
	case u.Section != "":
		summary = "Replace the section " + u.Section + " in the description of " + key
		losses := d.losses(d.removedText())
		if d.isWiki(t) {
			losses = d.notKept(losses, quoted(t.typed))
		} else if d.client.Cloud() {
			losses = d.lossesBeyond(d.removedText(), t, typed)
		}
		d.warnOfLosses("section", losses)
	}
	d.add(set)
	d.edit(summary)
	// The request depends on the old text too, so it would tell a repeated append from the first.
	d.Facts.Additive, d.Facts.Identity = u.Append != "", identity([]ledger.JSON{quoted(t.field), quoted(strings.ToLower(u.Section)), typed})
}

func (u *updateDescription) verify(ctx context.Context, s *scene, reply ledger.JSON) ledger.Receipt {
	s.bindEdit(u, s.memo.Carried)
	r := u.inHistory.verify(ctx, s, reply)
	s.forgetCarried(&r)
	return r
}

func (u *updateDescription) trace(ctx context.Context, s *scene) (trace, error) {
	defer func(planned *partialEdit) { s.notes.Edit = planned }(s.notes.Edit) // a check goes on to compare it
	s.bindEdit(u, s.unedited())
	t, err := u.inHistory.trace(ctx, s)
	s.forgetCarried(t.receipt)
	return t, err
}

func (u *updateDescription) undo(d *draft, receipt *ledger.Receipt) (ledger.Reversal, error) {
	reversal := ledger.Reversal{Intent: ledger.Intent{Operation: d.Operation}, Expect: intended(receipt, d.Preview.After, descriptionField)}
	if u.Append == "" {
		reversal.Caveat = d.filesCaveat(d.removedText())
	}
	if d.notes.Edit == nil {
		reversal.Intent.Input = d.replacement(d.notes.Texts[descriptionField])
		return reversal, nil
	}
	back := d.reverseOfEdit()
	reversal.Intent.Input = back.input()
	reversal.After = func(later ledger.Intent) ledger.Intent { return back.after(d, later) }
	return reversal, nil
}
