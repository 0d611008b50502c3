package jira

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/connectors"
	read "github.com/planledger/planledger/connectors/jira/internal/reads"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// markPlans points out the entries that this ledger's plans made. Jira's history is worth having without them.
func markPlans(ctx context.Context, list *read.Listing, plans connectors.PlanSource) {
	for _, h := range list.History {
		for _, e := range h.Entries {
			e.OtherPlan = markerOfEntry(e)
		}
	}
	scope, err := plans()
	if err == nil && scope != nil {
		err = rest.Each(ctx, list.History, func(ctx context.Context, h *read.History) error { return markOwn(ctx, h, *scope) })
	}
	if err != nil {
		list.Omit("The ledger could not be asked which plans are its own: %s", ledger.AsError(err).Message)
	}
}

// markerOfEntry is "" unless the entry carries something that has the form of a plan's id.
func markerOfEntry(e *read.Entry) ledger.ID {
	marker := markerOfHistory(e.Source)
	if i := slices.IndexFunc(e.Properties, func(p rest.Property) bool { return p.Key == markerName }); i >= 0 {
		marker = markerOfValue(e.Properties[i].Value)
	}
	if id, err := ledger.ParseID(string(marker.PlanID)); err == nil {
		return id
	}
	return ""
}

func markOwn(ctx context.Context, h *read.History, scope ledger.Scope) error {
	applied, err := scope.Written(ctx, h.ID)
	if err != nil {
		return err
	}
	mark := func(e *read.Entry, r *ledger.Record) {
		e.Plan, e.OtherPlan, e.Actor, e.Reason = r.ID, "", r.Actor, r.Reason
	}
	for _, e := range h.Entries {
		i := slices.IndexFunc(applied, func(r *ledger.Record) bool {
			return r.ID == e.OtherPlan || slices.Contains(r.Forerunners, e.OtherPlan) || made(r, h.ID, e)
		})
		if i >= 0 {
			mark(e, applied[i])
		} else if e.OtherPlan != "" {
			// A plan that is still uncertain is ours too.
			if known, err := scope.Knows(ctx, e.OtherPlan); err != nil {
				return err
			} else if known {
				e.Plan, e.OtherPlan = e.OtherPlan, ""
			}
		}
	}
	for _, r := range applied {
		if e := likeliestEntry(h.Entries, r); e != nil && !r.Receipt.MarkerSeen {
			mark(e, r)
			e.Inferred = true
		}
	}
	return nil
}

// made reports whether a plan's receipt names the issue or the comment that an entry is the making of.
func made(r *ledger.Record, issue string, e *read.Entry) bool {
	return e.Created && r.Receipt.Created != nil && r.Receipt.Created.ID == issue ||
		e.Comment != "" && r.Operation == "comment.add" && r.Receipt.RemoteID == e.Comment
}

// likeliestEntry finds the unmarked entry that is nearest in time to a plan's claim, of those by the plan's account that
// change one of its fields.
func likeliestEntry(entries []*read.Entry, r *ledger.Record) (likeliest *read.Entry) {
	if r.Claim == nil || slices.ContainsFunc(entries, func(e *read.Entry) bool { return e.Plan == r.ID }) {
		return nil
	}
	writes := func(c read.Change) bool {
		// A changelog has such names as Sprint, RemoteIssueLink and WorklogId.
		return slices.ContainsFunc(r.Facts.Fields, func(field string) bool {
			return strings.Contains(strings.ToLower(c.Field), strings.ToLower(field))
		})
	}
	nearest := time.Minute
	for _, e := range entries {
		apart := e.Source.Created.Sub(r.Claim.At).Abs()
		if e.Plan == "" && e.OtherPlan == "" && e.Source.Author.ID() == r.Claim.Account && apart < nearest &&
			slices.ContainsFunc(e.Changes, writes) {
			likeliest, nearest = e, apart
		}
	}
	return likeliest
}
