package host

import (
	"math"
	"strings"
	"testing"

	"github.com/planledger/planledger/ledger"
)

func TestAnErasureNeedsRoomOnEveryDisk(t *testing.T) {
	t.Parallel()
	for short, c := range map[string]struct{ need, other uint64 }{
		"":           {1, math.MaxUint64},
		"node-2":     {1, diskReserve},
		"the ledger": {1 << 60, math.MaxUint64},
	} {
		team := &Team{FreeDisks: func() map[string]uint64 { return map[string]uint64{"node-2": c.other} }}
		err := (&Host{Config: Config{Dir: t.TempDir(), Team: team}}).roomToErase(c.need)
		if (err == nil) != (short == "") || err != nil && (ledger.CodeOf(err) != ledger.LedgerFull || !strings.Contains(err.Error(), short)) {
			t.Errorf("with too little on %q: %v", short, err)
		}
	}
}
