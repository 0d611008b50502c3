package team

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
)

const (
	tryTime = 5 * time.Second
	// defaultPatience outlasts two elections.
	defaultPatience = 30 * time.Second
	loginTime       = 5 * time.Second
	// nextNodeAfter is how long a silent node is the only one asked.
	nextNodeAfter = 750 * time.Millisecond
	// loginSpread bounds a random pause after a failed round. Each round costs the
	// nodes a handshake, just when they need their time for an election.
	loginSpread = 1500 * time.Millisecond
	// A peer that misses this many pings is taken for dead.
	pingEvery   = 2 * time.Second
	pingsMissed = 2
)

// Options say which team's ledger to use, and who calls.
type Options struct {
	Credentials
	Label  string
	Person bool
	// Patience is how long a call goes on trying a team that does not answer.
	// The default is 30 seconds. Time that a node spends on an erasure does not count.
	Patience time.Duration
}

// Connect gives a client that uses whichever node will have it.
func Connect(o Options) *client.Client {
	if o.Patience == 0 {
		o.Patience = defaultPatience
	}
	name := strings.Join(o.Nodes, ",")
	return client.New(client.Config{
		Name: name, Dial: o.Dial, Member: o.Member, Label: o.Label, Person: o.Person, Try: tryTime, Patience: o.Patience,
		Working: func(last error) bool {
			failures, _ := errors.AsType[loginFailures](last)
			return failures.count(login.putOff) > 0
		},
		Unreachable: func(last error) *ledger.Error {
			why := fmt.Sprintf("the team at %s has no leader that answers (%v)", name, last)
			if refusals, ok := errors.AsType[loginFailures](last); ok {
				why = refusals.Error()
			}
			return ledger.Errorf(ledger.LedgerUnavailable, "%s", why).
				WithHint("Nothing can be planned or claimed until a majority of the nodes run and reach each other. Check them, and your own network.")
		},
	})
}

// login is how one node answered.
type login struct {
	node string
	conn *nats.Conn
	err  error
}

// Dial logs in to one of the nodes. The connection does not mend itself: a
// reconnection would leave its requests waiting for replies that cannot come.
func (c Credentials) Dial(ctx context.Context) (*nats.Conn, error) {
	conn, err := c.tryNodes(ctx)
	if _, passing := errors.AsType[loginFailures](err); passing {
		sleep.For(ctx, rand.N(loginSpread))
	}
	return conn, err
}

// tryNodes asks the nodes in a random order, until one lets the member in.
func (c Credentials) tryNodes(ctx context.Context) (*nats.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	answers := make(chan login, len(c.Nodes))
	var asking sync.WaitGroup
	defer func() {
		cancel()
		asking.Wait()
		for len(answers) > 0 {
			(<-answers).conn.Close()
		}
	}()
	var failures loginFailures
	for order := rand.Perm(len(c.Nodes)); len(failures) < len(c.Nodes); {
		if len(order) > 0 {
			node := c.Nodes[order[0]]
			order = order[1:]
			asking.Go(func() {
				conn, err := c.logIn(ctx, node)
				answers <- login{node, conn, err}
			})
		}
		select {
		case answer := <-answers:
			if answer.err == nil {
				return answer.conn, nil
			}
			failures = append(failures, answer)
			// A node that is gone for good must not slow down every round.
			if failures.electing(len(c.Nodes)) {
				return nil, failures.withSilent(c.Nodes)
			}
		case <-time.After(nextNodeAfter):
		}
	}
	return nil, failures.asError(c.Member)
}

func (c Credentials) logIn(ctx context.Context, node string) (*nats.Conn, error) {
	pool, err := trust(c.Authority)
	if err != nil {
		return nil, err
	}
	socket, err := (&net.Dialer{Timeout: loginTime}).DialContext(ctx, "tcp", node)
	if err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, func() { _ = socket.Close() })
	conn, err := nats.Connect("tls://"+node,
		nats.SetCustomDialer(client.Dialed{Conn: socket}), nats.SkipHostLookup(), nats.NoReconnect(), nats.Timeout(loginTime),
		nats.Secure(&tls.Config{RootCAs: pool, MinVersion: tls.VersionTLS13}), nats.Nkey(c.Key(), c.keys.Sign),
		nats.PingInterval(pingEvery), nats.MaxPingsOutstanding(pingsMissed),
		// The default prints to stderr what each request's own error says better.
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	if !keep() && err == nil {
		conn.Close()
		return nil, ctx.Err()
	}
	return conn, err
}

// loginFailures are the answers of nodes that gave no connection.
type loginFailures []login

var errSilent = errors.New("no answer")

// hungUp reports whether the node is up, and closed the connection as one does
// that cannot reach a majority.
func (l login) hungUp() bool {
	var timeout net.Error
	var dial *net.OpError
	switch {
	case errors.As(l.err, &timeout) && timeout.Timeout(), errors.As(l.err, &dial) && dial.Op == "dial":
		return false
	}
	return !errors.Is(l.err, errSilent) && !l.refused() && !l.ofAnotherTeam()
}

// putOff reports whether the node is busy with an erasure, or with folding its history. See [gate.putOff].
func (l login) putOff() bool {
	return strings.Contains(strings.ToLower(l.err.Error()), nats.AUTHENTICATION_EXPIRED_ERR)
}

func (l login) refused() bool { return errors.Is(l.err, nats.ErrAuthorization) }

func (l login) ofAnotherTeam() bool {
	_, unknown := errors.AsType[*tls.CertificateVerificationError](l.err)
	return unknown || errors.Is(l.err, nats.ErrSecureConnWanted)
}

// electing reports whether a majority is up with no leader, so that the rest
// have nothing better to say.
func (fs loginFailures) electing(nodes int) bool {
	return 2*fs.count(login.hungUp) > nodes
}

func (fs loginFailures) count(is func(login) bool) int {
	return len(slices.DeleteFunc(slices.Clone(fs), func(l login) bool { return !is(l) }))
}

// withSilent adds the nodes that have not answered.
func (fs loginFailures) withSilent(nodes []string) loginFailures {
	for _, node := range nodes {
		if fs.count(func(l login) bool { return l.node == node }) == 0 {
			fs = append(fs, login{node: node, err: errSilent})
		}
	}
	return fs
}

// asError gives a final error where trying again cannot help.
func (fs loginFailures) asError(member string) error {
	switch {
	case fs.count(login.refused) > 0:
		return notAMember(member)
	case fs.count(login.ofAnotherTeam) == len(fs):
		return ledger.Errorf(ledger.AuthFailed, "%s is not a node of the team that these credentials are for: %v", fs[0].node, fs[0].err).
			WithHint("Ask an admin for credentials of the team that runs there now.")
	}
	return fs
}

func (fs loginFailures) Error() string {
	reasons := make([]string, len(fs))
	for i, l := range fs {
		if l.hungUp() {
			reasons[i] = l.node + " is up, and in touch with no leader"
		} else {
			reasons[i] = fmt.Sprintf("%s cannot be reached (%v)", l.node, l.err)
		}
	}
	slices.Sort(reasons)
	if fs.count(login.hungUp) == 0 {
		return "none of the team's nodes answers, so there is no quorum to be had: " + strings.Join(reasons, "; ")
	}
	return "the team has no quorum: " + strings.Join(reasons, "; ")
}

func notAMember(name string) *ledger.Error {
	return ledger.Errorf(ledger.AuthFailed, "the team does not accept these credentials of %s: they were revoked, or never added", name).
		WithNext(hint.AskForCredentials)
}
