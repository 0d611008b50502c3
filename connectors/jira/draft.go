package jira

import (
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// notes are a plan's resolutions. A derivation takes them as given, and a check makes them again and compares.
type notes struct {
	// Projects has the project of each target, or of the issue that a create makes.
	Projects []string `json:"projects"`
	// Names holds what each name meant, under "field: name".
	Names map[string]meaning `json:"names,omitempty"`
	// Texts holds the stored text that the write replaces, by field, or a [standIn] for one that it edits in part.
	Texts map[string]ledger.JSON `json:"texts,omitempty"`
	Edit  *partialEdit           `json:"edit,omitempty"`
	// Started and Direct are planning's own choices, which a check cannot make again: a default time or date, such as
	// a worklog's start, and whether to assign without editing.
	Started string `json:"started,omitempty"`
	Direct  bool   `json:"direct,omitempty"`
	// NameTaken is true if the issue had an attachment with the name of the one that is planned.
	NameTaken bool `json:"nameTaken,omitempty"`
	// Steps has the "@name" of each step whose issue the input's text names as @{name}.
	Steps []string `json:"steps,omitempty"`
	// Thread is the [threadStamp] of the issue that a comment is planned for.
	Thread string `json:"thread,omitempty"`
	// Entry is the issue's newest changelog entry, where the write may follow another step on that issue.
	Entry rest.ID `json:"entry,omitempty"`

	// media has the media id of the file that each "@name" stands for. Only an attempt or an undo knows them.
	media map[string]string
}

// meaning is what a name stands for. Only a field has more than a name and an id.
type meaning struct {
	Name string `json:"name,omitempty"`
	ID   string `json:"id,omitempty"`
	Kind kind   `json:"kind,omitempty"`
	List bool   `json:"list,omitempty"`
	// Shared is true when another field has the same name.
	Shared bool `json:"shared,omitempty"`
}

// draft is a derivation. It uses its client only for paths and for the kind of site.
type draft struct {
	ledger.Basis
	ledger.Derived
	faults
	write  write
	client *rest.Client
	notes  notes
	// bound and marker are set in an attempt only: they are no part of what is shown and digested.
	bound  map[string]ledger.Target
	marker *ledger.Marker
	// asTyped is the write as it was planned, once write has a key in place of each @{name}, or an image is bound.
	asTyped write
	// settings are the fields that the write gives a value.
	settings []setting
}

func forged(format string, args ...any) error {
	return ledger.Errorf(ledger.PlanTampered, format, args...).WithHint("Nothing was sent. Plan the write again.")
}

// draft reads a basis, and refuses one whose parts do not fit together.
func (c *Connector) draft(basis ledger.Basis) (*draft, error) {
	basis = restated(basis)
	w, intent, err := c.parse(basis.Intent)
	if err != nil {
		return nil, forged("the plan's input is not valid: %s", ledger.AsError(err).Message)
	}
	d := &draft{Basis: basis, write: w, client: c.client}
	if intent.Operation != basis.Operation || intent.Key != basis.Key || ledger.Unmarshal(basis.Resolved, &d.notes) != nil {
		return nil, forged("the plan is not in the form that planning gives")
	}
	if _, ok := w.(projectWrite); ok {
		return d, d.fitsProject()
	}
	named := d.named()
	if len(d.Targets) != len(named) || len(d.notes.Projects) != max(len(named), 1) || !rest.IsProjectKey(d.project()) {
		return nil, forged("the plan's targets are not those of its input")
	}
	for i, typed := range named {
		target := d.Targets[i]
		fits := rest.IsID(target.ID) && rest.ProjectOf(target.Key) != "" && rest.ProjectOf(target.Key) == d.notes.Projects[i]
		if ledger.IsRef(typed) {
			fits = target == ledger.Target{ID: typed, Key: typed} && rest.IsProjectKey(d.notes.Projects[i])
		}
		if !fits {
			return nil, forged("the plan's target for %s does not fit its key or its project", typed)
		}
	}
	return d, nil
}

// named lists the targets as the intent names them.
func (d *draft) named() []string {
	switch n := d.write.needs(); {
	case d.Key == "":
		return nil
	case n.linked:
		return []string{d.Key, n.other}
	}
	return []string{d.Key}
}

// derive runs the derivation, and refuses a custom field that is not allowed.
func (d *draft) derive(allowed []string) error {
	d.write.derive(d)
	for _, s := range d.settings {
		if s.custom && !allows(allowed, s.field.Name, s.field.ID) {
			d.notAllowed(s.name, allowed)
		}
	}
	d.warnOfStepNames()
	d.Facts.Projects = slices.Compact(slices.Sorted(slices.Values(d.notes.Projects)))
	if d.For != "" {
		d.Facts.Identity = d.unattributedIdentity(allowed)
	}
	if d.Facts.Identity == "" {
		d.Facts.Identity = identity(d.Request)
	}
	for i, typed := range d.named() {
		if target := d.Targets[i]; typed != target.Key && typed != target.ID {
			d.warn(typed + " has moved, and is now " + target.Key + ".")
		}
	}
	return d.refusal()
}

// identity is equal for writes that come to the same, whatever names they were typed with.
func identity[T any](resolved T) string { return string(ledger.HashOf(ledger.MustJSON(resolved)))[:32] }

func allows(allowed []string, names ...string) bool {
	return slices.ContainsFunc(allowed, func(listed string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(listed, name) })
	})
}

func (d *draft) project() string { return d.notes.Projects[0] }

func (d *draft) target(i int) ledger.Target { return bind(d.Targets[i], d.bound) }

// issuePath is a path below the first target, by its id, which no move can give to another issue.
func (d *draft) issuePath(segments ...string) string {
	return d.client.API(append([]string{"issue", d.target(0).ID}, segments...)...)
}

func (d *draft) warn(warning string) { d.Preview.Warnings = append(d.Preview.Warnings, warning) }

// shows adds a value to the preview.
func (d *draft) shows(name string, value ledger.JSON) {
	if d.Preview.After == nil {
		d.Preview.After = ledger.Values{}
	}
	d.Preview.After[name] = value
}

func nameKey(field, typed string) string {
	if typed == "" {
		return field
	}
	return field + ": " + typed
}

// meaning is what planning found a name to mean.
func (d *draft) meaning(field, typed string) meaning {
	m, ok := d.notes.Names[nameKey(field, typed)]
	if !ok {
		d.Add(ledger.PlanTampered, field, "the plan does not say what %q means", nameKey(field, typed))
	}
	return m
}

// numericID is the id that a name means, where it goes into a path.
func (d *draft) numericID(field, typed string) string {
	id := d.meaning(field, typed).ID
	if !rest.IsID(id) {
		d.Add(ledger.PlanTampered, field, "the plan's id for %q is no number", nameKey(field, typed))
	}
	return id
}

// cannotUndo is the error of an undo that has nothing to offer.
func cannotUndo(format string, args ...any) (ledger.Reversal, error) {
	return ledger.Reversal{}, ledger.Errorf(ledger.OperationNotAllowed, format, args...).WithHint("Make the change in Jira itself.")
}

// intended gives the values that a check should read for a write that nobody has touched since.
func intended(receipt *ledger.Receipt, planned ledger.Values, names ...string) ledger.Values {
	values := ledger.Values{}
	for _, name := range names {
		// Jira may store text in another spelling, which only a read-back knows.
		if values[name] = planned[name]; receipt.Verified {
			values[name] = receipt.After[name]
		}
	}
	return values
}
