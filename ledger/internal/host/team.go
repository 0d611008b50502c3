package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/wire"
)

// Team is what a host must know to be one of several.
type Team struct {
	// Founder is the admin that the team was made with.
	Founder ledger.Member
	// Nodes is how many nodes the team has.
	Nodes int
	// Leads reports whether no other node can have been elected. A host answers
	// nothing otherwise, since it could not know what it has missed.
	Leads func() bool
	// Behind names the nodes that have not said that they speak this program's protocol.
	// Once it has named none, it never does again.
	Behind func() []string
	// Unerased names the nodes that are not known to have carried out the erasure event at a position.
	Unerased func(seq uint64) []string
	// FreeDisks gives the free bytes of each node that has lately said them, by its name.
	FreeDisks func() map[string]uint64
}

// ErrDeposed ends Serve on a node that may no longer lead.
var ErrDeposed = errors.New("this node may no longer be the leader")

func (h *Host) leading() error {
	if h.Team != nil && !h.Team.Leads() {
		return ErrDeposed
	}
	return nil
}

// takeOver appends a fence, so that a late append from the last leader can no longer be stored.
func (h *Host) takeOver(ctx context.Context) error {
	if h.Team == nil || !h.founded {
		return nil
	}
	settling, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	// This node's clock may be ahead of the last leader's, so the fence does not use it.
	if err := h.Stream.Settle(settling, h.ledger.Head(), h.timeByUptime()); err != nil {
		return err
	}
	return h.CatchUp(ctx)
}

// unfounded reports whether the ledger is a team's, and lacks the event that
// makes it so. It is then empty, or holds a part of an import. A part may lack
// the claims of plans that were sent, so nothing is decided on it.
func (h *Host) unfounded() bool {
	return h.Team != nil && h.ledger.Founder() != h.Team.Founder.Key
}

func (h *Host) members() map[string]ledger.Member {
	if h.unfounded() {
		return map[string]ledger.Member{h.Team.Founder.Name: h.Team.Founder}
	}
	return h.ledger.Members()
}

func (h *Host) found(c *commit, by ledger.Caller, note string, now time.Time) error {
	founder := h.Team.Founder
	founder.Founder = true
	return h.evolve(c, []*ledger.Event{{
		Type: ledger.MemberAddedEvent, CommandID: ledger.NewID(now), Actor: by.Name, Label: by.Label, Person: by.Person, Time: now,
		Member: &founder, Note: note, Protocol: h.agreedProtocol(),
	}})
}

// decideFirst founds an empty ledger with the first command that has an event.
// Until then it stays empty, and open to an import.
func (h *Host) decideFirst(c *commit, cmd ledger.Command, by ledger.Caller, now time.Time) (wire.Answer, error) {
	if h.ledger.Head().Seq > 0 {
		return wire.Answer{Err: ledger.Errorf(ledger.LedgerUnavailable, "an import into the team's ledger was begun, and not finished").
			WithNext(hint.ImportAgain)}, nil
	}
	// The state machine does not know the founder yet.
	if cmd.LooksUp(by.Name) {
		if err := h.found(c, by, "", now); err != nil {
			return wire.Answer{}, err
		}
		return h.decide(c, cmd, false, by, now)
	}
	if m := cmp.Or(cmd.AddMember, cmd.RevokeMember); m != nil && m.Name == h.Team.Founder.Name {
		return wire.Answer{Err: ledger.Errorf(ledger.InputInvalid, "%s is the team's only member", m.Name).WithHint("Add another admin first.")}, nil
	}
	d, err := h.ledger.Decide(cmd, by, now)
	if err != nil {
		return wire.Answer{}, &projectionsError{err}
	}
	if len(d.Events) == 0 {
		return wire.Answer{Err: d.Refusal}, nil
	}
	if err := h.found(c, by, "", now); err != nil {
		return wire.Answer{}, err
	}
	return h.decide(c, cmd, false, by, now)
}

// importEvents appends an import's events unchanged, so that their hashes stay valid. It skips
// those that it already has: the chain shows whether they were the same.
func (h *Host) importEvents(c *commit, part *wire.Import, by ledger.Caller, now time.Time) (*ledger.Error, error) {
	if err := by.Require("import a history", ledger.AdminRole); err != nil {
		return ledger.AsError(err), nil
	}
	if !h.unfounded() {
		return ledger.Errorf(ledger.InputInvalid, "only an empty team ledger takes an import, and this one has events of its own").
			WithNext(hint.ImportFirst), nil
	}
	for _, data := range part.Events {
		if !ledger.OneLine(data) || len(data) > eventBytes || !json.Valid(data) {
			return badImport(errors.New("an event is too large, or is not one line of JSON")), nil
		}
		e, err := ledger.Decode(data)
		switch {
		case err != nil:
			return badImport(err), nil
		case e.Seq <= h.ledger.Head().Seq:
			continue
		case e.Member != nil && e.Member.Key == h.Team.Founder.Key:
			return badImport(errors.New("it is this very team's; a restore needs a new one, from `" + hint.TeamInitCommand + "`")), nil
		}
		if err := e.Follows(h.ledger.Head()); err != nil {
			return badImport(err), nil
		}
		if refusal := h.ledger.Admits(e.Event, by); refusal != nil {
			return refusal, nil
		}
		if err := h.add(c, e); err != nil {
			return nil, cmp.Or[error](h.fault(), &abortedRequest{refusal: badImport(err)})
		}
	}
	switch {
	case part.Last == nil:
		return nil, nil
	case *part.Last != h.ledger.Head():
		return badImport(errors.New("it does not end where the team's ledger does")), nil
	}
	return nil, h.found(c, by, "the events before this one were imported", h.ledger.Clock(now))
}

func badImport(cause error) *ledger.Error {
	return ledger.Errorf(ledger.InputInvalid, "the history cannot be imported: %s", ledger.AsError(cause).Message).
		WithHint("An import that was begun can be finished only from the same home.")
}
