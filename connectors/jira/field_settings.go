package jira

import (
	"bytes"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// setting is a change with its names settled.
type setting struct {
	change
	field meaning
	// wire is the whole new value as Jira takes it. It is nil for an edit of a list, which has steps.
	wire  ledger.JSON
	steps []map[string]ledger.JSON
	// shown is the whole new value, readable. added and removed are an edit's items, readable too.
	shown          ledger.JSON
	added, removed []ledger.JSON
}

// label is the field's name in a plan's values. It does not depend on how the input named the field.
func (s setting) label() string {
	if _, taken := systemField(s.field.Name); s.custom && (taken || s.field.Shared || s.field.Name == newestComment) {
		return ledger.CustomField(s.field.Name, s.field.ID)
	}
	return s.field.Name
}

// fieldOf gives the field that a change writes. Notes have no say in a system field's id, and cannot make a custom
// field's name stand for a system field.
func (d *draft) fieldOf(c change) (meaning, bool) {
	system, _ := systemField(c.name)
	if !c.custom && (c.name != parentField || d.client.Cloud()) {
		return system, true
	}
	field, noted := d.notes.Names[nameKey(fieldName, c.name)]
	if !c.custom {
		return field, field == system || isCustomID(field.ID) && field == meaning{Name: parentField, ID: field.ID, Kind: epicKind}
	}
	return field.given(c), noted && isListable(field.ID) && allows([]string{c.name}, field.Name, field.ID) && field.Kind != parentKind && field.Kind != epicKind
}

// set derives changes to fields.
func (d *draft) set(changes ...change) {
	for _, c := range changes {
		field, ok := d.fieldOf(c)
		switch c = c.shapedFor(field); {
		case !ok && c.custom:
			d.notAllowed(c.name, nil)
		case !ok:
			d.Add(ledger.PlanTampered, c.name, "the plan does not say which field this is")
		case slices.ContainsFunc(d.settings, func(s setting) bool { return s.field.ID == field.ID }):
			d.refuse(c.name, "is given twice, under two names")
		case d.fits(c, field):
			d.add(d.settle(c, field))
		}
	}
	d.pairEstimates()
}

func (d *draft) settle(c change, field meaning) setting {
	s := setting{change: c, field: field, wire: null(), shown: null()}
	items := func(typed []string) (wires, shown []ledger.JSON) {
		wires = []ledger.JSON{}
		for _, t := range typed {
			if w, sh := d.item(c, field.Kind, t); !contains(shown, sh) {
				wires, shown = append(wires, w), append(shown, sh)
			}
		}
		return wires, shown
	}
	wires, shown := items(c.Items)
	switch {
	case !c.Replace && len(d.Targets) > 0:
		var adds, removes []ledger.JSON
		adds, s.added = items(c.Add)
		removes, s.removed = items(c.Remove)
		for i, wire := range slices.Concat(removes, adds) {
			verb := "add"
			if i < len(removes) {
				verb = "remove"
			}
			// Assets takes a list of objects with every verb, where Jira's own fields take one item.
			if field.Kind == assetKind {
				wire = ledger.MustJSON([]ledger.JSON{wire})
			}
			s.steps = append(s.steps, map[string]ledger.JSON{verb: wire})
		}
		if slices.ContainsFunc(s.added, func(item ledger.JSON) bool { return contains(s.removed, item) }) {
			d.refuse(c.name, "both adds and removes one item")
		}
		kept := slices.DeleteFunc(itemsOf(d.Before[s.label()]), func(item ledger.JSON) bool { return contains(s.removed, item) })
		s.wire, s.shown = nil, listOf(append(kept, s.added...))
	case field.List:
		if !c.Replace {
			wires, shown = items(c.Add)
		}
		s.wire, s.shown = ledger.MustJSON(wires), listOf(shown)
	case len(wires) > 0:
		s.wire, s.shown = wires[0], shown[0]
	}
	for _, label := range slices.Concat(c.Items, c.Add) {
		if field.Kind == labelKind && strings.Contains(label, ",") {
			d.warn(string(quoted(label)) + " is one label, with a comma in it. For several, give a list, or repeat --set.")
		}
	}
	if field.Kind == richKind {
		d.warnOfLosses(s.label(), d.lossesBeyond(d.notes.Texts[field.ID], c.text(""), s.wire))
	}
	return s
}

// add puts a setting into the preview and the facts.
func (d *draft) add(s setting) {
	d.settings = append(d.settings, s)
	d.shows(s.label(), s.shown)
	name := s.name
	if s.custom {
		name = ledger.CustomField(s.field.Name, s.field.ID)
	}
	d.Facts.Fields = append(d.Facts.Fields, name)
	if s.Replace && len(d.Targets) > 0 {
		d.Facts.Replaces = append(d.Facts.Replaces, s.label())
	}
}

func contains(items []ledger.JSON, item ledger.JSON) bool {
	typed := typedOf(item)
	return slices.ContainsFunc(items, func(other ledger.JSON) bool { return typedOf(other) == typed })
}

func itemsOf(list ledger.JSON) []ledger.JSON {
	var items []ledger.JSON
	if ledger.Unmarshal(list, &items) != nil {
		return nil
	}
	return items
}

// listOf writes a list in one order, since Jira promises none.
func listOf(items []ledger.JSON) ledger.JSON {
	sorted := append([]ledger.JSON{}, items...)
	slices.SortFunc(sorted, func(a, b ledger.JSON) int { return bytes.Compare(a, b) })
	return ledger.MustJSON(slices.CompactFunc(sorted, func(a, b ledger.JSON) bool { return bytes.Equal(a, b) }))
}

// current is a field's value on an issue, readable.
func (d *draft) current(field meaning, issue *rest.Issue) ledger.JSON {
	value := issue.Fields.Raw[field.ID]
	if !field.List {
		return d.itemOf(field.Kind, value)
	}
	items := itemsOf(value)
	for i, item := range items {
		items[i] = d.itemOf(field.Kind, item)
	}
	return listOf(items)
}

// holds reports whether an issue has what a setting asks for. An edit of a list asks nothing of its other items.
func (d *draft) holds(s setting, issue *rest.Issue) bool {
	if s.field.Kind == richKind {
		return d.sameText(s.wire, issue.Fields.Raw[s.field.ID])
	}
	now := d.current(s.field, issue)
	if s.field.Kind == rawKind {
		return rawHolds(s.wire, now)
	}
	if !s.field.List {
		return typedOf(now) == typedOf(s.shown)
	}
	items := itemsOf(now)
	present := func(item ledger.JSON) bool { return contains(items, item) }
	absent := func(item ledger.JSON) bool { return !present(item) }
	if s.wire == nil {
		return !slices.ContainsFunc(s.added, absent) && !slices.ContainsFunc(s.removed, present)
	}
	want := itemsOf(s.shown)
	return len(items) == len(want) && !slices.ContainsFunc(want, absent)
}

// valuesOf reads the fields that changes write.
func (s *scene) valuesOf(changes ...change) ledger.Values {
	values := ledger.Values{}
	for _, c := range changes {
		if field, ok := s.fieldOf(c); ok {
			if field.Kind == workKind {
				other := otherEstimate(field)
				values[other.Name] = s.current(other, s.issue)
			}
			value := s.current(field, s.issue)
			if field.Kind == richKind && ledger.IsRef(s.Key) {
				value = s.exactText(s.issue.Fields.Raw[field.ID]) // no notes hold it for an undo
			}
			values[setting{change: c, field: field}.label()] = value
		}
	}
	return values
}

// compare puts an issue into a receipt as its read-back.
func (d *draft) compare(r *ledger.Receipt, issue *rest.Issue) {
	for _, s := range d.settings {
		readsBack(r, s.label(), d.current(s.field, issue), d.holds(s, issue))
	}
}

// former is the input that takes a setting back, or nil if it changed nothing.
func (d *draft) former(s setting, before ledger.JSON) ledger.JSON {
	typed := func(items []ledger.JSON, keep func(ledger.JSON) bool) []string {
		texts := []string{}
		for _, item := range items {
			if keep(item) {
				texts = append(texts, typedOf(item))
			}
		}
		return texts
	}
	had := func(item ledger.JSON) bool { return contains(itemsOf(before), item) }
	switch {
	case s.wire == nil:
		add, remove := typed(s.removed, had), typed(s.added, func(item ledger.JSON) bool { return !had(item) })
		if len(add)+len(remove) == 0 {
			return nil
		}
		return ledger.MustJSON(map[string][]string{"add": add, "remove": remove})
	case s.field.List:
		return ledger.MustJSON(typed(itemsOf(before), had))
	case isNull(before):
		return null()
	case s.field.Kind == rawKind:
		return ledger.MustJSON(map[string]ledger.JSON{"raw": rawLike(s.wire, before)})
	case s.field.Kind == richKind && d.notes.Texts[s.field.ID] != nil:
		return ledger.MustJSON(map[string]string{"raw": d.rawText(d.notes.Texts[s.field.ID])})
	case s.field.Kind == richKind && !d.client.Cloud():
		return ledger.MustJSON(map[string]string{"raw": typedOf(before)})
	}
	return quoted(typedOf(before))
}
