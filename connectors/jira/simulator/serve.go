package simulator

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/planledger/planledger/connectors/fault"
)

// call is one request being served. It holds the site's lock while its handler runs.
type call struct {
	*Site
	request *http.Request
	header  http.Header // of the reply
	query   url.Values
	body    []byte

	origin  string // the site's base URL
	api     string // the start of `self` links
	gateway bool
	adf     bool // rich text travels as ADF

	caller *User // nil when anonymous
	issue  *issue
	args   []string // the path's other variable parts

	complaints complaints // about the request's JQL
}

const maxRequest = 8 << 20

func (s *Site) serve(w http.ResponseWriter, r *http.Request) {
	c := &call{Site: s, request: r, header: w.Header(), query: r.URL.Query()}
	answer, err := c.dispatch()
	if refused, is := errors.AsType[*refusal](err); is {
		answer = refused.reply(s.assumes(EnglishMessages))
	}
	c.header.Set("Content-Type", "application/json;charset=UTF-8")
	c.header.Set("X-ARequestId", strconv.FormatInt(s.requests.Add(1), 10))
	if answer.status == http.StatusUnauthorized {
		c.header.Set("WWW-Authenticate", `OAuth realm="`+url.QueryEscape(c.origin)+`"`)
	}
	if !s.cloud {
		c.advertiseRateLimit()
	}
	if answer.body == nil {
		w.WriteHeader(answer.status)
		return
	}
	if content, is := answer.body.(file); is {
		content.send(w)
		return
	}
	body, err := json.Append(make([]byte, 0, 4096), answer.body, json.TrustRawMessage|json.SortMapKeys)
	if err != nil {
		panic(err)
	}
	c.header.Set("Content-Length", itoa(len(body)))
	w.WriteHeader(answer.status)
	_, _ = w.Write(body)
}

func (c *call) dispatch() (reply, error) {
	c.body, _ = io.ReadAll(c.request.Body)
	if len(c.body) > maxRequest && !isUpload(c.request) {
		return reply{}, refuse(http.StatusRequestEntityTooLarge, "The request is too large.")
	}
	rt, err := c.findRoute()
	if err != nil {
		return reply{}, err
	}
	write := IsWrite(c.request)
	if write {
		c.mu.Lock()
		defer c.mu.Unlock()
		if limit := c.options.WriteTimeout; limit > 0 && time.Since(fault.Began(c.request.Context())) > limit {
			return reply{}, refuse(http.StatusServiceUnavailable, "The request timed out.")
		}
	} else {
		c.mu.RLock()
		defer c.mu.RUnlock()
	}
	if err := c.signIn(rt, write); err != nil {
		return reply{}, err
	}
	if len(c.body) > 0 && !isUpload(c.request) && !strings.HasPrefix(c.request.Header.Get("Content-Type"), "application/json") {
		return reply{}, refuse(http.StatusUnsupportedMediaType, "The request must be JSON.")
	}
	if rt.onIssue {
		if c.issue, err = c.issueInPath(c.args[0]); err != nil {
			return reply{}, err
		}
		c.args = c.args[1:]
		if write {
			if err := c.countWrite(c.issue); err != nil {
				return reply{}, err
			}
		}
	}
	return rt.handle(c)
}

// findRoute reads the path: the gateway or context path, the API and its version, and then the route.
func (c *call) findRoute() (*route, error) {
	c.origin = "http://" + c.request.Host + c.options.ContextPath
	if c.request.TLS != nil {
		c.origin = "https" + strings.TrimPrefix(c.origin, "http")
	}
	c.api = c.origin + "/rest/api/2"
	path, inside := strings.CutPrefix(c.request.URL.EscapedPath(), c.options.ContextPath+"/")
	if c.cloud {
		path, c.gateway = strings.CutPrefix(path, "ex/jira/"+CloudID+"/")
		if rest, v3 := strings.CutPrefix(path, "rest/api/3/"); v3 {
			path, c.api, c.adf = "rest/api/2/"+rest, c.origin+"/rest/api/3", true
		}
	}
	missing := refuse(http.StatusNotFound, "No endpoint "+c.request.URL.Path+".")
	if !inside {
		return nil, missing
	}
	parts := strings.Split(strings.TrimSuffix(path, "/"), "/")
	for i := range c.routes {
		if args, matches := c.routes[i].match(parts); matches {
			if c.routes[i].method == c.request.Method {
				c.args = args
				return &c.routes[i], nil
			}
			missing.status = http.StatusMethodNotAllowed
		}
	}
	return nil, missing
}

// issueInPath is [call.visibleIssue], except that Data Center tells a signed-in caller that an issue is hidden.
func (c *call) issueInPath(idOrKey string) (*issue, error) {
	is, err := c.visibleIssue(idOrKey)
	if err != nil && !c.cloud && c.caller != nil && c.lookUp(idOrKey) != nil {
		err = refuse(http.StatusForbidden, "You do not have the permission to see the specified issue.")
	}
	return is, err
}

// visibleIssue answers alike for an issue that is missing and one that is hidden.
func (c *call) visibleIssue(idOrKey string) (*issue, error) {
	if is := c.lookUp(idOrKey); is != nil && c.caller.sees(is.project) {
		return is, nil
	}
	return nil, refuse(http.StatusNotFound, "Issue does not exist or you do not have permission to see it.")
}

func (c *call) visibleProject(idOrKey string) (*project, error) {
	if p := c.project(idOrKey); p != nil && c.caller.sees(p) {
		return p, nil
	}
	return nil, refuse(http.StatusNotFound, "No project could be found with key '"+idOrKey+"'.")
}

// countWrite holds an issue to Cloud's limits on writes.
func (c *call) countWrite(is *issue) error {
	if !c.options.IssueWriteLimit {
		return nil
	}
	now, recent := c.now(), is.recentWrites
	for _, limit := range []struct {
		writes int
		window time.Duration
	}{{100, 30 * time.Second}, {20, 2 * time.Second}} {
		if len(recent) < limit.writes {
			continue
		}
		if free := recent[len(recent)-limit.writes].Add(limit.window); free.After(now) {
			c.header.Set("Retry-After", itoa(int((free.Sub(now)+time.Second-1)/time.Second)))
			c.header.Set("RateLimit-Reason", "jira-per-issue-on-write")
			c.header.Set("X-RateLimit-Limit", itoa(limit.writes))
			c.header.Set("X-RateLimit-Remaining", "0")
			c.header.Set("X-RateLimit-Reset", free.UTC().Format(time.RFC3339))
			return refuse(http.StatusTooManyRequests, "Rate limit exceeded.")
		}
	}
	is.recentWrites = append(recent[max(0, len(recent)-99):], now)
	return nil
}

// advertiseRateLimit adds the headers that Data Center sends with every reply, Retry-After among them.
func (c *call) advertiseRateLimit() {
	limit, remaining := "-1", "9223372036854775807"
	if perSecond, left := c.Faults.RateLimit(); perSecond > 0 {
		limit, remaining = itoa(perSecond), itoa(left)
	}
	c.header.Set("Retry-After", "0")
	c.header.Set("X-RateLimit-Limit", limit)
	c.header.Set("X-RateLimit-FillRate", limit)
	c.header.Set("X-RateLimit-Remaining", remaining)
	c.header.Set("X-RateLimit-Interval-Seconds", "1")
}

// list returns a query parameter that may repeat, and may hold several values with commas.
func (c *call) list(name string) []string { return splitList(c.query[name]...) }

func splitList(lists ...string) []string {
	var items []string
	for _, list := range lists {
		for item := range strings.SplitSeq(list, ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

func (c *call) number(name string) int { return atoi(c.query.Get(name)) }

func itoa(n int) string { return strconv.Itoa(n) }

// atoi is zero for what is not a number. No id is zero.
func atoi(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
