package projections

import (
	"context"
	"fmt"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
)

// A reply ends once it is this large, or has looked at this many candidates, and
// the client asks for the rest. So no query keeps a fold waiting for long.
const (
	replyBytes      = 1 << 20
	replyCandidates = 4096
)

// Answer serves a [Client]'s query. It fails with [ledger.LedgerDamaged] when
// the store must be rebuilt.
func (s *Store) Answer(ctx context.Context, kind string, request []byte) ([]byte, error) {
	switch kind {
	case showKind:
		return answer(s, request, asJSON((*loadedStore).show))
	case stepsKind:
		return answer(s, request, asJSON((*loadedStore).steps))
	case listKind, listKind + bySiteSuffix:
		return answer(s, request, asJSON((*loadedStore).list))
	case endingKind:
		return answer(s, request, asJSON((*loadedStore).endingIn))
	case outcomesKind:
		return answer(s, request, asJSON((*loadedStore).outcomes))
	case logKind, logKind + bySiteSuffix:
		return answer(s, request, (*loadedStore).log)
	case inboxKind:
		return answer(s, request, asJSON((*loadedStore).inbox))
	case headKind:
		return read(s, func(l *loadedStore) ([]byte, error) { return ledger.Marshal(l.Summary.Head) })
	case statusKind:
		return read(s, func(l *loadedStore) ([]byte, error) { return ledger.Marshal(l.status()) })
	case merkle.HeadQuery:
		return read(s, func(l *loadedStore) ([]byte, error) { return ledger.Marshal(l.treeHead()) })
	case proofKind:
		return answer(s, request, asJSON((*loadedStore).proofs))
	case stubsKind:
		return answer(s, request, asJSON((*loadedStore).stubProofs))
	case checkKind:
		return s.check(ctx, request)
	case contentsKind:
		return read(s, func(l *loadedStore) ([]byte, error) { return ledger.Marshal(l.contents()) })
	}
	return nil, ledger.Errorf(ledger.InputInvalid, "the ledger's host knows no query %q", kind).
		WithHint("Use the same version of planledger on both sides.")
}

func answer[Query any](s *Store, request []byte, serve func(*loadedStore, Query) ([]byte, error)) ([]byte, error) {
	var q Query
	if err := ledger.Unmarshal(request, &q); err != nil {
		return nil, malformed(err)
	}
	return read(s, func(l *loadedStore) ([]byte, error) { return serve(l, q) })
}

func malformed(err error) error {
	return ledger.Errorf(ledger.InputInvalid, "the query is malformed: %v", err)
}

func asJSON[Query, Reply any](serve func(*loadedStore, Query) (Reply, error)) func(*loadedStore, Query) ([]byte, error) {
	return func(l *loadedStore, q Query) ([]byte, error) {
		reply, err := serve(l, q)
		if err != nil {
			return nil, err
		}
		return appendTrusted(nil, reply)
	}
}

// show does not repeat the plan's body, which may be large: the client takes it
// from the first event. It gives no record for an unknown id.
func (l *loadedStore) show(id ledger.ID) (d Detail, err error) {
	if d.Record, err = l.record(id); d.Record == nil {
		return d, err
	}
	events := l.events()
	for _, seq := range d.Record.Events {
		e, err := events.event(seq)
		if err != nil {
			return d, err
		}
		d.Events = append(d.Events, e)
	}
	return d, nil
}

// steps gives at least one of a set's steps.
func (l *loadedStore) steps(q stepsQuery) ([]ledger.JSON, error) {
	set, err := l.record(q.Set)
	if err != nil {
		return nil, err
	}
	if set == nil || set.Set == nil || q.From < 0 || q.From >= len(set.Set.Steps) {
		return nil, ledger.Errorf(ledger.InputInvalid, "%s is not a change set with a step %d", q.Set, q.From+1)
	}
	b := replyItems{events: l.events()}
	for _, id := range set.Set.Steps[q.From:] {
		r, err := l.latestRetry(id)
		if err == nil {
			err = b.add(r)
		}
		if err != nil || b.bytes >= replyBytes {
			return b.items, err
		}
	}
	return b.items, nil
}

// latestRetry gives the last retry of a plan, or the plan if it has none.
func (l *loadedStore) latestRetry(id ledger.ID) (_ *ledger.Record, err error) {
	find := func(id ledger.ID) (r *ledger.Record) {
		if r, err = l.record(id); r == nil && err == nil {
			err = fmt.Errorf("plan %s is missing", id)
		}
		return r
	}
	latest := find(id).Follow(ledger.AllRetries, find)
	return latest, err
}

// replyItems gathers the items of a reply, each as the JSON of an [Item].
type replyItems struct {
	events      *eventReader
	previewOnly bool
	items       []ledger.JSON
	bytes       int
}

// add adds a plan with its body.
func (b *replyItems) add(r *ledger.Record) error {
	event, err := b.events.data(r.Seq())
	if err != nil {
		return err
	}
	encode := itemOf[ledger.JSON]
	if b.previewOnly {
		encode = itemOf[*previewBody]
	}
	item, err := encode(r, event)
	b.keep(item)
	return err
}

func (b *replyItems) keep(item ledger.JSON) {
	b.items, b.bytes = append(b.items, item), b.bytes+len(item)
}

type previewBody struct {
	Before  ledger.JSON `json:"before,omitempty"`
	Preview ledger.JSON `json:"preview,omitempty"`
}

// itemOf takes a body from its event to an item, without decoding its values.
func itemOf[Body *previewBody | ledger.JSON](r *ledger.Record, event []byte) (ledger.JSON, error) {
	var item struct {
		Record *ledger.Record `json:"record"`
		Plan   Body           `json:"plan,omitempty"`
	}
	if err := ledger.UnmarshalOwn(event, &item); err != nil {
		return nil, err
	}
	item.Record = r
	return appendTrusted(make([]byte, 0, 2048), &item)
}

// encodedPage is a [Page] whose items are already JSON.
type encodedPage struct {
	Plans  []ledger.JSON `json:"plans"`
	Cursor string        `json:"cursor,omitempty"`
}
