// Package app is the service behind the command line, the MCP server and the
// web page. It wires settings to connectors and to the ledger, and answers with
// the objects that all three give out.
package app

import (
	"sync"

	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/applier"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/ledger/solo"
)

// App wires the parts of the service together, and each part has one job. It is safe for
// concurrent use. It opens nothing until that is needed, so a read of a remote starts no
// host, and a look at the ledger asks for no token.
type App struct {
	Settings *settings.Settings
	Sites    *Sites
	// Drivers are the sites in the ledger's form.
	Drivers ledger.Drivers

	Connection *Connection
	Queries    *Queries
	Outcomes   *Outcomes
	Planning   *Planning
	Reviews    *Reviews
	Applying   *Applying
	Governing  *Governing
	History    *History
	Team       *Team
	SoloHost   *SoloHost

	// known is built once, since declarations are compared by their address.
	known []ledger.Driver
}

// New knows the built-in connectors and any extra ones.
func New(s *settings.Settings, extra ...ledger.Driver) *App {
	return newApp(s, append(builtIn(), extra...))
}

func newApp(s *settings.Settings, known []ledger.Driver) *App {
	a := &App{known: known}
	a.use(s)
	return a
}

// use must come before anything is opened.
func (a *App) use(s *settings.Settings) {
	a.wire(newSites(s, a.known))
}

func (a *App) wire(sites *Sites) {
	a.Sites = sites
	a.Settings, a.Drivers = a.Sites.settings, a.Sites.drivers
	conn := &Connection{settings: a.Settings, sites: a.Sites, bond: new(solo.Bond)}
	a.Connection, a.History, a.Team, a.SoloHost = conn, &History{conn}, &Team{conn}, &SoloHost{a.Settings}
	a.Queries = &Queries{conn, a.Sites}
	a.Outcomes = &Outcomes{conn, a.Queries}
	a.Planning = &Planning{conn: conn, sites: a.Sites, queries: a.Queries}
	a.Reviews = &Reviews{conn, a.Queries, a.Outcomes}
	a.Applying = &Applying{conn: conn, sites: a.Sites, queries: a.Queries, outcomes: a.Outcomes, reviews: a.Reviews}
	a.Governing = &Governing{conn, a.Sites, a.Queries, a.Team}
}

// Close lets go of whatever was opened.
func (a *App) Close() {
	a.Applying.applier.close(func(ap *applier.Applier) { ap.Close() })
	a.Connection.client.close((*client.Client).Close)
	// An App that a gateway acts through shares the gateway's sites.
	if a.Connection.actsFor == nil {
		a.Sites.close()
	}
}

// lazy is a thing that is opened once. A failure is not kept, so a server that
// outlives a locked keychain recovers.
type lazy[T any] struct {
	mu     sync.Mutex
	value  T
	opened bool
}

func (l *lazy[T]) get(open func() (T, error)) (value T, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.opened {
		if value, err = open(); err != nil {
			return value, err
		}
		l.value, l.opened = value, true
	}
	return l.value, nil
}

func (l *lazy[T]) close(release func(T)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.opened {
		release(l.value)
		l.opened = false
	}
}
