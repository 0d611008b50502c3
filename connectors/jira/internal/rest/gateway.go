package rest

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	"github.com/planledger/planledger/connectors/transport"
)

// Atlassian tells the owner of a scoped token to use https://api.atlassian.com/ex/jira/CLOUD_ID as the base URL. That
// address serves the API and no pages, so links need the site's own.

var gatewayPath = regexp.MustCompile(`^/ex/jira/[^/]+`)

// AtGateway reports whether the base URL is Atlassian's gateway, and not the site.
func (c *Client) AtGateway() bool { return c.atGateway }

// Pages is the address under which a person sees the site. At the gateway, it is known after the first read.
func (c *Client) Pages() string {
	if pages := c.pages.Load(); pages != nil {
		return *pages
	}
	return c.Site()
}

// findPages asks the gateway for the site's own address, until it gets an answer. Only links depend on it, so a
// failure fails no read.
func (c *Client) findPages(ctx context.Context) {
	if !c.atGateway || c.pages.Load() != nil {
		return
	}
	c.routing.Lock()
	defer c.routing.Unlock()
	if c.pages.Load() != nil {
		return
	}
	reply, err := c.site.Read(ctx, transport.Request{Path: c.API("serverInfo")})
	if err != nil {
		return
	}
	var info ServerInfo
	pages := c.Site()
	if c.decode(reply, &info) == nil {
		u, err := url.Parse(info.BaseURL)
		if err == nil && u.Host != "" && (u.Scheme == "https" || strings.HasPrefix(pages, u.Scheme+"://")) {
			pages = u.Scheme + "://" + u.Host
		}
	}
	c.pages.Store(&pages)
}
