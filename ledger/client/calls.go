package client

import (
	"context"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/wire"
)

const (
	// awaitPoll is how long one Await request is held. It is short, so that a lost
	// one is soon repeated.
	awaitPoll = 2 * time.Second
	// firstPoll outlasts a quick plan. The host's next tick tells how a slow one stands.
	firstPoll = 10 * time.Millisecond
)

// Do gives a command an id, unless it has one, and has it decided. It returns
// the plan or set that the command was about, even beside a refusal.
func (c *Client) Do(ctx context.Context, cmd ledger.Command) (*ledger.Record, error) {
	answer, err := c.call(ctx, commandCall(cmd, false))
	return answer.Record, err
}

// Tell is [Client.Do] for a caller who needs the plan only beside a refusal.
func (c *Client) Tell(ctx context.Context, cmd ledger.Command) (*ledger.Record, error) {
	answer, err := c.call(ctx, commandCall(cmd, true))
	return answer.Record, err
}

// Claim asks for the right to send. It gives the claim, or else the refusal and
// the plan as it stands.
func (c *Client) Claim(ctx context.Context, request ledger.ClaimRequest) (*ledger.Claim, *ledger.Record, error) {
	// The token is new for each attempt, so it serves as the command's id.
	answer, err := c.call(ctx, commandCall(ledger.Command{ID: request.Claimant.Token, Claim: &request}, true))
	return answer.Claim, answer.Record, err
}

func commandCall(cmd ledger.Command, terse bool) wire.Call {
	if cmd.ID == "" {
		cmd.ID = ledger.NewID(time.Now())
	}
	return wire.Call{Command: &cmd, Terse: terse}
}

// DoAll gives commands their ids and has them decided in order. It returns the
// first refusal; some of the commands after that one may have been decided too.
func (c *Client) DoAll(ctx context.Context, commands []ledger.Command) error {
	calls := make([]wire.Call, len(commands))
	for i, cmd := range commands {
		calls[i] = commandCall(cmd, true)
	}
	return c.inOrder(ctx, calls)
}

// Query asks the projections, once they have every event stored so far.
func (c *Client) Query(ctx context.Context, kind string, request []byte) ([]byte, error) {
	return c.request(ctx, wire.QueryPrefix+c.cfg.Member+"."+kind, request, 0)
}

// Read gives a page of the stream's own messages, unchecked. An empty page is the end.
func (c *Client) Read(ctx context.Context, from uint64, n int) ([]Stored, error) {
	reply, err := c.Query(ctx, wire.ReadQuery, ledger.MustJSON(wire.Read{From: from, Max: n}))
	if err != nil {
		return nil, err
	}
	var page []Stored
	err = ledger.UnmarshalOwn(reply, &page)
	return page, err
}

// Prepare gives the ledger's position and policy, who the caller is, and any
// plan that makes planning needless.
func (c *Client) Prepare(ctx context.Context, p Prepare) (Prepared, error) {
	answer, err := c.call(ctx, wire.Call{Prepare: &p})
	if err != nil {
		return Prepared{}, err
	}
	return *answer.Prepared, nil
}

// Brief gives a plan or a set as it stands, with all that applying it needs.
func (c *Client) Brief(ctx context.Context, id ledger.ID) (Brief, error) {
	answer, err := c.call(ctx, wire.Call{Brief: id})
	if err != nil {
		return Brief{}, err
	}
	return answer.Briefs[0], nil
}

// Steps gives the newest plan of each step of a set, in order.
func (c *Client) Steps(ctx context.Context, set ledger.ID) ([]*ledger.Record, error) {
	var steps []*ledger.Record
	for {
		answer, err := c.call(ctx, wire.Call{Steps: &wire.StepsPage{SetID: set, From: len(steps)}})
		if err != nil || len(answer.Records) == 0 {
			return steps, err
		}
		steps = append(steps, answer.Records...)
	}
}

// Scope is what the ledger tells a site's connector.
func (c *Client) Scope(site string, fields []string) ledger.Scope {
	written := func(ctx context.Context, targetID string) ([]*ledger.Record, error) {
		answer, err := c.call(ctx, wire.Call{Written: &ledger.Place{Site: site, ID: targetID}})
		return answer.Records, err
	}
	return ledger.Scope{Fields: fields, Written: written, Knows: c.knows}
}

// knows reports whether the ledger has a plan. The id comes from a remote, so it may be anything.
func (c *Client) knows(ctx context.Context, marked ledger.ID) (bool, error) {
	id, malformed := ledger.ParseID(string(marked))
	if malformed == nil {
		if _, err := c.Brief(ctx, id); ledger.CodeOf(err) != ledger.PlanNotFound {
			return err == nil, err
		}
	}
	return false, nil
}

// Await waits until a plan, or its last automatic retry, has ended. When ctx
// ends first, it returns the plan as last seen beside the error.
func (c *Client) Await(ctx context.Context, id ledger.ID) (*ledger.Record, error) {
	var last *ledger.Record
	for wait := firstPoll; ; wait = awaitPoll {
		answer, err := c.poll(ctx, wire.Call{Await: &wire.Await{PlanID: id, Wait: wait}}, wait)
		if err != nil {
			return last, err
		}
		if last = answer.Record; !last.State.Open() {
			return last, nil
		}
	}
}

// Take asks for queued plans that are ready, and says whether all is drained.
func (c *Client) Take(ctx context.Context, t Take) (offers []Brief, drained bool, err error) {
	answer, err := c.poll(ctx, wire.Call{Take: &t}, t.Wait)
	for i := 0; i < len(answer.Briefs) && err == nil; i++ {
		err = readCreated(&answer.Briefs[i])
	}
	if err != nil {
		return nil, false, err
	}
	return answer.Briefs, answer.Drained, nil
}

// readCreated fills in what an offer's event stands for. An older host sends none.
func readCreated(offer *Brief) error {
	if offer.Created == nil {
		return nil
	}
	e, err := ledger.Decode(offer.Created)
	if err != nil {
		return err
	}
	if e.Origin == nil || e.Plan == nil {
		return ledger.Damaged("the host offered event %d, which makes no plan", e.Seq)
	}
	if offer.Plan, offer.Created = e.Plan, nil; offer.Record == nil {
		offer.Record = e.Record()
	}
	return nil
}

// Release hands back an offer.
func (c *Client) Release(ctx context.Context, r Release) error {
	_, err := c.call(ctx, wire.Call{Release: &r})
	return err
}

// Doubts lists a site's uncertain plans, oldest first.
func (c *Client) Doubts(ctx context.Context, site string) ([]Doubt, error) {
	answer, err := c.call(ctx, wire.Call{Doubts: site})
	return answer.Doubts, err
}

// Blocked lists what is left of a site's queue, and why.
func (c *Client) Blocked(ctx context.Context, site string) (Blocked, error) {
	answer, err := c.call(ctx, wire.Call{Blocked: site})
	if err != nil {
		return Blocked{}, err
	}
	return *answer.Blocked, nil
}

// Waits says what holds up a queued plan, or the queued steps of a set. It gives nil
// if they only wait for an applier.
func (c *Client) Waits(ctx context.Context, id ledger.ID) (why *ledger.Error, err error) {
	answer, err := c.call(ctx, wire.Call{Waits: id})
	return answer.Waits, err
}

// Info gives what only the running host knows.
func (c *Client) Info(ctx context.Context) (Info, error) {
	answer, err := c.call(ctx, wire.Call{Info: true})
	if err != nil {
		return Info{}, err
	}
	return *answer.Info, nil
}

// Import sends a part of a history to a team's ledger.
func (c *Client) Import(ctx context.Context, part Import) error {
	_, err := c.call(ctx, wire.Call{Import: &part})
	return err
}

// Stop asks a solo host to leave.
func (c *Client) Stop(ctx context.Context) error {
	_, err := c.call(ctx, wire.Call{Stop: true})
	return err
}
