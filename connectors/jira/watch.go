package jira

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// newestComment is the watched value that holds the id of an issue's newest comment.
const newestComment = "newestComment"

const updatedField = "updated"

func watchedFields() []string {
	return []string{ledger.StatusField, assigneeField, summaryField, "priority", "labels"}
}

// briefView is enough to tell which issue a key names.
func briefView() rest.View { return rest.View{Fields: []string{"issuetype", "project", summaryField}} }

func watchedView() rest.View {
	return briefView().With(rest.View{Fields: append(watchedFields(), descriptionField, "comment")})
}

// watched reads the values whose change makes any plan on the issue stale.
func (s *scene) watched() ledger.Values {
	values := ledger.Values{
		descriptionField: s.textHash(s.issue.Fields.Raw[descriptionField]),
		newestComment:    newestOf(s.issue.Fields.Comment.Comments),
	}
	for _, name := range watchedFields() {
		field, _ := systemField(name)
		values[name] = s.current(field, s.issue)
	}
	values[summaryField] = ledger.Hashed(values[summaryField])
	return values
}

// textFields names the fields that the plan watches or writes, and that hold free text.
func (d *draft) textFields() []string {
	names := []string{summaryField, descriptionField}
	for id := range d.notes.Texts {
		names = append(names, d.labelOfText(id))
	}
	for _, set := range d.settings {
		if set.field.Kind == richKind || set.field.Kind == lineKind {
			names = append(names, set.label())
		}
	}
	return names
}

// hashWatchedTexts leaves only a hash of the text that others saved in a field that the plan watches and does not replace.
func (d *draft) hashWatchedTexts(edits []ledger.Edit) {
	for i, e := range edits {
		if slices.Contains(d.textFields(), e.Field) && !slices.Contains(d.Facts.Replaces, e.Field) {
			edits[i].Value = ledger.Hashed(e.Value)
		}
	}
}

func newestOf(comments []rest.Comment) ledger.JSON {
	if len(comments) == 0 {
		return null()
	}
	return ledger.MustJSON(slices.MaxFunc(comments, compareComments).ID)
}

func compareComments(a, b rest.Comment) int {
	return cmp.Or(a.Created.Compare(b.Created.Time), a.ID.Compare(b.ID))
}

func reachesEnd(page *rest.CommentPage) bool { return page.StartAt+len(page.Comments) >= page.Total }

// threadStamp stays the same for as long as an issue's newest comment does: adding one moves the issue's time, and
// deleting one lowers the count. It is "" where the issue itself shows its newest comment.
func threadStamp(issue *rest.Issue) string {
	page, updated := &issue.Fields.Comment, unquoted(issue.Fields.Raw[updatedField])
	if reachesEnd(page) || updated == "" {
		return ""
	}
	return strconv.Itoa(page.Total) + " comments at " + updated
}

// readNewestComments makes sure that an issue holds its newest comments. Of a long thread, Jira may send the oldest.
func (c *Connector) readNewestComments(ctx context.Context, issue *rest.Issue) error {
	// Several, since comments of one millisecond come in no promised order.
	const enough = 20
	page := &issue.Fields.Comment
	if reachesEnd(page) {
		return nil
	}
	page.Comments = nil
	for comment, err := range c.client.Comments(ctx, string(issue.ID)) {
		if err != nil {
			return err
		}
		if page.Comments = append(page.Comments, comment); len(page.Comments) == enough {
			break
		}
	}
	return nil
}
