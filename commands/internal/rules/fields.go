package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"github.com/planledger/planledger/ledger"
)

func (c *check) mayWrite(w Write, name string) bool {
	matches := ledger.Names{name}.Match
	switch {
	case slices.ContainsFunc(w.Fields, matches), w.Custom && slices.ContainsFunc(c.listed, matches):
		return true
	case w.Unknown:
		return !c.misspelt(name)
	case !w.Custom:
		return false
	case isCustomID(name):
		// Only the site knows which name goes with which id, so either may be the other's.
		return slices.ContainsFunc(c.listed, func(listed string) bool { return !isCustomID(listed) })
	}
	return slices.ContainsFunc(c.listed, isCustomID) && !c.misspelt(name) && !slices.ContainsFunc(c.fieldsOf(c.Writes), matches)
}

// listings refuses each listed field that no operation could write.
func (c *check) listings() {
	for i, name := range c.listed {
		why := ""
		possible := slices.ContainsFunc(c.Writes, func(w Write) bool {
			if w.Custom && w.Unlistable != nil {
				why = w.Unlistable(name)
				return why == ""
			}
			return w.Custom || w.Unknown
		})
		if c.path = fmt.Sprintf("fields[%d]", i); !possible && why != "" {
			c.refuse("", nil, "%q %s", name, why)
		}
	}
}

func isCustomID(name string) bool { return strings.HasPrefix(strings.ToLower(name), "customfield_") }

// misspelt reports whether a name is a slip or two away from a known field's.
func (c *check) misspelt(name string) bool {
	return slices.ContainsFunc(c.fieldsOf(c.Writes), func(field string) bool {
		slips := smetrics.WagnerFischer(strings.ToLower(name), strings.ToLower(field), 1, 1, 1)
		return slips > 0 && slips <= min(len(field)/3, 2)
	})
}

func (c *check) fieldsOf(writes []Write) []string {
	var fields []string
	for _, w := range writes {
		if fields = append(fields, w.Fields...); w.Custom {
			fields = append(fields, c.listed...)
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}
