package jira

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// Jira takes only a whole description, so an edit of a part carries the rest along. The plan keeps hashes of that rest:
// its notes and its request have a stand-in where the whole text would be. The check reads the text, and Send makes the
// edit again on what the check read.

// partialEdit is what a plan keeps of an edit to a part of the description.
type partialEdit struct {
	// Exact is the hash of the text as Jira gave it, layout and ids included. It is absent for an issue that an earlier
	// step creates, since Jira may add those as it stores the text.
	Exact ledger.JSON `json:"exact,omitempty"`
	// Result is the [draft.textHash] of the edited text.
	Result ledger.JSON `json:"result"`
	// Patches are made in turn. Only an undo of several plans has more than one.
	Patches []patch `json:"patches"`
	// KeepsStart and KeepsEnd say whether there is other text before and after them.
	KeepsStart bool `json:"keepsStart,omitempty"`
	KeepsEnd   bool `json:"keepsEnd,omitempty"`
}

// patch is one run of parts that an edit changes. A part is a top-level block on Cloud, and a line on Data Center.
type patch struct {
	At      int           `json:"at"`
	Removed []ledger.JSON `json:"removed,omitempty"`
	// Added counts the new parts, and Shown is how they read.
	Added int    `json:"added,omitempty"`
	Shown string `json:"shown,omitempty"`
}

const standInPrefix = `{"hash":`

// standIn takes the place of the stored text that has a given [draft.textHash]. No stored text has its shape.
func standIn(hash ledger.JSON) ledger.JSON {
	return slices.Concat([]byte(standInPrefix), orNull(hash), []byte("}"))
}

// stoodFor gives the hash in a stand-in.
func stoodFor(stored ledger.JSON) (hash ledger.JSON, ok bool) {
	hash, ok = bytes.CutPrefix(stored, []byte(standInPrefix))
	return bytes.TrimSuffix(hash, []byte("}")), ok
}

// exactHash tells apart any two texts that differ in more than the order of their JSON keys.
func (d *draft) exactHash(stored ledger.JSON) ledger.JSON {
	if ledger.IsRef(d.Key) {
		return nil
	}
	if canonical, err := input.Canonical(orNull(stored)); err == nil {
		stored = canonical
	}
	return ledger.TextHash(stored)
}

// isCarried reports whether a text is the one that the plan's partial edit was planned on.
func (d *draft) isCarried(stored ledger.JSON) bool {
	return d.sameText(stored, d.notes.Texts[descriptionField]) && bytes.Equal(d.exactHash(stored), d.notes.Edit.Exact)
}

// parts splits a stored text. Blank lines at its start do not count, since Jira may drop them.
func (d *draft) parts(stored ledger.JSON) []ledger.JSON {
	var doc struct {
		Content []ledger.JSON `json:"content"`
	}
	if d.client.Cloud() {
		_ = ledger.Unmarshal(compacted(stored), &doc) // what is no document has no parts
		return doc.Content
	}
	for line := range strings.SplitSeq(unquoted(stored), "\n") {
		if len(doc.Content) > 0 || strings.TrimSpace(line) != "" {
			doc.Content = append(doc.Content, quoted(line))
		}
	}
	return doc.Content
}

// whole is the stored text that has these parts.
func (d *draft) whole(parts []ledger.JSON) ledger.JSON {
	if len(parts) == 0 {
		return null()
	}
	if d.client.Cloud() {
		return slices.Concat([]byte(`{"version":1,"type":"doc","content":`), ledger.MustJSON(parts), []byte("}"))
	}
	lines := make([]string, len(parts))
	for i, part := range parts {
		lines[i] = unquoted(part)
	}
	return quoted(strings.TrimSuffix(strings.Join(lines, "\n"), "\r")) // half of a line end
}

func (d *draft) readableParts(parts []ledger.JSON) string {
	return unquoted(d.readable(d.whole(parts)))
}

// sharedEnds counts the parts that two texts share at their start, and then at their end.
func sharedEnds(a, b []ledger.JSON) (start, end int) {
	most := min(len(a), len(b))
	for start < most && bytes.Equal(a[start], b[start]) {
		start++
	}
	for start+end < most && bytes.Equal(a[len(a)-1-end], b[len(b)-1-end]) {
		end++
	}
	return start, end
}

// spliced makes splices in turn, and says what each changed. It fails on one that does not fit the text.
func (d *draft) spliced(stored ledger.JSON, splices []splice) (result ledger.JSON, edit partialEdit, ok bool) {
	parts := d.parts(stored)
	for i, s := range splices {
		if s.At < 0 || s.Drop < 0 || s.At > len(parts) {
			return null(), edit, false
		}
		end := s.At + min(s.Drop, len(parts)-s.At) // Jira may have dropped blank lines at the end
		edit.Patches = append(edit.Patches, patch{s.At, slices.Clone(parts[s.At:end]), len(s.Put), d.readableParts(s.Put)})
		edit.KeepsStart = s.At > 0 && (i == 0 || edit.KeepsStart)
		edit.KeepsEnd = end < len(parts) && (i == 0 || edit.KeepsEnd)
		parts = slices.Concat(parts[:s.At], s.Put, parts[end:])
	}
	return d.whole(parts), edit, true
}

// excerpts shows a partial edit as the description before and after it. A line stands for each stretch that stays.
func (d *draft) excerpts() (before, after ledger.JSON) {
	const stays = "[unchanged text]"
	edit := d.notes.Edit
	hash := edit.Exact
	if hash == nil {
		hash = d.textHash(d.notes.Texts[descriptionField])
	}
	excerpt := func(of func(patch) string) ledger.JSON {
		var stretches []string
		for i, p := range edit.Patches {
			if i > 0 || edit.KeepsStart {
				stretches = append(stretches, stays)
			}
			if text := of(p); text != "" {
				stretches = append(stretches, text)
			}
		}
		if edit.KeepsEnd {
			stretches = append(stretches, stays)
		}
		// With the hash, two plans have the same before only if they were planned on the same text.
		if stretches = slices.Compact(stretches); edit.KeepsStart {
			stretches[0] = "[unchanged text, " + cmp.Or(unquoted(hash), "empty") + "]"
		}
		if len(stretches) == 0 {
			return null()
		}
		return quoted(strings.Join(stretches, "\n\n"))
	}
	return excerpt(func(p patch) string { return d.readableParts(p.Removed) }), excerpt(func(p patch) string { return p.Shown })
}

// removedText is all that the plan takes out of the description.
func (d *draft) removedText() ledger.JSON {
	if d.notes.Edit == nil {
		return d.notes.Texts[descriptionField]
	}
	var parts []ledger.JSON
	for _, p := range d.notes.Edit.Patches {
		parts = append(parts, p.Removed...)
	}
	return d.whole(parts)
}

// editHash is equal for partial edits that do the same to the same text.
func (d *draft) editHash(edit *partialEdit) ledger.JSON {
	same := *edit
	same.Patches = slices.Clone(edit.Patches)
	for i, p := range same.Patches {
		same.Patches[i].Removed = []ledger.JSON{d.textHash(d.whole(p.Removed))}
	}
	return ledger.TextHash(ledger.MustJSON(same))
}

// supplyText puts the whole text into the request of a partial edit. It is made from the text that the check read, and
// only if both that text and the result have the hashes that the plan's digest covers.
func (s *scene) supplyText() error {
	u, describes := s.write.(*updateDescription)
	if !describes || s.notes.Edit == nil {
		return nil
	}
	if ledger.Unmarshal(s.attempt.Seen.Memo, &s.memo) != nil || !s.isCarried(s.memo.Carried) {
		return forged("the description that was checked is not the one that the plan edits")
	}
	s.bindEdit(u, s.memo.Carried)
	result := u.edited(s.draft, s.memo.Carried, u.text())
	if len(s.Problems) > 0 || !s.sameText(result, standIn(s.notes.Edit.Result)) {
		return forged("the edit does not give the description that the plan names")
	}
	s.settings[0].wire = result
	s.edit(s.Preview.Summary)
	return nil
}

// forgetCarried takes the whole description, as it was read back, out of a partial edit's receipt.
func (d *draft) forgetCarried(r *ledger.Receipt) {
	if r == nil || d.notes.Edit == nil || r.After == nil {
		return
	}
	read := r.After[descriptionField]
	r.After[descriptionField] = d.Preview.After[descriptionField]
	if len(r.Differences) > 0 { // the description is the only field that was compared
		r.After[descriptionField], r.Differences[0].Found = ledger.Hashed(read), ledger.Hashed(read)
	}
}
