package mcp

import (
	"strings"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/ledger"
)

// againArgs has no overwrite: to replace a colleague's change is a person's choice.
type againArgs struct {
	planArgs
	Reason string `json:"reason,omitempty"`
}

func (a againArgs) terms() (ledger.Terms, error) { return ledger.Terms{Reason: a.Reason}, nil }

func undoTool() tool {
	return planning("ledger_undo", "Plan the reverse of an applied plan or set. Then ledger_apply.",
		func(c *call, args againArgs, terms ledger.Terms) app.Result {
			return c.app.Planning.Undo(c.ctx, strings.Fields(args.PlanID), terms)
		})
}

func retryTool() tool {
	return planning("ledger_retry", "Plan a failed or expired plan or set again. Then ledger_apply.",
		func(c *call, args againArgs, terms ledger.Terms) app.Result {
			return c.app.Planning.Retry(c.ctx, args.PlanID, terms, false)
		})
}
