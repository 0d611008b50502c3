package team

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/host"
	"github.com/planledger/planledger/ledger/internal/stream"
	"github.com/planledger/planledger/ledger/solo"
)

const (
	watchEvery  = 50 * time.Millisecond
	followEvery = 250 * time.Millisecond
	// freshFor is how long a node trusts its list of members with no word from a leader.
	// NATS calls a replica current for 3 seconds more, so a revocation holds within 6.
	freshFor = 2500 * time.Millisecond
	// damageLasts tells damage from a replica that is about to be mended by its leader.
	damageLasts = 10 * time.Second
	lockWait    = 2 * time.Second
	askTime     = 2 * time.Second
)

// Config is what a node needs.
type Config struct {
	// Dir is the node's folder. Beside its identity, it is laid out as a solo home.
	Dir string
	// Bind is the host to listen on, where that is not the one that members use.
	Bind            string
	OpenProjections func(dir string) (ledger.Projections, error)
	Log             *slog.Logger
	// Committed, if set, is told of each commit, and how long it took.
	Committed func(events int, took time.Duration)
}

// Node is one server of a team, with its host.
type Node struct {
	Config
	id      identity
	gate    *gate
	replica *replica
	// protocols says which nodes are upgraded.
	protocols *protocols
	erasures  *erasures
	disks     *disks
	hosting   host.Config
	// reopening is held while an erasure replaces the fields above.
	reopening sync.RWMutex
	// closers run last to first.
	closers []func() error

	host    atomic.Pointer[host.Host]
	serving atomic.Bool
	// caughtUp is the time up to which the host has every event.
	caughtUp sharedTime
	terms    atomic.Uint64
	// makingKey keeps two queries from each making a signing key.
	makingKey sync.Mutex
	// hasStream belongs to Run.
	hasStream bool
}

// Start locks a node's folder and starts its server. The node serves nobody
// until [Node.Run], and must be closed.
func Start(ctx context.Context, cfg Config) (*Node, error) {
	id, err := readIdentity(cfg.Dir)
	if err != nil {
		return nil, err
	}
	cfg.Log = cfg.Log.With("node", nodeName(id.Number))
	n := &Node{Config: cfg, id: id}
	if err := n.start(ctx); err != nil {
		if _, known := errors.AsType[*ledger.Error](err); !known {
			err = ledger.Errorf(ledger.LedgerUnavailable, "the node at %s cannot start: %v", cfg.Dir, err).
				WithNext(hint.AllowNode)
		}
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

func (n *Node) start(ctx context.Context) error {
	home := solo.Home(n.Dir)
	locking, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock, err := solo.Lock(locking, home)
	if err != nil {
		return ledger.AsError(err).WithNext(hint.ServeOnce)
	}
	n.closers = append(n.closers, lock.Close)
	return n.open()
}

// open starts a server on the locked folder.
func (n *Node) open() error {
	home := solo.Home(n.Dir)
	n.gate = newGate(n.members, n.Log)
	head, err := stream.OpenHeadFile(home.HeadFile())
	if err != nil {
		return n.withRepairHint(err)
	}
	n.closers = append(n.closers, head.Close)
	if err := errors.Join(os.MkdirAll(home.Projections(), 0o700), os.MkdirAll(home.Store(), 0o700)); err != nil {
		return err
	}
	projections, err := n.OpenProjections(home.Projections())
	if err != nil {
		return err
	}
	n.closers = append(n.closers, projections.Close)
	conn, err := n.startServer(home.Store())
	if err != nil {
		return err
	}
	if n.protocols, err = listenForProtocols(conn, n.id.Number, len(n.id.Nodes)); err != nil {
		return err
	}
	if n.id.Protocol >= ledger.Protocol {
		// A new team has nothing to upgrade, so it need not wait to hear from every node.
		n.protocols.agreed.Store(true)
	}
	if n.erasures, err = listenForErasures(conn, n.id.Number, len(n.id.Nodes), home.Store()); err != nil {
		return err
	}
	if n.disks, err = listenForDisks(conn, n.id.Number, len(n.id.Nodes), n.Dir); err != nil {
		return err
	}
	events, err := stream.OpenReplica(conn, n.replica.state)
	n.hosting = host.Config{
		Conn: conn, Stream: events, Head: head, Projections: projections, Log: n.Log, Dir: n.Dir, Identify: identify, Committed: n.Committed,
		SigningKey: n.signingKey, Store: home.Store(),
		Team: &host.Team{
			Founder: ledger.Member{Name: FounderName, Key: n.id.Founder, Roles: []ledger.Role{ledger.AdminRole}},
			Leads:   n.replica.leads, Behind: n.protocols.behind, Nodes: len(n.id.Nodes), Unerased: n.erasures.behind,
			FreeDisks: n.disks.free,
		},
	}
	return err
}

func (n *Node) startServer(storeDir string) (*nats.Conn, error) {
	options, err := n.id.serverOptions(storeDir, n.Bind, n.gate)
	if err != nil {
		return nil, err
	}
	var s *server.Server
	if s, err = stream.StartServer(options, n.Log); err != nil {
		return nil, err
	}
	n.closers = append(n.closers, func() error {
		s.Shutdown()
		s.WaitForShutdown()
		return nil
	})
	n.replica = &replica{server: s, alone: len(n.id.Nodes) == 1}
	n.gate.open(s)
	conn, err := nats.Connect("", nats.InProcessServer(s), nats.Token(n.gate.secret), nats.Timeout(loginTime), nats.CustomInboxPrefix(hostInboxes),
		nats.MaxReconnects(-1), nats.ReconnectWait(followEvery), nats.ReconnectBufSize(-1),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { n.Log.Warn("the host's connection", "error", err) }))
	if err != nil {
		return nil, err
	}
	n.closers = append(n.closers, func() error {
		_ = conn.FlushTimeout(time.Second) // The last answers go out if they can; clients repeat the rest.
		conn.Close()
		return nil
	})
	return conn, nil
}

// Close stops the server, and lets go of the folder.
func (n *Node) Close() error { return n.closeDownTo(0) }

// closeDownTo runs all but the first few closers.
func (n *Node) closeDownTo(keep int) (err error) {
	for i := len(n.closers) - 1; i >= keep; i-- {
		err = errors.Join(err, n.closers[i]())
	}
	n.closers = n.closers[:keep]
	return err
}

// run is [Node.Run], up to the next erasure.
func (n *Node) run(ctx context.Context) error {
	defer n.replica.stepDown()
	ctx, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	// The lease is kept up until the host has finished its last commit.
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop()
	watcher.Go(func() {
		for sleep.For(watching, watchEvery) {
			n.replica.sample()
			n.gate.sweep()
			n.protocols.announce()
			n.erasures.announce()
		}
	})
	watcher.Go(func() {
		for sleep.For(watching, followEvery) {
			n.disks.announce()
			if err := stream.Writable(n.replica.server); err != nil {
				leave(err)
			}
		}
	})

	var trouble error
	var since time.Time
	for sleep.For(ctx, watchEvery) {
		err := n.leadOrFollow(ctx)
		if ctx.Err() != nil {
			break
		}
		if errors.Is(err, host.ErrErasing) {
			return err
		}
		if err != nil && (trouble == nil || err.Error() != trouble.Error()) {
			n.Log.Warn("not in service", "cause", err)
		}
		if ledger.CodeOf(err) != ledger.LedgerDamaged || ledger.CodeOf(trouble) != ledger.LedgerDamaged {
			since = time.Now()
		} else if n.replica.alone || time.Since(since) > damageLasts {
			return n.withRepairHint(err)
		}
		trouble = err
	}
	if cause := context.Cause(ctx); errors.Is(cause, stream.ErrUnwritable) {
		return ledger.Errorf(ledger.LedgerUnavailable, "%v", cause).WithHint("Make room on the disk of %s, or repair it. Then start the node again.", n.Dir)
	}
	return nil
}

var errNoLeader = errors.New("this node is in touch with no leader, or is still copying the stream from it")

// leadOrFollow serves for one term as the leader, or catches up once as a follower.
func (n *Node) leadOrFollow(ctx context.Context) error {
	if err := n.findStream(ctx); err != nil {
		return err
	}
	asOf := n.replica.upToDate.get()
	if time.Since(asOf) > freshFor {
		return errNoLeader
	}
	if n.caughtUp.within(followEvery) && !n.replica.leads() {
		return nil
	}
	h, err := n.catchUp(ctx)
	if err != nil {
		// Another node may be able to serve what this one cannot.
		n.replica.stepDown()
		return err
	}
	if h.Erasing() {
		return host.ErrErasing
	}
	n.caughtUp.set(asOf)
	if !n.replica.leads() {
		return n.hosting.Head.Sync()
	}
	defer n.serving.Store(false)
	err = h.Serve(ctx, func() {
		n.serving.Store(true)
		n.terms.Add(1)
		n.Log.Info("leading")
	})
	if errors.Is(err, host.ErrRebuild) {
		n.replica.stepDown()
		return err
	}
	n.caughtUp.set(n.replica.upToDate.get())
	return err
}

func (n *Node) catchUp(ctx context.Context) (*host.Host, error) {
	if h := n.host.Load(); h != nil {
		return h, h.CatchUp(ctx)
	}
	n.gate.working.Store(true)
	defer n.gate.working.Store(false)
	// A host that could not load tries again at its next CatchUp.
	h, err := host.Open(ctx, n.hosting)
	n.host.Store(h)
	return h, err
}

// findStream waits for this node's copy. Only the node that leads the cluster's
// own records can know that there is no stream at all, and make the first.
func (n *Node) findStream(ctx context.Context) error {
	if n.hasStream {
		return nil
	}
	_, err := n.replica.detail()
	if n.hasStream = err == nil; n.hasStream || !n.replica.alone && !n.replica.server.JetStreamIsLeader() {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, askTime)
	defer cancel()
	if _, err := stream.Open(ctx, n.hosting.Conn, len(n.id.Nodes), n.hosting.Head.Head()); err != nil {
		return err
	}
	return errNoReplica
}

func (n *Node) withRepairHint(err error) error {
	switch e := *ledger.AsError(err); {
	case e.Code != ledger.LedgerDamaged:
		return err
	case len(n.id.Nodes) == 1:
		return e.WithNext(hint.RestoreTeam(n.Dir))
	default:
		return e.WithNext(hint.EmptyNode(IdentityFile, n.Dir))
	}
}

// members gives the list, or false while this node may have missed a change.
func (n *Node) members() (memberList, bool) {
	h := n.host.Load()
	if h == nil {
		return nil, false
	}
	return h.Members(), n.caughtUp.within(freshFor) || n.serving.Load() && n.replica.leads()
}

// Health is nil while the node is in touch with a leader, and has its events.
func (n *Node) Health() error {
	if _, fresh := n.members(); !fresh {
		return ledger.Errorf(ledger.LedgerUnavailable, "%v", errNoLeader)
	}
	return nil
}

// Stats describes a node's present state.
type Stats struct {
	Name, Address string
	Leader        bool
	// Terms counts the times that this process has become the leader.
	Terms uint64
	// Stream is this node's own copy.
	Stream        stream.State
	Peers         int
	Connections   int
	RefusedLogins uint64
	// Erased is the position of the last erasure event that this node has carried out.
	Erased uint64
}

// Stats may be called at any time.
func (n *Node) Stats(ctx context.Context) Stats {
	s := Stats{Name: nodeName(n.id.Number), Address: n.id.Nodes[n.id.Number-1], Terms: n.terms.Load()}
	if !n.reopening.TryRLock() {
		return s
	}
	defer n.reopening.RUnlock()
	s.Leader, s.Peers, s.Erased = n.serving.Load() && n.replica.leads(), n.replica.server.NumRemotes(), n.erasures.done()
	s.Stream, _ = n.replica.state(ctx) // With no copy yet, it holds nothing.
	s.Connections, s.RefusedLogins = n.gate.counts()
	return s
}
