package reads

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// excerptLength bounds a value in a history. Each edit of a description would otherwise bring it whole, twice.
const excerptLength = 200

// History is what has happened to an issue, oldest first.
type History struct {
	Key     string   `json:"key"`
	Summary string   `json:"summary"`
	Entries []*Entry `json:"entries"`
	ID      string   `json:"-"`
}

// Entry is the issue's creation, an edit, or a comment.
type Entry struct {
	At      time.Time `json:"at"`
	By      string    `json:"by,omitempty"`
	Created bool      `json:"created,omitempty"`
	Changes []Change  `json:"changes,omitempty"`
	// Comment is a comment's id, and Text its start.
	Comment string `json:"comment,omitempty"`
	Text    string `json:"text,omitempty"`

	// Plan is the plan of this ledger that made it. Inferred says that the write had no marker, and was matched by its
	// account, field and time.
	Plan     ledger.ID `json:"planId,omitempty"`
	Inferred bool      `json:"inferred,omitempty"`
	Actor    string    `json:"plannedBy,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	// OtherPlan is the id in a marker that this ledger does not know.
	OtherPlan ledger.ID `json:"otherPlanId,omitempty"`

	// Source and Properties hold the author, the exact time and any marker, as Jira gave them.
	Source     rest.History    `json:"-"`
	Properties []rest.Property `json:"-"`
}

// Change is one field's part of an edit, as Jira words it.
type Change struct {
	Field string `json:"field"`
	From  string `json:"from,omitempty"`
	To    string `json:"to,omitempty"`
}

// History gives each issue's newest entries. property is the issue's property that its creation is to carry.
func (r *Reader) History(ctx context.Context, typed []string, limit int, property string) (*Listing, error) {
	keys, err := r.parseKeys(typed)
	if err != nil {
		return nil, err
	}
	view := rest.View{Fields: []string{"summary", "created", "creator", "comment"}, Expand: []string{"changelog"}, Properties: []string{property}}
	var result Result
	issues, err := r.fetch(ctx, keys, view, &result)
	if err != nil {
		return nil, err
	}
	list := &Listing{Meta: result.Meta}
	type reading struct {
		from *rest.Issue
		*History
		partial bool
	}
	readings := mapSlice(issues, func(f fetched) *reading {
		return &reading{from: f.from, History: &History{Key: f.Key, Summary: f.Summary, ID: string(f.from.ID)}}
	})
	marked, _ := r.shortThreads(ctx, issues) // If that fails, each thread is read by itself.
	err = rest.Each(ctx, readings, func(ctx context.Context, one *reading) (err error) {
		one.Entries, one.partial, err = r.entries(ctx, one.from, marked, limit, property)
		return err
	})
	for _, one := range readings {
		if one.partial {
			list.Meta.omit("Jira gave only part of the history of %s.", one.Key)
		}
		if len(one.Entries) > limit {
			one.Entries = one.Entries[len(one.Entries)-limit:]
			list.Meta.omit("%s has entries older than these %d. For more, raise the limit.", one.Key, limit)
		}
		list.History = append(list.History, one.History)
	}
	return list.finish(len(list.History)), err
}

// shortThreads reads in bulk the comments of the issues that came with all of theirs, since those lack their properties.
func (r *Reader) shortThreads(ctx context.Context, issues []fetched) (map[rest.ID]rest.Comment, error) {
	var ids []rest.ID
	for _, issue := range issues {
		if page := issue.from.Fields.Comment; r.client.Cloud() && len(issues) > 1 && len(page.Comments) == page.Total {
			ids = append(ids, mapSlice(page.Comments, func(c rest.Comment) rest.ID { return c.ID })...)
		}
	}
	return r.client.CommentsByID(ctx, ids)
}

// thread gives an issue's comments with their properties: all of them from marked if it has them, or else the newest.
func (r *Reader) thread(ctx context.Context, issue *rest.Issue, marked map[rest.ID]rest.Comment, most int) (comments []rest.Comment, err error) {
	page := issue.Fields.Comment
	for _, c := range page.Comments {
		if comment, ok := marked[c.ID]; ok {
			comments = append(comments, comment)
		}
	}
	if len(comments) >= page.Total {
		return comments, nil
	}
	comments = nil
	for comment, err := range r.client.Comments(ctx, string(issue.ID)) {
		if err != nil {
			return nil, err
		}
		if comments = append(comments, comment); len(comments) == most {
			break
		}
	}
	return comments, nil
}

// entries stops reading one past the limit.
func (r *Reader) entries(ctx context.Context, issue *rest.Issue, marked map[rest.ID]rest.Comment, limit int, property string) ([]*Entry, bool, error) {
	var entries []*Entry
	add := func(source rest.History) *Entry {
		entries = append(entries, &Entry{At: utcSeconds(source.Created), By: nameOf(source.Author), Source: source})
		return entries[len(entries)-1]
	}
	creation := add(rest.History{Author: field[rest.User](issue, "creator"), Created: issue.Fields.Created})
	creation.Created, creation.Properties = true, []rest.Property{{Key: property, Value: issue.Properties[property]}}

	log := cmp.Or(issue.Changelog, &rest.Changelog{Page: rest.Page{Total: 1}})
	histories := log.Histories
	// The entries that come with an issue are its newest.
	partial := len(histories) < log.Total && len(histories) <= limit
	if partial && r.client.Cloud() {
		var err error
		if histories, err = rest.Collect(r.client.Histories(ctx, string(issue.ID))); err != nil {
			return nil, false, err
		}
		partial = false
	}
	for _, h := range histories {
		add(h).Changes = mapSlice(h.Items, func(item rest.HistoryItem) Change {
			return Change{item.Field, excerpt(item.Former), excerpt(*cmp.Or(item.Text, new("")))}
		})
	}
	comments, err := r.thread(ctx, issue, marked, limit+1)
	if err != nil {
		return nil, false, err
	}
	for _, comment := range comments {
		e := add(rest.History{ID: comment.ID, Author: comment.Author, Created: comment.Created})
		e.Comment, e.Text, e.Properties = string(comment.ID), excerpt(richText(comment.Body, "", new(Meta))), comment.Properties
	}
	slices.SortFunc(entries[1:], func(a, b *Entry) int {
		return cmp.Or(a.Source.Created.Compare(b.Source.Created.Time), a.Source.ID.Compare(b.Source.ID))
	})
	return entries, partial, nil
}

func excerpt(text string) string {
	if runes := []rune(text); len(runes) > excerptLength {
		return string(runes[:excerptLength]) + "…"
	}
	return text
}
