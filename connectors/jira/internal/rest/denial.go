package rest

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/transport"
	"github.com/planledger/planledger/ledger"
)

// hideable matches the things that Data Center refuses where Cloud says that they are not there. One comment is not
// among them: that it is gone proves a delete.
var hideable = regexp.MustCompile(`^/rest/(api/2/(project/[^/]+(/versions)?|issue/createmeta/[^/]+/issuetypes|` +
	`issue/[^/]+(/(editmeta|transitions|comment|worklog|remotelink|watchers))?)|agile/1\.0/(sprint/[^/]+|board/[^/]+(/sprint)?))$`)

// lacksPermission reports Data Center's 401 to an account that it has signed in.
func lacksPermission(reply *transport.Response) bool {
	return reply.Status == http.StatusUnauthorized && slices.Equal(reply.Header.Values("X-Seraph-LoginReason"), []string{"OK"})
}

// denies reports a refusal that may concern only this request, and not the token.
func (c *Client) denies(req transport.Request, reply *transport.Response) bool {
	if req.Path == c.API("myself") {
		return false
	}
	// The gateway answers 401 for a scope that the token lacks.
	return reply.Status == http.StatusForbidden && !turnedAway(reply) || lacksPermission(reply) ||
		reply.Status == http.StatusUnauthorized && c.Scoped()
}

// denial is the error for a reply that [Client.denies], once the token is known to be good.
func (c *Client) denial(req transport.Request, reply *transport.Response) error {
	if path, _, _ := strings.Cut(req.Path, "?"); !c.cloud && isJirasError(reply) && hideable.MatchString(path) {
		return c.notFound(reply)
	}
	return ledger.Errorf(ledger.AuthFailed, "Jira does not allow this account to read that: %s", c.reasons(reply)).
		WithHint("Ask a Jira administrator for the permission, or use a token that has the scope.").
		WithDetails(ledger.Details{HTTPStatus: reply.Status}).OfThisPlan()
}
