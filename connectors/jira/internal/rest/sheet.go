package rest

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/planledger/planledger/ledger"
)

// Zone is the time zone of the account's profile, in which Jira exports times. It is nil if that is not known here.
func (c *Client) Zone(ctx context.Context) (*time.Location, error) {
	var self struct {
		Zone string `json:"timeZone"`
	}
	if err := c.Get(ctx, c.API("myself"), nil, &self); err != nil || self.Zone == "" {
		return nil, err
	}
	zone, _ := time.LoadLocation(self.Zone) // nil for a name that this machine lacks
	return zone, nil
}

// AsExported reads fields of Cloud's issues with their rich text in wiki markup, as a CSV export has it. The result is
// keyed by id.
func (c *Client) AsExported(ctx context.Context, ids, fields []string) (map[ID]*Issue, error) {
	var mu sync.Mutex
	found := map[ID]*Issue{}
	return found, Each(ctx, slices.Collect(slices.Chunk(ids, bulkSize)), func(ctx context.Context, chunk []string) error {
		var reply struct {
			Issues []*Issue `json:"issues"`
		}
		request := map[string][]string{"issueIdsOrKeys": chunk, "fields": fields}
		err := c.Query(ctx, "/rest/api/2/issue/bulkfetch", ledger.MustJSON(request), &reply)
		mu.Lock()
		defer mu.Unlock()
		for _, issue := range reply.Issues {
			if issue != nil {
				found[issue.ID] = issue
			}
		}
		return err
	})
}
