package jira_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/planledger/planledger/connectors/jira"
	"github.com/planledger/planledger/connectors/jira/simulator"
)

// simulated runs the operations for a recorded write, and gives the last write that the simulator got, with its reply.
func (p *player) simulated(e exchange) exchange {
	var lacks []simulator.Permission
	// Only an account that may not edit the issue assigns it this way.
	if e.route() == "PUT issue/*/assignee" {
		lacks = append(lacks, simulator.EditIssues)
	}
	b := newBench(p.T, withUser(p.site(), lacks...))
	b.sim.SeedSample()
	var mu sync.Mutex
	var last exchange
	tap := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen, header := serve(b.sim.Site, r)
		if simulator.IsWrite(r) {
			mu.Lock()
			last = seen
			mu.Unlock()
		}
		maps.Copy(w.Header(), header)
		w.WriteHeader(seen.Response.Status)
		_, _ = io.WriteString(w, seen.Response.Body)
	}))
	p.Cleanup(tap.Close)
	b.signIn(func(cfg *jira.Config) { cfg.BaseURL = tap.URL + p.site().ContextPath })
	made := ""
	for _, line := range recordedWrites(p.cassette, e) {
		made = b.run(strings.Replace(line, "LAST", made, 1)).Receipt.RemoteID
	}
	mu.Lock()
	defer mu.Unlock()
	return last
}

func serve(site *simulator.Site, r *http.Request) (e exchange, _ http.Header) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	w := httptest.NewRecorder()
	site.ServeHTTP(w, r)
	e.Request.Method, e.Request.Path, e.Request.Query, e.Request.Body = r.Method, r.URL.Path, r.URL.RawQuery, string(body)
	e.Response.Status, e.Response.Body = w.Code, w.Body.String()
	return e, w.Header()
}

// askSite sends a request to a simulator, as the sample's user.
func askSite(t *testing.T, site *simulator.Site, cloud bool, method, path, body string) exchange {
	r := httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	if r.Header.Set("Authorization", "Bearer "+simulator.Token); cloud {
		r.SetBasicAuth(simulator.Email, simulator.Token)
	}
	e, _ := serve(site, r)
	return e
}

// unsimulated matches what real sites send and the connector never reads, and what depends on a site's own content.
var unsimulated = regexp.MustCompile(`\.(deleted|locale|guest|entityId|databaseBuildNumber|defaultLocale|displayUrl\w+|` +
	`tmp(From|To)AccountId|structure\.where|worklog\.worklogs|projectId|isAssigneeTypeValid)\b|^\.(self|nextPage)$|` +
	`^(\.(components|versions)\.\*)?\.(archived|assigneeType|description|expand|roles|isPrivate|properties|style|uuid)\b`)

// checkReply holds a simulator's reply to the recorded status, and to each recorded member and its type.
func checkReply(t *testing.T, recorded, simulated exchange) {
	t.Helper()
	if simulated.Response.Status != recorded.Response.Status {
		t.Errorf("%s: the simulator answers %+v, and the recording %d", recorded.route(), simulated.Response, recorded.Response.Status)
		return
	}
	want, got := shapeOf(recorded.Response.Body), shapeOf(simulated.Response.Body)
	var lacking []string
	for _, path := range slices.Sorted(maps.Keys(want)) {
		have, found := got[path]
		within := slices.ContainsFunc(lacking, func(outer string) bool { return strings.HasPrefix(path, outer+".") })
		if !within && !unsimulated.MatchString(path) && want[path] != "" && (!found || have != want[path] && have != "") {
			lacking = append(lacking, path)
		}
	}
	if len(lacking) > 0 {
		t.Errorf("%s: the simulator's reply differs from the recording at %v", recorded.route(), lacking)
	}
}

// The recorded reads, edits and refusals go to a simulator, with the sample's names. Package simulator does so for boards,
// sprints, versions and attachments.
func TestTheSimulatorAnswersAsTheCassettesDo(t *testing.T) {
	t.Parallel()
	elsewhere := regexp.MustCompile(`board|sprint|versions|attachment|download`)
	sampleNames := strings.NewReplacer(
		"ENG-9999", "ENG-9999", "ENG-1", "ENG-4", "ENG-2", "ENG-4", "ENG-8", "ENG-4", "AGL-2", "ENG-4", "AGL-3", "ENG-4",
		"AGL-1", "ENG-3", "OPS-5", "ENG-3", "OPS-10", "ENG-4", "AGL", "ENG", "OPS", "ENG",
		"=ada", "=alex", "=grace", "=dana", "pagination", "billing", "issuetypes/10002", "issuetypes/10001", "/jira/", "/")
	for _, c := range allCassettes(t) {
		// This one is a site's answer to a password, which the connector never sends to Data Center.
		if elsewhere.MatchString(c.name) || c.name == "transport-basic-refused.datacenter" {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			site := busySite(c.site())
			for _, e := range c.Interactions {
				compared := recordedWrites(c, e) != nil && e.Response.Status < 400 && e.route() != "PUT issue/*"
				if compared || neverSent.MatchString(e.route()) || e.parameter("nextPageToken") != "" {
					continue
				}
				path := c.site().ContextPath + sampleNames.Replace(e.Request.Path+"?"+e.Request.Query)
				checkReply(t, e, askSite(t, site, c.cloud(), e.Request.Method, path, sampleNames.Replace(e.Request.Body)))
			}
		})
	}
}

// busySite is the sample, where ENG-4 has a history of several pages.
func busySite(options simulator.Options) *simulator.Site {
	site := simulator.New(options)
	site.SeedSample()
	for i := range 10 {
		site.Edit("ENG-4", "summary", strings.Repeat("x", i+1))
	}
	site.Reindex()
	return site
}
