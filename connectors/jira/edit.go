package jira

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// issueBody is the body of a create, an edit or a transition.
type issueBody struct {
	Transition *reference                          `json:"transition,omitempty"`
	Fields     map[string]ledger.JSON              `json:"fields,omitempty"`
	Update     map[string][]map[string]ledger.JSON `json:"update,omitempty"`
	Properties []rest.Property                     `json:"properties,omitempty"`
	History    *historyMetadata                    `json:"historyMetadata,omitempty"`
}

// body carries the settings so far.
func (d *draft) body() issueBody {
	body := issueBody{Fields: map[string]ledger.JSON{}, Update: map[string][]map[string]ledger.JSON{}}
	for _, s := range d.settings {
		switch {
		case s.field.Kind == workKind:
			d.putEstimate(body, s)
		case s.wire == nil:
			body.Update[s.field.ID] = s.steps
		default:
			body.Fields[s.field.ID] = s.wire
		}
	}
	return body
}

// edit makes the request an edit of the settings. Cloud's reply is then the read-back.
func (d *draft) edit(summary string) {
	body, path := d.body(), d.issuePath()
	if body.History = d.markerHistory(); d.client.Cloud() {
		path += "?returnIssue=true&expand=changelog"
	}
	d.Request = ledger.Request{Method: http.MethodPut, Path: path, Body: ledger.MustJSON(body)}
	d.Preview.Summary = summary
}

func (s *scene) editForm() form {
	screen := s.issue.EditMeta.Fields
	// Cloud's edit ignores screens. With no screen at all, the account may not edit.
	open := s.client.Cloud() && len(screen) > 0
	return form{Screen: screen, title: "the edit screen of " + s.issue.Key, open: open, subtask: s.issue.Fields.IssueType.Subtask}
}

func editMeta() rest.View { return rest.View{Expand: []string{"editmeta"}} }

// inHistory gives verify and trace to the writes whose marker is in the issue's changelog.
type inHistory struct{}

func (inHistory) verify(ctx context.Context, s *scene, reply ledger.JSON) ledger.Receipt {
	r := s.receipt()
	issue := new(rest.Issue)
	s.proven = ledger.Unmarshal(reply, issue) == nil && string(issue.ID) == s.target(0).ID
	// The reply may leave out a field that Jira failed to load.
	if !s.proven || issue.Changelog == nil || slices.ContainsFunc(s.settings, func(set setting) bool { return issue.Fields.Raw[set.field.ID] == nil }) {
		var err error
		if issue, err = s.readBack(ctx); err != nil {
			return s.unreadEdit(err)
		}
	}
	s.compare(&r, issue)
	r.MarkerSeen = issue.Changelog != nil && slices.ContainsFunc(issue.Changelog.Histories, s.ownsHistory)
	return s.withHistory(ctx, r, issue)
}

// withHistory completes the receipt of an edit from the changelog and the newest comments of its read-back.
func (s *scene) withHistory(ctx context.Context, r ledger.Receipt, issue *rest.Issue) ledger.Receipt {
	unread := s.connector.readNewestComments(ctx, issue)
	landed, err := s.sinceCheck(ctx, &r, issue)
	if err != nil {
		return s.unreadEdit(err)
	}
	if s.proven = s.proven || landed; unread != nil && r.Verified {
		r.Verified, r.Note = false, "Its newest comments could not be searched for a colleague's: "+ledger.AsError(unread).Message
	}
	return r
}

func (s *scene) unreadEdit(err error) ledger.Receipt {
	r := s.verifyState(nil, err)
	r.Note += ". Nor could its history be searched for a colleague's edit just before the write"
	return r
}

func (s *scene) ownsHistory(h rest.History) bool { return s.ownerOfHistory(h) == thisAttempt }

func (inHistory) trace(ctx context.Context, s *scene) (trace, error) {
	r := s.receipt()
	s.compare(&r, s.issue)
	if s.notes.Direct {
		return s.editByState(ctx, r, s.issue.Key+" does not have the planned value.")
	}
	var histories []rest.History
	whole := false
	if log := s.issue.Changelog; log != nil {
		histories, whole = log.Histories, reaches(log, s.searched)
	}
	// A write that has landed unknown to the ledger shows in the fields, unless someone has since taken it back.
	if !whole && s.client.Cloud() && (s.thorough() || r.Verified) && !slices.ContainsFunc(histories, s.ownsHistory) {
		var err error
		if histories, err = s.wholeChangelog(ctx); err != nil {
			return trace{}, err
		}
		whole = true
	}
	if i := slices.IndexFunc(histories, s.ownsHistory); i >= 0 {
		if !r.Verified && oldestFirst(histories)[len(histories)-1].ID != histories[i].ID {
			r = s.receipt()
			r.Note = "The issue has changed again since this write, so it could not be read back."
		}
		if _, err := s.sinceCheck(ctx, &r, s.issue); err != nil {
			return trace{}, err
		}
		return found(r, ledger.ByMarker)
	}
	for _, h := range histories {
		if marker := markerOfHistory(h); s.finding && s.writesSome(h) && s.forgotten(ctx, marker, h.Created) {
			return forgottenTrace("A change in the history of "+s.issue.Key, marker), nil
		}
	}
	switch {
	case r.Verified:
		return trace{seen: s.issue.Key + " has the planned values, but no entry of its history carries this plan's marker."}, nil
	case slices.ContainsFunc(histories, s.historyLooksAlike):
		return trace{seen: "The history of " + s.issue.Key + " has a recent change with no marker, which could be this write."}, nil
	case !whole:
		return trace{seen: "Jira gave only part of the history of " + s.issue.Key + ", and that part has no trace of this write."}, nil
	}
	return trace{clear: true, seen: "Neither the fields nor the history of " + s.issue.Key + " show this write."}, nil
}

// historyLooksAlike rules an entry out only for fields whose names in a changelog are known: others vary by site.
func (s *scene) historyLooksAlike(h rest.History) bool {
	if s.ownerOfHistory(h) != nobody || !s.maySend(h.Author) || s.predates(h.Created, worstSkew) {
		return false
	}
	known := append(watchedFields(), descriptionField, "link", "remoteissuelink", "remoteworkitemlink", "sprint", "rank",
		"attachment", "comment", "worklogid", "timespent", "timeestimate")
	for _, item := range h.Items {
		field := strings.ToLower(item.Field)
		if !slices.Contains(known, field) || slices.ContainsFunc(s.settings, func(set setting) bool { return strings.EqualFold(set.field.Name, field) }) {
			return true
		}
	}
	return len(h.Items) == 0
}

// byState judges a write that carries no marker. That its state is not there proves nothing: it may have come and gone.
func byState(r ledger.Receipt, there bool, otherwise string) (trace, error) {
	if !there {
		return trace{seen: otherwise + " This write carries no marker, so Jira cannot show that it was never made."}, nil
	}
	return found(r, ledger.ByState)
}

// editByState is [byState] for a write that has an entry in the changelog.
func (s *scene) editByState(ctx context.Context, r ledger.Receipt, otherwise string) (trace, error) {
	if _, err := s.sinceCheck(ctx, &r, s.issue); err != nil {
		return trace{}, err
	}
	return byState(r, r.Verified, otherwise)
}

// formerValue is what a field held before an applied write.
func formerValue(receipt *ledger.Receipt, name string) (ledger.JSON, error) {
	value, known := receipt.Before[name]
	if !known {
		_, err := cannotUndo("what %s was before this write is not known", name)
		return nil, err
	}
	return value, nil
}
