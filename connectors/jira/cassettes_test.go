package jira_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/connectors/jira/simulator"
)

const recordingsFolder = "../../../shared/data/jira"

// cassette is a conversation that someone recorded with a live site.
type cassette struct {
	name         string
	Deployment   string
	Interactions []exchange
}

type exchange struct {
	Request  struct{ Method, Path, Query, Body string }
	Response struct {
		Status int
		Header http.Header
		Body   string
	}
}

func readRecording[T any](t *testing.T, name string) (value T) {
	t.Helper()
	if _, err := os.Stat(recordingsFolder); err != nil {
		t.Skip("the recordings are not in ../shared/data/jira")
	}
	data, err := os.ReadFile(filepath.Join(recordingsFolder, name))
	must(t, err)
	must(t, json.Unmarshal(data, &value))
	return value
}

func readCassette(t *testing.T, name string) cassette {
	t.Helper()
	c := readRecording[cassette](t, "cassettes/"+name+".json")
	c.name = name
	return c
}

func allCassettes(t *testing.T) (all []cassette) {
	t.Helper()
	files, err := filepath.Glob(recordingsFolder + "/cassettes/*.json")
	if must(t, err); len(files) == 0 {
		t.Skip("the cassettes are not in ../shared/data/jira")
	}
	for _, file := range files {
		all = append(all, readCassette(t, strings.TrimSuffix(filepath.Base(file), ".json")))
	}
	return all
}

func (c cassette) cloud() bool { return c.Deployment == "cloud" }

func (c cassette) site() simulator.Options {
	if c.cloud() {
		return cloud
	}
	return dataCenter
}

var (
	apiRoot = regexp.MustCompile(`^(/jira|/ex/jira/[^/]+)?/(rest/(api/[23]|agile/1\.0)/)?`)
	// A variable is a key, an id, or a file's name.
	variablePart = regexp.MustCompile(`/([A-Z0-9][^/]*|[^/]+\.[^/]+)`)
)

// routeOf names a request's endpoint, such as "GET issue/*/comment".
func routeOf(method, path string) string {
	path, _, _ = strings.Cut(path, "?")
	return method + " " + variablePart.ReplaceAllString(apiRoot.ReplaceAllString(path, ""), "/*")
}

func (e exchange) route() string { return routeOf(e.Request.Method, e.Request.Path) }

// variable is the path's nth variable part.
func (e exchange) variable(n int) string {
	return variablePart.FindAllStringSubmatch(apiRoot.ReplaceAllString(e.Request.Path, ""), -1)[n][1]
}

func (e exchange) parameter(name string) string {
	query, _ := url.ParseQuery(e.Request.Query)
	return query.Get(name)
}

// neverSent matches the recorded endpoints that the connector does not use. Every other one must be replayed.
var neverSent = regexp.MustCompile(`^(GET (epic/\*|board/\*/epic|jql/autocompletedata/suggestions|attachment/\*|user|` +
	`project(/search|/\*/(components|statuses))?)|POST epic/(\*|none)/issue|DELETE issue/\*(/worklog/\*)?)$`)

// checkNeverSent keeps [neverSent] true. Every test on a simulator ends with it.
func checkNeverSent(t *testing.T, log []fault.Entry) {
	t.Helper()
	for _, e := range log {
		if route := routeOf(e.Method, e.Path); neverSent.MatchString(route) {
			t.Errorf("the connector now sends %s, so its cassettes must be replayed", route)
		}
	}
}

// player is a site that gives a cassette's replies, in their order, and only to the requests that got them.
type player struct {
	*testing.T
	cassette
	client *rest.Client

	mu   sync.Mutex
	next int
}

func play(t *testing.T, c cassette) *player {
	t.Helper()
	p, cfg := &player{T: t, cassette: c}, rest.Config{Access: connectors.Access{Token: "token"}, Backoff: time.Millisecond}
	myself := readCassette(t, "user-me-recorded.datacenter").Interactions[0]
	if c.cloud() {
		cfg.Email, myself = "ada@example.invalid", readCassette(t, "user-me.cloud").Interactions[0]
	}
	if first := c.Interactions[0]; first.Response.Status == http.StatusForbidden {
		myself = first
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e, found := p.take(r)
		// The cassettes lack the headers that say who read, so the client asks.
		if !found && routeOf(r.Method, r.URL.Path) == "GET myself" {
			e = myself
		} else if !found {
			t.Errorf("%s %s is not the next recorded request", r.Method, r.URL)
			e.Response.Status = http.StatusTeapot
		}
		for name, values := range e.Response.Header {
			w.Header()[name] = values
		}
		w.WriteHeader(e.Response.Status)
		_, _ = w.Write([]byte(e.Response.Body))
	}))
	t.Cleanup(server.Close)
	if cfg.BaseURL = server.URL; strings.Contains(c.name, "contextpath") {
		cfg.BaseURL += "/jira"
	}
	var err error
	p.client, err = rest.New(cfg)
	must(t, err)
	t.Cleanup(p.client.Close)
	return p
}

func (p *player) take(r *http.Request) (exchange, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.next == len(p.Interactions) {
		return exchange{}, false
	}
	e := p.Interactions[p.next]
	// The recorder asked Cloud for this through version 2, before it knew what kind of site it had.
	if r.Method != e.Request.Method || strings.Replace(r.URL.Path, "3/serverInfo", "2/serverInfo", 1) != e.Request.Path {
		return exchange{}, false
	}
	for _, name := range []string{"jql", "startAt", "nextPageToken", "username", "query", "validation"} {
		if want := e.parameter(name); want != "" && r.URL.Query().Get(name) != want {
			return exchange{}, false
		}
	}
	p.next++
	return e, true
}

func (p *player) played() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.next
}

func (p *player) skip() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.next++
}

// parsed is a JSON text's value, or the text if it is no JSON.
func parsed(text string) (value any) {
	if json.Unmarshal([]byte(text), &value) != nil {
		return text
	}
	return value
}

// members calls visit for a JSON value and for all that it holds, each with a path such as ".issues.0.key".
func members(value any, path string, visit func(path string, value any)) {
	visit(path, value)
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			members(member, path+"."+name, visit)
		}
	case []any:
		for i, item := range value {
			members(item, path+"."+strconv.Itoa(i), visit)
		}
	}
}

var listIndex = regexp.MustCompile(`\.\d+\b`)

// shapeOf gives the type at each path of a JSON text, with * for any place in a list. A null has the type "".
func shapeOf(text string) map[string]string {
	shape := map[string]string{}
	members(parsed(text), "", func(path string, value any) {
		if path = listIndex.ReplaceAllString(path, ".*"); value != nil {
			shape[path] = fmt.Sprintf("%T", value)
		} else if shape[path] == "" {
			shape[path] = ""
		}
	})
	return shape
}
