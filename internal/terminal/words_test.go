package terminal_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/planledger/planledger/internal/terminal"
)

func TestUnmarkedWordsAreTheSameOnBothSides(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.SampledFrom([]string{"one", "two", " ", " ", "保存", "\t", "\x1b", "$0", "\xff"}), 1, 30)
		before, after := strings.Join(words.Draw(t, "before"), ""), strings.Join(words.Draw(t, "after"), "")
		same := map[string]string{}
		for _, line := range terminal.DiffLines(before, after) {
			whole := ""
			for _, part := range line.Parts {
				if whole += part.Text; !part.Changed {
					same[line.Mark] += part.Text
				}
			}
			if line.Parts != nil && whole != line.Text {
				t.Fatalf("the parts of %q are %v", line.Text, line.Parts)
			}
		}
		var b strings.Builder
		terminal.NewWriter(&b, terminal.Screen{Columns: 22}).Diff("", before, after)
		if same["-"] != same["+"] || strings.ContainsFunc(b.String(), obeyed) {
			t.Fatalf("got %q, and %q", same, b.String())
		}
	})
}

func TestOneWordOfALongParagraphIsMarked(t *testing.T) {
	start := "A heading\n" + strings.Repeat("Many words stay. ", 40)
	for colour, want := range map[bool]string{true: "\x1b[32;7m not\x1b[0m", false: "\n^ "} {
		var b strings.Builder
		terminal.NewWriter(&b, terminal.Screen{Colour: colour}).Diff("", start+"Do ship it.", "New\n"+start+"Do not ship it.")
		if got := b.String(); strings.Count(got, want) != 1 || !colour && !strings.Contains(got, " ^^^^\n") {
			t.Errorf("got %q", got)
		}
	}
}
