package transport

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
)

const (
	// maxPause is the longest Retry-After that we wait for. If the site asks for more, the call fails with
	// RATE_LIMITED.
	maxPause = time.Minute
	// maxDelay replaces maxPause once an attempt has made its first request, because what it has read is going stale.
	maxDelay = 10 * time.Second
	// An attempt that has been readmitted spacedAfter times may be sending a bigger burst than the site ever allows.
	// From then on, it waits for gap between its requests.
	spacedAfter = 2
	gap         = time.Second
)

// admission records that the rate limiter has reserved capacity for all the requests of one attempt.
type admission struct {
	key      string
	requests int
	lane     lane
	at       time.Time
	// made counts the requests so far.
	made atomic.Int32
	// readmissions counts how often the attempt was admitted after its first time. All its admissions share the
	// counter.
	readmissions *atomic.Int32
}

// admissionKey is the context key of an admission. It holds the client, so that other clients ignore the admission.
type admissionKey struct{ client *Client }

type aheadKey struct{}

// Ahead marks an attempt that goes on from what an earlier one has read. Since that is going stale, the attempt is
// admitted before those that have not started.
func Ahead(ctx context.Context) context.Context { return context.WithValue(ctx, aheadKey{}, true) }

// Admit waits until the rate limit allows an attempt that will make the given number of requests. One of them is a
// write to key, which may be empty. Requests made with the returned context skip the rate limiter, except for a read
// that has to be repeated. After a 429, call Admit again with that context: the attempt then goes ahead of those that
// have not started.
func (c *Client) Admit(ctx context.Context, key string, requests int) (context.Context, error) {
	in, readmissions := fresh, new(atomic.Int32)
	if ctx.Value(aheadKey{}) != nil {
		in = returning
	}
	if earlier, ok := ctx.Value(admissionKey{c}).(*admission); ok {
		in, readmissions = returning, earlier.readmissions
		readmissions.Add(1)
	}
	at, err := c.limiter.wait(ctx, key, requests, in)
	if err != nil {
		return ctx, c.waitError(err)
	}
	return context.WithValue(ctx, admissionKey{c}, &admission{
		key: key, requests: requests, lane: in, at: at, readmissions: readmissions,
	}), nil
}

// turn is the rate limiter's permission to send one request.
type turn struct {
	at time.Time
	// key and requests are what to ask the rate limiter for if the request has to be repeated.
	key      string
	requests int
	lane     lane
	// midway is true if this is not the first request of its attempt.
	midway bool
}

func (t turn) patience() time.Duration {
	if t.midway {
		return maxDelay
	}
	return maxPause
}

// turn waits until a request may be sent. If the attempt is spacing out its requests, the gap is shortened where it
// would make this one miss its deadline.
func (c *Client) turn(ctx context.Context, key string, deadline ledger.Deadline) (turn, error) {
	if a, ok := ctx.Value(admissionKey{c}).(*admission); ok {
		made := int(a.made.Add(1))
		if made > a.requests {
			c.limiter.site.charge()
		}
		t := turn{at: a.at, key: a.key, requests: a.requests, lane: a.lane, midway: made > 1 || ctx.Value(aheadKey{}) != nil}
		pause := gap
		if !deadline.At.IsZero() {
			pause = min(gap, time.Until(deadline.At)-gap/5)
		}
		if a.readmissions.Load() < spacedAfter {
			pause = min(pause, c.limiter.site.due(a.at, made-1))
		}
		if made > 1 && pause > 0 && !sleep.For(ctx, pause) {
			return t, c.waitError(ctx.Err())
		}
		return t, nil
	}
	t := turn{key: key, requests: 1}
	err := c.waitTurn(ctx, &t)
	return t, err
}

// waitTurn waits at the rate limiter and updates t. A request in the middle of an attempt skips the queue.
func (c *Client) waitTurn(ctx context.Context, t *turn) (err error) {
	if t.midway {
		t.at, err = c.limiter.site.jump(ctx)
	} else {
		t.at, err = c.limiter.wait(ctx, t.key, t.requests, t.lane)
	}
	return c.waitError(err)
}

func (c *Client) waitError(err error) error {
	if err == nil {
		return nil
	}
	if long, ok := errors.AsType[longWait](err); ok {
		return c.rateLimited(time.Duration(long))
	}
	return ledger.Errorf(ledger.RateLimited, "stopped while waiting for the rate limit of %s: %v", c.name, err).WithHint("Try again.")
}
