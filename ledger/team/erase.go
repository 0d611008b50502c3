package team

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/host"
	"github.com/planledger/planledger/ledger/internal/stream"
	"github.com/planledger/planledger/ledger/solo"
)

// erasedSubject, followed by a node's name, is where that node says which erasure event it has last carried out.
const erasedSubject = "planledger.erased."

// Run serves whenever this node leads, and keeps up otherwise. It returns when
// ctx ends, or when this node's copy is damaged or can no longer be written.
func (n *Node) Run(ctx context.Context) error {
	for {
		if err := n.run(ctx); !errors.Is(err, host.ErrErasing) {
			return err
		}
		switch err := n.erase(ctx); {
		case ctx.Err() != nil:
			return nil
		case ledger.CodeOf(err) == ledger.LedgerDamaged:
			return n.withRepairHint(err)
		case err != nil:
			return ledger.Errorf(ledger.LedgerUnavailable, "the node at %s cannot carry out an erasure: %v", n.Dir, err).
				WithHint("Make room on its disk, or repair it. Then start the node again, and it finishes the erasure.")
		}
	}
}

// erase shuts the server down, rewrites this node's own files, and starts it again. Each node does so when it
// comes to an erasure event, be that at once or after a month of being down.
func (n *Node) erase(ctx context.Context) error {
	home := solo.Home(n.Dir)
	rewrite := stream.Rewrite{Store: home.Store(), Projections: home.Projections()}
	if !n.replica.alone {
		detail, err := n.replica.detail()
		if rewrite.RaftGroup = detail.RaftGroup; rewrite.RaftGroup == "" {
			n.Log.Warn("the erasure will be tried again", "cause", cmp.Or(err, errNoReplica))
			return nil
		}
	}
	n.Log.Info("erasing")
	n.reopening.Lock()
	defer n.reopening.Unlock()
	n.host.Store(nil)
	n.caughtUp.set(time.Time{})
	n.hasStream = false
	// The folder stays locked.
	if err := n.closeDownTo(1); err != nil {
		return err
	}
	switch err := n.whileMembersWait(func() error { return rewrite.Run(ctx) }); {
	case errors.Is(err, stream.ErrNoSnapshot):
		n.Log.Warn("the erasure will be tried again", "cause", err)
	case err != nil:
		return err
	default:
		n.Log.Info("erased", "event", stream.ErasedUpTo(home.Store()))
	}
	return n.open()
}

// whileMembersWait keeps the node's port open during work, with a server that has no store and lets nobody in. Members
// would otherwise take the node for down, and give up.
func (n *Node) whileMembersWait(work func() error) error {
	g := newGate(n.members, n.Log)
	g.working.Store(true)
	options, err := n.id.serverOptions("", n.Bind, g)
	if err != nil {
		return err
	}
	options.JetStream, options.Cluster, options.Routes = false, server.ClusterOpts{}, nil
	s, err := stream.StartServer(options, n.Log)
	if err != nil {
		n.Log.Warn("members cannot be told to wait for the erasure", "cause", err)
		return work()
	}
	defer s.WaitForShutdown()
	defer s.Shutdown()
	g.open(s)
	return work()
}

// erasures tells the other nodes which erasure this one has last carried out, and hears theirs.
type erasures struct {
	conn *nats.Conn
	own  int
	// upTo has the position of that event for each node, in order.
	upTo []atomic.Uint64
}

// listenForErasures listens for as long as conn is open. own counts from 1.
func listenForErasures(conn *nats.Conn, own, nodes int, store string) (*erasures, error) {
	e := &erasures{conn: conn, own: own, upTo: make([]atomic.Uint64, nodes)}
	e.upTo[own-1].Store(stream.ErasedUpTo(store))
	return e, hearNumbers(conn, erasedSubject, nodes, func(i int, seq uint64) { e.upTo[i].Store(seq) })
}

func (e *erasures) done() uint64 { return e.upTo[e.own-1].Load() }

// announce is called many times a second.
func (e *erasures) announce() {
	if seq := e.done(); seq > 0 {
		_ = e.conn.Publish(erasedSubject+nodeName(e.own), strconv.AppendUint(nil, seq, 10)) // The next call says it again.
	}
}

// behind names the nodes that are not known to have carried out the erasure event at a position.
func (e *erasures) behind(seq uint64) (names []string) {
	for i := range e.upTo {
		if e.upTo[i].Load() < seq {
			names = append(names, nodeName(i+1))
		}
	}
	return names
}
