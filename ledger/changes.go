package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Change is one field that differs from what was expected.
type Change struct {
	Field    string `json:"field"`
	Expected JSON   `json:"expected"`
	Found    JSON   `json:"found"`
	// By is who changed it, where the remote says.
	By string `json:"by,omitempty"`
}

// Edit is one change to a field, as the remote's history tells it.
type Edit struct {
	Field string `json:"field"`
	// By is the author's name, and Account their id. Both are empty where the remote does not say.
	By      string    `json:"by,omitempty"`
	Account string    `json:"account,omitempty"`
	At      time.Time `json:"at"`
	// Value is what the author saved.
	Value JSON `json:"value,omitempty"`

	// App is true when the author is an app, and not a person.
	App bool `json:"-"`
	// Plan is the marker that the change carries, if any.
	Plan ID `json:"-"`
	// Adds is a preview's name for what the change added, such as "comment", where that is not Field.
	Adds string `json:"-"`
}

// Differences lists the fields of want that got does not match.
func Differences(want, got Values) []Change {
	var changes []Change
	for _, field := range fieldsOf(want, nil) {
		if !sameJSON(want[field], got[field]) {
			changes = append(changes, Change{Field: field, Expected: orNull(want[field]), Found: orNull(got[field])})
		}
	}
	return changes
}

func fieldsOf(a, b Values) []string {
	if len(a)+len(b) == 0 {
		return nil
	}
	fields := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(fields)
	return slices.Compact(fields)
}

// DescribeChanges names each change in a short phrase.
func DescribeChanges(changes []Change) string {
	phrases := make([]string, len(changes))
	for i, c := range changes {
		phrases[i] = fmt.Sprintf("%s is %s, not %s", c.Field, shortened(c.Found), shortened(c.Expected))
		if isTextHash(c.Found) || isTextHash(c.Expected) {
			phrases[i] = c.Field + " has other text"
		}
		if c.By != "" {
			phrases[i] += " (changed by " + c.By + ")"
		}
	}
	return strings.Join(phrases, "; ")
}

// DescribeEdits says in a short phrase who made each edit.
func DescribeEdits(edits []Edit) string {
	phrases := make([]string, len(edits))
	for i, e := range edits {
		if phrases[i] = cmp.Or(e.By, "someone") + " changed " + e.Field; !isTextHash(e.Value) {
			phrases[i] += " to " + shortened(orNull(e.Value))
		}
	}
	return strings.Join(phrases, "; ")
}

func shortened(v JSON) string {
	var named struct {
		Name string `json:"name"`
	}
	if Unmarshal(v, &named) == nil && named.Name != "" {
		v = MustJSON(named.Name)
	}
	if text := []rune(string(v)); len(text) > 60 {
		return string(text[:60]) + "…"
	}
	return string(v)
}
