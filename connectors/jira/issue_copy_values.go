package jira

import (
	"context"
	"maps"
	"slices"

	"github.com/planledger/planledger/connectors/jira/internal/markup"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// copiedValues gives the input of a create with the source's values, but for those that are given.
func (cp *copier) copiedValues(ctx context.Context, source *rest.Issue, f form, given map[string]ledger.JSON) (map[string]ledger.JSON, error) {
	fields, err := cp.copiedFields(ctx, source, f)
	if err != nil {
		return nil, err
	}
	values := maps.Clone(given)
	for _, field := range fields {
		// A custom field goes by its id, since another may have its name.
		name, names := field.Name, []string{field.Name}
		if isListable(field.ID) && field.Kind != epicKind {
			name, names = field.ID, []string{field.ID, field.Name}
		}
		var edit input.Edit
		if key := keyAmong(given, names); key != "" {
			if edit, err = input.DecodeEdit(key, given[key]); err != nil || edit.Replace || !field.List {
				continue
			}
			name = key
		}
		value, err := cp.copiedValue(ctx, source, field, f)
		if err != nil {
			return nil, err
		}
		if len(edit.Add)+len(edit.Remove) > 0 {
			value = edited(value, edit)
		}
		if value != nil {
			values[name] = value
		}
	}
	for id, what := range map[string]string{"attachment": "Attachments", "issuelinks": "Links"} {
		if !isEmpty(source.Fields.Raw[id]) {
			cp.leave(what+" are not copied", source)
		}
	}
	return values, nil
}

// keyAmong finds the key of an input that is one of a field's names. Only a custom field's may be in another case.
func keyAmong(in map[string]ledger.JSON, names []string) string {
	for _, key := range slices.Sorted(maps.Keys(in)) {
		if _, builtIn := systemField(key); len(names) == 1 && key == names[0] || len(names) > 1 && !builtIn && allows(names, key) {
			return key
		}
	}
	return ""
}

// edited applies an edit to a copied list.
func edited(list ledger.JSON, edit input.Edit) ledger.JSON {
	items := []string{}
	for _, item := range itemsOf(list) {
		if !allows(edit.Remove, unquoted(item)) {
			items = append(items, unquoted(item))
		}
	}
	return ledger.MustJSON(append(items, edit.Add...))
}

// copiedFields lists the fields that a copy takes over. Its reporter is whoever makes it, and its work has not begun.
func (cp *copier) copiedFields(ctx context.Context, source *rest.Issue, f form) ([]meaning, error) {
	var fields []meaning
	for _, name := range append(editedFields(), descriptionField, assigneeField, parentField) {
		field, _ := systemField(name)
		if name == parentField && !cp.client.Cloud() && !f.subtask {
			link, err := cp.epicLink(ctx)
			if err != nil {
				return nil, err
			}
			field.ID, field.Kind = link, epicKind
		}
		if name != reporterField && name != remainingField {
			fields = append(fields, field)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(f.Screen)) {
		meta := f.Screen[id]
		// An epic's name follows its new summary.
		if meta.ID = id; isListable(id) && kindOf(meta.Schema) != "" && meta.Schema.Plugin() != "gh-epic-label" {
			fields = append(fields, listedField(meta))
		}
	}
	if _, listed := f.Screen[securityID]; !listed && !isNull(source.Fields.Raw[securityID]) {
		fields = append(fields, meaning{Name: "Security Level", ID: securityID, Kind: choiceKind})
	}
	return fields, nil
}

// copiedValue is a field's value as an input gives it. It is nil for one that is empty, or that the copy cannot have.
func (cp *copier) copiedValue(ctx context.Context, source *rest.Issue, field meaning, f form) (ledger.JSON, error) {
	stored, value := source.Fields.Raw[field.ID], cp.current(field, source)
	meta, onScreen := f.Screen[field.screenID()]
	leave := func(why string) (ledger.JSON, error) {
		if field.ID == securityID {
			cp.refuse(field.Name, "of %s cannot be copied, since %s, and without it more people would see the copy", source.Key, why)
		}
		cp.leave(field.Name+" is not copied, since "+why, source)
		return nil, nil
	}
	switch {
	case isEmpty(value) && field.Name == assigneeField && onScreen:
		return null(), nil // or else the project's default assignee would get it
	case isEmpty(value):
		return nil, nil
	case !onScreen && field.Kind != parentKind:
		return leave("the create screen lacks it")
	case isListable(field.ID) && field.Kind != epicKind && !allows(cp.scope.Fields, field.Name, field.ID):
		return leave("the policy's fields do not list it")
	case field.Kind == rawKind:
		return leave("only Jira knows its type")
	case field.Kind == richKind:
		if slices.ContainsFunc(cp.losses(stored), func(l markup.Loss) bool { return l.Files }) {
			cp.leave("The text shows files that stay with the original", source)
		}
		return ledger.MustJSON(map[string]string{"raw": cp.rawText(stored)}), nil
	}
	items := []ledger.JSON{value}
	if field.List {
		items = itemsOf(value)
	}
	var kept []string
	for _, item := range items {
		possible, err := cp.stillPossible(ctx, field, meta, typedOf(item))
		switch {
		case err != nil:
			return nil, err
		case possible:
			kept = append(kept, typedOf(item))
		default:
			_, _ = leave("the copy cannot have the value " + string(shownName(item))) // the other items are kept
		}
	}
	switch {
	case len(kept) == 0:
		return nil, nil
	case field.List:
		return ledger.MustJSON(kept), nil
	}
	return quoted(kept[0]), nil
}

func shownName(item ledger.JSON) ledger.JSON {
	if name := membersOf(item)["name"]; name != nil {
		return name
	}
	return item
}

// stillPossible reports whether a new issue can have a value: a version may be archived, and a person may have left.
func (cp *copier) stillPossible(ctx context.Context, field meaning, meta rest.Field, typed string) (bool, error) {
	switch {
	case field.Kind.hasChoices():
		return slices.ContainsFunc(choicesOf(meta.AllowedValues), func(m meaning) bool { return m.Name == typed }), nil
	case field.Kind == userKind:
		users, err := cp.users(ctx, field.ID, typed)
		return slices.ContainsFunc(users, func(u rest.User) bool { return u.ID() == typed }), err
	}
	return true, nil
}
