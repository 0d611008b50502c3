package rest

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/planledger/planledger/connectors/transport"
	"github.com/planledger/planledger/ledger"
)

// confirmationLife is how long an answer of /myself vouches for replies that do not say who read them.
const confirmationLife = 30 * time.Second

// turnedAway reports whether Jira refused the token. It often does so by answering as it would a stranger.
func turnedAway(reply *transport.Response) bool {
	reasons := strings.Join(reply.Header.Values("X-Seraph-LoginReason"), ",")
	return reply.Status == http.StatusUnauthorized || reply.Header.Get("X-AUSERNAME") == "anonymous" ||
		strings.Contains(reasons, "AUTHENTICATED_FAILED") || strings.Contains(reasons, "AUTHENTICATION_DENIED")
}

// signedIn reports whether a reply that was not turned away shows that the token was taken.
func signedIn(reply *transport.Response) bool {
	return accountOf(reply) != "" || reply.Header.Get("X-Seraph-LoginReason") == "OK"
}

func accountOf(reply *transport.Response) string {
	for _, header := range []string{"X-AAccountId", "X-AUSERNAME"} {
		if account, err := url.PathUnescape(reply.Header.Get(header)); err == nil && account != "" {
			return account
		}
	}
	return ""
}

// signedRead gives a reply that refuses neither the token nor the request.
func (c *Client) signedRead(ctx context.Context, req transport.Request) (*transport.Response, error) {
	route := c.route.Load()
	reply, err := route.Read(ctx, req)
	if err == nil && turnedAway(reply) && c.gateway != "" && !c.atGateway && route == c.site {
		reply, err = c.throughGateway(ctx, req, reply)
	}
	if err != nil {
		return nil, err
	}
	if c.denies(req, reply) {
		if signedIn(reply) {
			return nil, c.denial(req, reply)
		}
		if err := c.confirm(ctx, true); err != nil {
			return nil, err
		}
		// The token turned out to need the gateway, so the site had refused a stranger.
		if c.route.Load() != route {
			return c.signedRead(ctx, req)
		}
		return nil, c.denial(req, reply)
	}
	if turnedAway(reply) || reply.Status == http.StatusForbidden {
		return nil, c.authFailed(reply)
	}
	if account := accountOf(reply); account != "" {
		c.account.Store(&account)
		c.routed.Store(true)
	}
	c.findPages(ctx)
	return reply, nil
}

// throughGateway repeats a read that the site turned away. Nothing in a token says that it is a scoped one.
func (c *Client) throughGateway(ctx context.Context, req transport.Request, refusal *transport.Response) (*transport.Response, error) {
	c.routing.Lock()
	if route := c.route.Load(); route != c.site {
		c.routing.Unlock()
		return route.Read(ctx, req)
	}
	defer c.routing.Unlock()
	if c.routed.Load() {
		return refusal, nil
	}
	reply, err := c.site.Read(ctx, transport.Request{Path: "/_edge/tenant_info", Anonymous: true})
	if err != nil {
		return nil, err
	}
	var tenant struct {
		CloudID string `json:"cloudId"`
	}
	known := c.decode(reply, &tenant) == nil && tenant.CloudID != "" && strings.Trim(tenant.CloudID, "0123456789abcdefABCDEF-") == ""
	if !known {
		return refusal, nil
	}
	settings := c.settings
	settings.Base = strings.TrimSuffix(c.gateway, "/") + "/ex/jira/" + tenant.CloudID
	settings.ClientCert, settings.ClientKey = "", "" // The certificate is for the site alone.
	gateway, err := transport.New(settings)
	if err != nil {
		return nil, err
	}
	if reply, err = gateway.Read(ctx, req); err != nil || turnedAway(reply) {
		gateway.Close()
		return reply, err
	}
	c.route.Store(gateway)
	return reply, nil
}

func (c *Client) confirm(ctx context.Context, afresh bool) error {
	if at := c.confirmed.Load(); !afresh && at != nil && time.Since(*at) < confirmationLife {
		return nil
	}
	_, err := c.Myself(ctx)
	return err
}

// Myself asks Jira whose token this is.
func (c *Client) Myself(ctx context.Context) (User, error) {
	var me User
	reply, err := c.signedRead(ctx, transport.Request{Path: c.API("myself")})
	if err != nil {
		return me, err
	}
	if reply.Status == http.StatusNotFound {
		return me, ledger.Errorf(ledger.SetupRequired, "%s has no Jira API at %s", c.Site(), c.API()).
			WithHint("Check JIRA_BASE_URL, with any context path. Set JIRA_EMAIL for Jira Cloud, and leave it out for Data Center.")
	}
	if err := c.decode(reply, &me); err != nil {
		return me, err
	}
	if me.ID() == "" {
		return me, c.authFailed(reply)
	}
	c.account.Store(new(me.ID()))
	c.confirmed.Store(new(time.Now()))
	return me, nil
}

// Account is the id of the token's account. Most sites name it in every reply, and then nothing is asked.
func (c *Client) Account(ctx context.Context) (string, error) {
	if account := c.account.Load(); account != nil {
		return *account, nil
	}
	me, err := c.Myself(ctx)
	return me.ID(), err
}

// Scoped reports whether requests go through Atlassian's gateway. It is known after the first read.
func (c *Client) Scoped() bool { return c.atGateway || c.route.Load() != c.site }

func (c *Client) authFailed(reply *transport.Response) *ledger.Error {
	c.confirmed.Store(nil)
	hint := "Check JIRA_API_TOKEN: it may have expired. Jira Cloud also needs JIRA_EMAIL."
	if c.cloud {
		hint = "Check JIRA_EMAIL and JIRA_API_TOKEN: the token may have expired, or lack a scope. For Data Center, leave the email out."
	}
	message := "Jira did not accept the token"
	if reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden {
		message += ", and answered: " + c.reasons(reply)
	}
	return ledger.Errorf(ledger.AuthFailed, "%s", message).WithHint("%s", hint).WithDetails(ledger.Details{HTTPStatus: reply.Status})
}
