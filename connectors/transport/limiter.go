package transport

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/planledger/planledger/internal/sleep"
)

// maxKeys bounds the targets whose limits are remembered.
const maxKeys = 4096

// limiter paces a site, and each target that the site has complained about.
type limiter struct {
	site pace
	mu   sync.Mutex
	keys map[string]*pace
}

// wait returns when there is room for the requests, and says when that was.
func (l *limiter) wait(ctx context.Context, key string, requests int, in lane) (time.Time, error) {
	l.mu.Lock()
	target := l.keys[key]
	l.mu.Unlock()
	if target != nil {
		if _, err := target.wait(ctx, 1, in); err != nil {
			return time.Time{}, err
		}
	}
	return l.site.wait(ctx, requests, in)
}

func (l *limiter) learn(key string, s signal, admitted, now time.Time) {
	p := &l.site
	if s.perKey && key != "" {
		p = l.target(key, now)
	}
	p.learn(s, admitted, now)
}

func (l *limiter) target(key string, now time.Time) *pace {
	l.mu.Lock()
	defer l.mu.Unlock()
	if p := l.keys[key]; p != nil {
		return p
	}
	if l.keys == nil {
		l.keys = map[string]*pace{}
	}
	if len(l.keys) >= maxKeys {
		l.forget(now)
	}
	p := new(pace)
	l.keys[key] = p
	return p
}

// forget drops the targets that have calmed down, and others until a quarter of the
// room is free. Forgetting one too early costs one more 429.
func (l *limiter) forget(now time.Time) {
	for key, p := range l.keys {
		if p.free(now) {
			delete(l.keys, key)
		}
	}
	for key := range l.keys {
		if len(l.keys) <= maxKeys*3/4 {
			break
		}
		delete(l.keys, key)
	}
}

// How a pace adapts. Processes that share a limit never talk, so each cuts its rate by a
// share when it is pushed back and adds a constant while it is not, which draws them to
// equal shares. The last term is flat while the rate is near the limit that was met, so that
// few requests are refused, and then steep, to find a limit that has been lifted.
const (
	cut = 0.85
	// doubling is the seconds after which that term has doubled the rate.
	doubling = 18
	// guessDoubling is the seconds in which a rate doubles while it is only a guess.
	guessDoubling = 5
	// firstRate is the least that we suppose a site to allow, until it says otherwise.
	firstRate = 3.0
	leastRate = 0.2
	// calm is how long after the last push a pace is lifted.
	calm = 30 * time.Second
	// slack is how much of a timer's lateness is made up for.
	slack = 20 * time.Millisecond
)

func regrown(rate, seconds float64) float64 {
	return rate*(1+0.01*seconds+math.Pow(seconds/doubling, 6)) + 0.04*seconds
}

// longWait is a wait that the caller should hear about, and not sit out.
type longWait time.Duration

func (w longWait) Error() string { return "a wait of " + time.Duration(w).String() }

// pace spaces out requests, in order of arrival. The zero value lets all through.
type pace struct {
	mu sync.Mutex
	// rate was set at cutAt, and grows from resume, when the last pause ends.
	rate          float64
	cutAt, resume time.Time
	// guessed is true after a first cut. Its rate rests on one burst, which may have met an empty bucket.
	guessed    bool
	ceiling    float64
	ceilingEnd time.Time
	// next is the earliest time for the next request.
	next time.Time
	// served counts the accepted requests of the second that began at window, and of the one before.
	window               time.Time
	served, servedBefore int
	// A lane's head is held by the first of those who wait in it. A channel serves the others in order.
	head    [lanes]chan struct{}
	waiting [lanes]int
}

// lane is a line to wait in. Attempts that come back hold a claim that is running out, and go first.
type lane int

const (
	fresh lane = iota
	returning
	lanes
)

func (p *pace) learn(s signal, admitted, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if age := now.Sub(p.window); age >= 2*time.Second {
		p.window, p.served, p.servedBefore = now, 0, 0
	} else if age >= time.Second {
		p.window, p.served, p.servedBefore = now, 0, p.served
	}
	if s.ceiling > 0 {
		p.ceiling, p.ceilingEnd = s.ceiling, now.Add(s.ceilingFor)
	}
	if !s.slower {
		// A refusal is quicker than an answer, so most of a burst that was served is heard of after the cut.
		if p.served++; p.guessed && admitted.Before(p.cutAt) {
			p.rate = max(p.rate, float64(p.served)*cut)
		}
		return
	}
	// Requests that were let go before the last cut say nothing about the rate since.
	if !admitted.Before(p.cutAt) {
		used := max(float64(max(p.served, p.servedBefore)), firstRate)
		first := now.Sub(p.resume) >= calm
		if !first {
			used = min(max(used, p.rate), p.adapted(now))
		}
		p.rate, p.cutAt, p.guessed = max(used*cut, leastRate), now.Add(time.Nanosecond), first
	}
	p.resume = later(p.resume, now.Add(s.pause))
	p.next = later(p.next, p.resume)
}

func (p *pace) adapted(now time.Time) float64 {
	switch quiet := max(now.Sub(p.resume), 0); {
	case quiet >= calm:
		return math.Inf(1)
	case p.guessed:
		return p.rate * math.Exp2(quiet.Seconds()/guessDoubling)
	default:
		return regrown(p.rate, quiet.Seconds())
	}
}

// book takes the time that the requests need at the present rate.
func (p *pace) book(now time.Time, requests int) {
	p.next = later(p.next, now.Add(-slack)).Add(p.span(now, requests))
}

func (p *pace) span(now time.Time, requests int) time.Duration {
	rate := p.adapted(now)
	if now.Before(p.ceilingEnd) {
		rate = min(rate, p.ceiling)
	}
	return inSeconds(float64(requests) / rate)
}

// due is how long it is until an attempt that has made so many requests is due its next, at the rate that the site has
// announced. A small bucket would refuse them if they came together.
func (p *pace) due(admitted time.Time, made int) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if !now.Before(p.ceilingEnd) {
		return 0
	}
	return admitted.Add(p.span(now, made)).Sub(now)
}

// spacing is the time between requests, which is zero unless they are paced.
func (p *pace) spacing(now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.span(now, 1)
}

// charge books a request that is sent without waiting. The line pays for it.
func (p *pace) charge() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.book(time.Now(), 1)
}

func (p *pace) free(now time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return now.Sub(p.resume) >= calm
}

func (p *pace) wait(ctx context.Context, requests int, in lane) (time.Time, error) {
	p.mu.Lock()
	if now := time.Now(); p.waiting == [lanes]int{} && !now.Before(p.next) {
		p.book(now, requests)
		p.mu.Unlock()
		return now, nil
	}
	if p.head[in] == nil {
		p.head[in] = make(chan struct{}, 1)
	}
	p.waiting[in]++
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.waiting[in]--
	}()

	select {
	case p.head[in] <- struct{}{}:
		defer func() { <-p.head[in] }()
	case <-ctx.Done():
		return time.Time{}, ctx.Err()
	}
	return hold(ctx, maxPause, func(now time.Time) time.Duration {
		p.mu.Lock()
		defer p.mu.Unlock()
		delay := p.next.Sub(now)
		if in == fresh && p.waiting[returning] > 0 {
			return max(delay, 0) + slack
		}
		if delay <= 0 {
			p.book(now, requests)
		}
		return delay
	})
}

// jump lets one request go ahead of the line as soon as any pause is over. The line pays for it.
func (p *pace) jump(ctx context.Context) (time.Time, error) {
	return hold(ctx, maxDelay, func(now time.Time) time.Duration {
		p.mu.Lock()
		defer p.mu.Unlock()
		delay := p.resume.Sub(now)
		if delay <= 0 {
			p.book(now, 1)
		}
		return delay
	})
}

// hold sleeps for as long as try says, and asks again, since a pause can begin meanwhile.
func hold(ctx context.Context, patience time.Duration, try func(now time.Time) time.Duration) (time.Time, error) {
	for {
		now := time.Now()
		delay := try(now)
		if delay <= 0 {
			return now, nil
		}
		if delay > patience {
			return now, longWait(delay)
		}
		if !sleep.For(ctx, delay) {
			return now, ctx.Err()
		}
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
