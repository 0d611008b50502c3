// Package rest is the client for Jira's REST API, on Cloud (v3) and Data Center (v2). It signs in, finds the
// gateway that a scoped token needs, refuses replies that Jira served as anonymous, and holds the wire types.
//
// Errors are [*ledger.Error] values that hold no secret.
package rest

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/transport"
	"github.com/planledger/planledger/ledger"
)

// Config names a site and how to sign in to it.
type Config struct {
	BaseURL string
	// Email is set for Cloud. Without it, Token is a Data Center bearer token.
	Email string
	connectors.Access
	// GatewayURL stands for Atlassian's gateway. By default only Atlassian's own sites have one.
	GatewayURL string
	// Backoff is the pause before a read's first retry, if not the transport's own.
	Backoff time.Duration
}

// Client talks to one site. It is safe for concurrent use.
type Client struct {
	settings transport.Config
	cloud    bool
	gateway  string
	site     *transport.Client
	// route is the site, until its gateway takes a token that the site refused.
	route atomic.Pointer[transport.Client]
	// routed is true once the route has taken the token.
	routed  atomic.Bool
	routing sync.Mutex

	atGateway bool
	pages     atomic.Pointer[string]

	account atomic.Pointer[string]
	// confirmed is when /myself last took the token, for sites whose replies do not say.
	confirmed atomic.Pointer[time.Time]
}

// New checks the settings. It asks no remote.
func New(cfg Config) (*Client, error) {
	const hint = "Run `planledger setup`, or set JIRA_BASE_URL, JIRA_API_TOKEN and, for Jira Cloud, JIRA_EMAIL. " +
		"To try planledger with no account, run `planledger sandbox`."
	email := strings.TrimSpace(cfg.Email)
	switch {
	case strings.TrimSpace(cfg.BaseURL) == "":
		return nil, ledger.Errorf(ledger.SetupRequired, "no Jira site is set up").WithHint(hint)
	case strings.TrimSpace(cfg.Token) == "":
		return nil, ledger.Errorf(ledger.SetupRequired, "there is no token for Jira").WithHint(hint)
	}
	c := &Client{cloud: email != "", settings: transport.Config{
		Name: "Jira", Base: cfg.BaseURL, AllowHTTP: cfg.AllowHTTP, Credential: transport.Bearer(cfg.Token), Backoff: cfg.Backoff,
		Header:     http.Header{"User-Agent": {cmp.Or(cfg.UserAgent, "planledger")}},
		ClientCert: cfg.ClientCert, ClientKey: cfg.ClientKey,
	}}
	hosted := false
	if u, err := url.Parse(strings.TrimSpace(cfg.BaseURL)); err == nil {
		if hosted = strings.HasSuffix(strings.ToLower(u.Hostname()), ".atlassian.net"); hosted {
			// Cloud has no context path, and people paste the address of whatever page they are on.
			c.settings.Base = (&url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host}).String()
			c.gateway = "https://api.atlassian.com"
		} else if path := gatewayPath.FindString(u.Path); path != "" {
			c.settings.Base, c.atGateway = (&url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host, Path: path}).String(), true
		}
	}
	if (hosted || c.atGateway) && !c.cloud {
		return nil, ledger.Errorf(ledger.SetupRequired, "Jira Cloud needs the email of the token's account").WithHint(hint)
	}
	if c.cloud {
		c.settings.Credential = transport.Basic(email, cfg.Token)
		c.gateway = cmp.Or(cfg.GatewayURL, c.gateway)
	}
	var err error
	if c.site, err = transport.New(c.settings); err != nil {
		return nil, err
	}
	c.route.Store(c.site)
	return c, nil
}

// Site is the site's canonical base URL.
func (c *Client) Site() string { return c.site.Base() }

// Cloud reports whether the site is Jira Cloud, whose text is ADF, rather than Data Center.
func (c *Client) Cloud() bool { return c.cloud }

// Close drops the idle connections.
func (c *Client) Close() {
	c.site.Close()
	c.route.Load().Close()
}

// Redact takes the token out of text that came from the remote.
func (c *Client) Redact(text string) string { return c.site.Redact(text) }

// BrowseURL is where a person sees an issue.
func (c *Client) BrowseURL(key string) string { return c.Pages() + "/browse/" + url.PathEscape(key) }

// API is the path of a platform resource. Each segment is escaped.
func (c *Client) API(segments ...string) string {
	if c.cloud {
		return join("/rest/api/3", segments)
	}
	return join("/rest/api/2", segments)
}

// Agile is the path of a Jira Software resource. Each segment is escaped.
func Agile(segments ...string) string { return join("/rest/agile/1.0", segments) }

func join(path string, segments []string) string {
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

// Get reads a resource into out, which is a pointer. A 404 is NotFound, and a 400 is InputInvalid.
func (c *Client) Get(ctx context.Context, path string, query url.Values, out any) error {
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	return c.read(ctx, transport.Request{Path: path}, out)
}

// Query is [Client.Get] for a POST that changes nothing, such as a search.
func (c *Client) Query(ctx context.Context, path string, body ledger.JSON, out any) error {
	return c.read(ctx, transport.Request{Method: http.MethodPost, Path: path, Body: body}, out)
}

func (c *Client) read(ctx context.Context, req transport.Request, out any) error {
	route := c.route.Load()
	reply, err := c.signedRead(ctx, req)
	if err != nil {
		return err
	}
	if !signedIn(reply) {
		// A 404 may be all that an anonymous caller is told, so it is never taken on an earlier answer.
		if err := c.confirm(ctx, reply.Status == http.StatusNotFound); err != nil {
			return err
		}
		// The token turned out to need the gateway, so the site had answered a stranger.
		if c.route.Load() != route {
			return c.read(ctx, req, out)
		}
	}
	return c.decode(reply, out)
}

// Admit waits until the rate limit has room for so many requests, one of them a write to an issue.
func (c *Client) Admit(ctx context.Context, issueID string, requests int) (context.Context, error) {
	return c.route.Load().Admit(ctx, issueID, requests)
}

// Write sends a request at most once, and gives the reply's JSON, if it has any. A signed-in read must come before
// it, since only reads find the gateway.
func (c *Client) Write(ctx context.Context, req ledger.Request, issueID string, deadline ledger.Deadline) (ledger.JSON, error) {
	reply, err := c.route.Load().Write(ctx, transport.Request{Method: req.Method, Path: req.Path, Body: req.Body, Key: issueID}, deadline)
	if err != nil {
		return nil, err
	}
	return c.outcome(reply)
}
