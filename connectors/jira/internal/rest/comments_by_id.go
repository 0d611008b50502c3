package rest

import (
	"context"
	"slices"

	"github.com/planledger/planledger/ledger"
)

// CommentsByID reads comments of any issues, with their properties. It leaves out those that it does not find. Only
// Cloud has it.
func (c *Client) CommentsByID(ctx context.Context, ids []ID) (map[ID]Comment, error) {
	const most = 1000
	var numbers []ledger.JSON
	for _, id := range ids {
		if IsID(string(id)) {
			numbers = append(numbers, ledger.JSON(id))
		}
	}
	found := map[ID]Comment{}
	for chunk := range slices.Chunk(numbers, most) {
		var reply page[Comment]
		request := ledger.MustJSON(map[string][]ledger.JSON{"ids": chunk})
		if err := c.Query(ctx, c.API("comment", "list")+"?expand=properties", request, &reply); err != nil {
			return nil, err
		}
		for _, comment := range reply.Values {
			found[comment.ID] = comment
		}
	}
	return found, nil
}
