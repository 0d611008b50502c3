package jira

import (
	"context"

	"github.com/planledger/planledger/ledger"
)

// Find looks for a write whose fate is unknown.
func (c *Connector) Find(ctx context.Context, a *ledger.Attempt) (ledger.Finding, error) {
	s, err := c.derived(ctx, a)
	if err != nil {
		return ledger.Finding{}, err
	}
	s.finding = true
	finding := ledger.Finding{URL: c.client.BrowseURL(s.project())}
	if w, ok := s.write.(projectWrite); ok {
		finding.URL = w.page(s.draft)
	} else if len(s.Targets) > 0 {
		finding.URL = c.client.BrowseURL(s.target(0).Key)
		err = s.readIssue(ctx)
	}
	var t trace
	if ledger.CodeOf(err) == ledger.NotFound {
		t.seen, err = s.target(0).Key+" has been deleted, or is hidden from this account.", nil
	} else if err == nil {
		t, err = s.write.trace(ctx, s)
	}
	if err == nil && t.clear && t.deletable != nil {
		var unsure bool
		if unsure, err = s.mayBeDeleted(ctx, t.deletable...); unsure {
			t = trace{seen: t.seen + " But the issue's history suggests that something has been deleted since, which could be this write."}
		}
	}
	if err == nil && t.clear {
		// Seeing nothing proves nothing unless the token still signs in, and not every reply says so.
		_, err = c.client.Myself(ctx)
	}
	if err == nil {
		finding.Account, err = c.client.Account(ctx)
	}
	if err != nil {
		return ledger.Finding{}, err
	}
	finding.Receipt, finding.Seen, finding.NoTrace = t.receipt, t.seen, t.clear
	if t.clear && a.Account != "" && a.Account != finding.Account {
		finding.NoTrace = false
		finding.Seen += " Another account sent the write, and may see more."
	}
	return finding, nil
}
