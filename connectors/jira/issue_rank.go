package jira

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

const (
	// rankField is an issue's place in words, such as "after ENG-3".
	rankField = "rank"
	// rankValue is the string that Jira sorts by. It changes whenever the issue is ranked, and so shows a conflict.
	rankValue = "rank value"

	rankBefore, rankAfter = "before", "after"
)

// rankIssue puts an issue next to another. That one is a target too, so that ranks which build on each other take turns.
type rankIssue struct {
	Before string `json:"before,omitempty" doc:"An issue's key"`
	After  string `json:"after,omitempty"`
}

func (r *rankIssue) tidy(p *parser) {
	p.issue(rankBefore, &r.Before)
	p.issue(rankAfter, &r.After)
	switch {
	case r.Before != "" && r.After != "":
		p.refuse("", "give either before or after")
	case r.Before == "" && r.After == "":
		p.missing("give before or after, with the key of another issue")
	}
}

func (r *rankIssue) needs() needs {
	return needs{custom: true, toApply: changelogView(), other: cmp.Or(r.Before, r.After), linked: true}
}

func (r *rankIssue) side() string {
	if r.Before != "" {
		return rankBefore
	}
	return rankAfter
}

func (r *rankIssue) resolve(ctx context.Context, s *scene) error {
	fields, err := s.siteFields(ctx)
	if err != nil {
		return err
	}
	// Jira ranks by the first such field. A later one comes from an import.
	var id string
	for _, f := range fields {
		if f.Schema.Plugin() == "gh-lexo-rank" && (id == "" || rest.ID(f.ID).Compare(rest.ID(id)) < 0) {
			id = f.ID
		}
	}
	switch {
	case id == "":
		s.refuse(r.side(), "this site has no Rank field")
	case s.issue.ID == s.other.ID:
		s.refuse(r.side(), "an issue cannot be ranked next to itself")
	}
	s.note(fieldName, rankField, meaning{ID: id})
	switch {
	case s.checking():
		// Its neighbours come and go by right, so its place stays as planning found it.
		s.note(rankField, "", s.recorded.Names[rankField])
	case pending(s.issue) || len(s.Problems) > 0:
		s.note(rankField, "", meaning{})
	default:
		return r.resolvePlace(ctx, s, id)
	}
	return nil
}

// resolvePlace notes where the issue is now, for the preview and for undo.
func (r *rankIssue) resolvePlace(ctx context.Context, s *scene, field string) error {
	places := map[string]string{}
	for _, side := range []string{rankAfter, rankBefore} {
		if side != r.side() && places[rankAfter] != "" {
			continue
		}
		key, err := s.neighbour(ctx, field, side)
		if err != nil {
			return err
		}
		if key != "" {
			places[side] = side + " " + key
		}
	}
	if place := places[r.side()]; place == r.side()+" "+s.other.Key {
		// The index lags, so the issues themselves must agree.
		switch inOrder, err := r.inOrder(ctx, s); {
		case err != nil:
			return err
		case inOrder:
			s.idle = s.issue.Key + " is already just " + place
		}
	}
	s.note(rankField, "", meaning{Name: cmp.Or(places[rankAfter], places[rankBefore])})
	return nil
}

// neighbour is the key of the issue that the target is just before, or just after, in the two issues' projects.
func (s *scene) neighbour(ctx context.Context, field, side string) (string, error) {
	operator, direction := ">", "ASC"
	if side == rankAfter {
		operator, direction = "<", "DESC"
	}
	jql := fmt.Sprintf("project in (%s, %s) AND cf[%s] %s %s ORDER BY cf[%[3]s] %[6]s",
		rest.Quote(s.notes.Projects[0]), rest.Quote(s.notes.Projects[1]), strings.TrimPrefix(field, "customfield_"),
		operator, rest.Quote(s.issue.Key), direction)
	// The first may be the issue itself, where the index still has its old rank.
	page, err := s.client.SearchPage(ctx, jql, rest.View{Fields: []string{summaryField}}, 2, "")
	if ledger.CodeOf(err) == ledger.InputInvalid {
		return "", nil // an issue that has no rank yet has no neighbour
	}
	for _, issue := range page.Issues {
		if issue != nil && issue.ID != s.issue.ID {
			return issue.Key, err
		}
	}
	return "", err
}

func (s *scene) rankOf(issue *rest.Issue) string {
	return unquoted(issue.Fields.Raw[s.notes.Names[nameKey(fieldName, rankField)].ID])
}

// inOrder reads the other issue's rank, and reports whether the target is on the planned side of it.
func (r *rankIssue) inOrder(ctx context.Context, s *scene) (bool, error) {
	field := s.notes.Names[nameKey(fieldName, rankField)].ID
	other, err := s.client.Issue(ctx, s.target(1).ID, rest.View{Fields: []string{field}})
	if err != nil {
		return false, err
	}
	own, theirs := s.rankOf(s.issue), s.rankOf(other)
	return own != "" && theirs != "" && (own < theirs) == (r.side() == rankBefore), nil
}

func (r *rankIssue) before(_ context.Context, s *scene) (ledger.Values, error) {
	values := ledger.Values{rankField: null(), rankValue: quoted(s.rankOf(s.issue))}
	if place := s.notes.Names[rankField].Name; place != "" {
		values[rankField] = quoted(place)
	}
	return values, nil
}

func (r *rankIssue) derive(d *draft) {
	d.meaning(fieldName, rankField)
	body := struct {
		Issues []string `json:"issues"`
		Before string   `json:"rankBeforeIssue,omitempty"`
		After  string   `json:"rankAfterIssue,omitempty"`
	}{Issues: []string{d.target(0).ID}, After: d.target(1).ID}
	if r.side() == rankBefore {
		body.Before, body.After = body.After, ""
	}
	d.Request = ledger.Request{Method: http.MethodPut, Path: rest.Agile("issue", rankField), Body: ledger.MustJSON(body)}
	place := r.side() + " " + d.target(1).Key
	d.Preview.Summary = "Rank " + d.target(0).Key + " " + place
	d.shows(rankField, quoted(place))
	d.shows(rankValue, quoted("chosen by Jira"))
	d.Facts.Fields, d.Facts.Replaces = []string{rankField}, []string{rankField, rankValue}
}

// readBack makes a receipt from the order of the two issues. That order may be older than the write, so it counts only
// if Jira acknowledged the write, or the history has a change of rank by the sender.
func (r *rankIssue) readBack(ctx context.Context, s *scene, acknowledged bool) (ledger.Receipt, error) {
	receipt := s.receipt()
	logged, err := s.sinceCheck(ctx, &receipt, s.issue)
	if err != nil {
		return receipt, err
	}
	inOrder, err := r.inOrder(ctx, s)
	if err != nil {
		return receipt, err
	}
	if s.proven = logged; inOrder && (logged || acknowledged) {
		receipt.Verified, receipt.After[rankValue] = true, quoted(s.rankOf(s.issue))
	} else {
		readsBack(&receipt, rankField, quoted("elsewhere"), false)
	}
	return receipt, nil
}

func (r *rankIssue) verify(ctx context.Context, s *scene, reply ledger.JSON) ledger.Receipt {
	var receipt ledger.Receipt
	var err error
	if s.issue, err = s.client.Issue(ctx, s.target(0).ID, s.view()); err == nil {
		receipt, err = r.readBack(ctx, s, string(reply) == rest.Acknowledged)
	}
	if err != nil {
		return s.unreadEdit(err)
	}
	return receipt
}

func (r *rankIssue) trace(ctx context.Context, s *scene) (trace, error) {
	if !s.finding {
		return trace{}, nil // with no marker, a check has nothing to look for
	}
	receipt, err := r.readBack(ctx, s, false)
	if rest.UnlessNotFound(err) != nil {
		return trace{}, err
	}
	return byState(receipt, receipt.Verified, "The rank and the history of "+s.issue.Key+" do not show this write.")
}

func (r *rankIssue) undo(d *draft, receipt *ledger.Receipt) (ledger.Reversal, error) {
	side, key, known := strings.Cut(d.notes.Names[rankField].Name, " ")
	if !known || !receipt.Verified {
		return cannotUndo("where the issue was before this write, or where the write left it, is not known")
	}
	back := rankIssue{After: key}
	if side == rankBefore {
		back = rankIssue{Before: key}
	}
	return ledger.Reversal{
		Intent: ledger.Intent{Operation: d.Operation, Input: input.Encode(back)},
		Expect: ledger.Values{rankValue: receipt.After[rankValue]},
		Caveat: "It goes back next to " + key + ", wherever that is now.",
	}, nil
}

// keepLaterRanks keeps a rank that changes nothing now, but follows one that may move either of its issues.
func keepLaterRanks(steps []*step) {
	ranks := slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { _, is := s.write.(*rankIssue); return !is })
	if first := slices.IndexFunc(ranks, func(s *step) bool { return s.err == nil }); first >= 0 {
		for _, s := range ranks[first:] {
			if ledger.CodeOf(s.err) == ledger.NoChange {
				s.err = nil
			}
		}
	}
}
