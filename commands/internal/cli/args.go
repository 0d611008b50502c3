package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"github.com/planledger/planledger/ledger"
)

// line is a command line taken apart. The flag parser stops at the first
// argument, so flags are gathered here from wherever they stand.
type line struct {
	// path is the command's name or, if command is nil, a group's or "".
	path    string
	command *Command
	flags   []string
	args    []string
	help    bool
	// fault is the first mistake. Reading goes on past it, for --help and --json.
	fault *ledger.Error
}

func (l *line) fail(format string, args ...any) *ledger.Error {
	err := ledger.Errorf(ledger.InputInvalid, format, args...).
		WithHint("Run `%s --help`.", strings.TrimSpace("planledger "+l.path))
	if l.fault == nil {
		l.fault = err
	}
	return err
}

func splitLine(commands []Command, words []string) *line {
	l := &line{}
	var tail []string
	if end := slices.Index(words, "--"); end >= 0 {
		words, tail = words[:end], words[end+1:]
	}
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		asks := word == "--help" || word == "-help" || word == "-h"
		l.help = l.help || asks
		return asks
	})
	switch {
	case len(words) > 0 && words[0] == "help":
		l.help, words = true, words[1:]
	case len(words) > 0 && words[0] == "--version":
		words[0] = "version"
	}
	l.readFlags(l.readPath(commands, words))
	l.args = append(l.args, tail...)
	if l.command != nil {
		l.checkArity()
	}
	return l
}

// readPath finds the command, and gives back the other words.
func (l *line) readPath(commands []Command, words []string) (rest []string) {
	for i, word := range words {
		if isFlag(word) {
			rest = append(rest, word)
			continue
		}
		choices := children(commands, l.path)
		if !slices.Contains(choices, word) {
			// Behind a flag that is not global, this may be that flag's value.
			if l.command == nil && !slices.ContainsFunc(rest, func(w string) bool { return findFlag(globalFlags(), w) == nil }) {
				l.unknown("command", strings.TrimSpace(l.path+" "+word),
					cmp.Or(elsewhere(commands, l.path, word), nearest(word, choices)))
			}
			return append(rest, words[i:]...)
		}
		l.path, l.command = strings.TrimSpace(l.path+" "+word), nil
		if at := slices.IndexFunc(commands, func(c Command) bool { return c.Name == l.path }); at >= 0 {
			l.command = &commands[at]
		}
	}
	return rest
}

// elsewhere finds what a word that is no command here may mean: a command of a group, as in "search" for
// "jira search", or an operation, as in "jira comment" for "jira plan comment". It gives "" if there is none.
func elsewhere(commands []Command, path, word string) string {
	var meant []string
	for _, c := range commands {
		group, name, _ := strings.Cut(c.Name, " ")
		switch {
		case path == "" && name == word:
			meant = append(meant, c.Name)
		case name == "full" && path == group && slices.Contains([]string{"view", "show", "get", "issue"}, word):
			meant = append(meant, c.Name)
		case name == "plan" && (path == "" || path == group) && c.Plans != nil:
			if _, found := c.Plans(word); found {
				meant = append(meant, c.Name+" "+word)
			}
		}
	}
	return strings.Join(meant, " or ")
}

// children lists the words that can follow a path.
func children(commands []Command, path string) []string {
	var words []string
	for _, c := range commands {
		if rest, ok := strings.CutPrefix(c.Name, strings.TrimLeft(path+" ", " ")); ok {
			if word, _, _ := strings.Cut(rest, " "); !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
	}
	return words
}

func (l *line) known() []Flag {
	if l.command == nil {
		return globalFlags()
	}
	return slices.Concat(l.command.Flags, globalFlags())
}

func (l *line) readFlags(words []string) {
	known := l.known()
	seen := map[Flag]bool{}
	for i := 0; i < len(words); i++ {
		word := words[i]
		if !isFlag(word) {
			l.args = append(l.args, word)
			continue
		}
		typed, _, joined := strings.Cut(word, "=")
		flag := findFlag(known, word)
		switch {
		case flag == nil:
			var names []string
			for _, f := range known {
				names = append(names, "--"+f.Names()[0])
			}
			l.unknown("flag", typed, cmp.Or(l.asInput(typed), nearest(typed, names)))
			continue
		case joined || !flag.TakesValue():
		// "--reason --queue" lacks a value, and must not lose a flag as well.
		case i+1 == len(words) || (strings.HasPrefix(words[i+1], "--") && findFlag(known, words[i+1]) != nil):
			_ = l.fail("%s needs a value", typed)
			continue
		default:
			i++
			word += "=" + words[i]
		}
		if seen[flag] && flag.TakesValue() && !repeats(flag) {
			_ = l.fail("%s is given twice", typed)
		}
		seen[flag] = true
		l.flags = append(l.flags, word)
	}
}

// asInput gives NAME=VALUE for a flag that has the name of an input of the line's operation, and else "".
func (l *line) asInput(flag string) string {
	op, _ := l.operation()
	for _, p := range op.Params {
		if strings.EqualFold(p.Name, strings.ReplaceAll(flag, "-", "")) {
			return p.Name + "=VALUE"
		}
	}
	return ""
}

// operation is the one that the arguments read so far name, if the command plans operations.
func (l *line) operation() (ledger.Operation, bool) {
	if l.command == nil || l.command.Plans == nil || len(l.args) == 0 {
		return ledger.Operation{}, false
	}
	return l.command.Plans(l.args...)
}

// helpTopic is the line's command, with no operation but the one that the line names.
func (l *line) helpTopic() Command {
	c := *l.command
	if op, found := l.operation(); found {
		c.Operations = []ledger.Operation{op}
	}
	return c
}

func (l *line) unknown(kind, typed, meant string) {
	if err := l.fail("there is no %s %q", kind, typed); meant != "" {
		err.Hint = "Did you mean " + meant + "? " + err.Hint
	}
}

func (l *line) checkArity() {
	switch least, most := l.command.arity(); {
	case len(l.args) < least:
		_ = l.fail("%s needs %s", l.path, l.command.Args)
	case len(l.args) > most:
		err := l.fail("%s does not take the argument %q", l.path, l.args[most])
		err.Hint = "Put quotes around a value that holds spaces. " + err.Hint
	}
}

const strippedQuotesHint = "A shell may have stripped the quotes, as PowerShell does. " +
	"Use --set name=value, as in --set text=hello, or --input-file FILE."

// has reports whether a switch was given and not turned off.
func (l *line) has(name string) bool {
	return slices.ContainsFunc(l.flags, func(f string) bool {
		return strings.TrimSuffix(strings.TrimLeft(f, "-"), "=true") == name
	})
}

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

func findFlag(flags []Flag, word string) Flag {
	name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(word, "-"), "-"), "=")
	for _, f := range flags {
		if slices.Contains(f.Names(), name) {
			return f
		}
	}
	return nil
}

// nearest is the choice that typed is a slip for, or "".
func nearest(typed string, choices []string) string {
	best, least := "", 3
	for _, choice := range choices {
		if d := smetrics.WagnerFischer(strings.ToLower(typed), choice, 1, 1, 1); d < least {
			best, least = choice, d
		}
	}
	return best
}
