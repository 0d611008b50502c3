package jira

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// fieldName is where notes keep what a field's name means.
const fieldName = "field"

// form is a screen that a write goes through.
type form struct {
	rest.Screen
	// title names it in a refusal, such as "the edit screen of ENG-1".
	title string
	// nested is true if the input gives these fields inside "fields".
	nested bool
	// open is true when Jira also takes fields that are not on it.
	open bool
	// subtask is true when the issue is, or will be, a sub-task.
	subtask bool
}

// needsScreen reports whether a change's names can only be settled from a screen.
func (c change) needsScreen() bool {
	field, _ := systemField(c.name)
	return c.custom || c.name == parentField || field.Kind.hasChoices()
}

// fieldNeeds is what must be read to plan and check changes to an issue that exists.
func fieldNeeds(changes []change) needs {
	n := needs{toApply: changelogView()}
	for _, c := range changes {
		if field, known := systemField(c.name); known && !c.custom {
			n.view.Fields = append(n.view.Fields, field.ID)
			if field.Kind == workKind {
				n.view.Fields = append(n.view.Fields, timeTracking, otherEstimate(field).ID)
			}
		}
		if c.custom {
			n.view.Fields = append(n.view.Fields, securityID) // a check reads custom fields by the ids in its notes
		}
		n.custom = n.custom || c.custom || c.name == parentField
	}
	return n
}

// resolveFields notes what the names of the fields, and of their values, mean on a form.
func (s *scene) resolveFields(ctx context.Context, changes []change, f form) error {
	s.checkEstimates(changes)
	for _, c := range changes {
		field, ok, err := s.resolveField(ctx, c, f)
		if err != nil {
			return err
		}
		if c, field = c.shapedFor(field), field.given(c); !ok || !s.onForm(c, field, f) || !s.fits(c, field) {
			continue
		}
		if field.Kind == richKind && s.issue != nil && !ledger.IsRef(s.Key) {
			s.noteText(field.ID, s.issue.Fields.Raw[field.ID])
		}
		for _, typed := range c.values() {
			if err := s.resolveValue(ctx, c, field, f.Screen[field.ID].AllowedValues, typed); err != nil {
				return err
			}
		}
	}
	return nil
}

// shapedFor takes a list of a parent and a child as one value of a cascading select.
func (c change) shapedFor(field meaning) change {
	if field.Kind == cascadeKind && len(c.Items) == 2 {
		c.Items = []string{strings.Join(c.Items, cascadeMark)}
	}
	return c
}

// given lets a raw value stand for the whole of a team or an Assets field, whose shapes differ between sites.
func (m meaning) given(c change) meaning {
	if c.raw != nil && (m.Kind == teamKind || m.Kind == assetKind) {
		m.Kind, m.List = rawKind, false
	}
	return m
}

func (s *scene) resolveField(ctx context.Context, c change, f form) (field meaning, ok bool, err error) {
	switch {
	case c.custom:
		field, ok, err = s.customField(ctx, c.name, f)
	case c.name == parentField && !s.client.Cloud():
		field, ok = s.dataCenterParent(f)
	default:
		field, ok = systemField(c.name)
		return field, ok, nil
	}
	if ok {
		s.note(fieldName, c.name, field)
	}
	return field, ok, err
}

func (s *scene) customField(ctx context.Context, name string, f form) (meaning, bool, error) {
	var fields []rest.Field
	for _, id := range slices.Sorted(maps.Keys(f.Screen)) {
		field := f.Screen[id]
		field.ID = id
		fields = append(fields, field)
	}
	named := func(field rest.Field) bool {
		return isListable(field.ID) && allows([]string{name}, field.Name, field.ID)
	}
	if !slices.ContainsFunc(fields, named) && (s.checking() || len(s.scope.Fields) > 0) {
		var err error
		if fields, err = s.siteFields(ctx); err != nil {
			return meaning{}, false, err
		}
	}
	// What policy allows is the re-derivation's to judge, once a plan exists.
	allowed := slices.DeleteFunc(slices.Clone(fields), func(field rest.Field) bool {
		return !isListable(field.ID) || !s.checking() && !allows(s.scope.Fields, field.Name, field.ID)
	})
	if !slices.ContainsFunc(allowed, named) && !s.checking() {
		if otherWay(name) != "" || !allows(s.scope.Fields, name) {
			return meaning{}, false, s.refuseUnlisted(ctx, name, fields)
		}
	}
	candidates := allowed
	if slices.ContainsFunc(allowed, named) {
		// A name that two fields share means neither, even if policy lists only one of them.
		candidates = slices.DeleteFunc(slices.Clone(fields), func(field rest.Field) bool { return !named(field) })
	}
	found, problem := input.Match(name, name, candidates, func(field rest.Field) []string { return []string{field.Name, field.ID} })
	if !s.matched(problem) {
		return meaning{}, false, nil
	}
	field := listedField(found)
	field.Shared = slices.ContainsFunc(fields, func(other rest.Field) bool { return other.Name == found.Name && other.ID != found.ID })
	if s.checking() {
		// A check sees only the part of the screen that it writes, so it cannot tell. Only the field's label rests on it.
		field.Shared = s.recorded.Names[nameKey(fieldName, name)].Shared
	}
	if field.Kind == "" {
		s.refuse(name, "is of the type %s, which cannot be written as a field%s", found.Schema.Plugin(), otherWay(found.Schema.Plugin()))
	}
	return field, field.Kind != "", nil
}

// dataCenterParent gives the field behind "parent": only a sub-task has a parent there, and the rest have an epic.
func (s *scene) dataCenterParent(f form) (meaning, bool) {
	switch {
	case f.subtask && s.issue == nil:
		return systemField(parentField)
	case f.subtask:
		s.refuse(parentField, "cannot be changed for a sub-task on Data Center")
		return meaning{}, false
	}
	for _, id := range slices.Sorted(maps.Keys(f.Screen)) {
		if f.Screen[id].Schema.Plugin() == "gh-epic-link" {
			return meaning{Name: parentField, ID: id, Kind: epicKind}, true
		}
	}
	s.refuse(parentField, "needs the Epic Link field, which is not on %s", f.title)
	return meaning{}, false
}

// onForm refuses a change that the form would not take.
func (s *scene) onForm(c change, field meaning, f form) bool {
	meta, listed := f.Screen[field.screenID()]
	switch {
	case s.checking() && !c.needsScreen(), field.Kind == parentKind:
	case !listed && (!f.open || field.Kind.hasChoices() || field.Kind == workKind || field.ID == reporterField):
		s.refuse(c.name, "is not on %s, or this account may not set it", f.title)
		return false
	case meta.Required && len(c.values()) == 0:
		s.refuse(c.name, "is required, so it cannot be cleared")
		return false
	case field.List && !c.Replace && s.issue != nil && len(meta.Operations) > 0 && !slices.Contains(meta.Operations, "add"):
		s.refuse(c.name, "can only be replaced; give the whole list")
		return false
	}
	return true
}

func (s *scene) resolveValue(ctx context.Context, c change, field meaning, allowed []rest.Named, typed string) error {
	switch field.Kind {
	case richKind:
		return s.resolveMentions(ctx, c.text(typed))
	case userKind:
		return s.resolvePerson(ctx, c.name, typed)
	case workKind:
		return s.resolveEstimate(ctx, c.name, typed)
	case teamKind, assetKind:
		return s.resolveObject(ctx, c.name, field, typed)
	case choiceKind, cascadeKind:
		choice, problem := input.Match(c.name, strings.TrimSpace(typed), choicesOf(allowed), func(m meaning) []string { return []string{m.Name, m.ID} })
		if s.matched(problem) {
			s.note(c.name, typed, choice)
		}
	case parentKind, epicKind:
		if s.issue != nil && s.issue.ID == s.other.ID {
			s.refuse(parentField, "an issue cannot be its own parent")
		}
		if !ledger.IsRef(typed) {
			s.note(parentField, typed, meaning{Name: s.other.Key, ID: string(s.other.ID)})
		}
	default:
	}
	return nil
}

// choicesOf lists a field's options, and below each the pairs that a cascading select allows.
func choicesOf(allowed []rest.Named) []meaning {
	var choices []meaning
	for _, option := range allowed {
		if option.Disabled {
			continue
		}
		choices = append(choices, meaning{Name: option.Label(), ID: string(option.ID)})
		for _, child := range choicesOf(option.Children) {
			choices = append(choices, meaning{Name: option.Label() + cascadeMark + child.Name, ID: string(option.ID) + cascadeMark + child.ID})
		}
	}
	return choices
}

// unfilled lists the ids of the fields that a form requires, that have no default, and that no change sets.
func (s *scene) unfilled(changes []change, f form) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.Screen)), func(id string) bool {
		meta := f.Screen[id]
		return !meta.Required || meta.HasDefault || slices.ContainsFunc(changes, func(c change) bool {
			if field, _ := systemField(c.name); !c.custom && c.name != parentField {
				return field.screenID() == id
			}
			return allows([]string{c.name}, id, meta.Name) || s.notes.Names[nameKey(fieldName, c.name)].ID == id
		})
	})
}

func (s *scene) refuseUnfilled(ids []string, f form) {
	for _, id := range ids {
		problem := ledger.Problem{Code: ledger.InputInvalid, Field: id, Message: "is required by " + f.title}
		switch meta := f.Screen[id]; {
		case isListable(id) && kindOf(meta.Schema) != "":
			if problem.Field = meta.Name; !allows(s.scope.Fields, problem.Field, id) {
				s.needsListing = true
				problem.Message += ". To allow it, the policy first needs this line: " +
					policyLine(s.scope.Fields, listingOf(id, f.Screen))
			}
		case keyOf(id) != "":
			problem.Field = keyOf(id)
		case meta.Schema.Plugin() == "gh-epic-link":
			problem.Field = parentField
		case id != commentField:
			problem.Field = meta.Name
			problem.Message += ", and cannot be sent with this write; make the change in Jira itself"
		}
		if sendable := keyOf(id) != "" || isListable(id) && kindOf(f.Screen[id].Schema) != ""; sendable && f.nested {
			problem.Message += "; " + input.InsideFields(problem.Field)
		}
		for _, choice := range choicesOf(f.Screen[id].AllowedValues) {
			problem.Choices = append(problem.Choices, choice.Name)
		}
		s.matched(&problem)
	}
}
