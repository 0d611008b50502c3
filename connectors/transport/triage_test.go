package transport

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/planledger/planledger/ledger"
)

const (
	triagedIssues = 2000
	roundTripTime = 100 * time.Millisecond
	cloudBucket   = 350
)

// limitedSite has the limits of test/bench/versus. With no perSecond, it has Cloud's bucket for each endpoint.
type limitedSite struct {
	cloud     bool
	perSecond int

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
	served  map[string]int
	refused int
}

func (s *limitedSite) serve(w http.ResponseWriter, r *http.Request) {
	time.Sleep(roundTripTime / 2)
	if s.take(w, r) {
		time.Sleep(5 * time.Millisecond) // the work, which a refusal saves
	}
	time.Sleep(roundTripTime / 2)
}

func (s *limitedSite) take(w http.ResponseWriter, r *http.Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	name, refill, size := "", s.perSecond, s.perSecond
	if s.perSecond == 0 {
		name, size = r.Method+r.URL.Path, cloudBucket
		refill = map[string]int{http.MethodGet: 150, http.MethodPost: 100, http.MethodPut: 50}[r.Method]
	}
	if s.buckets[name] == nil {
		s.buckets[name] = rate.NewLimiter(rate.Limit(refill), size)
	}
	h, allowed, left := w.Header(), s.buckets[name].Allow(), strconv.Itoa(int(s.buckets[name].Tokens()))
	if s.perSecond == 0 {
		h.Set("RateLimit", `"jira-burst-based";r=`+left+";t=1")
	}
	if !s.cloud && allowed {
		h.Set("X-RateLimit-FillRate", strconv.Itoa(refill))
		h.Set("X-RateLimit-Interval-Seconds", "1")
	}
	if s.perSecond == 0 || !s.cloud && allowed {
		h.Set("X-RateLimit-Limit", strconv.Itoa(size))
		h.Set("X-RateLimit-Remaining", left)
	}
	if allowed {
		s.served[name]++
		return true
	}
	s.refused++
	h.Set("Retry-After", "1")
	w.WriteHeader(http.StatusTooManyRequests)
	return false
}

// triage is a model of the requests with which the Jira connector comments on, assigns and moves issues.
type triage struct {
	*testing.T
	site *limitedSite
	c    *Client
	// unread counts the transitions that await a bulk read.
	unread atomic.Int32
}

func (tr *triage) plan() {
	reads, req := triagedIssues, Request{Path: "/issue"}
	if tr.site.cloud {
		reads, req = triagedIssues/100, Request{Method: http.MethodPost, Path: "/bulkfetch"}
	}
	var group errgroup.Group
	group.SetLimit(16)
	for i := range reads {
		group.Go(func() error { _, err := tr.c.Read(tr.Context(), req); return err })
		if i == 0 && !tr.site.cloud {
			_ = group.Wait() // the last Wait gives its error
		}
	}
	if err := group.Wait(); err != nil {
		tr.Fatal(err)
	}
}

func (tr *triage) width() int {
	load, width := tr.c.Load(), 16
	if tr.site.cloud && load.Latency > 0 && (load.Spacing == 0 || load.Bucket > 0) {
		width = 100
	} else if !tr.site.cloud && load.Latency == 0 {
		width = 4
	}
	if load.Bucket > 0 {
		width = min(width, max(load.Bucket, 4))
	}
	return width
}

func (tr *triage) apply() {
	done, running := make(chan struct{}), 0
	for left := triagedIssues; left > 0 || running > 0; running-- {
		for ; left > 0 && running < tr.width(); left, running = left-1, running+1 {
			go func() { tr.issue(); done <- struct{}{} }()
		}
		<-done
	}
}

func (tr *triage) issue() {
	checked := tr.step(time.Time{}, Request{Method: http.MethodPost, Path: "/comment"}, 0)
	readBacks := 1
	if tr.site.cloud {
		readBacks = 0
	}
	checked = tr.step(checked, Request{Method: http.MethodPut, Path: "/issue"}, readBacks)
	tr.step(checked, Request{Method: http.MethodPost, Path: "/transitions"}, readBacks)
	if tr.site.cloud && int(tr.unread.Add(1))%min(25, max(tr.width()/4, 1)) == 0 {
		if _, err := tr.c.Read(Ahead(tr.Context()), Request{Method: http.MethodPost, Path: "/bulkfetch"}); err != nil {
			tr.Error(err)
		}
	}
}

// step makes one write, on a check of its own unless the last is fresh. It returns the time of the check that it used.
func (tr *triage) step(checked time.Time, req Request, readBacks int) time.Time {
	fresh := func() bool { return time.Since(checked) < 1800*time.Millisecond }
	read := func(ctx context.Context) error { _, err := tr.c.Read(ctx, Request{Path: "/issue"}); return err }
	ctx, requests := tr.Context(), 2+readBacks
	if fresh() {
		ctx, requests = Ahead(ctx), requests-1
	}
	var err error
	for range 10 {
		if ctx, err = tr.c.Admit(ctx, "", requests); err == nil && !fresh() {
			err = read(ctx)
			checked = time.Now()
		}
		if err != nil {
			break
		}
		time.Sleep(5 * time.Millisecond) // the claim
		if _, err = tr.c.Write(ctx, req, ledger.Deadline{At: checked.Add(2 * time.Second)}); err == nil {
			if readBacks > 0 {
				err = read(ctx)
			}
			break
		}
		time.Sleep(ledger.AsError(err).RetryAfter)
		checked, requests = time.Time{}, 2+readBacks
	}
	if err != nil {
		tr.Error(err)
	}
	return checked
}

func TestALargeSetUsesTheLimitAndIsSeldomRefused(t *testing.T) {
	for _, tc := range []struct {
		cloud     bool
		perSecond int
		slowest   float64
	}{{true, 0, 1.15}, {true, 10, 1.15}, {false, 10, 1.15}, {true, 2, 1 / 0.85}, {false, 2, 1 / 0.85}} {
		t.Run(fmt.Sprintf("%+v", tc), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				site := &limitedSite{cloud: tc.cloud, perSecond: tc.perSecond, buckets: map[string]*rate.Limiter{}, served: map[string]int{}}
				start := time.Now()
				// Planning and applying are two processes.
				(&triage{T: t, site: site, c: memoryClient(t, site.serve)}).plan()
				(&triage{T: t, site: site, c: memoryClient(t, site.serve)}).apply()
				served, least := 0, 0.0
				for name, b := range site.buckets {
					served, least = served+site.served[name], max(least, float64(site.served[name]-b.Burst())/float64(b.Limit()))
				}
				ratio, refused := time.Since(start).Seconds()/least, 100*float64(site.refused)/float64(served+site.refused)
				t.Logf("%.3f times the least of %.0f s; %.2f%% refused; %.2f requests an issue", ratio, least, refused, float64(served)/triagedIssues)
				if ratio > tc.slowest || tc.perSecond != 2 && refused >= 2 {
					t.Fail()
				}
			})
		})
	}
}

func TestTheFirstRefusalsDoNotHideWhatWasServed(t *testing.T) {
	var p pace
	sent := time.Now()
	heard := sent.Add(roundTripTime)
	p.learn(signal{slower: true, pause: time.Second}, sent, heard)
	for range 10 {
		p.learn(signal{}, sent, heard)
	}
	if got := p.adapted(heard); got != 10*cut {
		t.Errorf("ten requests were served, and the rate is %v", got)
	}
}
