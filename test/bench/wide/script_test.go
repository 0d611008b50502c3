package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryCommandIsTimed(t *testing.T) {
	// These need a keychain.
	leftOut := []string{"auth login", "auth logout"}
	// The benchmarks scale, mcp and writes time these.
	elsewhere := []string{"status", "audit export", "mcp", "host"}

	reference, err := os.ReadFile("../../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	// The reference leaves out the two hidden commands.
	commands := []string{"host", "complete"}
	for _, section := range strings.Split(string(reference), "\n### planledger ")[1:] {
		name, _, _ := strings.Cut(section, "\n")
		commands = append(commands, name)
	}
	if !slices.Contains(commands, "apply") {
		t.Fatalf("the reference has only %v", commands)
	}
	timed := slices.Concat(leftOut, elsewhere)
	for _, c := range script() {
		longest := ""
		for _, command := range commands {
			if !c.untimed && strings.HasPrefix(c.line+" ", command+" ") {
				longest = max(longest, command)
			}
		}
		timed = append(timed, longest)
	}
	for _, command := range commands {
		if !slices.Contains(timed, command) {
			t.Errorf("no benchmark times `%s`", command)
		}
	}
}

func TestEveryOperationAndToolIsTimed(t *testing.T) {
	var timed strings.Builder
	for _, c := range script() {
		if !c.untimed {
			timed.WriteString(c.title() + "\n")
		}
	}
	for _, kind := range []struct{ page, name, row string }{
		{"commands.md", `(?m)^### ([a-z]+\.[a-z]+)$`, "`apply` of `%s`"},
		{"mcp.md", "`((?:jira|ledger)_[a-z_]+)`", "`MCP %s`"},
	} {
		page, err := os.ReadFile("../../../docs/" + kind.page)
		names := regexp.MustCompile(kind.name).FindAllSubmatch(page, -1)
		if len(names) == 0 {
			t.Fatalf("%s names none: %v", kind.page, err)
		}
		for _, name := range names {
			if !strings.Contains(timed.String(), strings.Replace(kind.row, "%s", string(name[1]), 1)) {
				t.Errorf("no benchmark times `%s`", name[1])
			}
		}
	}
}
