package rest

import (
	"context"

	"github.com/planledger/planledger/ledger"
)

// Watchers are those who watch an issue.
type Watchers struct {
	// Self says whether this account is one of them.
	Self  *bool  `json:"isWatching"`
	Count int    `json:"watchCount"`
	Users []User `json:"watchers"`
}

func (w *Watchers) fromJira() bool { return w.Self != nil }

// Hidden reports whether others watch, and this account may not see who. The list may still have the account itself.
func (w Watchers) Hidden() bool {
	own := 0
	if *w.Self {
		own = 1
	}
	return len(w.Users) <= own && w.Count > own
}

// Watchers reads an issue's watchers.
func (c *Client) Watchers(ctx context.Context, issue string) (watchers Watchers, err error) {
	if err = c.Get(ctx, c.API("issue", issue, "watchers"), nil, &watchers); ledger.CodeOf(err) == ledger.NotFound {
		err = ledger.Errorf(ledger.NotFound, "%s does not exist, this account may not see it, or watching is off", issue).
			WithHint("Check the key. `planledger jira search` finds issues.")
	}
	return watchers, err
}
