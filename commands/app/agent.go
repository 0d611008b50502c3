package app

import (
	"context"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/sleep"
)

// ForAgent is a new App, for the caller to close, that reads the settings afresh
// and is never a person, whatever terminal the process has.
func (a *App) ForAgent() *App {
	return New(a.Settings.With("AI_AGENT=mcp"), a.Drivers[len(a.builtIn()):]...)
}

// approvalPoll is quick beside the person who is waited for.
const approvalPoll = 250 * time.Millisecond

// WaitForTurn is [App.Wait] for the one who would apply the plan: it also ends
// when the plan is approved and not queued, since nobody else would send it.
func (a *App) WaitForTurn(ctx context.Context, typed string, timeout time.Duration) Result {
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for {
		shown := a.Show(ctx, typed)
		if shown.Error != nil || shown.Status == ledger.Planned && shown.Approval != nil && !shown.Queued {
			return shown
		}
		if !shown.AwaitsApproval() || waiting.Err() != nil {
			return a.Wait(waiting, []string{typed}, timeout)
		}
		sleep.For(waiting, approvalPoll)
	}
}
