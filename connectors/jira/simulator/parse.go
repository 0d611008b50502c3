package simulator

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/segmentio/encoding/json"
)

// reference is how a request points at a choice, a user, an issue or a link type.
type reference struct {
	ID, Key, Name, Value, AccountID, GroupID string
	Child                                    *reference
}

func (r reference) issue() string { return cmp.Or(r.ID, r.Key) }

func isNull(raw json.RawMessage) bool { return len(raw) == 0 || string(bytes.TrimSpace(raw)) == "null" }

// length counts characters as Java does.
func length(text string) int {
	n := 0
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// parseValue reads a field's whole value from a request.
func (c *call) parseValue(f *field, p *project, raw json.RawMessage) ([]string, error) {
	if isNull(raw) {
		if f.kind == sprintKind && !c.assumes(NullSprintIsBacklog) || f.kind != sprintKind && f.list && !c.assumes(NullClearsLists) {
			return nil, badField(f.id, "The value must not be null.")
		}
		return nil, nil
	}
	if !f.list || f.kind == sprintKind {
		return c.parseItem(f, p, raw)
	}
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil {
		return nil, badField(f.id, "The data was not an array.")
	}
	var values []string
	for _, item := range items {
		value, err := c.parseItem(f, p, item)
		if err != nil {
			return nil, err
		}
		values = union(values, value)
	}
	return values, nil
}

// union returns a new list of the values, and of those added that it lacks.
func union(values, added []string) []string {
	return slices.Concat(values, filter(added, func(value string) bool { return !slices.Contains(values, value) }))
}

// ordered puts a field's values in the order in which Jira gives them back.
func (s *Site) ordered(f *field, values []string) []string {
	if f.list && f.kind == "string" && s.assumes(LabelsSorted) {
		return slices.Sorted(slices.Values(values))
	}
	return values
}

// parseItem reads one value. Blank text gives none, and a cascading select may give two.
func (c *call) parseItem(f *field, p *project, raw json.RawMessage) ([]string, error) {
	var value string
	var err error
	switch {
	case f.isObject():
		return c.parseObject(f, raw)
	case f.rich:
		value, err = c.parseRich(f.id, raw)
	case f.kind == "number" || f.kind == sprintKind:
		value, err = c.parseNumber(f, raw)
	case f.kind == "string" || f.kind == "date" || f.kind == "datetime" || f.kind == epicLinkKind:
		if json.Unmarshal(raw, &value) != nil {
			return nil, badField(f.id, "Operation value must be a string.")
		}
		value, err = c.parseText(f, value)
	default:
		var ref reference
		if json.Unmarshal(raw, &ref) != nil {
			return nil, badField(f.id, "The data was not an object with string members.")
		}
		return c.parseReference(f, p, ref)
	}
	if err != nil || value == "" {
		return nil, err
	}
	return []string{value}, nil
}

func (c *call) parseNumber(f *field, raw json.RawMessage) (string, error) {
	var n float64
	if json.Unmarshal(raw, &n) != nil {
		return "", badField(f.id, "Operation value must be a number.")
	}
	value := strconv.FormatFloat(n, 'f', -1, 64)
	if f.kind == sprintKind {
		return value, c.checkSprint(value)
	}
	return value, nil
}

func (c *call) parseText(f *field, text string) (string, error) {
	strict := c.assumes(StrictShortText)
	switch {
	case f.kind == epicLinkKind:
		return c.parseParent(f, text)
	case f.kind == "date":
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			return "", badField(f.id, "Error parsing date string: "+text)
		}
	case f.kind == "datetime":
		at, err := parseTimestamp(text, false)
		if err != nil {
			return "", badField(f.id, "Error parsing time: "+text)
		}
		return timestamp(at), nil
	case f.list:
		if strict && (strings.ContainsFunc(text, unicode.IsSpace) || length(text) > 255) {
			return "", badField(f.id, "The label '"+text+"' has spaces, or is longer than 255 characters.")
		}
	case length(text) > 255:
		return "", badField(f.id, f.name+" can't exceed 255 characters.")
	case f.id == "summary" && strict && strings.ContainsAny(text, "\r\n"):
		return "", badField(f.id, "The summary is invalid because it contains newline characters.")
	case strings.HasSuffix(f.custom, ":url") && text != "":
		if link, err := url.Parse(text); err != nil || link.Scheme == "" {
			return "", badField(f.id, "Not a valid URL.")
		}
	case strings.TrimSpace(text) == "":
		return "", nil
	}
	return text, nil
}

func parseTimestamp(text string, strict bool) (time.Time, error) {
	at, err := time.Parse(timestampLayout, text)
	if err != nil && !strict {
		return time.Parse(time.RFC3339, text)
	}
	return at, err
}

func (c *call) parseParent(f *field, idOrKey string) (string, error) {
	parent, err := c.visibleIssue(idOrKey)
	if err != nil {
		return "", badField(f.id, "Could not find issue by id or key.")
	}
	return itoa(parent.id), nil
}

func (c *call) parseReference(f *field, p *project, ref reference) ([]string, error) {
	switch f.kind {
	case "user":
		return c.parseUser(f, p, ref)
	case "issuelink":
		id, err := c.parseParent(f, ref.issue())
		return []string{id}, err
	case "group":
		if ref.ID = ref.GroupID; c.cloud && !c.assumes(GroupByName) {
			ref.Name = ""
		}
	case "option", "option-with-child":
		ref.Name = ref.Value
	}
	allowed, _ := c.choicesOf(f, p)
	chosen := allowed.pick(ref.ID, ref.Name)
	if chosen == nil {
		return nil, badField(f.id, fmt.Sprintf("'%s' is not a valid value for %s.", cmp.Or(ref.ID, ref.Name), f.name))
	}
	if f.kind != "option-with-child" || ref.Child == nil {
		return []string{chosen.name}, nil
	}
	child := chosen.children.pick(ref.Child.ID, ref.Child.Value)
	if child == nil || ref.Child.ID == "" && !c.assumes(ChildByValue) {
		return nil, badField(f.id, "The child option is not valid.")
	}
	return []string{chosen.name, child.name}, nil
}

func (cs choices) pick(id, name string) *choice {
	if id != "" {
		return cs.withID(id)
	}
	return cs.named(name)
}

func (c *call) parseUser(f *field, p *project, ref reference) ([]string, error) {
	id, foreign := ref.Name, cmp.Or(ref.AccountID, ref.ID)
	if c.cloud {
		id, foreign = foreign, id
	}
	switch {
	case id == "" && foreign == "":
		return nil, nil
	case id == "-1" && f.id == "assignee":
		if p.Lead == "" {
			return nil, nil
		}
		return []string{p.Lead}, nil
	}
	user := c.userWithID(id)
	if user == nil {
		return nil, badField(f.id, "User '"+cmp.Or(id, foreign)+"' does not exist.")
	}
	if f.id == "assignee" && !user.assignableIn(p) {
		return nil, badField(f.id, "User '"+id+"' cannot be assigned issues.")
	}
	return []string{user.Name}, nil
}
