package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/planledger/planledger/commands/cli"
)

func TestEveryCommandIsTimed(t *testing.T) {
	// These need a keychain.
	leftOut := []string{"auth login", "auth logout"}
	// The benchmarks scale, mcp and writes time these.
	elsewhere := []string{"status", "audit export", "mcp", "host"}

	commands := cli.Commands()
	timed := slices.Concat(leftOut, elsewhere)
	for _, c := range script() {
		longest := ""
		for _, command := range commands {
			if !c.untimed && strings.HasPrefix(c.line+" ", command.Name+" ") {
				longest = max(longest, command.Name)
			}
		}
		timed = append(timed, longest)
	}
	for _, command := range commands {
		if !slices.Contains(timed, command.Name) {
			t.Errorf("no benchmark times `%s`", command.Name)
		}
	}
}
