package jira

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/planledger/planledger/connectors/jira/internal/markup"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// ownComment names a comment that this ledger wrote.
type ownComment struct {
	ID input.ID `json:"id" doc:"From its receipt"`
}

func (o ownComment) tidyID(p *parser) {
	if o.ID != "" && !rest.IsID(string(o.ID)) {
		p.refuse("id", "%.80q is not a comment's id, which is a number", o.ID)
	}
}

func (o ownComment) needs() needs { return needs{} }

// read gives the comment, or nil if it is gone.
func (o ownComment) read(ctx context.Context, s *scene) (*rest.Comment, error) {
	return s.reads.comment.get(o.ID, func() (*rest.Comment, error) {
		if comment := o.withIssue(ctx, s); comment != nil {
			return comment, nil
		}
		comment, err := s.client.Comment(ctx, s.target(0).ID, string(o.ID))
		s.reads.ownComment, s.reads.at = comment, time.Now()
		return comment, rest.UnlessNotFound(err)
	})
}

// withIssue gives planning the comment as it came with the issue, which spares a request. That lacks its properties,
// which say who sees it on a service desk. A check always reads the comment itself.
func (o ownComment) withIssue(ctx context.Context, s *scene) *rest.Comment {
	if s.attempt != nil || s.checking() || s.issue == nil {
		return nil
	}
	comments := s.issue.Fields.Comment.Comments
	i := slices.IndexFunc(comments, func(c rest.Comment) bool { return string(c.ID) == string(o.ID) && c.Body != nil })
	if kind, err := s.projectType(ctx); i < 0 || err != nil || kind == rest.ServiceDesk {
		return nil
	}
	return &comments[i]
}

// resolveOwn makes sure that this ledger wrote the comment, and notes what it holds, if it is still there.
func (o ownComment) resolveOwn(ctx context.Context, s *scene) (*rest.Comment, error) {
	ids, err := s.added(ctx, "comment.add")
	if err != nil {
		return nil, err
	}
	if !slices.Contains(ids, string(o.ID)) {
		return nil, ledger.Problems{{
			Code: ledger.ScopeViolation, Field: "id", Choices: s.survivingComments(ctx, ids),
			Message: "this ledger did not write comment " + string(o.ID) + " on " + s.issue.Key + ", so it may not change it",
		}}.Err("Add a new comment instead, or change this one in Jira.")
	}
	comment, err := o.read(ctx, s)
	if comment == nil {
		return nil, err
	}
	a := audience{Visibility: (*visibility)(comment.Visibility)}
	kind, err := s.projectType(ctx)
	if kind == rest.ServiceDesk {
		a.Internal = comment.Internal()
	}
	s.noteText(commentField, comment.Body)
	s.note(projectType, "", meaning{Name: kind})
	s.note("audience", "", meaning{Name: string(ledger.MustJSON(a))})
	return comment, err
}

// added lists the ids of what this ledger's plans of one operation have added to the issue.
func (s *scene) added(ctx context.Context, operation string) (ids []string, err error) {
	if s.scope.Written == nil || ledger.IsRef(s.Key) {
		return nil, nil
	}
	written, err := s.scope.Written(ctx, string(s.issue.ID))
	for _, r := range written {
		if r.Operation == operation && r.Receipt != nil && r.Receipt.RemoteID != "" {
			ids = append(ids, r.Receipt.RemoteID)
		}
	}
	return ids, err
}

// survivingComments gives those of the ids that the issue still has. It asks Jira, since anyone may have deleted one.
// They only adorn a refusal, so if Jira fails it gives those that it has seen.
func (s *scene) survivingComments(ctx context.Context, ids []string) (left []string) {
	if len(ids) == 0 {
		return nil
	}
	for comment, err := range s.client.Comments(ctx, string(s.issue.ID)) {
		if err == nil && slices.Contains(ids, string(comment.ID)) {
			left = append(left, string(comment.ID))
		}
		if err != nil || len(left) == len(ids) {
			break
		}
	}
	return left
}

func (o ownComment) audience(d *draft) audience {
	var a audience
	if ledger.Unmarshal([]byte(d.meaning("audience", "").Name), &a) != nil {
		d.Add(ledger.PlanTampered, "id", "the plan does not say who may read the comment")
	}
	return a
}

// label is the comment's name in a plan's values, so that plans for two comments are not taken to replace one field.
func (o ownComment) label() string { return commentField + " " + string(o.ID) }

func (o ownComment) before(ctx context.Context, s *scene) (ledger.Values, error) {
	comment, err := o.read(ctx, s)
	if comment == nil {
		return ledger.Values{o.label(): null()}, err
	}
	return ledger.Values{o.label(): s.readable(comment.Body)}, nil
}

type updateComment struct {
	ownComment
	commentText
}

func (u *updateComment) tidy(p *parser) {
	u.tidyID(p)
	p.text("text", &u.Text, false)
}

func (u *updateComment) resolve(ctx context.Context, s *scene) error {
	comment, err := u.resolveOwn(ctx, s)
	if err != nil {
		return err
	}
	if comment == nil {
		return ledger.Errorf(ledger.NotFound, "comment %s on %s has been deleted", u.ID, s.issue.Key).WithHint("Add a new comment instead.")
	}
	if err := s.resolveMentions(ctx, u.text()); err != nil || len(s.Problems) > 0 {
		return err
	}
	if s.sameText(u.stored(&draft{Basis: s.Basis, client: s.client, notes: s.notes}), comment.Body) {
		s.idle = "comment " + string(u.ID) + " already has this text"
	}
	return nil
}

func (u *updateComment) stored(d *draft) ledger.JSON { return d.attributed("text", d.store(u.text())) }

func (u *updateComment) derive(d *draft) {
	// The marker goes under a key of its own, to leave those of the comment's earlier writes. Who may read the comment is
	// sent again, since Jira may take its absence to mean everyone.
	marker := d.markerProperty()
	for i := range marker {
		marker[i].Key += "." + string(d.marker.PlanID)
	}
	stored, a := u.stored(d), u.audience(d)
	if a.Internal == nil && d.meaning(projectType, "").Name == rest.ServiceDesk {
		d.refuse("id", "Jira does not say whether the customer can read comment %s; add a new one, and say whether it is internal", u.ID)
	}
	d.Request = ledger.Request{Method: http.MethodPut, Path: d.issuePath("comment", string(u.ID)) + "?expand=properties", Body: commentBody(stored, a, marker)}
	d.Preview.Summary = "Reword comment " + string(u.ID) + " on " + d.target(0).Key
	d.shows(u.label(), d.readable(stored))
	d.warnOfFileLosses(d.notes.Texts[commentField], stored)
	d.showsAudience(a)
	d.Facts.Fields, d.Facts.Replaces = []string{commentField}, []string{u.label()}
}

func (u *updateComment) receipt(s *scene, comment *rest.Comment) ledger.Receipt {
	r := s.commentReceipt(u.label(), comment)
	r.Effects[u.label()] = s.Preview.After[u.label()]
	return r
}

func (u *updateComment) verify(ctx context.Context, s *scene, reply ledger.JSON) ledger.Receipt {
	if comment, ok := s.commentIn(ctx, reply); ok {
		return u.receipt(s, comment)
	}
	return s.verifyByTrace(ctx)
}

func (u *updateComment) trace(ctx context.Context, s *scene) (trace, error) {
	comment, err := u.read(ctx, s)
	name := "Comment " + string(u.ID)
	switch {
	case comment == nil:
		return trace{seen: name + " has been deleted."}, err
	case s.ownerOfProperties(comment.Properties) == thisAttempt:
		return found(u.receipt(s, comment), ledger.ByMarker)
	case s.sameText(comment.Body, s.notes.Texts[commentField]):
		return trace{clear: true, seen: name + " still has its old text, and not this plan's marker."}, nil
	case s.sameText(comment.Body, s.sentText()):
		return trace{seen: name + " has the planned text, but not this plan's marker."}, nil
	}
	return trace{seen: name + " has neither its old text nor the planned one, and not this plan's marker."}, nil
}

func (u *updateComment) undo(d *draft, receipt *ledger.Receipt) (ledger.Reversal, error) {
	former := updateComment{u.ownComment, commentText{Text: d.rawText(d.notes.Texts[commentField]), Raw: true}}
	return ledger.Reversal{
		Intent: ledger.Intent{Operation: d.Operation, Input: input.Encode(former)},
		Expect: intended(receipt, d.Preview.After, u.label()),
		Caveat: d.filesCaveat(markup.WithoutMediaOf(d.notes.Texts[commentField], d.sentText())),
	}, nil
}
