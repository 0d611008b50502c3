package nesting_test

import (
	"testing"

	"github.com/planledger/planledger/internal/nesting"
)

func TestWithinCountsOnlyBracketsOutsideStrings(t *testing.T) {
	for json, depth := range map[string]int{
		`[]`: 1, `[{"a":[1]},{}]`: 3, `["[[[{"]`: 1, `["\"[[",[]]`: 2, `["\\",[[]]]`: 3, `["]]]",[[`: 3, `]]][[`: 2, `["\`: 1,
	} {
		if !nesting.Within([]byte(json), depth) || nesting.Within([]byte(json), depth-1) {
			t.Errorf("%s is not %d deep", json, depth)
		}
	}
}
