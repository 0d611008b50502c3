package jira

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/planledger/planledger/ledger"
)

// Restate meets [ledger.Restater].
func (c *Connector) Restate(plan *ledger.Plan) ledger.Intent { return restated(plan.Basis).Intent }

// restated keeps the meaning of a stored plan that named a custom field by what has since become a key of its input.
// Its input and its notes then name that field by its id. Any other basis stays as it is.
func restated(basis ledger.Basis) ledger.Basis {
	keys := newerFieldKeys()
	switch basis.Operation {
	case createName:
		keys = append(keys, copyKeys()...)
	case "status.transition":
		keys = append(keys, commentField)
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return !bytes.Contains(basis.Resolved, quoted(nameKey(fieldName, key))) })
	var n notes
	if len(keys) == 0 || ledger.Unmarshal(basis.Resolved, &n) != nil {
		return basis
	}
	in := membersOf(basis.Input)
	fields := in
	if basis.Operation == "status.transition" {
		fields = membersOf(in["fields"])
	}
	for _, key := range keys {
		id := n.Names[nameKey(fieldName, key)].ID
		if !isCustomID(id) || fields[key] == nil || fields[id] != nil {
			return basis
		}
		fields[id] = fields[key]
		delete(fields, key)
		for name, m := range maps.Clone(n.Names) {
			if name == nameKey(fieldName, key) {
				delete(n.Names, name)
				n.Names[nameKey(fieldName, id)] = m
			} else if typed, isValue := strings.CutPrefix(name, key+": "); isValue {
				n.Names[nameKey(id, typed)] = m
			}
		}
	}
	if basis.Operation == "status.transition" {
		in["fields"] = ledger.MustJSON(fields)
	}
	basis.Input, basis.Resolved = ledger.MustJSON(in), ledger.MustJSON(n)
	return basis
}

// relabelled gives a stored receipt today's label for a custom field whose very name has since become a system field's.
func (d *draft) relabelled(r ledger.Receipt) *ledger.Receipt {
	for _, s := range d.settings {
		name := s.field.Name
		if s.custom && r.Before[s.label()] == nil && r.Before[name] != nil && slices.Contains(newerFieldKeys(), name) {
			r.Before, r.After = maps.Clone(r.Before), maps.Clone(r.After)
			if r.Before[s.label()] = r.Before[name]; r.After != nil {
				r.After[s.label()] = r.After[name]
			}
		}
	}
	return &r
}
