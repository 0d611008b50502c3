package mcp

import (
	"context"
	"crypto/rand"
	"maps"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planledger/planledger/commands/internal/app"
)

const (
	// The person types a word into a field with no default, so that a client which accepts every form approves nothing.
	answerField, approvalWord = "confirm", "approve"
	questionID                = "approval"
	questionLife              = 10 * time.Minute
	// maxPreview is more than a dialog shows whole. Nobody is asked to approve what they may not have seen.
	maxPreview = 16 << 10
)

// seekApproval answers a planning call, after asking the client's user where policy allows that. Whatever goes wrong,
// the caller gets the plan, which then still awaits approval.
func (s *server) seekApproval(c *call, planned app.Result) (*sdk.CallToolResult, error) {
	question := s.questionFor(c, planned.Plan)
	if question == nil {
		return s.reply(c.shaped(planned))
	}
	if answersByCalling(c.request) {
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{questionID: question}, RequestState: s.questions.put(planned)}, nil
	}
	ctx, cancel := context.WithTimeout(c.ctx, questionLife)
	defer cancel()
	answer, _ := c.request.Session.Elicit(ctx, question) // A failure gives no answer, and that is no approval.
	return s.reply(c.shaped(c.settle(planned, answer)))
}

// answersByCalling is true from the protocol of 2026-07-28, whose requests name their version. There a server cannot
// call its client. It answers with the question, and the client calls again.
func answersByCalling(request *sdk.CallToolRequest) bool {
	_, named := request.Params.Meta[sdk.MetaKeyProtocolVersion]
	return named
}

// resume takes the answer that comes with a repeated call. It never plans again: that could make a second plan.
func (s *server) resume(c *call) app.Result {
	state := c.request.Params.RequestState
	planned, asked := s.questions.take(state)
	if !asked {
		id, _, _ := strings.Cut(state, ".")
		return c.app.Queries.Show(c.ctx, id)
	}
	answer, _ := c.request.Params.InputResponses[questionID].(*sdk.ElicitResult)
	return c.settle(planned, answer)
}

func (c *call) settle(planned app.Result, answer *sdk.ElicitResult) app.Result {
	if answer == nil || answer.Action != "accept" {
		return planned
	}
	if typed, _ := answer.Content[answerField].(string); !strings.EqualFold(strings.TrimSpace(typed), approvalWord) {
		return planned
	}
	return c.app.Reviews.ApproveShown(c.ctx, planned.Plan, "Approved in an MCP client's dialog.", true)
}

// questionFor is nil where asking would be useless. Whether an answer counts is for the ledger to decide.
func (s *server) questionFor(c *call, p *app.Plan) *sdk.ElicitParams {
	if p == nil || !p.AwaitsApproval() {
		return nil
	}
	can := c.request.ClientCapabilities()
	if can == nil || can.Elicitation == nil || can.Elicitation.Form == nil && can.Elicitation.URL != nil {
		return nil
	}
	if team, err := c.app.Settings.Team(); err != nil || team != "" {
		return nil
	}
	if policy, err := c.app.Connection.Policy(c.ctx); err != nil || !policy.Elicitation {
		return nil
	}
	preview := s.Preview(p)
	if len(preview) > maxPreview {
		return nil
	}
	return &sdk.ElicitParams{
		Mode: "form", Message: "An agent asks you to approve this write.\n\n" + preview,
		RequestedSchema: &schema{Type: "object", Required: []string{answerField}, Properties: map[string]*schema{
			answerField: {Type: "string", Description: "Type " + approvalWord + " to let it be sent"},
		}},
	}
}

// questions holds the plans that a client has been told to show, each until its one answer.
type questions struct {
	mu   sync.Mutex
	open map[string]question
}

type question struct {
	planned app.Result
	asked   time.Time
}

func (q question) lapsed() bool { return time.Since(q.asked) > questionLife }

// put gives a state that cannot be guessed. It starts with the plan's id, which a server started since can still show.
func (q *questions) put(planned app.Result) (state string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.open == nil {
		q.open = map[string]question{}
	}
	maps.DeleteFunc(q.open, func(_ string, old question) bool { return old.lapsed() })
	state = string(planned.PlanID) + "." + rand.Text()
	q.open[state] = question{planned, time.Now()}
	return state
}

func (q *questions) take(state string) (app.Result, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	found, ok := q.open[state]
	delete(q.open, state)
	return found.planned, ok && !found.lapsed()
}
