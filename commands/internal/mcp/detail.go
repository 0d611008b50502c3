package mcp

import (
	"encoding/json"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/ledger"
)

const (
	detailArgument = "detail"
	// newestPlans is how many plans a list has that asks for nothing in particular.
	newestPlans = 8
)

// condensing has the tool take the argument that asks for whole objects. Only the tools that read list it, since an
// agent can always ask those afterwards.
func condensing(t tool) tool {
	t.condenses = true
	return t
}

// liftDetail takes the argument out, since it shapes the answer and is no part of the request.
func (c *call) liftDetail() error {
	value, given := c.arguments[detailArgument]
	if delete(c.arguments, detailArgument); given && json.Unmarshal(value, &c.whole) != nil {
		return ledger.Errorf(ledger.InputInvalid, "detail: must be true or false").WithHint("Give true for whole objects.")
	}
	return nil
}

// shaped is the result at the length that the caller asked for.
func (c *call) shaped(r app.Result) app.Result {
	if c.whole {
		return r
	}
	return r.Condensed()
}

func (c *call) list(r app.ListRequest) app.Result {
	if c.whole {
		return c.app.Queries.List(c.ctx, r)
	}
	if delete(c.arguments, "cursor"); len(c.arguments) == 0 {
		r.Limit = newestPlans
	}
	return c.app.Queries.List(c.ctx, r).Rows()
}
