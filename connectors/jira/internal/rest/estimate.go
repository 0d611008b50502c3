package rest

import (
	"context"

	"github.com/planledger/planledger/ledger"
)

// Estimate is roughly how many issues match. Only Cloud has it, whose searches give no total.
func (c *Client) Estimate(ctx context.Context, jql string) (int, error) {
	jql, err := forMember(ctx, jql)
	if err != nil {
		return 0, err
	}
	var reply struct {
		Count *int `json:"count"`
	}
	if err := c.Query(ctx, c.API("search", "approximate-count"), ledger.MustJSON(map[string]string{"jql": jql}), &reply); err != nil {
		return 0, err
	}
	return *reply.Count, nil
}
