// Package cli is the command line: it turns arguments into a call of package
// app, and its answer into text or JSON. A command is one file here, and one
// line in table.go. Those that read or plan on a remote come from its driver's declaration.
package cli

import (
	"math"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/planledger/planledger/ledger"
)

// Command is one thing that the program does. Its help, its section of the
// reference and the count of its arguments all come from this.
type Command struct {
	// Name is the whole path, such as "jira write-plan".
	Name string
	// Args names the arguments, such as "ID", "ID...", "[KEY]" or "[-- COMMAND...]".
	Args    string
	Summary string
	// Doc is paragraphs of Markdown, each on one line.
	Doc      string
	Examples []string
	Flags    []Flag
	// Operations are those whose inputs the help lists.
	Operations []ledger.Operation
	// Plans, if set, finds the operation that one or more words open with, named in full or for short.
	Plans  func(words ...string) (ledger.Operation, bool)
	Hidden bool
	// OwnsStdout is for a command whose stdout is not its result, such as a
	// server on stdio. Its errors go to stderr, as text.
	OwnsStdout bool
	Run        func(*Call) error
}

// arity is how few and how many arguments the command takes.
func (c Command) arity() (least, most int) {
	optional := false
	for word := range strings.FieldsSeq(c.Args) {
		optional = optional || strings.HasPrefix(word, "[")
		switch {
		case strings.Contains(word, "..."):
			most = math.MaxInt32
		case word != "[--":
			most++
		}
		if !optional {
			least++
		}
	}
	return least, most
}

// Flag is a flag that can describe itself. In its usage, a word in backquotes
// names the value.
type Flag = urfave.DocGenerationFlag

func boolFlag(name, usage string) Flag { return &urfave.BoolFlag{Name: name, Usage: usage} }

func textFlag(name, usage string) Flag { return &urfave.StringFlag{Name: name, Usage: usage} }

func intFlag(name string, value int, usage string) Flag {
	return &urfave.IntFlag{Name: name, Value: value, Usage: usage, Base: 10}
}

// listFlag may be repeated. Its values keep their commas and spaces.
func listFlag(name, usage string) Flag {
	return &urfave.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true}
}

func repeats(f Flag) bool {
	_, ok := f.(*urfave.StringSliceFlag)
	return ok
}

func globalFlags() []Flag {
	return []Flag{
		boolFlag("json", "print JSON, which is the default when stdout is not a terminal"),
		boolFlag("text", "print text, even when stdout is not a terminal"),
		boolFlag("help", "show help, and run nothing"),
	}
}
