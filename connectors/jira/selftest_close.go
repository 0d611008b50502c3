package jira

import (
	"cmp"
	"context"
	"slices"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// maxMoves bounds the walk through a workflow, for each issue.
const maxMoves = 8

// closeAll walks each scratch issue to a status that is done, and judges transitions on the way.
func (t *selfTester) closeAll(ctx context.Context) {
	var moved, commented *written
	for _, key := range t.open {
		tried := map[rest.ID]bool{}
		for t.halt == nil {
			issue, err := t.client.Issue(ctx, key, rest.View{Fields: []string{ledger.StatusField}})
			if err == nil && isDone(issue.Fields.Status) {
				t.Closed(key)
				break
			}
			var offered []rest.Transition
			if err == nil {
				offered, err = t.client.Transitions(ctx, key)
			}
			offered = slices.DeleteFunc(offered, func(way rest.Transition) bool { return tried[way.ID] })
			if t.haltOn(ctx, err); len(offered) == 0 || len(tried) == maxMoves {
				break
			}
			way := slices.MinFunc(offered, func(a, b rest.Transition) int {
				return cmp.Compare(detour(a, len(tried) == 0 && moved == nil), detour(b, len(tried) == 0 && moved == nil))
			})
			tried[way.ID] = true
			move := t.moveBy(way, commented == nil)
			w := t.write(ctx, "status.transition", key, input.Encode(move))
			// A workflow may refuse a move by right, so one that was answered counts for more.
			if moved == nil || !moved.answered {
				moved = &w
			}
			if w.answered && move.Fields[commentField] != nil {
				commented = &w
			}
			if w.answered && isDone(way.To) && w.receipt != nil && !w.differsIn(ledger.StatusField) {
				t.Closed(key)
				break
			}
		}
	}
	if len(t.open) > 0 && !t.stale && t.halt == nil {
		t.judgeMoves(moved, commented)
	}
}

func isDone(status rest.Status) bool { return status.Category.Key == "done" }

// detour is least for the transition to take next. The first move starts the work, since the transition that resolves
// an issue, which is the likeliest to have a screen for a comment, often comes only after that.
func detour(way rest.Transition, first bool) int {
	switch started := way.To.Category.Key == "indeterminate"; {
	case started && first:
		return 0
	case isDone(way.To) && hasScreen(way):
		return 1
	case isDone(way.To):
		return 2
	case started:
		return 3
	}
	return 4
}

// moveBy fills in the resolution and, if one is wanted or required, a comment.
func (t *selfTester) moveBy(way rest.Transition, comment bool) transition {
	move := transition{Status: way.To.Name, Transition: input.ID(way.ID), Fields: map[string]ledger.JSON{}}
	if field := way.Fields["resolution"]; len(field.AllowedValues) > 0 {
		move.Fields["resolution"] = quoted(field.AllowedValues[0].Label())
	}
	if comment && hasScreen(way) || way.Fields[commentField].Required {
		move.Fields[commentField] = quoted("Moved by **planledger selftest**.")
		if t.desk {
			move.Internal = new(false) // A transition cannot carry an internal comment. The customer is this account.
		}
	}
	return move
}

func (t *selfTester) judgeMoves(moved, commented *written) {
	const comment = "status.transition comment"
	switch {
	case moved == nil:
		t.skipped("status.transition result", "The workflow offers this account no transition.", nil)
	case !moved.answered:
		t.skipped("status.transition result", "No transition could be made.", moved.err)
	default:
		t.judgeMarked("status.transition", moved.without(commentField))
	}
	switch {
	case commented == nil:
		t.skipped(comment, "No transition on the way had a screen. Without one, a move's comment is sent as comment.add.", nil)
	case commented.differsIn(commentField):
		t.differs(comment, "A comment that was sent with a transition is missing, or changed. "+
			"Such a move will end in WRITE_VERIFICATION_FAILED: plan the comment by itself, with comment.add.", nil)
	case commented.receipt == nil:
		t.skipped(comment, "The transition could not be read back.", commented.err)
	default:
		t.held(comment, "A comment that is sent with a transition is kept.")
	}
}
