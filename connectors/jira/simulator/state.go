package simulator

import (
	"maps"
	"slices"
	"time"
)

// Issue is a copy of an issue's state, for reading only.
type Issue struct {
	ID          int
	Key         string
	Project     string
	Type        string
	Status      string
	Summary     string
	Description string // its words alone; Fields has the stored document
	Assignee    string // a user's Name
	Parent      string // a key
	Labels      []string
	Fields      Fields
	Created     time.Time
	Updated     time.Time
	Comments    []Comment
	Links       []Link
	RemoteLinks []RemoteLink
	Worklogs    []Worklog
	Attachments []Attachment
	Properties  Properties
	History     []Change
}

// Link is a link as one of its ends reads it: this issue, Relation, Other.
type Link struct {
	ID       int
	Type     string
	Relation string // "blocks", "is blocked by"
	Other    string // a key
}

// Issue returns the issue with that id, key or former key. If there is none, the result's ID is zero.
func (s *Site) Issue(idOrKey string) Issue {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if is := s.lookUp(idOrKey); is != nil {
		return s.snapshot(is)
	}
	return Issue{}
}

// Issues returns every issue, oldest first.
func (s *Site) Issues() []Issue {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var all []Issue
	for _, is := range s.issues {
		if is != nil {
			all = append(all, s.snapshot(is))
		}
	}
	return all
}

// FieldID returns the id of the first field with that name.
func (s *Site) FieldID(name string) string { return s.mustField(name).id }

// UserID returns what the REST API calls a user: the account id on Cloud, the name on Data Center.
func (s *Site) UserID(name string) string { return s.userID(s.mustUser(name)) }

func (s *Site) snapshot(is *issue) Issue {
	out := Issue{
		ID: is.id, Key: is.key, Project: is.project.Key, Type: is.fields.One("issuetype"), Status: is.fields.One("status"),
		Summary: is.fields.One("summary"), Description: s.plainText(is.fields.One("description")),
		Assignee: is.fields.One("assignee"), Labels: slices.Clone(is.fields["labels"]), Fields: maps.Clone(is.fields),
		Created: is.created, Updated: is.updated, Comments: slices.Clone(is.comments),
		RemoteLinks: slices.Clone(is.remoteLinks), Worklogs: slices.Clone(is.worklogs),
		Attachments: slices.Clone(is.attachments), Properties: maps.Clone(is.properties), History: slices.Clone(is.history),
	}
	if parent := s.lookUp(is.fields.One("parent")); parent != nil {
		out.Parent = parent.key
	}
	for i := range out.Comments {
		comment := &out.Comments[i]
		comment.Text, comment.Properties = s.plainText(comment.Body), maps.Clone(comment.Properties)
	}
	for i := range out.Worklogs {
		worklog := &out.Worklogs[i]
		worklog.Text, worklog.Properties = s.plainText(worklog.Comment), maps.Clone(worklog.Properties)
	}
	for _, l := range is.links {
		other, relation := l.seenFrom(is)
		out.Links = append(out.Links, Link{ID: l.id, Type: l.kind.name, Relation: relation, Other: other.key})
	}
	return out
}
