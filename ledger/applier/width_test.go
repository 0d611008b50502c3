package applier

import (
	"testing"

	"github.com/planledger/planledger/ledger"
)

type narrow struct{ ledger.Connector }

func (narrow) Width() int { return 4 }

func TestNoCrowdStartsBeforeTheConnectorIsAsked(t *testing.T) {
	var w widths
	w.connectors.Store("narrow", narrow{})
	w.connectors.Store("silent", nil)
	for site, want := range map[string]int{"unopened": 1, "narrow": 4, "silent": usualWidth} {
		if got := w.of(site); got != want {
			t.Errorf("the %s site takes %d steps, want %d", site, got, want)
		}
	}
}
