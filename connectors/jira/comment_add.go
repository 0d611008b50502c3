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

const (
	commentField    = "comment"
	visibilityField = "visibility"
	internalField   = "internal"
	projectType     = "project type"
)

type addComment struct {
	commentText
	Visibility *visibility `json:"visibility,omitempty" doc:"Who alone sees it"`
	Internal   *bool       `json:"internal,omitempty" doc:"On a service desk, required: true hides it from the customer"`
}

type commentText struct {
	Text string `json:"text" doc:"Markdown; @[Name or email] mentions a person"`
	Raw  bool   `json:"raw,omitempty" doc:"The text is ADF (Cloud) or wiki markup (Data Center)"`
}

func (c commentText) text() text { return text{"text", c.Text, c.Raw} }

type visibility struct {
	Type  string `json:"type" doc:"role or group"`
	Value string `json:"value" doc:"Its name"`
}

// audience is who may read a comment.
type audience struct {
	Visibility *visibility `json:"visibility,omitempty"`
	Internal   *bool       `json:"internal,omitempty"`
}

type deskSetting struct {
	Internal *bool `json:"internal"`
}

// commentBody is the body of a request that adds or rewords a comment.
func commentBody(stored ledger.JSON, a audience, properties []rest.Property) ledger.JSON {
	if a.Internal != nil {
		properties = append(properties, rest.Property{Key: rest.DeskProperty, Value: ledger.MustJSON(deskSetting{a.Internal})})
	}
	return ledger.MustJSON(struct {
		Body       ledger.JSON     `json:"body"`
		Visibility *visibility     `json:"visibility,omitempty"`
		Properties []rest.Property `json:"properties,omitempty"`
	}{stored, a.Visibility, properties})
}

// sentText is the text in the request that was derived.
func (d *draft) sentText() ledger.JSON {
	var comment rest.Comment
	if ledger.Unmarshal(d.Request.Body, &comment) != nil {
		return nil
	}
	return comment.Body
}

func (d *draft) showsAudience(a audience) {
	if a.Visibility != nil {
		d.shows(visibilityField, ledger.MustJSON(a.Visibility))
	}
	if a.Internal != nil {
		d.shows(internalField, ledger.MustJSON(a.Internal))
	}
	if a.Internal != nil && !*a.Internal {
		d.warn("The customer will see this comment.")
	}
}

// commentReceipt takes a stored comment as the read-back.
func (s *scene) commentReceipt(label string, c *rest.Comment) ledger.Receipt {
	r := s.receipt()
	r.RemoteID, r.URL = string(c.ID), r.URL+"?focusedCommentId="+string(c.ID)
	r.MarkerSeen = s.ownerOfProperties(c.Properties) == thisAttempt
	readsBack(&r, label, s.readable(c.Body), s.sameText(c.Body, s.sentText()))
	got := audience{(*visibility)(c.Visibility), c.Internal()}
	if want, is := r.After[visibilityField], ledger.MustJSON(got.Visibility); want != nil || got.Visibility != nil {
		readsBack(&r, visibilityField, is, strings.EqualFold(string(want), string(is)))
	}
	if want := r.After[internalField]; want != nil {
		is := ledger.MustJSON(got.Internal != nil && *got.Internal)
		readsBack(&r, internalField, is, string(want) == string(is))
	}
	return r
}

// commentIn gives the comment that a reply holds. Where the reply leaves out the properties and nothing else says who
// may read the comment, it is read once more.
func (s *scene) commentIn(ctx context.Context, reply ledger.JSON) (*rest.Comment, bool) {
	var c rest.Comment
	if ledger.Unmarshal(reply, &c) != nil || !rest.IsID(string(c.ID)) || isNull(c.Body) {
		return nil, false
	}
	s.proven = true
	if s.Preview.After[internalField] != nil && c.Properties == nil && c.Public == nil {
		if again, err := s.client.Comment(ctx, s.target(0).ID, string(c.ID)); err == nil {
			return again, true
		}
	}
	return &c, true
}

func (c *addComment) tidy(p *parser) {
	p.text("text", &c.Text, false)
	if v := c.Visibility; v != nil {
		p.name("visibility.value", &v.Value)
		known, problem := input.MatchName("visibility.type", v.Type, []string{"role", "group"})
		if p.matched(problem) {
			v.Type = known
		}
	}
}

func (c *addComment) needs() needs { return needs{view: rest.View{Fields: []string{updatedField}}} }

func (c *addComment) resolve(ctx context.Context, s *scene) error {
	kind, err := s.projectType(ctx)
	if err != nil {
		return err
	}
	s.note(projectType, "", meaning{Name: kind})
	if !s.checking() {
		c.checkAudience(s.draft)
		s.notes.Thread = threadStamp(s.issue)
	}
	return s.resolveMentions(ctx, c.text())
}

func (s *scene) projectType(ctx context.Context) (string, error) {
	if kind := s.issue.Fields.Project.Type; kind != "" {
		return kind, nil
	}
	project, err := s.lookups.projects.get(s.project(), func() (rest.Project, error) { return s.client.Project(ctx, s.project()) })
	return project.Type, err
}

func (c *addComment) checkAudience(d *draft) {
	switch desk := d.meaning(projectType, "").Name == rest.ServiceDesk; {
	case desk && c.Internal == nil:
		d.refuse(internalField, "is required on a service desk: true keeps the comment among agents, and false shows it to the customer")
	case !desk && c.Internal != nil:
		d.refuse(internalField, "hides nothing in %s, which is no service desk; use visibility", d.project())
	}
}

func (c *addComment) before(context.Context, *scene) (ledger.Values, error) { return nil, nil }

func (c *addComment) derive(d *draft) {
	c.checkAudience(d)
	stored, a := d.attributed("text", d.store(c.text())), audience{c.Visibility, c.Internal}
	d.Request = ledger.Request{Method: http.MethodPost, Path: d.issuePath("comment") + "?expand=properties", Body: commentBody(stored, a, d.markerProperty())}
	d.Preview.Summary = "Comment on " + d.target(0).Key
	d.shows(commentField, d.readable(stored))
	d.showsAudience(a)
	d.Facts.Fields, d.Facts.Additive = []string{commentField}, true
}

func (c *addComment) receipt(s *scene, comment *rest.Comment) ledger.Receipt {
	r := s.commentReceipt(commentField, comment)
	r.Effects[newestComment] = ledger.MustJSON(comment.ID)
	return r
}

func (c *addComment) verify(ctx context.Context, s *scene, reply ledger.JSON) ledger.Receipt {
	if comment, ok := s.commentIn(ctx, reply); ok {
		return c.receipt(s, comment)
	}
	return s.verifyByTrace(ctx)
}

// verifyByTrace reads back a write whose reply was a success, but does not hold it.
func (s *scene) verifyByTrace(ctx context.Context) ledger.Receipt {
	s.finding = true
	var t trace
	err := s.readIssue(ctx)
	if err == nil {
		t, err = s.write.trace(ctx, s)
	}
	if t.receipt != nil {
		t.receipt.JudgedBy = ""
		return *t.receipt
	}
	if err == nil {
		return ledger.Receipt{Unproven: unproven}
	}
	r := s.receipt()
	r.Note = notReadBack(err)
	return r
}

func (c *addComment) trace(ctx context.Context, s *scene) (trace, error) {
	t := trace{clear: true, deletable: []string{"Comment"}, seen: "No comment on " + s.issue.Key + " carries this plan's marker, or looks like this one."}
	newest := newestOf(s.issue.Fields.Comment.Comments)
	unchanged := string(newest) == string(s.Watched[newestComment])
	if !s.finding && (isNull(newest) || !s.thorough() && (unchanged || s.onlyOthersCommented())) {
		return t, nil
	}
	// The newest come first, so no clock is needed to tell which comments came after the plan.
	sent, planned, older := s.textHash(s.sentText()), rest.ID(unquoted(s.Watched[newestComment])), false
	for comment, err := range s.client.Comments(ctx, string(s.issue.ID)) {
		if err != nil {
			return trace{}, err
		}
		older = older || comment.ID == planned || comment.ID.Compare(planned) < 0 && s.predates(comment.Created, worstSkew)
		marker := s.markerOfProperties(comment.Properties)
		alike := func() bool { return string(s.textHash(comment.Body)) == string(sent) }
		switch owner := s.ownerOf(marker); {
		case owner == thisAttempt:
			return found(c.receipt(s, &comment), ledger.ByMarker)
		case older && !s.thorough():
			return t, nil
		case owner == anotherPlan && (!older || len(s.attempt.Forerunners) > 0) && alike() && s.forgotten(ctx, marker, comment.Created):
			t = forgottenTrace("Comment "+string(comment.ID)+" on "+s.issue.Key, marker)
		case owner == nobody && !older && !t.forgotten && (s.maySend(comment.Author) || alike()):
			t = trace{seen: "Comment " + string(comment.ID) + " on " + s.issue.Key + " could be this write, but carries no marker."}
		}
	}
	return t, nil
}

// onlyOthersCommented reports whether each comment since planning is known to carry another plan's marker. That spares
// a request, since the comments that come with an issue lack their properties.
func (s *scene) onlyOthersCommented() bool {
	page, planned := s.issue.Fields.Comment, rest.ID(unquoted(s.Watched[newestComment]))
	for _, comment := range slices.Backward(slices.SortedFunc(slices.Values(page.Comments), compareComments)) {
		if !slices.Contains(s.attempt.OthersMade, string(comment.ID)) {
			return comment.ID == planned
		}
	}
	return len(page.Comments) >= page.Total
}

func (c *addComment) undo(d *draft, receipt *ledger.Receipt) (ledger.Reversal, error) {
	if receipt.RemoteID == "" {
		return cannotUndo("the comment's id is not known")
	}
	own := ownComment{input.ID(receipt.RemoteID)}
	written := intended(receipt, ledger.Values{commentField: d.readable(d.sentText())}, commentField)
	return ledger.Reversal{
		Intent: ledger.Intent{Operation: "comment.delete", Input: input.Encode(deleteComment{own})},
		Expect: ledger.Values{own.label(): written[commentField]},
		Caveat: "Notifications of the comment have already gone out.",
	}, nil
}
