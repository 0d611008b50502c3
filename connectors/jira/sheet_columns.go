package jira

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// The columns that are no field of an input.
const (
	keyColumn       = "key"
	idColumn        = "id"
	updatedColumn   = "updated"
	resolutionField = "resolution"
)

// column is all of a sheet's columns that give one thing.
type column struct {
	// name is the key of an input, or one of the columns above. title is the first heading, as the sheet has it.
	name, title string
	// field has no kind for a column that is not written as a field.
	field meaning
	at    []int
}

// plainTitle makes Fix Version/s, fix_versions and fixVersions one name.
func plainTitle(title string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFC.String(title))
}

// knownTitles gives what each plain title stands for. Jira's own titles are sure. People's shorter ones yield to those,
// and to a custom field that policy lists.
var knownTitles = sync.OnceValues(func() (sure, short map[string]string) {
	sure = map[string]string{
		"issuekey": keyColumn, "workitemkey": keyColumn, "issueid": idColumn, "workitemid": idColumn, updatedColumn: updatedColumn,
		"projectkey": projectField, "spacekey": projectField, "issuetype": issueTypeField, "worktype": issueTypeField,
		ledger.StatusField: ledger.StatusField, resolutionField: resolutionField, sprintField: sprintField,
		"parentkey": parentField, "parentid": parentField, "epiclink": parentField, "customfieldepiclink": parentField,
	}
	create, _ := operationNamed(createName) // it is in the table
	for _, param := range create.Params {
		if _, isField := systemField(param.Name); isField {
			sure[plainTitle(param.Name)] = param.Name
		}
	}
	return sure, map[string]string{
		keyColumn: keyColumn, "issue": keyColumn, "ticket": keyColumn, "title": summaryField, "type": issueTypeField,
		projectField: projectField, "label": "labels", "component": "components", "fixversion": "fixVersions",
		"affectsversion": affectsField, "due": "dueDate", "epic": parentField, "lastupdated": updatedColumn,
	}
})

// countColumns counts the things that a row names, if it can be a sheet's header.
func countColumns(row []string) int {
	sure, short := knownTitles()
	named := map[string]bool{}
	for _, title := range row {
		named[sure[plainTitle(title)]+short[plainTitle(title)]] = true
	}
	if delete(named, ""); !named[keyColumn] && !named[summaryField] {
		return 0
	}
	return len(named)
}

// columnsOf says what each of a sheet's columns gives, and notes those that are ignored.
func columnsOf(sheet connectors.Sheet, fields []rest.Field, allowed []string) (columns []*column, notes []string) {
	sure, short := knownTitles()
	taken := map[string]bool{}
	for _, title := range sheet.Header {
		taken[sure[plainTitle(title)]] = true
	}
	const unknown, unlisted, shared = "Ignored columns", "Ignored columns, whose fields the policy does not list",
		"Ignored columns, which need a field's id as their name, since several fields have theirs"
	ignored := map[string][]string{}
	for i, title := range sheet.Header {
		plain := plainTitle(title)
		c, why := &column{name: sure[plain], title: title}, unknown
		custom := fieldsTitled(title, fields)
		listed := slices.ContainsFunc(custom, func(f rest.Field) bool { return allows(allowed, f.Name, f.ID) })
		if c.name == "" && !listed && !taken[short[plain]] {
			c.name = short[plain]
		}
		switch {
		case c.name != "":
			c.field, _ = systemField(c.name)
		case len(custom) == 0 || slices.Contains([]kind{"", rawKind}, kindOf(custom[0].Schema)):
		case !listed:
			why = unlisted
		case len(custom) > 1:
			why = shared
		default:
			c.field = listedField(custom[0])
			c.name = inputNameOf(custom[0], fields)
		}
		if c.name == "" {
			if label := labelOfColumn(sheet, i); label != "" && !slices.Contains(ignored[why], label) {
				ignored[why] = append(ignored[why], label)
			}
			continue
		}
		at := slices.IndexFunc(columns, func(other *column) bool { return other.name == c.name })
		if at < 0 {
			at, columns = len(columns), append(columns, c)
		}
		columns[at].at = append(columns[at].at, i)
	}
	for _, why := range []string{unknown, unlisted, shared} {
		if titles := ignored[why]; len(titles) > 0 {
			notes = append(notes, why+": "+strings.Join(titles, ", ")+".")
		}
	}
	return columns, notes
}

// labelOfColumn names a column in a note, and is "" for one that holds nothing to lose.
func labelOfColumn(sheet connectors.Sheet, i int) string {
	switch {
	case !slices.ContainsFunc(sheet.Rows, func(row connectors.Row) bool { return row.Cells[i] != "" }):
		return ""
	case sheet.Header[i] == "":
		return fmt.Sprintf("column %d", i+1)
	}
	return fmt.Sprintf("%.60s", sheet.Header[i])
}

// fieldsTitled lists the custom fields that a title can mean: Story Points, Custom field (Story Points), or an id.
func fieldsTitled(title string, fields []rest.Field) (found []rest.Field) {
	plain := plainTitle(title)
	for _, f := range fields {
		name := plainTitle(f.Name)
		if isListable(f.ID) && plain != "" && (plain == name || plain == "customfield"+name || plain == plainTitle(f.ID)) {
			found = append(found, f)
		}
	}
	return found
}

// inputNameOf is a custom field's name or, where an input would take that for something else, its id.
func inputNameOf(field rest.Field, fields []rest.Field) string {
	sure, short := knownTitles()
	if plain := plainTitle(field.Name); sure[plain]+short[plain] != "" || plain == idColumn || yieldsToCustom(plain) ||
		len(fieldsTitled(field.Name, fields)) > 1 {
		return field.ID
	}
	return field.Name
}
