package jira

import (
	"maps"
	"slices"
	"strings"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// A field of an unknown type is written as the user gave it, and Jira reads it back in a shape of its own: mostly with
// more members, or as an object where an id was sent.

func membersOf(value ledger.JSON) map[string]ledger.JSON {
	var members map[string]ledger.JSON
	if ledger.Unmarshal(value, &members) != nil {
		return nil
	}
	return members
}

// rawIn is a value in one spelling, without the links and icons that say nothing of it.
func rawIn(value ledger.JSON) ledger.JSON {
	if members := membersOf(value); members != nil {
		maps.DeleteFunc(members, func(name string, _ ledger.JSON) bool {
			return slices.Contains([]string{"self", "_links", "iconUrl", "avatarUrl", "avatarUrls"}, name)
		})
		for name, member := range members {
			members[name] = rawIn(member)
		}
		value = ledger.MustJSON(members)
	} else if items := itemsOf(value); items != nil {
		for i, item := range items {
			items[i] = rawIn(item)
		}
		value = ledger.MustJSON(items)
	}
	if canonical, err := input.Canonical(value); err == nil {
		return canonical
	}
	return value
}

func isScalar(value ledger.JSON) bool { return !isNull(value) && value[0] != '{' && value[0] != '[' }

func isEmpty(value ledger.JSON) bool {
	return isNull(value) || slices.Contains([]string{`""`, "[]", "{}"}, string(value))
}

// rawHolds reports whether what Jira has includes all that was sent.
func rawHolds(sent, has ledger.JSON) bool {
	switch members := membersOf(has); {
	case isEmpty(sent) || isEmpty(has):
		return isEmpty(sent) && isEmpty(has)
	case sent[0] == '[':
		wanted, items := itemsOf(sent), itemsOf(has)
		return len(wanted) == len(items) && !slices.ContainsFunc(wanted, func(one ledger.JSON) bool {
			return !slices.ContainsFunc(items, func(item ledger.JSON) bool { return rawHolds(one, item) })
		})
	case sent[0] == '{':
		for name, member := range membersOf(rawIn(sent)) {
			if !rawHolds(member, members[name]) {
				return false
			}
		}
		return members != nil
	case members != nil:
		return slices.ContainsFunc([]string{"id", "key", "value", "name"}, func(name string) bool { return rawHolds(sent, members[name]) })
	case sent[0] != '"' && has[0] != '"' && strings.ContainsAny(string(has), ".eE"):
		return string(number(string(sent))) == string(number(string(has)))
	}
	return typedOf(sent) == typedOf(has)
}

// rawLike gives a value that was read in the shape of one that Jira took: its id, where a bare id was sent.
func rawLike(sent, read ledger.JSON) ledger.JSON {
	if id := membersOf(read)["id"]; isScalar(sent) && isScalar(id) {
		if sent[0] == '"' {
			return quoted(typedOf(id))
		}
		return id
	}
	if like, items := itemsOf(sent), itemsOf(read); len(like) > 0 && items != nil {
		for i, item := range items {
			items[i] = rawLike(like[0], item)
		}
		return ledger.MustJSON(items)
	}
	return read
}
