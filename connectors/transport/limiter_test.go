package transport

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"

	"github.com/planledger/planledger/ledger"
)

// inMemory stands in for the network, so that synctest's clock can run.
type inMemory http.HandlerFunc

func (h inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	h(w, r)
	return w.Result(), nil
}

func memoryClient(t *testing.T, h inMemory) *Client {
	c := newClient(t, "http://127.0.0.1")
	c.backoff = 200 * time.Millisecond
	c.pool.RegisterProtocol("http", h)
	return c
}

// once gives one reply with the status and headers, and plain successes after it.
func once(status int, header ...string) inMemory {
	var first sync.Once
	return func(w http.ResponseWriter, _ *http.Request) {
		first.Do(func() {
			for i := 0; i < len(header); i += 2 {
				w.Header().Set(header[i], header[i+1])
			}
			w.WriteHeader(status)
		})
	}
}

func write(ctx context.Context, c *Client, key string) error {
	_, err := c.Write(ctx, Request{Method: http.MethodPost, Key: key}, ledger.Deadline{})
	return err
}

func timeOf(t *testing.T, c *Client, key string, writes int) time.Duration {
	t.Helper()
	start := time.Now()
	for range writes {
		if err := write(t.Context(), c, key); err != nil {
			t.Fatal(err)
		}
	}
	return time.Since(start)
}

func TestWhatTheSiteAsksIsObeyed(t *testing.T) {
	const date = "Mon, 01 Jun 2026 10:00:00 GMT"
	for name, tc := range map[string]struct {
		reply  inMemory
		writes int
		want   time.Duration
	}{
		"nothing":          {once(200), 1000, 0},
		"429":              {once(429, "Retry-After", "7"), 1, 7 * time.Second},
		"429 with no time": {once(429), 1, time.Second},
		"429 with junk":    {once(429, "Retry-After", "NaN"), 1, time.Second},
		"200":              {once(200, "Retry-After", "3"), 1, 3 * time.Second},
		"503 with a date":  {once(503, "Retry-After", "Mon, 01 Jun 2026 10:00:09 GMT", "Date", date), 1, 9 * time.Second},
		"spent quota":      {once(200, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "2026-06-01T10:00:20Z", "Date", date), 1, 20 * time.Second},
		"low quota": {once(200, "X-RateLimit-Remaining", "10", "X-RateLimit-NearLimit", "true",
			"X-RateLimit-Reset", "2026-06-01T10:00:20Z", "Date", date), 4, 6 * time.Second},
		"full bucket": {once(200, "Retry-After", "0", "X-RateLimit-Limit", "60", "X-RateLimit-Remaining", "59",
			"X-RateLimit-FillRate", "2", "X-RateLimit-Interval-Seconds", "1"), 50, 0},
		"low bucket": {once(200, "Retry-After", "0", "X-RateLimit-Limit", "60", "X-RateLimit-Remaining", "1",
			"X-RateLimit-FillRate", "2", "X-RateLimit-Interval-Seconds", "1"), 11, 5243157890 * time.Nanosecond}, // 95% of the inflow
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := memoryClient(t, tc.reply)
				_ = write(t.Context(), c, "")
				if got := timeOf(t, c, "", tc.writes); got > tc.want || got < tc.want-slack {
					t.Errorf("took %v, want %v", got, tc.want)
				}
				time.Sleep(calm)
				if got := timeOf(t, c, "", 1000); got > 0 {
					t.Errorf("still slow when all is calm: %v", got)
				}
			})
		})
	}
}

func TestLongPauseIsReportedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, start := memoryClient(t, once(429, "Retry-After", "600")), time.Now()
		_, readErr := c.Read(t.Context(), Request{})
		_, admitErr := c.Admit(t.Context(), "", 1)
		for _, err := range []error{readErr, admitErr, write(t.Context(), c, "")} {
			wantError(t, err, ledger.RateLimited, true)
			if after := ledger.AsError(err).RetryAfter; after != 10*time.Minute || time.Since(start) > 0 {
				t.Errorf("told to wait %v, after %v", after, time.Since(start))
			}
		}
	})
}

func TestAdmitWaitsUpFront(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, start := memoryClient(t, once(429, "Retry-After", "5")), time.Now()
		_ = write(t.Context(), c, "")
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := c.Admit(impatient, "", 3); err == nil || time.Since(start) != time.Second {
			t.Fatalf("got %v after %v", err, time.Since(start))
		}
		ctx, err := c.Admit(t.Context(), "", 3)
		for range 3 {
			if err != nil || write(ctx, c, "") != nil || time.Since(start) != 5*time.Second {
				t.Fatalf("got %v after %v", err, time.Since(start))
			}
		}
		if got := timeOf(t, c, "", 1); got != inSeconds(3/(firstRate*cut)) {
			t.Errorf("three requests held up the next for %v", got)
		}
	})
}

func TestOneBusyTargetSlowsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := memoryClient(t, once(429, "Retry-After", "2", "RateLimit-Reason", "jira-per-issue-on-write"))
		_ = write(t.Context(), c, "busy")
		if other, busy := timeOf(t, c, "other", 100), timeOf(t, c, "busy", 1); other != 0 || busy != 2*time.Second {
			t.Errorf("the other target took %v, and the busy one %v", other, busy)
		}
		for i := range 3 * maxKeys {
			c.limiter.learn(strconv.Itoa(i), signal{slower: true, perKey: true}, time.Now(), time.Now())
		}
		if n := len(c.limiter.keys); n > maxKeys {
			t.Errorf("%d targets are remembered", n)
		}
	})
}

// Four clients stand for four processes. An attempt is some reads and a write, and only
// the requests of an attempt that gets its write through are useful.
func TestProcessesShareALimit(t *testing.T) {
	for _, tc := range []struct{ perSecond, workers, reads, attempts, percent int }{
		{10, 32, 1, 1000, 85}, {10, 8, 2, 1000, 85}, {10, 1, 1, 1000, 85}, {100, 32, 1, 3000, 85},
		// A 429 wastes more of a long attempt, and a short run is mostly the first stampede.
		{10, 64, 3, 1000, 80}, {10, 32, 1, 100, 65},
	} {
		t.Run(fmt.Sprintf("%+v", tc), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				bucket := rate.NewLimiter(rate.Limit(tc.perSecond), tc.perSecond)
				site := func(w http.ResponseWriter, _ *http.Request) {
					time.Sleep(5*time.Millisecond + rand.N(40*time.Millisecond))
					if !bucket.Allow() {
						w.Header().Set("Retry-After", "1")
						w.WriteHeader(http.StatusTooManyRequests)
					}
				}
				queue := make(chan struct{}, tc.attempts)
				for range tc.attempts {
					queue <- struct{}{}
				}
				close(queue)
				var group sync.WaitGroup
				start := time.Now()
				for range 4 {
					c := memoryClient(t, site)
					for range tc.workers {
						group.Go(func() {
							for range queue {
								persist(t, c, tc.reads)
							}
						})
					}
				}
				group.Wait()
				share := float64(tc.attempts*(tc.reads+1)) / time.Since(start).Seconds() / float64(tc.perSecond)
				if t.Logf("%.0f%% of the limit", 100*share); 100*share < float64(tc.percent) {
					t.Fail()
				}
			})
		})
	}
}

func TestAnAttemptLargerThanTheSitesBurstGetsThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bucket := rate.NewLimiter(2, 2)
		c := memoryClient(t, func(w http.ResponseWriter, _ *http.Request) {
			if !bucket.Allow() {
				w.Header().Set("Retry-After", "1")
				w.WriteHeader(http.StatusTooManyRequests)
			}
		})
		persist(t, c, 2)
	})
}

// persist repeats an attempt as an applier does: its claim begins with its first write, and lasts a minute.
func persist(t *testing.T, c *Client, reads int) {
	var claimed time.Time
	for back := t.Context(); ; {
		ctx, err := c.Admit(back, "", reads+1)
		for i := 0; i < reads && err == nil; i++ {
			_, err = c.Read(ctx, Request{})
		}
		if err != nil {
			continue
		}
		if claimed.IsZero() {
			claimed, back = time.Now(), ctx
		}
		if held := time.Since(claimed); held > time.Minute {
			t.Errorf("an attempt starved for %v under its claim", held)
			return
		}
		if write(ctx, c, "") == nil {
			return
		}
	}
}
