package cli

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// phrase is a write as words give it: OPERATION [KEY] [VALUE...] [name=value...].
type phrase struct {
	op  ledger.Operation
	key string
	// lacksKey says that the next word would be the key, and free names the inputs that further bare words would give.
	lacksKey    bool
	free        []string
	assignments []input.Assignment
}

// verbsOf lists the driver's verbs whose operations it has.
func verbsOf(d *connectors.Declaration) []connectors.Verb {
	return slices.DeleteFunc(slices.Clone(d.WritePlan.Verbs), func(v connectors.Verb) bool {
		return !slices.ContainsFunc(d.Operations, func(op ledger.Operation) bool { return op.Name == v.Operation })
	})
}

// leadingOperation finds the operation that the words open with, and gives back the other words.
func leadingOperation(d *connectors.Declaration, words []string) (ledger.Operation, []string, error) {
	// "sprint close" would otherwise move an issue called close.
	if len(words) > 1 {
		if op, err := app.OperationOf(d, words[0]+"."+words[1]); err == nil {
			return op, words[2:], nil
		}
	}
	op, err := operationCalled(d, words[0])
	return op, words[1:], err
}

// operationCalled finds an operation by its name or its verb.
func operationCalled(d *connectors.Declaration, word string) (ledger.Operation, error) {
	var words []string
	for _, v := range verbsOf(d) {
		if v.Word != "" && strings.EqualFold(v.Word, word) {
			word = v.Operation
		}
		words = append(words, v.Word)
	}
	op, err := app.OperationOf(d, word)
	if err != nil && slices.Contains([]string{".csv", ".tsv", ".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(word))) {
		return op, ledger.AsError(err).WithHint("To plan the writes in a file, run `planledger plan FILE`.")
	}
	if meant := nearest(word, words); err != nil && meant != "" {
		return op, ledger.AsError(err).WithHint("Did you mean %s? %s", meant, ledger.AsError(err).Hint)
	}
	return op, err
}

// bareInputs names the inputs that bare words give, in order.
func bareInputs(d *connectors.Declaration, op ledger.Operation) (names []string) {
	for _, v := range d.WritePlan.Verbs {
		if v.Operation == op.Name && v.Values != nil {
			return slices.Clone(v.Values)
		}
	}
	for _, p := range op.Params {
		if p.Required {
			names = append(names, p.Name)
		}
	}
	return names
}

// usageOf is an operation's phrase, such as "move KEY STATUS".
func usageOf(d *connectors.Declaration, word string, op ledger.Operation) string {
	words := []string{word}
	if op.Keyed {
		words = append(words, "KEY")
	}
	for _, name := range bareInputs(d, op) {
		words = append(words, strings.ToUpper(wordStart.ReplaceAllString(name, "$1-$2")))
	}
	return strings.Join(words, " ")
}

// readPhrase takes the words after the operation. keyed says that a flag has given the key, or a query in its place,
// and flagged is what flags have assigned.
func readPhrase(d *connectors.Declaration, op ledger.Operation, words []string, keyed bool, flagged []input.Assignment) (phrase, error) {
	p := phrase{op: op, lacksKey: op.Keyed && !keyed, free: bareInputs(d, op)}
	// Only the last place takes free text.
	text := ""
	if len(p.free) > 0 {
		text = p.free[len(p.free)-1]
	}
	// A pasted URL can hold an equals sign.
	if p.lacksKey && len(words) > 0 && (!strings.Contains(words[0], "=") || strings.Contains(words[0], "://") && !p.declares(words[0])) {
		p.key, p.lacksKey, words = words[0], false, words[1:]
	}
	p.free = slices.DeleteFunc(p.free, func(name string) bool {
		return slices.ContainsFunc(flagged, func(a input.Assignment) bool { return a.Name == name }) ||
			slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, name+"=") })
	})
	// Words with no equals sign need their places first.
	spare := len(p.free)
	for _, word := range words {
		if !strings.Contains(word, "=") {
			spare--
		}
	}
	for _, word := range words {
		a, err := input.ParseAssignment(word)
		switch {
		case err == nil && (spare <= 0 || p.free[0] != text || p.declares(word) || !readsAsText(a)):
		case len(p.free) == 0:
			return p, noPlaceFor(d, op, word)
		default:
			if strings.Contains(word, "=") {
				spare--
			}
			a, p.free = input.Assignment{Name: p.free[0], Value: word}, p.free[1:]
		}
		p.assignments = append(p.assignments, a)
	}
	return p, nil
}

func noPlaceFor(d *connectors.Declaration, op ledger.Operation, word string) error {
	several := ""
	if op.Keyed && d.WritePlan.Query != "" {
		several = " For several keys, give --" + d.WritePlan.Query + " in place of KEY."
	}
	return ledger.Errorf(ledger.InputInvalid, "%s has no place for the word %.80q", op.Name, word).
		WithHint("Write `%s`, and any other input as name=value. Put quotes around a value that holds spaces.%s",
			usageOf(d, op.Name, op), several)
}

// declares reports whether a word assigns to one of the operation's own inputs.
func (p phrase) declares(word string) bool {
	name, _, assigns := strings.Cut(word, "=")
	name, _, _ = strings.Cut(name, ".")
	return assigns && slices.ContainsFunc(p.op.Params, func(param ledger.Param) bool { return strings.EqualFold(param.Name, name) })
}

// readsAsText tells a sentence or a URL that holds an equals sign from an assignment to a mistyped name.
func readsAsText(a input.Assignment) bool {
	return strings.ContainsFunc(a.Name+a.Value, unicode.IsSpace) || strings.ContainsAny(a.Name, "/?`")
}

// verbHelp lists the verbs, as Markdown.
func verbHelp(d *connectors.Declaration) string {
	var usages []string
	for _, v := range verbsOf(d) {
		op, _ := app.OperationOf(d, v.Operation) // verbsOf has found it
		usages = append(usages, "`"+usageOf(d, cmp.Or(v.Word, op.Name), op)+"`")
	}
	if len(usages) == 0 {
		return ""
	}
	return " Common operations have short names: " + strings.Join(usages, ", ") + "."
}
