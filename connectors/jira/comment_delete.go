package jira

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

type deleteComment struct{ ownComment }

func (c *deleteComment) tidy(p *parser) { c.tidyID(p) }

func (c *deleteComment) resolve(ctx context.Context, s *scene) error {
	comment, err := c.resolveOwn(ctx, s)
	if err == nil && comment == nil {
		s.idle = "comment " + string(c.ID) + " has already been deleted"
	}
	return err
}

func (c *deleteComment) before(ctx context.Context, s *scene) (ledger.Values, error) {
	s.memo.Effects = c.effects(s)
	return c.ownComment.before(ctx, s)
}

// effects says which comment becomes the newest. If a later one is there, the delete has no say in that.
func (c *deleteComment) effects(s *scene) ledger.Values {
	effects := ledger.Values{c.label(): null()}
	others := slices.DeleteFunc(slices.Clone(s.issue.Fields.Comment.Comments), func(other rest.Comment) bool { return other.ID == rest.ID(c.ID) })
	if newest := newestOf(others); rest.ID(unquoted(newest)).Compare(rest.ID(c.ID)) < 0 {
		effects[newestComment] = newest
	}
	return effects
}

func (c *deleteComment) derive(d *draft) {
	d.Request = ledger.Request{Method: http.MethodDelete, Path: d.issuePath("comment", string(c.ID))}
	d.Preview.Summary = "Delete comment " + string(c.ID) + " on " + d.target(0).Key
	d.shows(c.label(), null())
	d.warnOfFileLosses(d.notes.Texts[commentField], nil)
	c.audience(d)
	d.Facts.Fields, d.Facts.Replaces = []string{commentField}, []string{c.label()}
}

func (c *deleteComment) verify(ctx context.Context, s *scene, _ ledger.JSON) ledger.Receipt {
	return s.verifyState(c.ownComment.before(ctx, s))
}

// verifyState makes a receipt from what [write.before] reads once the write is made.
func (s *scene) verifyState(now ledger.Values, err error) ledger.Receipt {
	r := s.receipt()
	if err != nil {
		r.Note = notReadBack(err)
		return r
	}
	for name, value := range now {
		readsBack(&r, name, value, string(orNull(value)) == string(r.After[name]))
	}
	return r
}

func (c *deleteComment) trace(ctx context.Context, s *scene) (trace, error) {
	if s.memo.Effects == nil {
		s.memo.Effects = c.effects(s)
	}
	now, err := c.ownComment.before(ctx, s)
	if err != nil {
		return trace{}, err
	}
	r := s.verifyState(now, nil)
	return byState(r, r.Verified, "Comment "+string(c.ID)+" is still there.")
}

func (c *deleteComment) undo(d *draft, _ *ledger.Receipt) (ledger.Reversal, error) {
	a := c.audience(d)
	again := addComment{commentText{Text: d.rawText(d.notes.Texts[commentField]), Raw: true}, a.Visibility, a.Internal}
	return ledger.Reversal{
		Intent: ledger.Intent{Operation: "comment.add", Input: input.Encode(again)},
		Expect: ledger.Values{c.label(): null()},
		Caveat: strings.TrimSpace("The text comes back as a new comment, with a new id and date. " + d.filesCaveat(d.notes.Texts[commentField])),
	}, nil
}
