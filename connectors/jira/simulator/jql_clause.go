package simulator

import (
	"slices"
	"strings"
	"unicode"
)

// compile turns one clause into a predicate. As in Jira, a negative operator never matches an empty field.
func (c *call) compile(name, operator string, operands []operand) (predicate, error) {
	if strings.HasPrefix(strings.ToLower(name), "issue.property[") {
		return func(hit) bool { return false }, nil // no app indexes properties
	}
	t, err := c.term(name)
	if err != nil {
		return nil, err
	}
	empty := func(h hit) bool { return len(t.values(h)) == 0 }
	var parts []predicate
	for _, o := range operands {
		part := empty
		if unresolved := strings.EqualFold(name, "resolution") && strings.EqualFold(o.text, "unresolved"); !o.empty && !unresolved {
			if part, err = t.compile(name, operator, o); err != nil {
				return nil, err
			}
		}
		parts = append(parts, part)
	}
	if operator[0] == '!' || strings.Contains(operator, "not") {
		return not(anyOf(append(parts, empty))), nil
	}
	return anyOf(parts), nil
}

// compile gives the positive form of an operator, for one operand.
func (t term) compile(name, operator string, o operand) (predicate, error) {
	contains, compares := strings.HasSuffix(operator, "~"), operator[0] == '<' || operator[0] == '>'
	switch {
	case contains && t.text:
		wanted := words(o.text)
		return func(h hit) bool { return hasWords(words(strings.Join(t.values(h), " ")), wanted) }, nil
	case t.place != nil && !contains && (compares || t.resolve == nil):
		bound, err := t.place(o)
		return func(h hit) bool {
			r := t.rank(h)
			return !r.empty && (t.byText || r.text == bound.text) && satisfies(operator, r.compare(bound))
		}, err
	case t.resolve != nil && !contains && !compares:
		wanted, err := t.resolve(o)
		return func(h hit) bool {
			return slices.ContainsFunc(t.values(h), func(value string) bool {
				return slices.ContainsFunc(wanted, func(w string) bool { return strings.EqualFold(w, value) })
			})
		}, err
	}
	return nil, badRequest("The operator '" + operator + "' is not supported by the '" + name + "' field.")
}

func satisfies(operator string, sign int) bool {
	switch operator {
	case "<":
		return sign < 0
	case "<=":
		return sign <= 0
	case ">":
		return sign > 0
	case ">=":
		return sign >= 0
	}
	return sign == 0
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '*' })
}

// hasWords reports whether every wanted word is there, in any order. A word that ends in * is a prefix.
func hasWords(have, wanted []string) bool {
	for _, word := range wanted {
		prefix, wild := strings.CutSuffix(word, "*")
		if !slices.ContainsFunc(have, func(h string) bool { return strings.Trim(h, "*") == word || wild && strings.HasPrefix(h, prefix) }) {
			return false
		}
	}
	return len(wanted) > 0
}
