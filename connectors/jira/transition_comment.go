package jira

import (
	"context"
	"maps"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// Jira keeps a transition's comment only if the transition has a screen, and else drops it without a word. So a request
// with a comment stands for a move with the comment among its fields, or for a move and then a comment.

// screenNote is where notes keep that a transition is known to have a screen.
const screenNote = "screen"

// hasScreen goes by the fields on Data Center, where a screen with no fields looks like none.
func hasScreen(t rest.Transition) bool {
	if t.HasScreen != nil {
		return *t.HasScreen
	}
	return len(t.Fields) > 0
}

// carried is the comment that goes in the transition's own request. Its text is "" if there is none.
func (t *transition) carried() *addComment {
	return &addComment{commentText: commentText{Text: unquoted(t.Fields[commentField])}, Internal: t.Internal}
}

func (t *transition) tidyComment(p *parser) {
	p.text(commentField, &t.Comment, false)
	carried := t.carried().Text
	p.text(commentField, &carried, false)
	switch given := t.Fields[commentField] != nil; {
	case given && t.Comment != "":
		p.refuse(commentField, "is given twice")
	case given && carried == "":
		p.refuse(commentField, "must be Markdown, in a string")
	case given && t.Internal != nil && *t.Internal:
		p.refuse(internalField, "cannot hide a comment among the fields, which Jira may show to the customer; give comment beside status")
	case given:
		t.Fields[commentField] = quoted(carried)
	case t.Comment == "" && t.Internal != nil:
		p.missing("internal goes with comment")
	}
}

func (t *transition) expands() bool { return t.Comment != "" }

func (t *transition) expand(ctx context.Context, s *scene, name string) (ledger.Expansion, error) {
	together, err := t.takesComment(ctx, s)
	if err != nil || s.idle != "" {
		return ledger.Expansion{Notes: []string{s.idle + ", so the comment is not added either"}}, err
	}
	move, comment := *t, addComment{commentText: commentText{Text: t.Comment}, Internal: t.Internal}
	if move.Comment = ""; together {
		move.Fields = map[string]ledger.JSON{commentField: quoted(t.Comment)}
		maps.Copy(move.Fields, t.Fields)
	} else {
		move.Internal = nil
	}
	steps := []ledger.Step{{Name: name, Intent: ledger.Intent{Operation: s.Operation, Key: s.Key, Input: input.Encode(move)}}}
	if !together {
		steps = append(steps, ledger.Step{
			Follows: []string{name}, Intent: ledger.Intent{Operation: "comment.add", Key: s.Key, Input: input.Encode(comment)},
		})
	}
	return ledger.Expansion{Steps: steps}, nil
}

// takesComment reports whether the move can carry the comment. An issue that is yet to be made has no screens to read.
func (t *transition) takesComment(ctx context.Context, s *scene) (together bool, err error) {
	if ledger.IsRef(s.Key) {
		return false, nil
	}
	view := rest.View{Fields: []string{ledger.StatusField}, Expand: t.needs().view.Expand}
	if s.issue, err = s.client.Issue(ctx, s.Key, view); err != nil {
		return false, err
	}
	if err := s.connector.inScope(rest.ProjectOf(s.issue.Key)); err != nil || t.alreadyThere(s) {
		return false, err
	}
	chosen, ok := t.choose(s, s.issue.Transitions)
	if !ok || t.Internal != nil && *t.Internal {
		return false, nil
	}
	chosen, err = s.withScreen(ctx, chosen)
	return hasScreen(chosen), err
}

func (t *transition) resolveComment(ctx context.Context, s *scene, chosen rest.Transition) error {
	comment := t.carried()
	switch {
	case comment.Text == "":
		return nil
	case hasScreen(chosen):
		s.note(screenNote, "", meaning{Name: chosen.Name})
	case chosen.HasScreen != nil:
		s.refuse(commentField, "would be dropped by Jira, since the transition %q has no screen; give comment beside status", chosen.Name)
	}
	return comment.resolve(ctx, s)
}

func (t *transition) carriedText(d *draft) ledger.JSON {
	return d.attributed(commentField, d.store(text{field: commentField, typed: t.carried().Text}))
}

// deriveComment adds the carried comment to the request.
func (t *transition) deriveComment(d *draft, body issueBody) {
	comment := t.carried()
	if comment.Text == "" {
		return
	}
	comment.checkAudience(d)
	stored := t.carriedText(d)
	body.Update[commentField] = []map[string]ledger.JSON{{"add": commentBody(stored, audience{}, d.markerProperty())}}
	d.shows(commentField, d.readable(stored))
	d.showsAudience(audience{Internal: t.Internal})
	d.Facts.Fields = append(d.Facts.Fields, commentField)
	if _, known := d.notes.Names[screenNote]; !known {
		d.warn("If the transition has no screen, Jira drops the comment. The receipt will say whether it did.")
	}
}

func (t *transition) verify(ctx context.Context, s *scene, reply ledger.JSON) ledger.Receipt {
	r := t.inHistory.verify(ctx, s, reply)
	if err := t.readComment(ctx, s, &r); err != nil {
		r.Verified, r.Note = false, notReadBack(err)
	}
	return r
}

func (t *transition) trace(ctx context.Context, s *scene) (trace, error) {
	found, err := t.inHistory.trace(ctx, s)
	if err == nil && found.receipt != nil {
		err = t.readComment(ctx, s, found.receipt)
	}
	return found, err
}

// readComment adds the carried comment to a read-back. Jira may not have kept its marker, so its text counts too.
func (t *transition) readComment(ctx context.Context, s *scene, r *ledger.Receipt) error {
	if t.carried().Text == "" || r.Note != "" && len(r.Differences) == 0 && !r.Verified {
		return nil
	}
	sent, planned := t.carriedText(&draft{Basis: s.Basis, client: s.client, notes: s.notes}), rest.ID(unquoted(s.Watched[newestComment]))
	for comment, err := range s.client.Comments(ctx, s.target(0).ID) {
		if err != nil {
			return err
		}
		if comment.ID == planned || comment.ID.Compare(planned) < 0 && s.predates(comment.Created, worstSkew) {
			break
		}
		owner, same := s.ownerOfProperties(comment.Properties), s.sameText(comment.Body, sent)
		if owner == thisAttempt || owner == nobody && same && s.maySend(comment.Author) {
			readsBack(r, commentField, s.readable(comment.Body), same)
			r.Effects[newestComment] = ledger.MustJSON(comment.ID)
			return nil
		}
	}
	readsBack(r, commentField, null(), false)
	return nil
}
