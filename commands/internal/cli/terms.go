package cli

import (
	"cmp"

	"github.com/planledger/planledger/ledger"
)

// termFlags are the flags of whatever makes a plan.
func termFlags() []Flag {
	return []Flag{
		textFlag("reason", "`TEXT` that explains the write, for the approver and the audit log"),
		textFlag("ttl", "expire the plan after this `DURATION`; by default 10m, or 24h if it is queued or awaits approval"),
		boolFlag("queue", "queue the plan for a background applier to send"),
		textFlag("idempotency-key", "a `KEY` of your choice; repeating it returns the first plan, and makes no second one"),
		boolFlag("allow-duplicate", "plan it even if the same write is in progress, or was applied in the last hour"),
	}
}

// Terms reads [termFlags].
func (c *Call) Terms() (ledger.Terms, error) {
	// An unset shell variable must not switch the protection off unnoticed.
	if c.IsSet("idempotency-key") && c.String("idempotency-key") == "" {
		return ledger.Terms{}, c.Usage("--idempotency-key is empty")
	}
	ttl, err := c.Duration("ttl", 0)
	site, blank := c.site()
	return ledger.Terms{
		Site: site, Reason: c.String("reason"), TTL: ttl, Queue: c.Bool("queue"),
		IdempotencyKey: c.String("idempotency-key"), AllowDuplicate: c.Bool("allow-duplicate"),
	}, cmp.Or(err, blank, c.checkAsk())
}
