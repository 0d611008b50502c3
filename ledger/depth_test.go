package ledger_test

import (
	"strings"
	"testing"

	"github.com/planledger/planledger/ledger"
)

func TestOnlyNestingCountsAsDepth(t *testing.T) {
	many := strings.Repeat("[", ledger.MaxDepth+1)
	for text, want := range map[string]bool{
		many[1:]: false, many: true, `"` + many: false, `"\"` + many: false, `"\\"` + many: true,
		strings.Repeat("[]", 2*ledger.MaxDepth): false, strings.Repeat("]", ledger.MaxDepth) + many: true,
	} {
		if ledger.TooDeep([]byte(text)) != want {
			t.Errorf("ledger.TooDeep(%.20s...) is not %v", text, want)
		}
	}
}
