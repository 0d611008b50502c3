package jira

import (
	"bytes"
	"slices"

	"github.com/planledger/planledger/connectors/jira/internal/markup"
	"github.com/planledger/planledger/ledger"
)

// In a set's text, @{name} is the key of the issue that the step with that id creates. The plan shows it as typed, and
// an attempt puts the key into its input before it derives the request.

// inText is how text spells a step's "@name".
func inText(ref string) string { return "@{" + ref[1:] + "}" }

// withKeys gives an input with each @{name} replaced for which key, given "@name", has a replacement. Raw text stays.
func (d *draft) withKeys(value ledger.JSON, key func(ref string) (string, bool)) ledger.JSON {
	if !bytes.Contains(value, []byte("@{")) {
		return value
	}
	if members := membersOf(value); members != nil {
		if raw := members["raw"]; raw != nil && string(raw) != "false" {
			return value
		}
		for name, member := range members {
			members[name] = d.withKeys(member, key)
		}
		return ledger.MustJSON(members)
	}
	if items := itemsOf(value); items != nil {
		for i, item := range items {
			items[i] = d.withKeys(item, key)
		}
		return ledger.MustJSON(items)
	}
	t := text{typed: unquoted(value)}
	return quoted(markup.ReplaceStepNames(t.typed, d.isWiki(t), func(name string) (string, bool) { return key("@" + name) }))
}

// namedInText lists the "@name" of each @{name} in the input, whether or not it is a step's.
func (d *draft) namedInText() []string {
	var refs []string
	d.withKeys(d.Input, func(ref string) (string, bool) {
		refs = append(refs, ref)
		return "", false
	})
	return slices.Compact(slices.Sorted(slices.Values(refs)))
}

// noteStepNames notes which @{name}s stand for a new issue. Any other is only text, as it is in a single plan.
func noteStepNames(steps, creates []*step, bound map[string]ledger.Target) {
	made := map[string]bool{}
	for _, s := range creates {
		made[s.name] = true
	}
	for _, s := range steps {
		s.notes.Steps = slices.DeleteFunc(s.namedInText(), func(ref string) bool { return !made[ref] && bound[ref].Key == "" })
	}
}

func (d *draft) warnOfStepNames() {
	var keys, plain []string
	for _, ref := range d.namedInText() {
		if slices.Contains(d.notes.Steps, ref) {
			keys = append(keys, inText(ref))
		} else {
			plain = append(plain, inText(ref))
		}
	}
	d.warnOfEach("Becomes the key of the issue that its step creates", keys)
	d.warnOfEach("Sent as plain text, since no step with that id creates an issue on this site", plain)
}

// bindText makes the draft's write that of the input with the keys in it. A name whose key is "" stays.
func (c *Connector) bindText(d *draft, keyOf func(ref string) string) error {
	if len(d.notes.Steps) == 0 {
		return nil
	}
	intent := d.Intent
	intent.Input = d.withKeys(intent.Input, func(ref string) (string, bool) {
		return keyOf(ref), slices.Contains(d.notes.Steps, ref) && keyOf(ref) != ""
	})
	w, _, err := c.parse(intent)
	if err == nil {
		d.asTyped, d.write = d.write, w
	}
	return err
}

// recordKeys puts the keys that the text was sent with into a receipt, since an undo must know that text.
func (d *draft) recordKeys(r *ledger.Receipt) {
	for _, ref := range d.notes.Steps {
		r.Effects[inText(ref)] = quoted(d.bound[ref].Key)
	}
}

// bindAsSent is [Connector.bindText] with the keys that a receipt records.
func (c *Connector) bindAsSent(d *draft, r *ledger.Receipt) error {
	d.recallImages(r)
	if len(d.notes.Steps)+len(d.notes.media) > 0 && d.notes.Edit != nil {
		d.notes.Edit.Result = r.Effects[descriptionField]
	}
	return c.bindText(d, func(ref string) string { return unquoted(r.Effects[inText(ref)]) })
}

// bindEdit makes a partial edit of the description anew, with the keys in its text. The plan has the hash of the result
// as it would be without them. Nothing changes unless carried is the text that the edit was planned on.
func (s *scene) bindEdit(u *updateDescription, carried ledger.JSON) {
	if s.asTyped == nil || s.notes.Edit == nil || !s.sameText(carried, s.notes.Texts[descriptionField]) {
		return
	}
	edit := u.partialEdit(&draft{Basis: s.Basis, client: s.client, notes: s.notes}, carried)
	if edit == nil {
		return
	}
	edit.Exact, s.notes.Edit = s.notes.Edit.Exact, edit
	s.settings[0].wire = standIn(edit.Result)
	_, s.settings[0].shown = s.excerpts()
	s.shows(descriptionField, s.settings[0].shown)
}

// unedited is what the issue's description was, if the plan's partial edit is the last that it has had.
func (s *scene) unedited() ledger.JSON {
	if s.notes.Edit == nil || len(s.notes.Edit.Patches) != 1 {
		return nil
	}
	p := s.notes.Edit.Patches[0]
	former, _, _ := s.spliced(s.issue.Fields.Raw[descriptionField], []splice{{At: p.At, Drop: p.Added, Put: p.Removed}})
	return former
}
