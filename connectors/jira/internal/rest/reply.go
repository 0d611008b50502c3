package rest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/planledger/planledger/connectors/transport"
	"github.com/planledger/planledger/internal/nesting"
	"github.com/planledger/planledger/ledger"
)

func (c *Client) decode(reply *transport.Response, out any) error {
	const hint = "Check that JIRA_BASE_URL is Jira's own address, and that no proxy or sign-in page stands in front of it."
	var failure *ledger.Error
	switch status := reply.Status; {
	case status/100 == 2:
		if nesting.Within(reply.Body, nesting.Safe) && fastjson.Unmarshal(reply.Body, out) == nil && understood(out) {
			return nil
		}
		failure = ledger.Errorf(ledger.RemoteUnavailable, "the reply is not what Jira's API sends: %s", c.reasons(reply)).WithHint(hint)
	case status/100 == 3:
		failure = ledger.Errorf(ledger.AuthFailed, "Jira redirected the request to %s", c.site.Excerpt([]byte(reply.Header.Get("Location")))).WithHint(hint)
	case status == http.StatusNotFound && (signedIn(reply) || isJirasError(reply)):
		return c.notFound(reply)
	case status == http.StatusBadRequest:
		failure = ledger.Errorf(ledger.InputInvalid, "Jira refused the request: %s", c.reasons(reply)).WithHint("Correct what Jira names, and try again.")
	default:
		failure = ledger.Errorf(ledger.RemoteUnavailable, "Jira answered %d: %s", status, c.reasons(reply)).WithHint(hint)
	}
	return failure.WithDetails(ledger.Details{HTTPStatus: reply.Status})
}

func (c *Client) notFound(reply *transport.Response) *ledger.Error {
	return ledger.Errorf(ledger.NotFound, "%s", c.reasons(reply)).WithHint("Check the name, and that this account may see it.").
		WithDetails(ledger.Details{HTTPStatus: reply.Status})
}

// isJirasError tells Jira's own refusal from a proxy's, which says nothing of what exists.
func isJirasError(reply *transport.Response) bool {
	var body struct {
		Messages []string `json:"errorMessages"`
	}
	return json.Unmarshal(reply.Body, &body) == nil && body.Messages != nil
}

// Acknowledged stands for an empty success that carries Jira's own headers, which a proxy's does not.
const Acknowledged = "null"

// outcome judges the reply to a write. Only a status by which a server refuses a request outright proves that
// nothing was written: a time-out, or a redirect, can come from a proxy that had already passed the request on.
func (c *Client) outcome(reply *transport.Response) (ledger.JSON, error) {
	body := bytes.TrimSpace(reply.Body)
	multiple := reply.Status == http.StatusMultiStatus
	if multiple {
		reply = onlyEntry(reply)
	}
	switch status := reply.Status; {
	case multiple && status == http.StatusServiceUnavailable:
		// Inside a 207 this is no proxy's: it is Jira's own word that it cannot rank just now.
	case status/100 == 2 && len(body) == 0 && (signedIn(reply) || reply.Header.Get("X-ARequestId") != ""):
		return ledger.JSON(Acknowledged), nil
	case status/100 == 2 && len(body) == 0 && status != http.StatusOK:
		return nil, nil
	case status/100 == 2 && json.Valid(body):
		return body, nil
	case status/100 != 4 || status == http.StatusRequestTimeout || status > http.StatusUnavailableForLegalReasons:
		return nil, ledger.Errorf(ledger.RemoteUnavailable, "the reply to the write, a %d, does not say what Jira did: %s", status, c.site.Excerpt(body)).
			WithHint("Run `planledger reconcile`.").WithDetails(ledger.Details{HTTPStatus: status})
	}
	failure := ledger.Errorf(ledger.WriteRejected, "Jira refused the write (%d): %s", reply.Status, c.reasons(reply)).
		WithHint("Nothing was written. Correct what Jira names, and plan again.").
		WithDetails(ledger.Details{HTTPStatus: reply.Status, Problems: c.problems(reply)})
	if turnedAway(reply) && (c.cloud || !lacksPermission(reply)) {
		failure = c.authFailed(reply)
	}
	failure.Unwritten = true
	return nil, failure
}

// onlyEntry gives the refusal inside a 207, by which Jira answers a rank that failed. A write ranks only one issue.
func onlyEntry(reply *transport.Response) *transport.Response {
	var body struct {
		Entries []struct {
			Status int      `json:"status"`
			Errors []string `json:"errors"`
		} `json:"entries"`
	}
	if json.Unmarshal(reply.Body, &body) != nil || len(body.Entries) != 1 || len(body.Entries[0].Errors) == 0 {
		return reply
	}
	refusal := *reply
	refusal.Status = body.Entries[0].Status
	refusal.Body = ledger.MustJSON(map[string][]string{"errorMessages": body.Entries[0].Errors})
	return &refusal
}

// reasons is Jira's own account of a failure. It may be translated, so it is shown and never matched.
func (c *Client) reasons(reply *transport.Response) string {
	var lines []string
	for _, problem := range c.problems(reply) {
		lines = append(lines, problem.String())
	}
	return cmp.Or(strings.Join(lines, "; "), c.site.Excerpt(reply.Body), fmt.Sprintf("status %d", reply.Status))
}

func (c *Client) problems(reply *transport.Response) []ledger.Problem {
	var body struct {
		Messages []string          `json:"errorMessages"`
		Errors   map[string]string `json:"errors"`
		Message  string            `json:"message"`
	}
	if json.Unmarshal(reply.Body, &body) != nil {
		return nil
	}
	var problems []ledger.Problem
	for _, message := range append(body.Messages, body.Message) {
		if message != "" {
			problems = append(problems, ledger.Problem{Message: c.Redact(message)})
		}
	}
	for _, field := range slices.Sorted(maps.Keys(body.Errors)) {
		problems = append(problems, ledger.Problem{Field: c.Redact(field), Message: c.Redact(body.Errors[field])})
	}
	return problems
}
