package jira

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/planledger/planledger/connectors/jira/internal/cells"
	"github.com/planledger/planledger/connectors/jira/internal/markup"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/internal/spreadsheet"
	"github.com/planledger/planledger/ledger"
)

// clearWord in a cell clears the field, as it does on the command line.
const clearWord = "null"

// cells gives a column's different cells that are not empty, as the file has them. The column may be nil.
func (r *row) cells(c *column) (found []string) {
	if c == nil {
		return nil
	}
	for _, i := range c.at {
		if cell := r.Cells[i]; cell != "" && !slices.Contains(found, cell) {
			found = append(found, cell)
		}
	}
	return found
}

// texts is [row.cells] without the apostrophes that keep a spreadsheet from running them.
func (r *row) texts(c *column) []string {
	found := r.cells(c)
	for i, cell := range found {
		found[i] = strings.TrimSpace(spreadsheet.Text(cell))
		// A Mac may save an accent apart from its letter, and such a name matches none of Jira's.
		if k := c.field.Kind; k != lineKind && k != richKind && k != labelKind {
			found[i] = norm.NFC.String(found[i])
		}
	}
	return found
}

// one is the text of a column that takes one value, or "".
func (r *row) one(name string) string {
	c := r.sheet.column(name)
	return r.only(c, r.texts(c))
}

func (r *row) only(c *column, texts []string) string {
	if len(texts) == 1 {
		return texts[0]
	}
	if len(texts) > 1 && !slices.ContainsFunc(r.Problems, func(p ledger.Problem) bool { return p.Field == c.title }) {
		r.refuse(c.title, "takes one value, and its columns have both %.60q and %.60q", texts[0], texts[1])
	}
	return ""
}

func (r *row) refuseCell(c *column, cell, fault string) { r.refuse(c.title, "%.80q %s", cell, fault) }

// valueOf is the input that a column asks for, or nil if it changes nothing.
func (r *row) valueOf(c *column) ledger.JSON {
	raw, texts := r.cells(c), r.texts(c)
	// An export that guards no formula may start a cell with an apostrophe of its own.
	if len(raw) == 0 || len(raw) == 1 && !c.field.List && (r.holds(c, raw[0]) || r.holds(c, texts[0])) {
		return nil
	}
	if at := slices.IndexFunc(raw, cells.IsError); at >= 0 {
		r.refuseCell(c, raw[at], "is a spreadsheet's error")
		return nil
	}
	switch {
	case len(texts) == 1 && slices.Contains([]string{"-", "–", "—", "n/a"}, strings.ToLower(texts[0])) && !r.holds(c, texts[0]):
		r.refuseCell(c, texts[0], "could mean no change or no value: leave the cell empty, or write "+clearWord)
		return nil
	case len(texts) == 1 && (texts[0] == clearWord || c.name == assigneeField && strings.EqualFold(texts[0], "unassigned")):
		if r.issue != nil && len(r.current(c)) == 0 {
			return nil
		}
		return null()
	case c.field.List:
		return r.listOf(c, texts)
	case c.name == parentField:
		return r.parentOf(c, texts)
	}
	text := r.only(c, texts)
	if text == "" {
		return nil
	}
	typed, err := r.spelled(c, text)
	if err != nil {
		r.refuseCell(c, text, err.Error())
	}
	if err != nil || r.holds(c, typed) {
		return nil
	}
	return quoted(typed)
}

// spelled writes a cell as an input takes it.
func (r *row) spelled(c *column, text string) (string, error) {
	switch c.field.Kind {
	case numberKind:
		return cells.Number(text, r.sheet.Separator)
	case cascadeKind:
		return strings.Replace(text, " -> ", cascadeMark, 1), nil
	case dateKind:
		m, err := r.sheet.calendar(nil).Read(text)
		return m.Format(time.DateOnly), err
	case timeKind:
		m, err := r.sheet.calendar(nil).Read(text)
		if err == nil && !m.Zoned && r.sheet.zone == nil {
			err = errors.New("needs its zone, as in 2026-01-31T09:00+01:00, since the account's is not known")
		}
		// An export drops the seconds.
		if now := r.current(c); len(now) == 1 && m.Covers(parseTime(unquoted(now[0]))) {
			return unquoted(now[0]), err
		}
		return m.UTC().Format(time.RFC3339), err
	case workKind:
		return workIn(text, r.current(c))
	default:
		return text, nil
	}
}

// leastSeconds is the smallest bare number that is taken for an export's seconds, and not for someone's hours or minutes.
const leastSeconds = 900

func workIn(text string, now []ledger.JSON) (string, error) {
	seconds, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return text, nil
	}
	typed := estimateText(seconds)
	if seconds == 0 || seconds%60 == 0 && seconds >= leastSeconds || seconds >= 60 && len(now) == 1 && unquoted(now[0]) == typed {
		return typed, nil
	}
	return "", errors.New("needs a unit, as in 90m or 4h")
}

// current lists the readable items that the issue has in a column's field.
func (r *row) current(c *column) []ledger.JSON {
	if r.issue == nil {
		return nil
	}
	value := r.sheet.values.current(c.field, r.issue)
	switch epic := r.issue.Fields.Raw[r.sheet.epicID]; {
	case c.field.List:
		return itemsOf(value)
	case !isNull(value):
		return []ledger.JSON{value}
	case c.name == parentField && !isNull(epic):
		return []ledger.JSON{epic}
	}
	return nil
}

// holds reports whether the issue's field has a value that a text names.
func (r *row) holds(c *column, text string) bool {
	if r.issue == nil {
		return false
	}
	var parent rest.Issue
	switch {
	case c.field.Kind == richKind:
		return r.hasText(c, text)
	case c.name == parentField && ledger.Unmarshal(r.issue.Fields.Raw[parentField], &parent) == nil && parent.Key != "":
		return strings.EqualFold(text, parent.Key) || text == string(parent.ID) || text == parent.Fields.Summary
	}
	return slices.ContainsFunc(r.current(c), func(item ledger.JSON) bool { return isCalled(c.field.Kind, item, text) })
}

func isCalled(k kind, item ledger.JSON, text string) bool {
	var named meaning
	switch {
	case k == lineKind || k == labelKind:
		return strings.TrimSpace(typedOf(item)) == text
	case item[0] == '{' && ledger.Unmarshal(item, &named) == nil && strings.EqualFold(named.Name, text):
		return true
	}
	return strings.EqualFold(strings.TrimSpace(typedOf(item)), text)
}

// hasText reports whether a cell is the issue's rich text, as our reads give it or as Jira exports it, even cut short.
func (r *row) hasText(c *column, cell string) bool {
	stored := r.issue.Fields.Raw[c.field.ID]
	forms := []string{unquoted(r.sheet.values.readable(stored)), unquoted(stored)}
	if r.sheet.connector.client.Cloud() {
		wiki, _ := markup.ToWiki(forms[0], nil) // Jira's own wiki markup settles what this cannot
		forms = append(forms, wiki)
	}
	if r.exported != nil {
		forms = append(forms, unquoted(r.exported.Fields.Raw[c.field.ID]))
	}
	tidy := func(text string) string { return strings.TrimSpace(markup.CanonicalWiki(text)) }
	return slices.ContainsFunc(forms, func(form string) bool {
		return form != "" && (tidy(form) == tidy(cell) || tidy(spreadsheet.Cell(form)) == tidy(cell))
	})
}

// listOf takes the cells for the whole list. It asks only for the difference, which leaves alone the items that could
// not be set today, such as an archived version.
func (r *row) listOf(c *column, texts []string) ledger.JSON {
	now := r.current(c)
	var items []string
	for _, text := range texts {
		items = append(items, r.split(c, text)...)
	}
	if slices.Contains(items, clearWord) && !r.holds(c, clearWord) {
		r.refuseCell(c, clearWord, "clears the list, so it cannot go with other items")
		return nil
	}
	edit := struct {
		Add    []string `json:"add,omitempty"`
		Remove []string `json:"remove,omitempty"`
	}{Add: slices.DeleteFunc(slices.Clone(items), func(item string) bool { return r.holds(c, item) })}
	for _, had := range now {
		if !slices.ContainsFunc(items, func(item string) bool { return isCalled(c.field.Kind, had, item) }) {
			edit.Remove = append(edit.Remove, typedOf(had))
		}
	}
	switch {
	case len(items) == 0 || len(edit.Add)+len(edit.Remove) == 0:
		return nil
	// A person can be named in ways that only Jira can compare.
	case r.issue == nil || c.field.Kind != labelKind && c.field.Kind != choiceKind:
		return ledger.MustJSON(items)
	}
	return ledger.MustJSON(edit)
}

// split gives the items in one cell. Where a column is repeated, each cell is one item, unless it holds labels.
func (r *row) split(c *column, text string) (items []string) {
	labels := c.field.Kind == labelKind
	if r.holds(c, text) || len(c.at) > 1 && !labels {
		return []string{text}
	}
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;\n", r) || labels && unicode.IsSpace(r) }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// parentOf takes whichever of the columns was changed: an export has the parent's id, its key, and an Epic Link.
func (r *row) parentOf(c *column, texts []string) ledger.JSON {
	if r.parent != nil {
		return quoted(r.parent.target())
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return r.holds(c, text) })
	if keys := slices.DeleteFunc(slices.Clone(texts), rest.IsID); len(keys) > 0 {
		texts = keys
	}
	switch text := r.only(c, texts); text {
	case "":
		return nil
	case clearWord:
		return null()
	default:
		return quoted(text)
	}
}
