package transport

import (
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	// smallBucket is as many requests as a few attempts side by side would use up.
	smallBucket = 32
	// reserve is the share of an endpoint's bucket that is left to others.
	reserve = 0.25
	// mixLength is how many of the latest replies say what share of the requests goes to each endpoint.
	mixLength = 256
	// burstMemory is how long one reply's word on an endpoint's bucket sets the pace.
	burstMemory = 2 * time.Second
)

// Load is what a site's replies have shown of how much it can take.
type Load struct {
	// Latency is the time of the quickest reply, or zero before the first.
	Latency time.Duration
	// Bucket is how many requests the site takes at once, or zero if it has not said.
	Bucket int
	// Spacing is the time that is left between requests to keep within a limit, or zero if none is.
	Spacing time.Duration
}

// Load says how the site has answered so far.
func (c *Client) Load() Load {
	c.gauge.mu.Lock()
	load := c.gauge.load
	c.gauge.mu.Unlock()
	load.Spacing = c.limiter.site.spacing(time.Now())
	return load
}

// gauge reads a site's replies for its [Load], and for the pace that its busiest endpoint allows.
type gauge struct {
	mu   sync.Mutex
	load Load
	// mix is a ring of the endpoints of the latest replies.
	mix     [mixLength]string
	replies int
	// tightest is the endpoint that allows the lowest rate to the whole site, until the given time.
	tightest string
	rate     float64
	until    time.Time
}

// observe notes a reply. Where the site has a bucket for each endpoint, and one is down to its reserve, it gives s the rate at
// which this client's mix of requests takes from that bucket what flows in. The rate is lower the emptier the bucket
// is, which leaves room for the site's other users.
func (g *gauge) observe(req *http.Request, took time.Duration, s *signal, now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.load.Latency == 0 || took < g.load.Latency {
		g.load.Latency = took
	}
	if s.bucket > 0 {
		g.load.Bucket = int(s.bucket)
	}
	if s.burst == nil {
		return
	}
	endpoint := endpointOf(req)
	g.mix[g.replies%mixLength] = endpoint
	g.replies++
	refill := s.burst.refill
	if refill == 0 {
		refill = usualRefill(req.Method)
	}
	full := s.burst.left / max(s.bucket, refill)
	if full > reserve {
		return
	}
	alike := 0
	for _, other := range g.mix {
		if other == endpoint {
			alike++
		}
	}
	rate := refill * (1 - reserve + full) * float64(min(g.replies, mixLength)) / float64(alike)
	if endpoint == g.tightest || rate < g.rate || now.After(g.until) {
		g.tightest, g.rate, g.until = endpoint, rate, now.Add(burstMemory)
		if s.ceiling == 0 || rate < s.ceiling {
			s.ceiling, s.ceilingFor = rate, burstMemory
		}
	}
}

// usualRefill is what Jira Cloud documents for an endpoint, in requests a second.
func usualRefill(method string) float64 {
	if method == http.MethodPut || method == http.MethodDelete {
		return 50
	}
	return 100
}

// endpointOf is a request's method and path, without the ids and keys.
func endpointOf(req *http.Request) string {
	endpoint := req.Method
	for part := range strings.SplitSeq(req.URL.Path, "/") {
		if !strings.ContainsFunc(part, unicode.IsDigit) {
			endpoint += "/" + part
		}
	}
	return endpoint
}
