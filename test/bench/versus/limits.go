package main

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira/simulator"
)

const (
	limitedIssues = 2000
	// cloudBucket is the smaller of the sizes that Cloud's replies have been reported to show.
	cloudBucket = 350
	// requestsAnIssue is a rough figure, by which a row is cut to the time that it may wait.
	requestsAnIssue = 5
)

// limited triages issues on sites with rate limits. The rows wait more than they compute, so they run side by side.
func (c *contest) limited(ctx context.Context) error {
	const within = "at most 1.15; under 2% refused"
	rows := []struct {
		name      string
		kind      simulator.Deployment
		perSecond int
		target    string
	}{
		{"Cloud's limits", simulator.Cloud, 0, within},
		{"10 requests a second, announced by Data Center", simulator.DataCenter, 10, within},
		{"10 requests a second, on Cloud with only 429s to go by", simulator.Cloud, 10, within},
		{"2 requests a second, announced by Data Center", simulator.DataCenter, 2, "at most 1.18, which is 85% of the rate"},
	}
	cells := make([][]string, len(rows))
	var group errgroup.Group
	for i, row := range rows {
		issues, limits := limitedIssues, new(cloudLimits)
		if row.perSecond > 0 {
			issues, limits = min(issues, max(1, int(c.wait.Seconds())*row.perSecond/requestsAnIssue)), nil
		}
		group.Go(func() error {
			return c.withSite(ctx, row.kind, slowRequest, limits, func(s *site) error {
				s.Faults.SetRateLimit(row.perSecond)
				took, err := s.timeTriage(ctx, issues, s.triage)
				if err != nil {
					return fmt.Errorf("%s: %w", row.name, err)
				}
				counts := s.Faults.Counts()
				refused := counts.Faults[fault.Throttle]
				served := counts.Requests - refused
				least := float64(served-row.perSecond) / float64(row.perSecond)
				if limits != nil {
					refused, least = limits.summary()
				}
				cells[i] = []string{
					fmt.Sprintf("Triage of %d issues under %s, s", issues, row.name),
					fmt.Sprintf("%.1f, of which %.1f to plan; %.2f requests an issue; %.1f%% refused",
						took, s.planning.Seconds(), float64(served)/float64(issues), 100*float64(refused)/float64(served+refused)),
					fmt.Sprintf("the limit's least: %.1f", least), fmt.Sprintf("%.2f", took/least), row.target,
				}
				return nil
			})
		})
	}
	err := group.Wait()
	for _, row := range cells {
		if row != nil {
			c.table.Add(row...)
		}
	}
	c.settings = append(c.settings, fmt.Sprintf("Rate limits: one run each. A row with fewer than %d issues is cut to about %v by -wait.", limitedIssues, c.wait))
	return err
}

// cloudLimits are Jira Cloud's burst limits: a bucket for each method and path.
type cloudLimits struct {
	next    http.Handler
	mu      sync.Mutex
	buckets map[string]*bucket
	refused int
}

type bucket struct {
	*rate.Limiter
	served int
}

var issueInPath = regexp.MustCompile(`/issue/([A-Z]+-)?\d+`)

func (l *cloudLimits) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	left, allowed := l.take(r.Method, issueInPath.ReplaceAllString(r.URL.Path, "/issue/K"))
	w.Header().Set("RateLimit", fmt.Sprintf(`"jira-burst-based";r=%d;t=1`, left))
	w.Header().Set("X-RateLimit-Limit", strconv.Itoa(cloudBucket))
	w.Header().Set("X-RateLimit-Remaining", strconv.Itoa(left))
	if allowed {
		l.next.ServeHTTP(w, r)
		return
	}
	w.Header().Set("Retry-After", "1")
	w.Header().Set("RateLimit-Reason", "jira-burst-based")
	w.WriteHeader(http.StatusTooManyRequests)
}

func (l *cloudLimits) take(method, path string) (left int, allowed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	b := l.buckets[method+path]
	if b == nil {
		refill := rate.Limit(100)
		if method == http.MethodPut || method == http.MethodDelete {
			refill = 50
		} else if method == http.MethodGet && path == "/rest/api/3/issue/K" {
			refill = 150
		}
		if l.buckets == nil {
			l.buckets = map[string]*bucket{}
		}
		b = &bucket{Limiter: rate.NewLimiter(refill, cloudBucket)}
		l.buckets[method+path] = b
	}
	if allowed = b.Allow(); allowed {
		b.served++
	} else {
		l.refused++
	}
	return int(b.Tokens()), allowed
}

// summary gives the requests refused, and the least time in which the buckets could have served the others.
func (l *cloudLimits) summary() (refused int, seconds float64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, b := range l.buckets {
		seconds = max(seconds, float64(b.served-cloudBucket)/float64(b.Limit()))
	}
	return l.refused, seconds
}
