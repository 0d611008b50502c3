package input

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planledger/planledger/ledger"
)

// maxChoices bounds the choices in a refusal: a project can have thousands of versions.
const maxChoices = 50

// Match finds the one choice that has the typed name: exactly, or else ignoring
// case. names gives a choice's label first, and then any ids or aliases.
func Match[T any](field, typed string, choices []T, names func(T) []string) (T, *ledger.Problem) {
	matching := func(equal func(string) bool) []T {
		return slices.DeleteFunc(slices.Clone(choices), func(c T) bool { return !slices.ContainsFunc(names(c), equal) })
	}
	found := matching(func(name string) bool { return name == typed })
	if len(found) == 0 {
		found = matching(func(name string) bool { return strings.EqualFold(name, typed) })
	}
	if len(found) == 1 {
		return found[0], nil
	}

	problem := &ledger.Problem{Code: ledger.InputInvalid, Field: field}
	if len(found) == 0 {
		problem.Message = fmt.Sprintf("%q matches nothing", typed)
		problem.Choices = labels(typed, choices, names)
	} else {
		problem.Message = fmt.Sprintf("%q matches %d choices", typed, len(found))
		for _, c := range found {
			problem.Choices = append(problem.Choices, fullLabel(names(c)))
		}
	}
	if total := len(problem.Choices); total > maxChoices {
		problem.Message += fmt.Sprintf("; %d of %d choices are shown", maxChoices, total)
		problem.Choices = problem.Choices[:maxChoices]
	}
	var none T
	return none, problem
}

// MatchName is [Match] for choices that are only names.
func MatchName(field, typed string, names []string) (string, *ledger.Problem) {
	return Match(field, typed, names, func(name string) []string { return []string{name} })
}

// labels puts those that contain the typed name first, so that a cut list keeps them.
func labels[T any](typed string, choices []T, names func(T) []string) []string {
	var near, far []string
	typed = strings.ToLower(typed)
	var named [][]string
	uses := map[string]int{}
	for _, c := range choices {
		if all := names(c); len(all) > 0 {
			named = append(named, all)
			uses[all[0]]++
		}
	}
	for _, all := range named {
		label := all[0]
		if uses[label] > 1 {
			label = fullLabel(all)
		}
		if strings.Contains(strings.ToLower(all[0]), typed) {
			near = append(near, label)
		} else {
			far = append(far, label)
		}
	}
	return append(near, far...)
}

// fullLabel adds the ids that tell apart choices of one name.
func fullLabel(names []string) string {
	ids := slices.DeleteFunc(slices.Clone(names[1:]), func(id string) bool { return id == "" })
	if len(ids) == 0 {
		return names[0]
	}
	return names[0] + " (" + strings.Join(ids, ", ") + ")"
}
