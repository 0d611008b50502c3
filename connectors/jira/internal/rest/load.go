package rest

import "github.com/planledger/planledger/connectors/transport"

// Load says how the site has answered so far.
func (c *Client) Load() transport.Load { return c.route.Load().Load() }
