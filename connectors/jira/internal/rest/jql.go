package rest

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
)

// Quote makes text a JQL string.
func Quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(text) + `"`
}

// currentUserOrText also matches each quoted string, so that a call is not seen inside one.
var currentUserOrText = regexp.MustCompile(`(?is)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\bcurrentUser\s*\(\s*\)`)

// forMember makes currentUser() mean the member that a gateway acts for, and not the gateway's own account.
func forMember(ctx context.Context, jql string) (_ string, err error) {
	member, acted := connectors.MemberOf(ctx)
	if !acted {
		return jql, nil
	}
	jql = currentUserOrText.ReplaceAllStringFunc(jql, func(match string) string {
		if !strings.HasSuffix(match, ")") {
			return match
		}
		var email string
		email, err = member.Me("currentUser()")
		return Quote(email)
	})
	return jql, err
}

// Complaints lists what Cloud has against a query. Its search takes a field or a value that does not exist without a
// word, and finds nothing for it. Data Center tells in the search's own reply.
func (c *Client) Complaints(ctx context.Context, jql string) ([]string, error) {
	jql, err := forMember(ctx, jql)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Queries []struct {
			Errors   []string `json:"errors"`
			Warnings []string `json:"warnings"`
		} `json:"queries"`
	}
	// Strict validation drops the warnings, which are all that an unknown value gets.
	path := c.API("jql", "parse") + "?validation=warn"
	err = c.Query(ctx, path, ledger.MustJSON(map[string][]string{"queries": {jql}}), &reply)
	var complaints []string
	for _, query := range reply.Queries {
		complaints = slices.Concat(complaints, query.Errors, query.Warnings)
	}
	return complaints, err
}
