package cli

import (
	"bytes"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
)

func sampleCommands() []Command {
	return []Command{
		{Name: "a b", Args: "ID [MORE...]", Flags: []Flag{textFlag("note", ""), listFlag("set", ""), boolFlag("queue", "")}},
		{Name: "bare"},
	}
}

func TestFlagsStandAnywhere(t *testing.T) {
	for typed, want := range map[string]string{
		"a b X --json":                       "--json | X",
		"--json a --text b --note n X Y":     "--json --text --note=n | X Y",
		"a b --set x=1,2 X --set=y --note -": "--set=x=1,2 --set=y --note=- | X",
		"a b --note -5 -":                    "--note=-5 | -",
		"a b --queue X -- --help --json":     "--queue | X --help --json",
	} {
		l := splitLine(sampleCommands(), strings.Fields(typed))
		if got := strings.Join(slices.Concat(l.flags, []string{"|"}, l.args), " "); got != want || l.fault != nil || l.help || l.path != "a b" {
			t.Errorf("%s gave %q, %v", typed, got, l.fault)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for typed, want := range map[string]string{
		"a b X --qeue":              `no flag "--qeue" Did you mean --queue?`,
		"a b X --token=secret":      `no flag "--token" Run`,
		"a c":                       `no command "a c"`,
		"baer":                      "Did you mean bare?",
		"--nope bare":               `no flag "--nope"`,
		"a b":                       "needs ID",
		"bare X":                    `does not take the argument "X"`,
		"a b X --note":              "--note needs a value",
		"a b X --note --queue":      "--note needs a value",
		"a b X --note n --note=too": "--note is given twice",
	} {
		l := splitLine(sampleCommands(), strings.Fields(typed))
		if l.fault == nil || l.fault.Code != ledger.InputInvalid || !strings.Contains(l.fault.Message+" "+l.fault.Hint, want) {
			t.Errorf("%s gave %+v, want %q", typed, l.fault, want)
		}
	}
}

func TestAGuessedCommandLeadsToTheRealOne(t *testing.T) {
	for typed, want := range map[string]string{
		"search x":              "Did you mean jira search?",
		"jira comment ENG-1 hi": "Did you mean jira plan comment?",
		"jira view ENG-1":       "Did you mean jira full?",
		"move ENG-1 Done":       "Did you mean jira plan move?",
	} {
		if l := splitLine(Commands(builtIn()), strings.Fields(typed)); l.fault == nil || !strings.HasPrefix(l.fault.Hint, want) {
			t.Errorf("%s gave %+v, want %q", typed, l.fault, want)
		}
	}
}

func TestHelpStartsWithFiveCommandsThatExist(t *testing.T) {
	if steps := firstSteps(builtIn()); len(steps) != 5 {
		t.Errorf("got %v", steps)
	}
}

func TestHelpIsSeenAnywhere(t *testing.T) {
	for _, typed := range []string{"help a b", "-h a b", "a --help b", "a b X --note --help", "a b --nope --help"} {
		if l := splitLine(sampleCommands(), strings.Fields(typed)); !l.help || l.command == nil {
			t.Errorf("%s gave %+v", typed, l)
		}
	}
}

func TestTheTableIsSound(t *testing.T) {
	seen := map[string]bool{}
	for _, c := range Commands(builtIn()) {
		if seen[c.Name] || c.Summary == "" || c.Run == nil {
			t.Errorf("%s is listed twice, or is incomplete", c.Name)
		}
		seen[c.Name] = true
		for _, f := range slices.Concat(c.Flags, globalFlags()) {
			name := c.Name + " --" + f.Names()[0]
			if seen[name] || f.GetUsage() == "" {
				t.Errorf("%s is declared twice, or has no usage", name)
			}
			seen[name] = true
		}
	}
}

var update = flag.Bool("update", false, "write docs/commands.md")

func TestReference(t *testing.T) {
	const path = "../../../docs/commands.md"
	want := []byte(Reference(builtIn()))
	if *update {
		if err := os.WriteFile(path, want, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s is out of date (%v). Run: go test ./commands/internal/cli -run TestReference -update", path, err)
	}
}

func builtIn() []*connectors.Declaration {
	return app.New(settings.Load(settings.Process{})).Settings.Drivers()
}
