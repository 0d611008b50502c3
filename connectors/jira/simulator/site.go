// Package simulator is a Jira site in memory, Cloud or Data Center, behind an http.Handler. It shares no code or types
// with the client, so that a mistake in one cannot hide the same mistake in the other.
//
// Besides the REST API, a Site has Go methods to seed it, to change it as a colleague would, and to read its state and
// its own record of writes. They are safe to call while it serves. They panic on a name that the site does not have,
// which is a mistake in the calling code.
package simulator

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/planledger/planledger/connectors/fault"
)

// Deployment is the kind of Jira.
type Deployment int

// The kinds of Jira.
const (
	Cloud      Deployment = iota // REST v3, ADF, Basic auth, account ids
	DataCenter                   // REST v2, wiki markup, bearer tokens, user names
)

func (d Deployment) String() string {
	if d == DataCenter {
		return "DataCenter"
	}
	return "Cloud"
}

// CloudID is what /_edge/tenant_info answers. The gateway for scoped tokens is /ex/jira/CloudID on the same handler.
const CloudID = "6f1c1b0e-3a57-4c8e-9d42-0b7a5e2c9f10"

// Options configure a Site. The zero value is a Cloud site with SampleSetup and no issues.
type Options struct {
	Deployment  Deployment
	ContextPath string // Data Center only, such as "/jira"
	Setup       *Setup // nil means SampleSetup

	Contrary bool         // every Assumption is false
	Flip     []Assumption // these are the opposite of what Contrary makes them

	SearchLag       time.Duration    // how long a write takes to reach the search index
	WriteTimeout    time.Duration    // 503, and nothing stored, for a write that has waited so long since it arrived
	IssueWriteLimit bool             // 429 past 20 writes to one issue in 2 s, or 100 in 30 s
	TextLimit       int              // the longest description or comment; 32,767 by default
	UploadLimit     int              // the largest attachment, in bytes; by default 1 GB on Cloud, and 10 MB on Data Center
	NoRecord        bool             // keep no record of writes, so that long benchmarks stay small
	Now             func() time.Time // the site's clock; time.Now by default
}

// Site is one simulated Jira.
type Site struct {
	// Faults sits in front of every request.
	Faults *fault.Injector

	options  Options
	cloud    bool
	routes   []route
	requests atomic.Int64
	catalog
	planning

	mu           sync.RWMutex
	tokens       map[string]Credential
	issues       []*issue          // in id order; a deleted issue leaves nil
	byKey        map[string]*issue // old keys too
	commentHomes map[int]*issue
	links        map[int]*link
	lastID       int
	broken       *field
	searchLag    time.Duration
	revision     int // counts versions of issues
	reindexed    int // versions up to this revision are in the index, whatever the lag
	repeatPages  bool
	dropMarkers  bool
	dropped      map[*field]bool
	writes       []Write
	outside      []Write
}

// New returns a site with no issues.
func New(options Options) *Site {
	if options.Setup == nil {
		options.Setup = SampleSetup()
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	options.TextLimit = cmp.Or(options.TextLimit, 32767)
	options.ContextPath = strings.TrimSuffix(options.ContextPath, "/")
	if options.Deployment == Cloud {
		options.ContextPath = ""
	}
	s := &Site{
		options: options, cloud: options.Deployment == Cloud, searchLag: options.SearchLag, lastID: 10000,
		tokens: map[string]Credential{}, byKey: map[string]*issue{}, commentHomes: map[int]*issue{},
		links: map[int]*link{}, dropped: map[*field]bool{},
	}
	s.catalog = newCatalog(options.Setup, s.cloud)
	s.startPlanning()
	s.routes = routesOf(options.Deployment)
	for _, credential := range options.Setup.Credentials {
		s.AddCredential(credential)
	}
	s.Faults = fault.New(http.HandlerFunc(s.serve), IsWrite)
	return s
}

// ServeHTTP serves the REST API, through Faults.
func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.Faults.ServeHTTP(w, r) }

// Server is a Site that listens on a loopback port.
type Server struct {
	*Site
	URL        string // the site's base URL, context path included
	Email      string // goes with the sample tokens; empty on Data Center
	GatewayURL string // stands for https://api.atlassian.com; /ex/jira/CloudID follows it

	listener *httptest.Server
}

// Start serves a new site until Close. With no Setup of the caller's, it holds the sample issues.
func Start(options Options) *Server {
	s := New(options)
	if options.Setup == nil {
		s.SeedSample()
	}
	listener := httptest.NewServer(s)
	server := &Server{Site: s, URL: listener.URL + s.options.ContextPath, GatewayURL: listener.URL, listener: listener}
	if s.cloud {
		server.Email = Email
	}
	return server
}

// Close drops the requests that faults hold, and stops the server.
func (s *Server) Close() {
	s.Faults.Close()
	s.listener.Close()
}

// AddCredential makes a token valid.
func (s *Site) AddCredential(credential Credential) {
	s.mustUser(credential.User)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokens[credential.Token] = credential
}

// Revoke makes a token bad: its requests are served as anonymous ones.
func (s *Site) Revoke(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.tokens, token)
}

// DropMarkers makes the site accept, and not keep, the properties and history metadata that come with a write.
func (s *Site) DropMarkers(drop bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropMarkers = drop
}

// DropField makes the site accept, and not keep, values for a field, given by id or name.
func (s *Site) DropField(name string, drop bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropped[s.mustField(name)] = drop
}

// BreakField makes Cloud fail to load a field, given by id or name; "" mends it. Replies then leave the field out,
// unless the request has failFast.
func (s *Site) BreakField(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.broken = nil; name != "" {
		s.broken = s.mustField(name)
	}
}

// SetSearchLag sets how long later writes take to reach the search index.
func (s *Site) SetSearchLag(lag time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.searchLag = lag
}

// Reindex brings the search index up to date.
func (s *Site) Reindex() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reindexed = s.revision
}

// Unindex makes an issue vanish from searches until its next write or Reindex, as a hit can on Cloud.
func (s *Site) Unindex(idOrKey string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	is := s.mustIssue(idOrKey)
	s.revision++
	is.older, is.revision, is.indexedAt = nil, s.revision, s.now().AddDate(100, 0, 0)
}

// RepeatPageTokens makes Cloud's search answer every page token with the first page, and so with the same token again.
func (s *Site) RepeatPageTokens(repeat bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.repeatPages = repeat
}

func (s *Site) now() time.Time { return s.options.Now().Truncate(time.Millisecond) }

func (s *Site) nextID() int {
	s.lastID++
	return s.lastID
}
