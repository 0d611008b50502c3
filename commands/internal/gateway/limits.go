package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/planledger/planledger/ledger"
)

// The defaults and bounds of [Options].
const (
	DefaultRate  = 50
	MaxSignInFor = 12 * time.Hour
)

// docs/gateway.md states these limits.
const (
	maxHeaderBytes = 32 << 10
	maxFormBytes   = 4 << 10
	// maxCallBytes bounds an MCP request. One is copied several times as it is decoded, so only largeCallsAtOnce of
	// those over smallCallBytes are read at a time.
	maxCallBytes     = 2 << 20
	smallCallBytes   = 128 << 10
	largeCallsAtOnce = 2

	// A member may save up burstSeconds of their rate, and have memberAtOnce requests open.
	burstSeconds = 4
	memberAtOnce = 32
	// An address may take steps of signing in, or show a wrong token, at strangerRate a second.
	strangerRate  = 2
	strangerBurst = 60
	maxStrangers  = 10_000

	headerTime = 10 * time.Second
	bodyTime   = time.Minute
	callTime   = 10 * time.Minute
	idleTime   = 2 * time.Minute
	drainTime  = 5 * time.Second
)

// limits keep one caller from using up the gateway.
type limits struct {
	rate       int
	largeCalls chan struct{}

	mu        sync.Mutex
	members   map[string]*usage
	strangers map[netip.Prefix]*rate.Limiter
}

type usage struct {
	*rate.Limiter
	open int
}

func newLimits(perSecond int) *limits {
	return &limits{
		rate: perSecond, largeCalls: make(chan struct{}, largeCallsAtOnce),
		members: map[string]*usage{}, strangers: map[netip.Prefix]*rate.Limiter{},
	}
}

func tooMany(format string, args ...any) error {
	return refusal(http.StatusTooManyRequests, ledger.RateLimited, fmt.Sprintf(format, args...),
		"This request did nothing. Wait a second, and send it again.")
}

// enter counts a member's request until leave is called.
func (l *limits) enter(member string) (leave func(), _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	used := l.members[member]
	if used == nil {
		used = &usage{Limiter: rate.NewLimiter(rate.Limit(l.rate), burstSeconds*l.rate)}
		l.members[member] = used
	}
	switch {
	case used.open >= memberAtOnce:
		return nil, tooMany("%s already has %d requests open, which is the limit", member, memberAtOnce)
	case !used.Allow():
		return nil, tooMany("%s is over the limit of %d requests a second", member, l.rate)
	}
	used.open++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		used.open--
	}, nil
}

// stranger counts a request whose sender has not proved who they are.
func (l *limits) stranger(from netip.Addr) error {
	// One IPv6 user has a whole network of 64 bits.
	network, _ := from.Prefix(min(from.BitLen(), 64))
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.strangers[network] == nil {
		if len(l.strangers) >= maxStrangers {
			clear(l.strangers)
		}
		l.strangers[network] = rate.NewLimiter(strangerRate, strangerBurst)
	}
	if !l.strangers[network].Allow() {
		return tooMany("this address has tried to sign in, or has shown a wrong token, too often")
	}
	return nil
}

// readCall reads an MCP request's body. Call done once it is answered.
func (l *limits) readCall(w http.ResponseWriter, r *http.Request) (body []byte, done func(), err error) {
	done = func() {}
	if r.ContentLength > maxCallBytes {
		return nil, done, tooLarge()
	}
	var read bytes.Buffer
	from := http.MaxBytesReader(w, r.Body, maxCallBytes)
	if _, err = read.ReadFrom(io.LimitReader(from, smallCallBytes)); err == nil && read.Len() == smallCallBytes {
		select {
		case l.largeCalls <- struct{}{}:
			done = func() { <-l.largeCalls }
		case <-time.After(bodyTime / 2):
			return nil, done, tooMany("the gateway is busy with other large requests")
		case <-r.Context().Done():
			return nil, done, r.Context().Err()
		}
		read.Grow(max(int(r.ContentLength)-smallCallBytes, 0) + bytes.MinRead)
		_, err = read.ReadFrom(from)
	}
	switch _, over := errors.AsType[*http.MaxBytesError](err); {
	case over:
		err = tooLarge()
	case err != nil:
		err = refusal(http.StatusBadRequest, ledger.InputInvalid, "the request's body did not arrive whole within a minute", "Send it again.")
	}
	return read.Bytes(), done, err
}

func tooLarge() error {
	return refusal(http.StatusRequestEntityTooLarge, ledger.InputInvalid, fmt.Sprintf("a request may have at most %d MiB", maxCallBytes>>20),
		"Split a change set into smaller ones. A large file can be attached from the command line.")
}
