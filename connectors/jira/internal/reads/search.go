package reads

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// DefaultLimit is how many matches a search gives unless it is told otherwise.
const DefaultLimit = 50

// MoreAtCursor is the note of a search that stopped at its limit.
const MoreAtCursor = "More issues match. Repeat the search with its cursor, or with a higher limit."

const (
	// cloudPage is the most that a page of Cloud's holds when it has fields, and cloudIDPage when it has only ids.
	cloudPage, cloudIDPage = 100, 5000
	dataCenterPage         = 1000
	// maxIdlePages ends a search whose pages go on and bring nothing new. One may be empty by right.
	maxIdlePages = 3
)

// SearchRequest asks for the issues that match a query.
type SearchRequest struct {
	JQL    string   `json:"jql" doc:"Such as: project = ENG AND statusCategory != Done ORDER BY updated DESC" arg:"JQL"`
	Limit  *int     `json:"limit,omitempty" doc:"50 by default, 10000 at most" help:"at most N issues, up to 10000"`
	Cursor string   `json:"cursor,omitempty" doc:"The same search's meta.cursor" help:"continue from the CURSOR of the same search"`
	Fields []string `json:"fields,omitempty" doc:"More fields, by name or id; all adds every custom one" flag:"field" help:"also give this FIELD, by name or id; all means every custom field"`
	All    bool     `json:"-" flag:"all" help:"give every match, up to 100000, in place of --limit"`
	CSV    bool     `json:"-" flag:"csv,text" help:"write CSV, for a spreadsheet or for plan"`
}

// maxAll bounds a search for every match.
const maxAll = 100_000

func (r *Reader) check(req SearchRequest) error {
	var problems ledger.Problems
	if strings.TrimSpace(req.JQL) == "" {
		problems.Add(ledger.InputInvalid, "jql", "is blank")
	}
	if req.Limit != nil && (*req.Limit < 1 || *req.Limit > MaxIssues) {
		problems.Add(ledger.InputInvalid, "limit", "must be from 1 to %d, and not %d", MaxIssues, *req.Limit)
	}
	if req.All && req.Limit != nil && *req.Limit != DefaultLimit {
		problems.Add(ledger.InputInvalid, "limit", "cannot be given with all")
	}
	if req.Cursor != "" && !r.client.Cloud() && !rest.IsID(req.Cursor) {
		problems.Add(ledger.InputInvalid, "cursor", "is not one that a search gave")
	}
	return problems.Err("Give a query such as `project = ENG`. A search that stops at its limit gives a cursor for the rest.")
}

// Search gives a short line for each match. Jira's index lags behind writes.
func (r *Reader) Search(ctx context.Context, req SearchRequest) (*Result, error) {
	if err := r.check(req); err != nil {
		return nil, err
	}
	limit := *cmp.Or(req.Limit, new(DefaultLimit))
	if req.All {
		limit = maxAll
	}
	result := &Result{CSV: req.CSV}
	var chosen selection
	if len(req.Fields) > 0 {
		var err error
		if chosen, err = r.choose(ctx, req.Fields); err != nil {
			return nil, err
		}
		result.Meta.TextFormat = r.textFormat()
	}
	found, err := r.findChecked(ctx, req.JQL, lineView().With(chosen.view()), limit, req.Cursor, &result.Meta)
	if err != nil {
		return nil, err
	}
	result.Issues = make([]*Issue, len(found.issues))
	for i, from := range found.issues {
		result.Issues[i] = line(from)
		result.Issues[i].Fields = chosen.values(from, &result.Meta)
	}
	switch {
	case found.stuck:
		result.Meta.omit("Jira's pages of this search repeat, so more issues may match. Search again with no cursor and a higher limit, or narrow the query.")
	case found.next != "":
		result.Meta.omit(MoreAtCursor)
	case found.cut:
		result.Meta.omit("More issues match. Repeat the search with a higher limit.")
	default:
		return result.finish(), nil
	}
	result.Meta.Cursor, result.Meta.Total = found.next, found.total
	if r.client.Cloud() {
		// The issues are worth having without the estimate.
		result.Meta.Total, _ = r.client.Estimate(ctx, req.JQL)
	}
	return result.finish(), nil
}

// matches is a stretch of a search.
type matches struct {
	issues []*rest.Issue
	total  int
	// warnings are Data Center's complaints about the query.
	warnings []string
	// next is the cursor of the rest.
	next string
	// stuck says that the pages went round in a circle, and cut that the last held more than was asked for.
	stuck, cut bool
}

// find reads up to limit matches. Cloud's pages come one after another, so past the first it lists ids, fifty times
// as many to a page, and reads the issues side by side.
func (r *Reader) find(ctx context.Context, jql string, view rest.View, limit int, cursor string) (matches, error) {
	switch {
	case !r.client.Cloud():
		return r.page(ctx, jql, view, limit, dataCenterPage, cursor)
	case limit <= cloudPage:
		return r.page(ctx, jql, view, limit, cloudPage, cursor)
	}
	found, err := r.page(ctx, jql, rest.View{Fields: []string{"id"}}, limit, cloudIDPage, cursor)
	if err != nil {
		return found, err
	}
	ids := mapSlice(found.issues, func(issue *rest.Issue) string { return string(issue.ID) })
	byID, err := r.client.Issues(ctx, ids, view)
	// An issue that the index has and Jira has not was deleted, and matches no more.
	found.issues = slices.DeleteFunc(mapSlice(ids, func(id string) *rest.Issue { return byID[id] }), func(issue *rest.Issue) bool { return issue == nil })
	return found, err
}

// page never asks for more than the limit has room for, so that the last page's cursor is where the rest begins.
func (r *Reader) page(ctx context.Context, jql string, view rest.View, limit, size int, cursor string) (matches, error) {
	var found matches
	seen, cursors := map[rest.ID]bool{}, map[string]bool{}
	for idle := 0; ; {
		cursors[cursor] = true
		page, err := r.client.SearchPage(ctx, jql, view, min(size, limit-len(found.issues)), cursor)
		if err != nil {
			return found, err
		}
		found.total, found.warnings = page.Total, page.Warnings
		idle++
		for _, issue := range page.Issues {
			if issue != nil && !seen[issue.ID] {
				seen[issue.ID], idle = true, 0
				found.issues = append(found.issues, issue)
			}
		}
		switch cursor = page.Next; {
		case len(found.issues) > limit:
			found.issues, found.cut = found.issues[:limit], true
		case cursor == "":
		case cursors[cursor] || idle >= maxIdlePages:
			found.stuck = true
		case len(found.issues) == limit:
			found.next = cursor
		default:
			continue
		}
		return found, nil
	}
}

func lineView() rest.View {
	return rest.View{Fields: []string{"summary", "status", "issuetype", "priority", "assignee", "updated"}}
}

func line(from *rest.Issue) *Issue {
	f := from.Fields
	return &Issue{
		Key: from.Key, Type: f.IssueType.Name, Status: f.Status.Name, Summary: f.Summary,
		Priority: field[rest.Named](from, "priority").Name,
		Assignee: nameOf(field[rest.User](from, "assignee")),
		Updated:  utcSeconds(field[rest.Time](from, "updated")),
	}
}
