package jira

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
)

const (
	freshCheck = "field.update fresh read"
	// secondLook is the wait that tells a read which lags from a write which is not there.
	secondLook = time.Second
)

// written is all that the self-test saw of one write.
type written struct {
	// sent is true if the write left, and answered if Jira's reply was a success.
	sent, answered bool
	reply          ledger.JSON
	receipt        *ledger.Receipt
	err            error
	// found is the write as a direct read showed it, which is how it would be found after a lost reply.
	found *ledger.Receipt
	// unread is why that read failed, and late says that only a second read showed the write.
	unread error
	late   bool
	// unmarked is true if the write had no place for a marker.
	unmarked    bool
	differences []ledger.Change
}

func (w written) remoteID() string {
	if w.receipt == nil {
		return ""
	}
	return w.receipt.RemoteID
}

func (w written) differsIn(field string) bool {
	return len(w.without(field).differences) < len(w.differences)
}

func (w written) without(field string) written {
	w.differences = slices.DeleteFunc(slices.Clone(w.differences), func(c ledger.Change) bool { return c.Field == field })
	return w
}

// probe is the connector, but it also looks for each write as if its reply had been lost.
type probe struct {
	*Connector
	// loseReply hides Jira's reply from the applier. afterSend runs as soon as Jira has answered.
	loseReply bool
	afterSend func(context.Context)
	last      written
}

func (p *probe) Send(ctx context.Context, a *ledger.Attempt) (ledger.JSON, error) {
	reply, err := p.Connector.Send(ctx, a)
	if p.last = (written{sent: true, answered: err == nil, reply: reply}); err != nil {
		return nil, err
	}
	if p.afterSend != nil {
		p.afterSend(ctx)
	}
	if p.loseReply {
		return nil, ledger.Errorf(ledger.RemoteUnavailable, "the reply was dropped on purpose")
	}
	return reply, nil
}

func (p *probe) Verify(ctx context.Context, a *ledger.Attempt, reply ledger.JSON) ledger.Receipt {
	receipt, w := p.Connector.Verify(ctx, a, reply), &p.last
	if s, err := p.derived(ctx, a); err == nil {
		w.unmarked = s.notes.Direct
	}
	first, err := p.Find(ctx, a)
	finding := first
	if err == nil && (first.Receipt == nil || len(first.Receipt.Differences) > 0) && sleep.For(ctx, secondLook) {
		finding, err = p.Find(ctx, a)
		w.late = finding.Receipt != nil && (first.Receipt == nil || len(finding.Receipt.Differences) == 0)
	}
	if w.found, w.unread = finding.Receipt, err; !w.late {
		w.differences = slices.Clone(receipt.Differences)
	}
	if w.found != nil && len(w.differences) == 0 {
		w.differences = w.found.Differences
	}
	return receipt
}

// write plans and applies one write. It plans again after a conflict, since automation often edits a new issue.
func (t *selfTester) write(ctx context.Context, operation, key string, in ledger.JSON) (w written) {
	for range 3 {
		if t.halt != nil {
			return written{err: t.halt}
		}
		id, err := t.Plan(ctx, t.probe, ledger.Intent{Operation: operation, Key: key, Input: in})
		if t.haltOn(ctx, err); err != nil {
			return written{err: err}
		}
		if w = t.apply(ctx, id); w.sent || ledger.CodeOf(w.err) != ledger.Conflict {
			break
		}
	}
	return w
}

// writeAfter is for a write that changes what an earlier one made.
func (t *selfTester) writeAfter(ctx context.Context, earlier written, operation, key string, in ledger.JSON) written {
	if earlier.receipt == nil && t.halt == nil {
		return written{err: ledger.Errorf(ledger.PlanBlocked, "the write that %s needs was not applied", operation)}
	}
	return t.write(ctx, operation, key, in)
}

func (t *selfTester) apply(ctx context.Context, id ledger.ID) written {
	t.probe.last = written{}
	receipt, err := t.Apply(ctx, t.probe, id)
	w := t.probe.last
	w.receipt, w.err = receipt, err
	if t.haltOn(ctx, err); w.late {
		t.noteStale()
	}
	return w
}

// haltOn stops the test at an error that the next write would meet too.
func (t *selfTester) haltOn(ctx context.Context, err error) {
	if ledger.ReachOf(err) == ledger.OfPlan {
		err = nil
	}
	t.halt = cmp.Or(t.halt, ctx.Err(), err)
}

func (t *selfTester) noteStale() {
	t.stale = true
	t.differs(freshCheck, "Jira accepted a write, and a read straight afterwards did not show it. A cache, or a node that "+
		"lags, can cause this. planledger may then miss a colleague's latest edit, or report a good write as uncertain.", nil)
}

func (t *selfTester) held(name, detail string) {
	t.Note(connectors.TrialCheck{Name: name, Result: connectors.Held, Detail: detail})
}

func (t *selfTester) differs(name, detail string, err error) {
	t.Note(connectors.TrialCheck{Name: name, Result: connectors.Differs, Detail: detail}.Because(err))
}

func (t *selfTester) skipped(name, detail string, err error) {
	t.Note(connectors.TrialCheck{Name: name, Result: connectors.Skipped, Detail: detail}.Because(err))
}

// unanswered notes the check of a write that Jira did not accept, and reports whether it was one.
func (t *selfTester) unanswered(w written, name string) bool {
	switch e := ledger.AsError(w.err); {
	case w.answered:
		return false
	case t.halt != nil:
	case e != nil && e.Code == ledger.PolicyDenied:
		t.skipped(name, "Your policy denies this write.", e)
	case e != nil && e.Code == ledger.PlanBlocked:
		t.skipped(name, "It needs an earlier write, which was not applied.", nil)
	case !w.sent:
		t.skipped(name, "The write could not be planned for this account and project.", w.err)
	case e == nil || e.Code != ledger.WriteRejected || e.Details == nil:
		t.skipped(name, "Jira gave no clear answer to the write.", w.err)
	case e.Details.HTTPStatus == http.StatusForbidden || e.Details.HTTPStatus == http.StatusUnauthorized:
		t.skipped(name, "This account may not make the write.", e)
	default:
		t.differs(name, "Jira refused a write that planning had accepted. Expect the same of your own plans of this kind.", e)
	}
	return true
}

// unjudged is [selfTester.unanswered] for a check that also needs the direct read.
func (t *selfTester) unjudged(w written, name string) bool {
	if w.answered && w.unread != nil {
		t.skipped(name, "The write could not be read back.", w.unread)
		return true
	}
	return t.unanswered(w, name)
}

// judgeResult requires that a direct read found the write, with the planned values.
func (t *selfTester) judgeResult(name string, w written) {
	const meaning = " Your own plans of this kind may stay uncertain, or end in WRITE_VERIFICATION_FAILED."
	switch {
	case t.unjudged(w, name):
	case len(w.differences) > 0:
		t.differs(name, "Jira accepted the write, but stored something else: "+shapeOfChange(w.differences[0])+"."+meaning, nil)
	case w.found == nil:
		t.differs(name, "Jira accepted the write, but a direct read does not show it as it was sent."+meaning, nil)
	default:
		t.held(name, "A direct read shows the write as it was planned.")
	}
}

// evenUnmarked takes the applier's own read-back for a write with a marker, so that a lost marker does not count against
// its result too.
func (w written) evenUnmarked() written {
	if w.found == nil && w.receipt != nil && w.receipt.Verified {
		w.found = w.receipt
	}
	return w
}

// judgeMarked notes both checks of a write with a marker.
func (t *selfTester) judgeMarked(operation string, w written) {
	t.judgeResult(operation+" result", w.evenUnmarked())
	t.judgeMarker(operation, w)
}

func (t *selfTester) judgeText(operation string, w written) {
	switch name := operation + " text"; {
	case t.unjudged(w, name):
	case len(w.differences) > 0:
		t.differs(name, "Jira stored other text than was sent: "+shapeOfChange(w.differences[0])+". "+
			"Your own writes of such text will land, and then end in WRITE_VERIFICATION_FAILED.", nil)
	case w.receipt == nil && w.found == nil:
		t.skipped(name, "The write could not be read back.", w.err)
	default:
		t.held(name, "The text came back equal.")
	}
}

func (t *selfTester) judgeMarker(operation string, w written) {
	switch name := operation + " marker"; {
	case w.sent && !w.answered:
		t.skipped(name, "Jira did not accept the write.", nil)
	case t.unjudged(w, name):
	case w.found != nil && w.found.JudgedBy == ledger.ByMarker:
		t.held(name, "A direct read finds the write by its marker.")
	case w.unmarked:
		t.skipped(name, "This account makes the write in a way that has no place for a marker.", nil)
	case len(w.differences) > 0 && w.remoteID() == "":
		t.skipped(name, "The write was not stored as it was sent, so there may be nothing to carry the marker.", nil)
	default:
		t.differs(name, "Jira did not keep the marker that was sent with the write. Writes still work. But if a reply is "+
			"lost, the plan stays uncertain until a person looks at Jira and runs `planledger resolve`.", nil)
	}
}

// shapeOfChange describes a difference, and quotes neither side of it.
func shapeOfChange(c ledger.Change) string {
	shape := "expected " + shapeOf(c.Expected) + ", and found " + shapeOf(c.Found)
	want, got := strings.Split(unquoted(c.Expected), "\n"), strings.Split(unquoted(c.Found), "\n")
	for i := range want {
		if len(want) > 1 && (i == len(got) || want[i] != got[i]) {
			return shape + fmt.Sprintf(" that first differs in line %d", i+1)
		}
	}
	return shape
}

func shapeOf(value ledger.JSON) string {
	var items []ledger.JSON
	switch {
	case isNull(value):
		return "nothing"
	case value[0] == '"':
		return fmt.Sprintf("a string of %d bytes", len(unquoted(value)))
	case value[0] == '{':
		return "an object"
	case ledger.Unmarshal(value, &items) == nil:
		return fmt.Sprintf("a list of %d", len(items))
	}
	return "a number or a boolean"
}
