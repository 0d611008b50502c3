package jira

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// This file turns an issue's changelog and comments into edits, from which the ledger tells who changed what.

func changelogView() rest.View { return rest.View{Expand: []string{"changelog"}} }

// version is where an issue's history stands: its newest changelog entry, its newest comment, and the time of its last
// update. What comes after those in Jira's own order is new, so our clock does not matter.
type version struct {
	// entry is "" for an issue that was read without its changelog.
	entry, comment rest.ID
	updated        string
}

func versionOf(issue *rest.Issue) version {
	comment := cmp.Or(rest.ID(unquoted(newestOf(issue.Fields.Comment.Comments))), noID)
	return version{newestEntry(issue), comment, strconv.FormatInt(updatedAt(issue).UnixMilli(), 36)}
}

func updatedAt(issue *rest.Issue) (at rest.Time) {
	_ = ledger.Unmarshal(issue.Fields.Raw[updatedField], &at) // an issue with no such time has the zero one
	return at
}

// noID stands for the start of an empty history.
const noID rest.ID = "0"

func newestEntry(issue *rest.Issue) rest.ID {
	if issue.Changelog == nil {
		return ""
	}
	if entries := oldestFirst(issue.Changelog.Histories); len(entries) > 0 {
		return entries[len(entries)-1].ID
	}
	return noID
}

func (v version) String() string { return string(v.entry+"/"+v.comment) + "/" + v.updated }

func parseVersion(text string) version {
	parts := append(strings.Split(text, "/"), "", "")
	return version{rest.ID(parts[0]), rest.ID(parts[1]), parts[2]}
}

// entriesAfter gives an issue's changelog after an entry, oldest first, and says whether that is all of it.
func (s *scene) entriesAfter(ctx context.Context, issue *rest.Issue, after rest.ID) (entries []rest.History, whole bool, err error) {
	if issue.Changelog == nil {
		return nil, false, nil
	}
	entries = issue.Changelog.Histories
	whole = reaches(issue.Changelog, after)
	if !whole && s.client.Cloud() {
		entries, err = s.wholeChangelog(ctx)
		whole = true
	}
	entries = oldestFirst(entries)
	return entries[slices.IndexFunc(entries, func(h rest.History) bool { return h.ID == after })+1:], whole, err
}

// reaches reports whether the part of a changelog that came with an issue goes back to an entry.
func reaches(log *rest.Changelog, entry rest.ID) bool {
	return len(log.Histories) >= log.Total || slices.ContainsFunc(log.Histories, func(h rest.History) bool { return h.ID == entry })
}

func (s *scene) wholeChangelog(ctx context.Context) ([]rest.History, error) {
	return s.reads.changelog.get(struct{}{}, func() ([]rest.History, error) { return rest.Collect(s.client.Histories(ctx, s.target(0).ID)) })
}

// oldestFirst goes by time. Ids can be out of order: in an import, or where each node of a cluster has its own range.
func oldestFirst(entries []rest.History) []rest.History {
	return slices.SortedFunc(slices.Values(entries), func(a, b rest.History) int {
		return cmp.Or(a.Created.Compare(b.Created.Time), a.ID.Compare(b.ID))
	})
}

// sincePlanning gives a check its history. Planning notes the changelog's end only for a step that may follow another.
// For other plans, all that is known to be new is the last edit of each field, should that field have changed.
func (s *scene) sincePlanning(ctx context.Context) (edits []ledger.Edit, whole bool, err error) {
	planned := version{entry: s.notes.Entry, comment: rest.ID(unquoted(s.Watched[newestComment]))}
	if !s.attempt.Plan.Recorded() {
		planned.entry = noID
	}
	var entries []rest.History
	if planned.entry != "" {
		entries, whole, err = s.entriesAfter(ctx, s.issue, planned.entry)
		edits = s.editsIn(entries)
	} else if s.issue.Changelog != nil {
		for _, e := range s.editsIn(oldestFirst(s.issue.Changelog.Histories)) {
			edits = append(slices.DeleteFunc(edits, func(older ledger.Edit) bool { return older.Field == e.Field }), e)
		}
	}
	edits = append(edits, commentsAfter(s.issue, planned.comment)...)
	if rewritten := s.reads.ownComment; rewritten != nil && rewritten.Editor.ID() != "" {
		edits = append(edits, editBy(rewritten.Editor, rewritten.Updated, s.labelOfText(commentField), nil))
	}
	return edits, whole, err
}

// entryLag is how long after a write Jira may stamp its changelog entry.
const entryLag = 20 * time.Millisecond

// sinceCheck finds the write's own entry in a read-back, and notes in the receipt what others did between the check and
// that entry. It reports whether there is such an entry, even one with no marker.
func (s *scene) sinceCheck(ctx context.Context, r *ledger.Receipt, issue *rest.Issue) (landed bool, err error) {
	checked := parseVersion(s.attempt.Seen.Version)
	if checked.entry == "" {
		return false, nil
	}
	entries, _, err := s.entriesAfter(ctx, issue, checked.entry)
	own := slices.IndexFunc(entries, s.ownsHistory)
	for i := len(entries) - 1; own < 0 && i >= 0; i-- {
		if h := entries[i]; s.ownerOfHistory(h) == nobody && s.maySend(h.Author) && s.writesSome(h) {
			own = i
		}
	}
	if own < 0 {
		return false, err
	}
	r.Overtaken = s.editsIn(entries[:own])
	comments := commentsAfter(issue, checked.comment)
	// Times are too coarse to order a comment that is very close to the write, unless the write was the last thing to happen.
	last := own == len(entries)-1 && len(comments) > 0 && comments[len(comments)-1].At.Before(updatedAt(issue).Time)
	for _, e := range comments {
		if last && e.At.Before(entries[own].Created.Time) || e.At.Add(entryLag).Before(entries[own].Created.Time) {
			r.Overtaken = append(r.Overtaken, e)
		}
	}
	// One request can leave several records, such as a workflow's comment, or a second entry for a parent.
	r.Overtaken = slices.DeleteFunc(r.Overtaken, func(e ledger.Edit) bool {
		same := string(e.Value) == string(s.Preview.After[e.Field])
		return same || e.Account == entries[own].Author.ID() && !slices.Contains(s.Facts.Replaces, e.Field)
	})
	s.hashWatchedTexts(r.Overtaken)
	return true, nil
}

// mayBeDeleted reports whether a comment, a worklog or a link may have been added since the check, and deleted again with
// its marker. Jira may log the deletion under one of these names. Otherwise it shows only in the issue's time of update.
func (s *scene) mayBeDeleted(ctx context.Context, names ...string) (bool, error) {
	checked := parseVersion(s.attempt.Seen.Version)
	if checked.updated == "" || checked.updated == versionOf(s.issue).updated {
		return false, nil
	}
	issue, err := s.client.Issue(ctx, s.target(0).ID, changelogView().With(rest.View{Fields: []string{updatedField, "comment"}}))
	if err == nil {
		err = s.connector.readNewestComments(ctx, issue)
	}
	if err != nil || issue.Changelog == nil {
		return true, err
	}
	updated := updatedAt(issue).Time
	explained := slices.ContainsFunc(issue.Fields.Comment.Comments, func(c rest.Comment) bool { return !c.Updated.Before(updated) })
	for _, h := range issue.Changelog.Histories {
		deletes := func(item rest.HistoryItem) bool { return item.Text == nil && slices.Contains(names, item.Field) }
		if slices.ContainsFunc(h.Items, deletes) && !s.predates(h.Created, worstSkew) {
			return true, nil
		}
		explained = explained || !h.Created.Add(entryLag).Before(updated)
	}
	return !explained, nil
}

// writesSome reports whether an entry changes a field that the plan writes.
func (s *scene) writesSome(h rest.History) bool {
	return slices.ContainsFunc(h.Items, func(item rest.HistoryItem) bool { return s.Preview.After[s.labelOfItem(item)] != nil })
}

// editsIn lists the entries' changes to the fields that the plan writes or watches.
func (s *scene) editsIn(entries []rest.History) []ledger.Edit {
	var edits []ledger.Edit
	for _, h := range entries {
		for _, item := range h.Items {
			if label := s.labelOfItem(item); label != "" {
				e := editBy(h.Author, h.Created, label, ledger.MustJSON(item.Text))
				e.Plan = markerOfHistory(h).PlanID
				edits = append(edits, e)
			}
		}
	}
	return edits
}

func commentsAfter(issue *rest.Issue, after rest.ID) []ledger.Edit {
	comments := slices.SortedFunc(slices.Values(issue.Fields.Comment.Comments), compareComments)
	if i := slices.IndexFunc(comments, func(c rest.Comment) bool { return c.ID == after }); i >= 0 {
		comments = comments[i+1:]
	} else {
		// It has been deleted, or is on an earlier page, so its id is all that there is to go by.
		comments = slices.DeleteFunc(comments, func(c rest.Comment) bool { return c.ID.Compare(after) <= 0 })
	}
	edits := make([]ledger.Edit, len(comments))
	for i, c := range comments {
		edits[i] = editBy(c.Author, c.Created, newestComment, ledger.MustJSON(c.ID))
		edits[i].Adds = commentField
	}
	return edits
}

func editBy(author rest.User, at rest.Time, field string, value ledger.JSON) ledger.Edit {
	return ledger.Edit{Field: field, By: personOf(author).Name, Account: author.ID(), App: author.Type == "app", At: at.UTC(), Value: value}
}

// labelOfItem is the name that a plan's values have for a changed field, or "" if the plan neither writes nor watches it.
func (s *scene) labelOfItem(item rest.HistoryItem) string {
	// A changelog calls these system fields by names of its own, in every language.
	id := cmp.Or(item.FieldID, map[string]string{
		"Component": "components", "Fix Version": "fixVersions", "IssueParentAssociation": parentField, "Parent": parentField,
	}[item.Field], item.Field)
	is := func(field meaning, name string) bool {
		return id == field.ID || item.FieldID == "" && isCustomID(field.ID) && strings.EqualFold(item.Field, name)
	}
	for _, set := range s.settings {
		if is(set.field, set.field.Name) || set.field.Kind == epicKind && is(set.field, "Epic Link") {
			return set.label()
		}
	}
	for _, name := range []string{sprintField, rankField} {
		if field, moves := s.notes.Names[nameKey(fieldName, name)]; moves && is(field, name) {
			return name
		}
	}
	if id == descriptionField || slices.Contains(watchedFields(), id) {
		return id
	}
	return ""
}

// labelOfText is the name that a plan's values have for one of its notes' texts.
func (d *draft) labelOfText(id string) string {
	for _, set := range d.settings {
		if set.field.ID == id {
			return set.label()
		}
	}
	if own, ok := d.write.(interface{ label() string }); ok {
		return own.label()
	}
	return id
}
