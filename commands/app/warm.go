package app

import (
	"encoding/json"
	"sync"

	"github.com/planledger/planledger/connectors/jira/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/wire"
)

// warmUp builds, on another core, the JSON codecs that a plan or an apply is
// about to need. Built one by one at their first use, they take a sixth of a
// short command's time.
type warmUp struct {
	once    sync.Once
	running sync.WaitGroup
}

func (w *warmUp) start() {
	w.once.Do(func() {
		// One goroutine, in the order of need: two would drop each other's entries
		// from the codecs' cache.
		w.running.Go(func() {
			ledger.MustJSON(new(wire.Call))
			_ = ledger.Unmarshal([]byte("null"), new([]wire.Answer))
			_ = ledger.Unmarshal([]byte("null"), new(rest.Issue))
			_, _ = json.Marshal(Result{})
		})
	})
}
