// Package reads answers questions about Jira in three sizes, so that an agent spends few tokens: a line for each
// match of a search, what one needs to decide about an issue, and all of it. It needs no ledger.
//
// Text comes back as Jira holds it, control characters included: whoever prints it makes it safe.
package reads

import (
	"fmt"
	"sync"
	"time"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// MaxIssues bounds the issues of one call.
const MaxIssues = 10_000

// Reader reads one site. It is safe for concurrent use.
type Reader struct {
	client *rest.Client

	mu      sync.Mutex
	catalog []rest.Field
	listed  time.Time
}

// New asks no remote.
func New(client *rest.Client) *Reader { return &Reader{client: client} }

// Result is the answer of every read of issues.
type Result struct {
	Issues []*Issue `json:"issues"`
	Meta   Meta     `json:"meta"`
	// CSV says that the text view is to be a sheet.
	CSV bool `json:"-"`
}

// Meta says how far an answer can be relied on.
type Meta struct {
	// Complete is false whenever anything was left out. Omitted then says what, and how to get it.
	Complete bool     `json:"complete"`
	Omitted  []string `json:"omitted,omitempty"`
	Count    int      `json:"count"`
	// Total is the number of matches of a search that stopped early. Cloud's is an estimate.
	Total  int    `json:"total,omitempty"`
	Cursor string `json:"cursor,omitempty"`
	// Missing lists the keys that do not exist, or that this account may not see.
	Missing []string `json:"missing,omitempty"`
	// TextFormat is the form of rich text, in an answer that may hold some.
	TextFormat string `json:"textFormat,omitempty"`
}

// The forms of rich text. Data Center's is given as it is stored.
const (
	Markdown = "markdown"
	Wiki     = "wiki"
)

// maxOmissions keeps the notes on thousands of issues from outgrowing the issues.
const maxOmissions = 20

func (m *Meta) omit(format string, args ...any) {
	switch {
	case len(m.Omitted) < maxOmissions:
		m.Omitted = append(m.Omitted, fmt.Sprintf(format, args...))
	case len(m.Omitted) == maxOmissions:
		m.Omitted = append(m.Omitted, "More was left out. Read fewer issues at a time to see what.")
	}
}

func (r *Result) finish() *Result {
	r.Meta.Count, r.Meta.Complete = len(r.Issues), len(r.Meta.Omitted) == 0
	return r
}

func (r *Reader) textFormat() string {
	if r.client.Cloud() {
		return Markdown
	}
	return Wiki
}

// Issue is an issue at any size. What is empty, or belongs to a larger size, is left out.
type Issue struct {
	Key string `json:"key"`
	// FormerKey is the key that was asked for, if the issue has moved since.
	FormerKey string    `json:"formerKey,omitempty"`
	Type      string    `json:"type,omitempty"`
	Status    string    `json:"status,omitempty"`
	Priority  string    `json:"priority,omitempty"`
	Assignee  string    `json:"assignee,omitempty"`
	Summary   string    `json:"summary"`
	Updated   time.Time `json:"updated,omitzero"`

	URL         string    `json:"url,omitempty"`
	Resolution  string    `json:"resolution,omitempty"`
	Reporter    string    `json:"reporter,omitempty"`
	Created     time.Time `json:"created,omitzero"`
	DueDate     string    `json:"dueDate,omitempty"`
	Labels      []string  `json:"labels,omitempty"`
	Components  []string  `json:"components,omitempty"`
	FixVersions []string  `json:"fixVersions,omitempty"`
	Sprint      string    `json:"sprint,omitempty"`
	// ServiceDesk says that customers can read the comments that are not internal.
	ServiceDesk bool      `json:"serviceDesk,omitempty"`
	Parent      *Related  `json:"parent,omitempty"`
	Subtasks    []Related `json:"subtasks,omitempty"`
	// Children are an epic's issues.
	Children []Related `json:"children,omitempty"`
	// Links is empty, and not left out, where they were read and there are none.
	Links []Related `json:"links,omitzero"`
	// BlockedBy lists the keys of the blockers that are not done.
	BlockedBy   []string     `json:"blockedBy,omitempty"`
	Transitions []Transition `json:"transitions,omitzero"`
	// Fields holds the fields that were chosen, by name, or by id where two share a name.
	Fields map[string]ledger.JSON `json:"fields,omitempty"`

	Description string       `json:"description,omitempty"`
	Environment string       `json:"environment,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	WebLinks    []WebLink    `json:"webLinks,omitempty"`
	Comments    []Comment    `json:"comments,omitzero"`
}

// Related is another issue, as one that is tied to it shows it.
type Related struct {
	// Relation reads "this issue, Relation, Key", and is what link.add and link.remove take.
	Relation string `json:"relation,omitempty"`
	Key      string `json:"key"`
	Status   string `json:"status,omitempty"`
	Summary  string `json:"summary,omitempty"`
}

// Transition is a way out of an issue's status.
type Transition struct {
	Status string `json:"status"`
	// Name is left out where it is the same as Status.
	Name   string  `json:"name,omitempty"`
	ID     string  `json:"id,omitempty"`
	Fields []Field `json:"fields,omitempty"`
}

// Attachment is a file's listing.
type Attachment struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
}

// WebLink is a link to a web page.
type WebLink struct {
	URL   string `json:"url"`
	Title string `json:"title,omitempty"`
}

// Comment is a comment.
type Comment struct {
	ID      string    `json:"id"`
	Author  string    `json:"author,omitempty"`
	Created time.Time `json:"created"`
	Edited  time.Time `json:"edited,omitzero"`
	// Visibility is the role or group that alone can see it.
	Visibility string `json:"visibility,omitempty"`
	Internal   bool   `json:"internal,omitempty"`
	Text       string `json:"text"`
}
