package transport

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// signal is what a reply says about the rate of requests.
type signal struct {
	// slower says that the site pushed back, and pause for how long. timed is false if it gave no time.
	slower, timed bool
	pause         time.Duration
	// perKey says that only the write's target is over its limit.
	perKey bool
	// ceiling is a rate, in requests a second, that what is left of a quota allows for so long.
	ceiling    float64
	ceilingFor time.Duration
	// bucket is how many requests the site takes at once, if it says.
	bucket float64
	burst  *burst
}

// burst is the state of one endpoint's bucket, as Jira Cloud gives it. refill is in requests a second, or 0 if not given.
type burst struct{ left, refill float64 }

func readBurst(h http.Header) *burst {
	left, ok := burstParameter(h, "Ratelimit", "r")
	if !ok {
		return nil
	}
	b := &burst{left: left}
	quota, _ := burstParameter(h, "Ratelimit-Policy", "q")
	if window, _ := burstParameter(h, "Ratelimit-Policy", "w"); window > 0 {
		b.refill = quota / window
	}
	return b
}

// burstParameter reads a header such as `"jira-burst-based";r=348;t=1`, which may list other limits too.
func burstParameter(h http.Header, name, parameter string) (float64, bool) {
	_, item, _ := strings.Cut(strings.Join(h[name], ","), `"jira-burst-based"`)
	item, _, _ = strings.Cut(item, ",")
	for pair := range strings.SplitSeq(item, ";") {
		if value, ok := strings.CutPrefix(strings.TrimSpace(pair), parameter+"="); ok {
			return amount(value)
		}
	}
	return 0, false
}

const (
	// lowQuota is the share of a quota below which we spread out the rest.
	lowQuota = 0.2
	// refilling is the share of a bucket's inflow that is used while the bucket is low.
	refilling = 0.95
	// longestPause bounds what one header can cost a long-running applier.
	longestPause = time.Hour
)

func readSignal(resp *http.Response, now time.Time) signal {
	h := resp.Header
	s := signal{burst: readBurst(h)}
	s.bucket, _ = amount(header(h, "X-Ratelimit-Limit"))
	if after := header(h, "Retry-After"); after != "" {
		if seconds, ok := amount(after); ok {
			s.pause, s.timed = inSeconds(seconds), true
		} else if at, err := http.ParseTime(after); err == nil {
			s.pause, s.timed = until(at, h, now), true
		}
	}
	if remaining, ok := amount(header(h, "X-Ratelimit-Remaining")); ok {
		s.readQuota(h, remaining, now)
	}
	// Jira Data Center sends "Retry-After: 0" with every success.
	s.slower = s.pause > 0 || resp.StatusCode == http.StatusTooManyRequests
	s.perKey = s.slower && strings.Contains(h.Get("Ratelimit-Reason"), "per-issue")
	return s
}

func (s *signal) readQuota(h http.Header, remaining float64, now time.Time) {
	limit := s.bucket
	low := remaining < 1 || remaining <= limit*lowQuota || header(h, "X-Ratelimit-Nearlimit") == "true"
	fill, _ := amount(header(h, "X-Ratelimit-Fillrate"))
	interval, _ := amount(header(h, "X-Ratelimit-Interval-Seconds"))
	if fill > 0 && interval > 0 && (low || remaining <= smallBucket) {
		s.ceiling, s.ceilingFor = fill/interval, max(inSeconds(max(limit, fill)/fill*interval), burstMemory)
		// An attempt's requests come close together, so the bucket has to win back a reserve.
		if remaining < min(limit/2, smallBucket) {
			s.ceiling *= refilling
		}
		return
	}
	if !low {
		return
	}
	// Jira Cloud gives the reset as a date. Azure DevOps gives a Unix time and counts load,
	// not requests, so only its Retry-After is of use.
	reset, err := time.Parse(time.RFC3339, header(h, "X-Ratelimit-Reset"))
	if err != nil {
		return
	}
	switch left := until(reset, h, now); {
	case left == 0:
	case remaining >= 1:
		s.ceiling, s.ceilingFor = remaining/left.Seconds(), left
	case !s.timed:
		s.pause, s.timed = left, true
	}
}

// header is Header.Get for a name that is already canonical.
func header(h http.Header, name string) string {
	if values := h[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

func amount(s string) (float64, bool) {
	if s == "" {
		return 0, false
	}
	n, err := strconv.ParseFloat(s, 64)
	return n, err == nil && n >= 0
}

func inSeconds(n float64) time.Duration {
	return time.Duration(min(n, longestPause.Seconds()) * float64(time.Second))
}

// until measures by the server's clock, since ours may be wrong.
func until(at time.Time, h http.Header, now time.Time) time.Duration {
	if date, err := http.ParseTime(header(h, "Date")); err == nil {
		now = date
	}
	return min(max(at.Sub(now), 0), longestPause)
}
