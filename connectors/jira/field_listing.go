package jira

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// This file says what to do about a field that policy does not list, and which names it cannot list.

// keyOf gives the input's key for a system field, by its id on a screen.
func keyOf(id string) string {
	for _, name := range append(screenFields(), parentField) {
		if field, _ := systemField(name); field.screenID() == id {
			return name
		}
	}
	return ""
}

// otherWay points to what writes a field, or a type of field, that has an operation or a key of its own.
func otherWay(name string) string {
	name = strings.NewReplacer(" ", "", "/", "", "-", "").Replace(strings.ToLower(name))
	way := map[string]string{
		ledger.StatusField: "status.transition", "resolution": "status.transition", assigneeField: "assignee.update",
		descriptionField: "description.update", "comment": "comment.add", "sprint": "sprint.move", "ghsprint": "sprint.move",
		"epiclink": parentField, "ghepiclink": parentField, "rank": "issue.rank", "ghlexorank": "issue.rank",
		"attachment": "attachment.add", "watchers": "watcher.add", "linkedissues": "link.add", "issuelinks": "link.add",
		"logwork": "worklog.add", "worklog": "worklog.add", "timespent": "worklog.add", "versions": affectsField,
		timeTracking: originalField, "timeoriginalestimate": originalField, "timeestimate": remainingField,
	}[name]
	for _, key := range append(editedFields(), parentField) {
		if strings.EqualFold(key, name) || strings.EqualFold(key, name+"s") && name != "label" && name != "component" {
			way = key
		}
	}
	if way == "" {
		return ""
	}
	return "; use " + way
}

// unlistable says why a policy's fields cannot have a name, or gives "".
func unlistable(name string) string {
	const byID = ". If a custom field has this name, list its id"
	fixed := []string{"project", "issue type", "issuetype", "key", "created", "creator", "updated", "resolved", "votes", "sub-tasks"}
	switch {
	case strings.EqualFold(name, environmentField):
		return "" // a common name for a custom field, and the built-in one can be written anyway
	case otherWay(name) != "":
		return "is built in, and needs no listing" + otherWay(name) + byID
	case allows(fixed, name):
		return "is set by Jira, and cannot be written" + byID
	case strings.HasPrefix(strings.ToLower(name), "customfield") && !isCustomID(strings.ToLower(name)):
		return "is not a field's id, which looks like customfield_10016"
	}
	return ""
}

var plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\pL[\pL\pN_ ]*[\pL\pN]$`) })

// policyLine is the policy's line of fields with one more.
func policyLine(listed []string, name string) string {
	names := append(slices.Clone(listed), name)
	for i, name := range names {
		if !plainName().MatchString(name) || allows([]string{"null", "true", "false"}, name) {
			names[i] = string(quoted(name))
		}
	}
	return "fields: [" + strings.Join(names, ", ") + "]"
}

// listingOf is what a policy should call a field: its name, unless that means something else too.
func listingOf(id string, fields rest.Screen) string {
	name := fields[id].Name
	for otherID, other := range fields {
		if otherID != id && strings.EqualFold(other.Name, name) && isListable(otherID) || unlistable(name) != "" {
			return id
		}
	}
	return cmp.Or(name, id)
}

// refuseUnlisted refuses a name that policy does not list. If listing it would help, it gives the line.
func (s *scene) refuseUnlisted(ctx context.Context, name string, known []rest.Field) error {
	named := func(f rest.Field) bool { return isListable(f.ID) && allows([]string{name}, f.Name, f.ID) }
	if !slices.ContainsFunc(known, named) {
		var err error
		if known, err = s.siteFields(ctx); err != nil {
			return err
		}
	}
	s.notAllowed(name, s.scope.Fields)
	i := slices.IndexFunc(known, named)
	if i < 0 || kindOf(known[i].Schema) == "" {
		return nil
	}
	fields := rest.Screen{}
	for _, f := range known {
		fields[f.ID] = f
	}
	s.needsListing = true
	problem := &s.Problems[len(s.Problems)-1]
	problem.Message = "is a field that the policy does not list. To allow it, the policy needs this line: " +
		policyLine(s.scope.Fields, listingOf(known[i].ID, fields))
	problem.Choices = nil
	if shared := slices.DeleteFunc(slices.Clone(known), func(f rest.Field) bool { return !named(f) }); len(shared) > 1 {
		problem.Message += ". Several fields have this name, so list and give the id of the right one"
		for _, f := range shared {
			problem.Choices = append(problem.Choices, f.ID)
		}
	}
	return nil
}

func (d *draft) notAllowed(name string, allowed []string) {
	instead := otherWay(name)
	// These may name custom fields, so otherWay must not claim them.
	switch lower := strings.ToLower(name); lower {
	case "label", "component":
		instead = "; use " + lower + "s, or " + lower + "s.add to keep those that the issue has"
	case "title":
		instead = "; use " + summaryField
	}
	if list, edit, _ := strings.Cut(name, "."); edit == "add" || edit == "remove" {
		instead = "; dots work only in --set, so nest it: {" + string(quoted(list)) + `: {"` + edit + `": [...]}}`
	}
	d.Problems = append(d.Problems, ledger.Problem{
		Code: ledger.FieldNotAllowed, Field: name, Choices: allowed,
		Message: "is neither a field of this operation nor a custom field that the policy lists" + instead,
	})
}
