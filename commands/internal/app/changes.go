package app

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

// Change is one field before and after, in the words that a person judges.
type Change struct {
	Field    string
	From, To string
	// FromLines and ToLines have a list's items one to a line, for a diff.
	FromLines, ToLines string
	// Existed is false for what a write adds, such as a comment.
	Existed bool
}

// Phrase words a change to whether a link or a watcher is there, such as "Add link: blocks ENG-1". It is empty for
// any other change.
func (c Change) Phrase() string {
	verb := map[string]string{"true": "Add ", "false": "Remove "}[c.To]
	if kind, _, named := strings.Cut(c.Field, ": "); !named || kind != "link" && kind != "watcher" || verb == "" || c.From == c.To {
		return ""
	}
	return verb + c.Field
}

// Changes pairs up the fields, in the order of their names.
func Changes(before, after ledger.Values) []Change {
	fields := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(fields)
	var changes []Change
	for _, field := range slices.Compact(fields) {
		from, to := terminal.Readable(before[field], false), terminal.Readable(after[field], false)
		// Two things of one name, such as two people, differ in their ids.
		if from == to && !bytes.Equal(before[field], after[field]) {
			from, to = terminal.Readable(before[field], true), terminal.Readable(after[field], true)
		}
		_, existed := before[field]
		changes = append(changes, Change{
			Field: field, From: from, To: to, Existed: existed,
			FromLines: listed(before[field], from), ToLines: listed(after[field], to),
		})
	}
	return changes
}

// listed puts each item of a list on a line, for a diff. Other values stay as
// they read.
func listed(value ledger.JSON, read string) string {
	var items []ledger.JSON
	if json.Unmarshal(value, &items) != nil {
		return read
	}
	return terminal.JoinItems(items, "\n", false)
}
