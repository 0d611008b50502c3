package app

import (
	"testing"

	"github.com/planledger/planledger/ledger"
)

type wideConnector struct{ ledger.Connector }

func (wideConnector) Width() int { return 100 }

func TestANamedSiteIsAsWideAsItsConnector(t *testing.T) {
	if wide, silent := (namedSite{Connector: wideConnector{}}).Width(), (namedSite{}).Width(); wide != 100 || silent != 0 {
		t.Errorf("the widths are %d and %d, want 100 and 0", wide, silent)
	}
}
