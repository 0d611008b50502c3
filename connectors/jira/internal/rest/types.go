package rest

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"github.com/planledger/planledger/ledger"
)

// ID is an id, which Jira writes as a string in some places and as a number in others.
type ID string

// UnmarshalJSON takes either form.
func (id *ID) UnmarshalJSON(data []byte) error {
	if len(data) > 0 && data[0] != '"' && data[0] != 'n' {
		*id = ID(data)
		return nil
	}
	return ledger.UnmarshalOwn(data, (*string)(id))
}

// Compare orders numeric ids.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(len(id), len(other)), cmp.Compare(id, other))
}

// TimeLayout is the platform API's timestamp. With no colon in its offset, it is not RFC 3339.
const TimeLayout = "2006-01-02T15:04:05.000-0700"

// Time is a timestamp in the platform's form or in Jira Software's.
type Time struct{ time.Time }

// UnmarshalJSON takes either form, and null.
func (t *Time) UnmarshalJSON(data []byte) (err error) {
	if text := string(bytes.Trim(data, `"`)); text != "null" && text != "" {
		if t.Time, err = time.Parse("2006-01-02T15:04:05Z0700", text); err != nil {
			t.Time, err = time.Parse(time.RFC3339, text)
		}
	}
	return err
}

// User is a person or an app.
type User struct {
	AccountID   string `json:"accountId"`
	Name        string `json:"name"`
	DisplayName string `json:"displayName"`
	// Email is empty where its owner hides it.
	Email  string `json:"emailAddress"`
	Active bool   `json:"active"`
	// Type is "app" for an app's account. Only Cloud gives it.
	Type string `json:"accountType"`
}

// ID is the account id on Cloud, and the user name on Data Center.
func (u User) ID() string { return cmp.Or(u.AccountID, u.Name) }

// Named is a thing that people choose: a priority, a component, a version, an option, an issue type.
type Named struct {
	ID    ID     `json:"id"`
	Name  string `json:"name"`
	Value string `json:"value"`
	// Key is a project's.
	Key     string `json:"key"`
	Subtask bool   `json:"subtask"`
	// Disabled is true of an option that can no longer be chosen.
	Disabled bool `json:"disabled"`
	// Child is what a cascading select holds below this option, and Children what it may.
	Child    *Named  `json:"child"`
	Children []Named `json:"children"`
}

// UnmarshalJSON also takes a bare string, as some apps' fields list their choices.
func (n *Named) UnmarshalJSON(data []byte) error {
	if len(data) > 0 && data[0] != '{' {
		return (*ID)(&n.Name).UnmarshalJSON(data)
	}
	type plain Named
	return ledger.UnmarshalOwn(data, (*plain)(n))
}

// Label is what a person calls it.
func (n Named) Label() string { return cmp.Or(n.Name, n.Value) }

// Status is a step of a workflow.
type Status struct {
	ID       ID     `json:"id"`
	Name     string `json:"name"`
	Category struct {
		// Key is "new", "indeterminate" or "done".
		Key string `json:"key"`
	} `json:"statusCategory"`
}

// Project holds issues.
type Project struct {
	ID   ID     `json:"id"`
	Key  string `json:"key"`
	Name string `json:"name"`
	Type string `json:"projectTypeKey"`
}

// ServiceDesk is the type of a project whose comments customers can read.
const ServiceDesk = "service_desk"

// Schema is a field's type.
type Schema struct {
	Type   string `json:"type"`
	Items  string `json:"items"`
	Custom string `json:"custom"`
}

// Plugin is the last part of a custom field's type, such as "textarea" or "gh-sprint".
func (s Schema) Plugin() string { return s.Custom[strings.LastIndex(s.Custom, ":")+1:] }

// Field is a field of the site or, with its choices, of a screen.
type Field struct {
	// ID is set in the site's list, and FieldID in a create screen's. Other screens are maps by id.
	ID            string   `json:"id"`
	FieldID       string   `json:"fieldId"`
	Name          string   `json:"name"`
	Schema        Schema   `json:"schema"`
	Required      bool     `json:"required"`
	HasDefault    bool     `json:"hasDefaultValue"`
	Operations    []string `json:"operations"`
	AllowedValues []Named  `json:"allowedValues"`
}

// Screen is the fields that a form has, by id.
type Screen map[string]Field

// Transition leads from an issue's status to another.
type Transition struct {
	ID        ID     `json:"id"`
	Name      string `json:"name"`
	To        Status `json:"to"`
	HasScreen *bool  `json:"hasScreen"`
	// Fields is nil unless the reply was expanded.
	Fields Screen `json:"fields"`
}

// Property is a value that is kept with an issue, a comment or a worklog.
type Property struct {
	Key   string      `json:"key"`
	Value ledger.JSON `json:"value"`
}

// Visibility restricts a comment to a role or a group.
type Visibility struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

// Comment is a comment. Its body is ADF on Cloud, and a string of wiki markup on Data Center.
type Comment struct {
	ID         ID          `json:"id"`
	Author     User        `json:"author"`
	Editor     User        `json:"updateAuthor"`
	Body       ledger.JSON `json:"body"`
	Created    Time        `json:"created"`
	Updated    Time        `json:"updated"`
	Visibility *Visibility `json:"visibility"`
	// Public is Cloud's word on whether a service desk's customers see it.
	Public     *bool      `json:"jsdPublic"`
	Properties []Property `json:"properties"`
}

// DeskProperty tells a service desk to keep a comment from the customer.
const DeskProperty = "sd.public.comment"

// Internal says whether a service desk keeps the comment from the customer, or is nil if nothing says so either way.
func (c *Comment) Internal() *bool {
	// Jira's own word counts for more than the property, which it ignores from someone who is no agent.
	if c.Public != nil {
		return new(!*c.Public)
	}
	for _, p := range c.Properties {
		var setting struct {
			Internal ledger.JSON `json:"internal"`
		}
		// Some clients write the flag as a string, and a service desk honours that too.
		if p.Key == DeskProperty && ledger.Unmarshal(p.Value, &setting) == nil && setting.Internal != nil {
			return new(strings.Trim(string(setting.Internal), `"`) == "true")
		}
	}
	return nil
}

// Page says which part of a list a reply holds.
type Page struct {
	StartAt int `json:"startAt"`
	Total   int `json:"total"`
}

// CommentPage is some of an issue's comments.
type CommentPage struct {
	Page
	Comments []Comment `json:"comments"`
}

// Worklog is time that was logged.
type Worklog struct {
	ID         ID          `json:"id"`
	Author     User        `json:"author"`
	Comment    ledger.JSON `json:"comment"`
	Created    Time        `json:"created"`
	Started    Time        `json:"started"`
	Seconds    int64       `json:"timeSpentSeconds"`
	Properties []Property  `json:"properties"`
}

// History is an entry of an issue's changelog.
type History struct {
	ID       ID   `json:"id"`
	Author   User `json:"author"`
	Created  Time `json:"created"`
	Metadata struct {
		Type      string                 `json:"type"`
		ExtraData map[string]ledger.JSON `json:"extraData"`
	} `json:"historyMetadata"`
	Items []HistoryItem `json:"items"`
}

// HistoryItem is one field's part of a [History]. Data Center gives no FieldID.
type HistoryItem struct {
	Field   string `json:"field"`
	FieldID string `json:"fieldId"`
	// Former is the old value and Text the new one, as Jira words them.
	Former string  `json:"fromString"`
	Text   *string `json:"toString"`
}

// Changelog is the part of an issue's history that comes with the issue, in no promised order.
type Changelog struct {
	Page
	Histories []History `json:"histories"`
}

// LinkType is a kind of link. "A Outward B" is the same as "B Inward A".
type LinkType struct {
	ID      ID     `json:"id"`
	Name    string `json:"name"`
	Inward  string `json:"inward"`
	Outward string `json:"outward"`
}

// Link is a link as one of its ends sees it, so that only the other end is set.
type Link struct {
	ID      ID       `json:"id"`
	Type    LinkType `json:"type"`
	Inward  *Issue   `json:"inwardIssue"`
	Outward *Issue   `json:"outwardIssue"`
}

// RemoteLink is a link to a web page.
type RemoteLink struct {
	ID       ID     `json:"id"`
	GlobalID string `json:"globalId"`
	Object   struct {
		URL   string `json:"url"`
		Title string `json:"title"`
	} `json:"object"`
}

// ServerInfo describes the site.
type ServerInfo struct {
	BaseURL        string `json:"baseUrl"`
	Version        string `json:"version"`
	DeploymentType string `json:"deploymentType"`
	ServerTime     Time   `json:"serverTime"`
}
