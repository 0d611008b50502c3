// Package client talks to a ledger's host. Calls that wait together travel
// together, and each is repeated until it has an answer, so a caller rides out
// the host's death or a change of leader.
package client

import (
	"context"
	"errors"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/planledger/planledger/internal/backoff"
	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/wire"
)

// Config says how to reach a ledger, and who calls.
type Config struct {
	// Name tells people which ledger this is.
	Name string
	// Dial connects. It runs on first use, and again when the connection has
	// closed. A *ledger.Error from it is final; any other error is tried again.
	Dial func(context.Context) (*nats.Conn, error)
	// Member is the caller's token in subjects.
	Member string
	Label  string
	Person bool
	// Try is how long one request may take, and Patience all its repeats.
	Try, Patience time.Duration
	// Working reports whether an error says that a host is at work and will be back. Patience then starts anew. It may be nil.
	Working func(last error) bool
	// Unreachable explains a host that never answered, and may be nil.
	Unreachable func(last error) *ledger.Error
}

// Dialed hands nats.go a connection that is already made.
type Dialed struct{ Conn net.Conn }

// Dial meets [nats.CustomDialer].
func (d Dialed) Dial(string, string) (net.Conn, error) { return d.Conn, nil }

// Client is safe for concurrent use.
type Client struct {
	cfg Config
	// pass is set on a client that acts for another member, over a gateway's connection.
	pass ledger.Pass
	// life ends when the client is closed.
	life  context.Context
	close context.CancelFunc

	// dialing is a lock that a waiter can give up on. It guards conn.
	dialing chan struct{}
	conn    *nats.Conn
	called  atomic.Bool

	mu      sync.Mutex
	queue   []*pending
	senders int
	running sync.WaitGroup
}

// New makes a client. It connects when first used.
func New(cfg Config) *Client {
	life, cancel := context.WithCancel(context.Background())
	return &Client{cfg: cfg, life: life, close: cancel, dialing: make(chan struct{}, 1)}
}

// Name tells people which ledger this is.
func (c *Client) Name() string { return c.cfg.Name }

// Close ends the calls that still wait, and the connection.
func (c *Client) Close() {
	c.mu.Lock()
	c.close()
	c.mu.Unlock()
	c.running.Wait()
	c.dialing <- struct{}{}
	defer func() { <-c.dialing }()
	if c.conn != nil && c.pass.Member == "" {
		c.conn.Close()
	}
}

func (c *Client) connection(ctx context.Context) (conn *nats.Conn, err error) {
	select {
	case c.dialing <- struct{}{}:
		defer func() { <-c.dialing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := c.life.Err(); err != nil {
		return nil, err
	}
	if c.conn == nil || c.conn.IsClosed() {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(c.life, cancel)()
		if conn, err = c.cfg.Dial(ctx); err != nil {
			return nil, err
		}
		c.conn = conn
	}
	return c.conn, nil
}

// isFinal reports whether dialling again cannot mend an error.
func isFinal(err error) bool {
	_, ours := errors.AsType[*ledger.Error](err)
	return ours
}

// unanswered is a request that the host may have carried out.
type unanswered struct{ error }

func (e unanswered) Unwrap() error { return e.error }

// MayHaveHappened reports whether a call that failed was sent and never
// answered, so that the ledger may hold its events.
func MayHaveHappened(err error) bool {
	_, ok := errors.AsType[unanswered](err)
	return ok
}

const (
	firstPause = 5 * time.Millisecond
	lastPause  = 250 * time.Millisecond
)

// request repeats a request until it has a reply. wait is how long the host may
// hold it on purpose.
func (c *Client) request(ctx context.Context, subject string, data []byte, wait time.Duration) ([]byte, error) {
	msg := &nats.Msg{Subject: subject, Data: data, Header: nats.Header{wire.ProtocolHeader: {strconv.Itoa(wire.Protocol)}}}
	c.showPass(msg)
	var giveUp time.Time
	sent := false
	for tries := 0; ; tries++ {
		conn, err := c.connection(ctx)
		final := isFinal(err)
		if err == nil {
			var reply []byte
			if reply, final, err = c.try(ctx, conn, msg, wait); final {
				// A caller who was revoked meanwhile, or has met a host of another version, is
				// not told what became of the earlier try.
				if code := ledger.CodeOf(err); sent && (code == ledger.AuthFailed || code == ledger.LedgerUnavailable) {
					err = unanswered{err}
				}
				return reply, err
			}
			sent = sent || !errors.Is(err, nats.ErrNoResponders)
			// The request may be slow, and not lost.
			if errors.Is(err, context.DeadlineExceeded) {
				wait += c.cfg.Try + wait
			}
		}
		if giveUp.IsZero() || c.cfg.Working != nil && c.cfg.Working(err) {
			giveUp = time.Now().Add(c.cfg.Patience)
		}
		if !final {
			select {
			case <-time.After(backoff.Pause(tries, firstPause, lastPause)):
				if time.Now().Before(giveUp) {
					continue
				}
			case <-ctx.Done():
			case <-c.life.Done():
			}
			err = c.unreachable(ctx, err)
		}
		if sent {
			err = unanswered{err}
		}
		return nil, err
	}
}

func (c *Client) try(ctx context.Context, conn *nats.Conn, msg *nats.Msg, wait time.Duration) (reply []byte, final bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.cfg.Try+wait)
	defer cancel()
	m, err := conn.RequestMsgWithContext(ctx, msg)
	if errors.Is(err, nats.ErrMaxPayload) {
		return nil, true, ledger.Errorf(ledger.InputInvalid, "the request has %d bytes, which is more than the ledger takes", len(msg.Data)).
			WithHint("Shorten the input, or split it into several requests.")
	}
	if err != nil {
		return nil, false, err
	}
	status := m.Header.Get(wire.StatusHeader)
	if status == "" {
		return m.Data, true, nil
	}
	refusal := new(ledger.Error)
	if err := ledger.Unmarshal(m.Data, refusal); err != nil {
		return nil, false, err
	}
	return nil, status != wire.Again, refusal.In(c.cfg.Name)
}

func (c *Client) unreachable(ctx context.Context, last error) error {
	if ctx.Err() != nil {
		return interrupted(ctx)
	}
	if c.cfg.Unreachable != nil {
		return c.cfg.Unreachable(last)
	}
	return ledger.Errorf(ledger.LedgerUnavailable, "the ledger at %s does not answer: %v", c.cfg.Name, last).
		WithNext(hint.Doctor)
}

// interrupted is both a ledger error and ctx's.
func interrupted(ctx context.Context) error {
	return errors.Join(ledger.Errorf(ledger.LedgerUnavailable, "gave up waiting for the ledger: %v", context.Cause(ctx)).
		WithNext(hint.ListPlans), ctx.Err())
}
