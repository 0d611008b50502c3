package jira

import (
	"context"
	"net/http"
	"slices"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

type deleteAttachment struct {
	ID input.ID `json:"id" doc:"Of one that this ledger added"`
}

func (a *deleteAttachment) label() string { return attachmentField + " " + string(a.ID) }

func (a *deleteAttachment) tidy(p *parser) {
	if a.ID != "" && !rest.IsID(string(a.ID)) {
		p.refuse("id", "%.80q is not an attachment's id, which is a number", a.ID)
	}
}

func (a *deleteAttachment) needs() needs { return needs{view: attachmentsView()} }

// resolve makes sure that this ledger added the attachment to this issue, since the request's path names no issue.
func (a *deleteAttachment) resolve(ctx context.Context, s *scene) error {
	ids, err := s.added(ctx, addAttachmentName)
	if err != nil {
		return err
	}
	all, err := s.issue.Attachments()
	if !slices.Contains(ids, string(a.ID)) {
		left := slices.DeleteFunc(ids, func(id string) bool { return withID(all, id) == nil })
		return ledger.Problems{{
			Code: ledger.ScopeViolation, Field: "id", Choices: left,
			Message: "this ledger did not add attachment " + string(a.ID) + " to " + s.issue.Key + ", so it may not delete it",
		}}.Err("Delete it in Jira.")
	}
	if err == nil && withID(all, string(a.ID)) == nil {
		s.idle = a.label() + " has already been deleted"
	}
	return err
}

func withID(all []rest.Attachment, id string) *rest.Attachment {
	if at := slices.IndexFunc(all, func(a rest.Attachment) bool { return string(a.ID) == id }); at >= 0 {
		return &all[at]
	}
	return nil
}

func (a *deleteAttachment) before(_ context.Context, s *scene) (ledger.Values, error) {
	all, err := s.issue.Attachments()
	if stored := withID(all, string(a.ID)); stored != nil {
		return ledger.Values{a.label(): quoted(stored.Name)}, nil
	}
	return ledger.Values{a.label(): null()}, err
}

func (a *deleteAttachment) derive(d *draft) {
	d.Request = ledger.Request{Method: http.MethodDelete, Path: d.client.API("attachment", string(a.ID))}
	d.Preview.Summary = "Delete " + a.label() + " from " + d.target(0).Key
	d.shows(a.label(), null())
	d.warn("Jira cannot bring the file back, and a comment or description that shows it will lose its image.")
	d.Facts.Fields, d.Facts.Replaces = []string{attachmentField}, []string{a.label()}
}

func (a *deleteAttachment) verify(ctx context.Context, s *scene, _ ledger.JSON) ledger.Receipt {
	var err error
	if s.issue, err = s.client.Issue(ctx, s.target(0).ID, attachmentsView()); err != nil {
		return s.verifyState(nil, err)
	}
	return s.verifyState(a.before(ctx, s))
}

func (a *deleteAttachment) trace(ctx context.Context, s *scene) (trace, error) {
	now, err := a.before(ctx, s)
	if err != nil {
		return trace{}, err
	}
	r := s.verifyState(now, nil)
	return byState(r, r.Verified, "Attachment "+string(a.ID)+" is still there.")
}

func (a *deleteAttachment) undo(*draft, *ledger.Receipt) (ledger.Reversal, error) {
	return cannotUndo("Jira keeps no copy of a deleted attachment, and nor does the ledger; attach the file again")
}
