package jira

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/planledger/planledger/connectors/jira/internal/markup"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// kind is the type of a field's value, or of each item of a list.
type kind string

const (
	lineKind    kind = "line"
	richKind    kind = "rich text"
	labelKind   kind = "label"
	numberKind  kind = "number"
	dateKind    kind = "date"
	timeKind    kind = "time"
	choiceKind  kind = "choice"
	cascadeKind kind = "cascade"
	userKind    kind = "user"
	groupKind   kind = "group"
	parentKind  kind = "parent"
	// epicKind is Data Center's Epic Link, which holds a key.
	epicKind kind = "epic"
	// workKind is an estimate, teamKind a team's id, and assetKind an object of Assets.
	workKind  kind = "work"
	teamKind  kind = "team"
	assetKind kind = "asset"
	// rawKind is any other type. Its value is JSON, which is sent as it is.
	rawKind kind = "raw"
)

const (
	summaryField     = "summary"
	descriptionField = "description"
	assigneeField    = "assignee"
	parentField      = "parent"
	affectsField     = "affectsVersions"
	environmentField = "environment"
	reporterField    = "reporter"
	// securityID is the security level's. It decides who sees an issue, so policy must list it like a custom field.
	securityID = "security"

	// maxLine is Jira's limit on a summary, a label and a one-line text field.
	maxLine = 255
	// maxItems bounds the items that an input gives one list, and maxCustom its custom fields.
	maxItems  = 500
	maxCustom = 100
	// cascadeMark stands between the two levels of a cascading select.
	cascadeMark = " > "
)

// systemField gives a field that every site has, by the name that inputs use.
func systemField(name string) (meaning, bool) {
	field := meaning{Name: name, ID: name}
	switch name {
	case summaryField:
		field.Kind = lineKind
	case descriptionField, environmentField:
		field.Kind = richKind
	case assigneeField, reporterField:
		field.Kind = userKind
	case parentField:
		field.Kind = parentKind
	case "dueDate":
		field.ID, field.Kind = "duedate", dateKind
	case "labels":
		field.Kind, field.List = labelKind, true
	case "components", "fixVersions":
		field.Kind, field.List = choiceKind, true
	case affectsField:
		field.ID, field.Kind, field.List = "versions", choiceKind, true
	case originalField:
		field.ID, field.Kind = "timeoriginalestimate", workKind
	case remainingField:
		field.ID, field.Kind = "timeestimate", workKind
	case "priority", "resolution", ledger.StatusField:
		field.Kind = choiceKind
	}
	return field, field.Kind != ""
}

func isCustomID(id string) bool {
	number, custom := strings.CutPrefix(id, "customfield_")
	return custom && rest.IsID(number)
}

// isListable reports whether policy can list a field.
func isListable(id string) bool { return isCustomID(id) || id == securityID }

// screenID is the id under which screens have the field.
func (m meaning) screenID() string {
	if m.Kind == workKind {
		return timeTracking
	}
	return m.ID
}

// listedField describes a field that policy can list.
func listedField(f rest.Field) meaning {
	k := kindOf(f.Schema)
	return meaning{Name: f.Name, ID: f.ID, Kind: k, List: k == assetKind || k != rawKind && f.Schema.Type == "array"}
}

// kindOf types a custom field by Jira's schema. It gives "" for a type that has an operation or a key of its own.
func kindOf(schema rest.Schema) kind {
	switch schema.Plugin() {
	case "textarea":
		return richKind
	case "labels":
		return labelKind
	case "atlassian-team", "rm-teams-custom-field-team":
		return teamKind
	case "cmdb-object-cftype", "rlabs-customfield-default-object":
		return assetKind
	case "gh-sprint", "gh-epic-link", "gh-lexo-rank":
		return ""
	}
	return cmp.Or(map[string]kind{
		"string": lineKind, "number": numberKind, "date": dateKind, "datetime": timeKind, "user": userKind, "group": groupKind,
		"option": choiceKind, "version": choiceKind, "component": choiceKind, "project": choiceKind, "option-with-child": cascadeKind,
		"securitylevel": choiceKind,
	}[cmp.Or(schema.Items, schema.Type)], rawKind)
}

// hasChoices reports whether values must be among those that a screen lists.
func (k kind) hasChoices() bool { return k == choiceKind || k == cascadeKind }

// fits refuses a change whose shape or values the field cannot take, and reports whether there was nothing to refuse.
func (f *faults) fits(c change, field meaning) bool {
	before := len(f.Problems)
	switch {
	case len(c.Items)+len(c.Add)+len(c.Remove) > maxItems:
		f.refuse(c.name, "has more than %d items", maxItems)
	case field.Kind == rawKind:
		if c.raw == nil && len(c.values()) > 0 {
			f.refuse(c.name, `is of a type that only Jira knows, so give the JSON that Jira takes, as {"raw": JSON}`)
		}
	case c.raw != nil && field.Kind != richKind:
		f.refuse(c.name, "is not rich text, nor of an unknown type, so it takes no raw value")
	case !field.List && (!c.Replace || len(c.Items) > 1):
		f.refuse(c.name, "takes one value, not a list")
	default:
		for _, typed := range c.values() {
			if fault := field.Kind.fault(typed); fault != "" {
				f.refuse(c.name, "%.80q %s", typed, fault)
			}
		}
	}
	return len(f.Problems) == before
}

// fault says what is wrong with a typed value, if that can be told with no remote asked.
func (k kind) fault(typed string) string {
	short := k == lineKind || k == labelKind
	switch {
	case strings.TrimSpace(typed) == "":
		return "is blank; null clears a field"
	case short && markup.LengthWiki(typed) > maxLine:
		return "is longer than Jira's limit of 255 characters"
	case short && strings.ContainsFunc(typed, unicode.IsControl):
		return "must be one line, with no control characters"
	case k == labelKind && strings.ContainsFunc(typed, unicode.IsSpace):
		return "has a space, which a label cannot"
	case k == numberKind:
		if n, err := strconv.ParseFloat(strings.TrimSpace(typed), 64); err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return "is not a number, such as 5 or 0.5"
		}
	case k == dateKind:
		if _, err := time.Parse(time.DateOnly, typed); err != nil {
			return "is not a date, such as 2026-01-31"
		}
	case k == workKind:
		if _, ok := estimateOf(typed, rest.WorkingTime{HoursPerDay: 8, DaysPerWeek: 5}); !ok {
			return "is not an amount of work, such as 90m, 1d 4h or 0m"
		}
	case k == timeKind && parseTime(typed).IsZero():
		return "is not a time with its zone, such as 2026-01-31T09:00+01:00"
	}
	return ""
}

// parseTime gives the zero time for anything but a time with a zone, which means the same wherever it is read.
func parseTime(typed string) time.Time {
	typed = strings.Replace(strings.TrimSpace(typed), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04Z0700"} {
		if t, err := time.Parse(layout, typed); err == nil {
			return t.UTC().Truncate(time.Second)
		}
	}
	return time.Time{}
}

// reference names a thing in a request.
type reference struct {
	ID        string     `json:"id,omitempty"`
	Key       string     `json:"key,omitempty"`
	Name      string     `json:"name,omitempty"`
	AccountID string     `json:"accountId,omitempty"`
	Child     *reference `json:"child,omitempty"`
}

// item gives one typed value as Jira takes it, and as [draft.itemOf] will read it back.
func (d *draft) item(c change, k kind, typed string) (wire, shown ledger.JSON) {
	switch k {
	case richKind:
		// A new issue has no history to carry the attribution.
		if wire = d.store(c.text(typed)); d.Operation == createName && c.name == descriptionField {
			wire = d.attributed(c.name, wire)
		}
		return wire, d.readable(wire)
	case numberKind:
		wire = number(typed)
		return wire, wire
	case timeKind:
		return quoted(parseTime(typed).Format(rest.TimeLayout)), quoted(parseTime(typed).Format(time.RFC3339))
	case choiceKind, cascadeKind:
		choice := d.meaning(c.name, typed)
		id, child, cascades := strings.Cut(choice.ID, cascadeMark)
		ref := reference{ID: id}
		if cascades {
			ref.Child = &reference{ID: child}
		}
		return ledger.MustJSON(ref), quoted(choice.Name)
	case userKind:
		person := d.meaning(c.name, typed)
		if d.client.Cloud() {
			return ledger.MustJSON(reference{AccountID: person.ID}), ledger.MustJSON(person)
		}
		return ledger.MustJSON(reference{Name: person.ID}), ledger.MustJSON(person)
	case workKind:
		wire = d.estimate(c.name, typed)
		return wire, wire
	case teamKind:
		return d.team(c.name, typed)
	case assetKind:
		return d.asset(c.name, typed)
	case rawKind:
		return c.raw, c.raw
	case groupKind:
		return ledger.MustJSON(reference{Name: typed}), quoted(typed)
	case parentKind:
		key := d.parentKey(typed)
		return ledger.MustJSON(reference{Key: key}), quoted(key)
	case epicKind:
		typed = d.parentKey(typed)
	case lineKind:
		d.warnOfNames(markup.Names(typed))
	default:
	}
	return quoted(strings.TrimSpace(typed)), quoted(strings.TrimSpace(typed))
}

func (d *draft) parentKey(typed string) string {
	if ledger.IsRef(typed) {
		return bind(ledger.Target{ID: typed, Key: typed}, d.bound).Key
	}
	return d.meaning(parentField, typed).Name
}

// number writes a number in one spelling, so that 5 equals 5.0.
func number(text string) ledger.JSON {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return quoted(text)
	}
	return strconv.AppendFloat(nil, n, 'f', -1, 64)
}

// itemOf makes one of Jira's values readable. A value of another shape than its kind's is given as it is.
func (d *draft) itemOf(k kind, value ledger.JSON) ledger.JSON {
	var (
		user  rest.User
		named rest.Named
		at    rest.Time
	)
	switch {
	case isNull(value) || string(value) == `""`:
		return null()
	case k == richKind:
		return d.readable(value)
	case k == numberKind:
		return number(string(value))
	case k == workKind:
		return estimateIn(value)
	case k == teamKind:
		return teamIn(value)
	case k == assetKind:
		return assetIn(value)
	case k == rawKind:
		return rawIn(value)
	case k == timeKind && ledger.Unmarshal(value, &at) == nil:
		return quoted(at.UTC().Format(time.RFC3339))
	case k == userKind && ledger.Unmarshal(value, &user) == nil:
		return ledger.MustJSON(personOf(user))
	case ledger.Unmarshal(value, &named) != nil:
		return quoted(string(value))
	case named.Child != nil:
		return quoted(named.Label() + cascadeMark + named.Child.Label())
	}
	return quoted(cmp.Or(named.Label(), named.Key))
}

// typedOf is the input that would give a readable value again. It also identifies the value: a person is their id.
func typedOf(shown ledger.JSON) string {
	var person meaning
	if len(shown) > 0 && shown[0] == '{' && ledger.Unmarshal(shown, &person) == nil {
		return person.ID
	}
	if isNull(shown) {
		return ""
	}
	return cmp.Or(unquoted(shown), string(shown))
}
