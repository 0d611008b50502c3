package jira

import (
	"context"
	"time"

	"github.com/planledger/planledger/connectors/transport"
	"github.com/planledger/planledger/ledger"
)

// How many steps go side by side. Cloud's limits are shared with every app on the site, and a Data Center is its
// owner's own hardware.
const (
	leastWidth      = 4
	dataCenterWidth = 16
	cloudWidth      = 100
	// latencyPerStep is how much of a round trip one more step can fill. A near site is kept busy by a few.
	latencyPerStep = time.Millisecond
)

// Width is how many steps the site takes side by side, by its latency and the size of its rate limit's bucket.
func (c *Connector) Width() int {
	load, width := c.client.Load(), dataCenterWidth
	// A site that pushes back, and does not say how much it takes, gets no more than that.
	if c.client.Cloud() && (load.Spacing == 0 || load.Bucket > 0) {
		width = min(max(int(load.Latency/latencyPerStep), width), cloudWidth)
	} else if load.Latency == 0 {
		width = leastWidth // it may allow as few as two requests a second
	}
	if load.Bucket > 0 {
		width = min(width, max(load.Bucket, leastWidth))
	}
	return width
}

// Admit waits until the site has room for the attempt's requests. Any that it makes beyond those are paid for afterwards.
func (c *Connector) Admit(ctx context.Context, a *ledger.Attempt) (context.Context, error) {
	op, _ := operationNamed(a.Plan.Operation) // Check refuses an unknown one
	requests := op.requests
	// Cloud answers an edit with the issue.
	if c.readsBackInBulk(a) || c.client.Cloud() && (op.Name == "assignee.update" || op.Name == "field.update") {
		requests--
	}
	if c.inherited(a) != nil {
		ctx = transport.Ahead(ctx)
		requests--
	}
	return c.client.Admit(ctx, issueOf(a), max(requests, 1))
}
