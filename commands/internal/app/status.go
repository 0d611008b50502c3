package app

import (
	"context"
	"slices"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/projections"
)

// Status is the ledger at a glance.
type Status struct {
	Ledger string               `json:"ledger"`
	Counts map[ledger.State]int `json:"counts"`
	Sets   int                  `json:"sets"`
	// OpenSets counts the change sets that have an open step.
	OpenSets int   `json:"openSets"`
	Queue    Queue `json:"queue"`
	// OldestAwaiting is since when the plan that has awaited approval the longest has done so.
	OldestAwaiting time.Time `json:"-"`
	// Appliers are those that have asked the running host for work.
	Appliers []client.Applier `json:"appliers"`
	Paused   bool             `json:"paused"`
	Sealed   bool             `json:"sealed,omitempty"`
	Head     ledger.Head      `json:"head"`
	// Next is the command for what most needs attention, or is empty.
	Next string `json:"next"`

	members []ledger.Member
}

// Queue is the plans that wait for an applier.
type Queue struct {
	Depth      int       `json:"depth"`
	Oldest     time.Time `json:"oldest,omitzero"`
	AgeSeconds int64     `json:"ageSeconds"`
}

// Status counts the plans by state, and describes the queue and its appliers.
func (qs *Queries) Status(ctx context.Context) (Status, error) {
	l, err := qs.conn.Ledger()
	if err != nil {
		return Status{}, err
	}
	seen, err := projections.Client{Ledger: l}.Status(ctx)
	if err != nil {
		return Status{}, err
	}
	info, err := l.Info(ctx)
	if err != nil {
		return Status{}, err
	}
	s := Status{
		Ledger: l.Name(), Counts: seen.Counts, Sets: seen.Sets, OpenSets: seen.OpenSets, OldestAwaiting: seen.OldestAwaiting,
		Queue:    Queue{Depth: seen.Queued, Oldest: seen.OldestQueued},
		Appliers: append([]client.Applier{}, info.Appliers...), Paused: seen.Paused, Sealed: seen.Sealed, Head: seen.Head,
		members: info.Members,
	}
	if !s.Queue.Oldest.IsZero() {
		s.Queue.AgeSeconds = max(int64(time.Since(s.Queue.Oldest).Seconds()), 0)
	}
	s.Next = s.next()
	return s, nil
}

// AtWorkFor is how long after its last word an applier counts as running.
const AtWorkFor = 30 * time.Second

func (s Status) applierAtWork() bool {
	return slices.ContainsFunc(s.Appliers, func(a client.Applier) bool { return time.Since(a.LastSeen) < AtWorkFor })
}

func (s Status) next() string {
	switch {
	case s.Sealed:
		return ""
	case s.Counts[ledger.Uncertain] > 0:
		return "planledger reconcile"
	case s.Paused:
		return "planledger resume"
	case s.Counts[ledger.AwaitingApproval] > 0:
		return "planledger approve"
	case s.Queue.Depth > 0 && !s.applierAtWork():
		return "planledger applier --drain"
	}
	return ""
}
