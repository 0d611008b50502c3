package markup_test

import (
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/jira/internal/markup"
)

func TestStepNamesAreReplacedOutsideCode(t *testing.T) {
	t.Parallel()
	// In each text, $ is a name that is replaced, and % one that is not.
	for wiki, texts := range map[bool][]string{
		false: {
			"$", "$$ ($), _$_ **$**", "`%` $ ``a `%` b``", "```\n%\n```\n$", "$\n\n    %", "- $\n  ```\n  %\n  ```", "HEAD% \\% @{b} @{a",
			"[$](https://example.com/browse/$)", "| $ | `%` |\n|---|---|\n| a | $ |", "é$ `unclosed $",
		},
		true: {"h1. $ {{%}} $", "{code:go}\n%\n{code} $ {noformat}%{noformat}"},
	} {
		for _, text := range texts {
			typed := strings.NewReplacer("$", "@{a}", "%", "@{a}").Replace(text)
			got := markup.ReplaceStepNames(typed, wiki, func(name string) (string, bool) { return "ENG-1", name == "a" })
			if want := strings.NewReplacer("$", "ENG-1", "%", "@{a}").Replace(text); got != want {
				t.Errorf("%q became %q, want %q", typed, got, want)
			}
		}
	}
}
