// Package codecs builds the JSON codecs that a plan or an apply needs, on the core
// that is idle while the program's other packages are initialised. Built at
// their first use, they take a tenth of a short command's time.
//
// It imports little, so that it is initialised well before main.
package codecs

import (
	"encoding/json"

	"github.com/planledger/planledger/connectors/jira/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/wire"
)

// Nothing waits for the goroutine: it only fills a cache, and a caller who gets
// there first builds its own entry.
func init() {
	go func() {
		ledger.MustJSON(new(wire.Call))
		_ = ledger.Unmarshal([]byte("[]"), new([]wire.Answer))
		// Fields and names decode themselves, each with a codec of its own.
		_ = ledger.Unmarshal([]byte(`{"fields":{"issuetype":{}}}`), new(rest.Issue))
		ledger.MustJSON(new(ledger.Plan))
		// Output goes through the standard library, and an error has most of its types.
		_, _ = json.Marshal(ledger.Error{})
	}()
}
