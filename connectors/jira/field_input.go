package jira

import (
	"maps"
	"slices"
	"strings"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// change is what an input asks of one field. A single value is a list of one that replaces.
type change struct {
	// name is the field as the input names it.
	name   string
	custom bool
	input.Edit
	// raw is set for a value that was given in the form that the site stores. Its one item is then that string, or
	// else that JSON.
	raw ledger.JSON
}

func setTo(name, value string) change {
	return change{name: name, Edit: input.Edit{Replace: true, Items: []string{value}}}
}

func cleared(name string) change { return change{name: name, Edit: input.Edit{Replace: true}} }

func setOrClear(name string, value input.Optional[string]) change {
	if value.Null {
		return cleared(name)
	}
	return setTo(name, value.Value)
}

func setRaw(name string, raw ledger.JSON) change {
	c := setTo(name, string(raw))
	if c.raw = raw; raw[0] == '"' {
		c.Items[0] = unquoted(raw)
	}
	return c
}

func setText(name string, t input.Text) change {
	switch {
	case t.Value == "":
		return cleared(name)
	case t.Raw:
		return setRaw(name, quoted(t.Value))
	}
	return setTo(name, t.Value)
}

func (c change) text(typed string) text { return text{c.name, typed, c.raw != nil} }

func (c change) values() []string { return slices.Concat(c.Items, c.Add, c.Remove) }

// commonFields are the fields that both a new issue and an edit can set.
type commonFields struct {
	Priority    input.Optional[string]     `json:"priority,omitzero" doc:"A name"`
	Labels      input.Optional[input.Edit] `json:"labels,omitzero" doc:"No spaces"`
	Components  input.Optional[input.Edit] `json:"components,omitzero" doc:"Names"`
	FixVersions input.Optional[input.Edit] `json:"fixVersions,omitzero" doc:"Names"`
	DueDate     input.Optional[string]     `json:"dueDate,omitzero" doc:"As 2026-01-31"`
	Parent      input.Optional[string]     `json:"parent,omitzero" doc:"A key, or @name"`

	AffectsVersions   input.Optional[input.Edit] `json:"affectsVersions,omitzero" doc:"Names"`
	Environment       input.Optional[input.Text] `json:"environment,omitzero" doc:"Markdown"`
	Reporter          input.Optional[string]     `json:"reporter,omitzero" doc:"A person"`
	OriginalEstimate  input.Optional[string]     `json:"originalEstimate,omitzero" doc:"Such as 1d 4h"`
	RemainingEstimate input.Optional[string]     `json:"remainingEstimate,omitzero" doc:"Such as 1d 4h"`
	Custom            input.Custom
}

func (f *commonFields) lists() map[string]*input.Optional[input.Edit] {
	return map[string]*input.Optional[input.Edit]{
		"labels": &f.Labels, "components": &f.Components, "fixVersions": &f.FixVersions, affectsField: &f.AffectsVersions,
	}
}

func (f *commonFields) singles() map[string]*input.Optional[string] {
	return map[string]*input.Optional[string]{
		"priority": &f.Priority, "dueDate": &f.DueDate, parentField: &f.Parent, reporterField: &f.Reporter,
		originalField: &f.OriginalEstimate, remainingField: &f.RemainingEstimate,
	}
}

func (f *commonFields) tidy(p *parser) {
	p.issue(parentField, &f.Parent.Value)
	for _, single := range f.singles() {
		single.Value = strings.TrimSpace(single.Value)
	}
	p.richText(environmentField, &f.Environment.Value)
	for _, list := range f.lists() {
		for _, items := range []*[]string{&list.Value.Items, &list.Value.Add, &list.Value.Remove} {
			for i, item := range *items {
				(*items)[i] = strings.TrimSpace(item)
			}
			*items = slices.Compact(slices.Sorted(slices.Values(*items)))
		}
		if list.Null {
			*list = input.Optional[input.Edit]{Set: true, Value: input.Edit{Replace: true}}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Custom)) {
		for _, param := range p.params {
			if strings.EqualFold(name, param.Name) && !yieldsToCustom(param.Name) {
				p.refuse(name, "is spelled %s", param.Name)
			}
		}
	}
	p.loose(f.Custom)
	p.values(f.changes())
}

// yieldsToCustom reports whether a key is the input's own only when it is spelled exactly. Sites have custom fields
// called Environment or From, and stored plans name them.
func yieldsToCustom(key string) bool {
	return slices.Contains(newerFieldKeys(), key) || slices.Contains(copyKeys(), key)
}

func newerFieldKeys() []string {
	return []string{affectsField, environmentField, reporterField, originalField, remainingField}
}

func copyKeys() []string { return []string{"from", "children"} }

func (p *parser) richText(field string, t *input.Text) {
	if !t.Raw {
		p.text(field, &t.Value, true)
	}
}

func (f *commonFields) changes() []change {
	changes := looseChanges(f.Custom, nil)
	if f.Environment.Set {
		changes = append(changes, setText(environmentField, f.Environment.Value))
	}
	for name, value := range f.singles() {
		if value.Set {
			changes = append(changes, setOrClear(name, *value))
		}
	}
	for name, list := range f.lists() {
		if list.Set {
			changes = append(changes, change{name: name, Edit: list.Value})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return strings.Compare(a.name, b.name) })
	return changes
}

// loose tidies values whose types only Jira knows. A number becomes text, as --set gives it, so that equal requests
// have equal bytes.
func (p *parser) loose(values map[string]ledger.JSON) {
	if len(values) > maxCustom {
		p.refuse("", "the input names more than %d custom fields", maxCustom)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		values[name] = scalarsAsText(values[name])
		_, err := looseChange(name, values[name])
		p.Merge(err)
	}
}

func scalarsAsText(value ledger.JSON) ledger.JSON {
	var items []ledger.JSON
	switch {
	case isNull(value) || value[0] == '"' || value[0] == '{':
		return value
	case ledger.Unmarshal(value, &items) != nil:
		return quoted(string(value))
	}
	for i, item := range items {
		items[i] = scalarsAsText(item)
	}
	return ledger.MustJSON(items)
}

func looseChange(name string, value ledger.JSON) (change, error) {
	var members map[string]ledger.JSON
	switch {
	case isNull(value):
		return cleared(name), nil
	case ledger.Unmarshal(value, &members) == nil && len(members) == 1 && members["raw"] != nil:
		if isNull(members["raw"]) {
			return cleared(name), nil
		}
		return setRaw(name, members["raw"]), nil
	}
	edit, err := input.DecodeEdit(name, value)
	return change{name: name, Edit: edit}, err
}

// looseChanges reads values that [parser.loose] has tidied. Any name but the given system fields is a custom field's.
func looseChanges(values map[string]ledger.JSON, system []string) []change {
	var changes []change
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if c, err := looseChange(name, values[name]); err == nil {
			c.custom = !slices.Contains(system, name)
			changes = append(changes, c)
		}
	}
	return changes
}

// values refuses what is wrong with the values of system fields, whose types are known with no remote asked.
func (p *parser) values(changes []change) {
	for _, c := range changes {
		if field, known := systemField(c.name); known && !c.custom {
			p.fits(c, field)
		}
	}
}
