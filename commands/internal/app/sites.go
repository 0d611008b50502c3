package app

import (
	"slices"

	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/internal/prose"
	"github.com/planledger/planledger/ledger"
)

// Sites are the sites of all the drivers. Each is opened when it is first needed.
type Sites struct {
	settings *settings.Settings
	all      []*site
	// drivers has an entry for each of all, in the ledger's form.
	drivers ledger.Drivers
	// fault is that of a settings file. It leaves each driver its default site, with no settings.
	fault error
	// shared keeps reads at the addresses in the settings, for a process whose callers are on other machines.
	shared bool
}

type site struct {
	settings.Site
	connector lazy[ledger.Connector]
	// borrowed says that the driver opens its connector by itself, and may give the same one to another App.
	borrowed bool
}

// newSites reads the settings' files, and asks no keychain or remote.
func newSites(s *settings.Settings, drivers []ledger.Driver) *Sites {
	declarations := make([]*connectors.Declaration, len(drivers))
	for i, d := range drivers {
		declarations[i] = declarationOf(d)
	}
	sites := &Sites{settings: s.For(declarations)}
	var inForce []settings.Site
	inForce, sites.fault = sites.settings.Sites()
	for i, d := range drivers {
		for _, one := range inForce {
			if one.Driver != declarations[i] {
				continue
			}
			added := &site{Site: one, borrowed: drivers[i].Declaration == nil}
			d.Site, d.Named, d.URL, d.Declaration = one.Name, one.Named, one.URL(), one.Driver
			d.Open = func() (ledger.Connector, error) { return sites.openForLedger(added) }
			sites.all, sites.drivers = append(sites.all, added), append(sites.drivers, d)
		}
	}
	return sites
}

// declarationOf also takes a driver that declares only its operations.
func declarationOf(d ledger.Driver) *connectors.Declaration {
	if d.Declaration == nil {
		open := d.Open
		d = connectors.Driver[struct{}, ledger.Connector]{
			Name: d.Name, Operations: d.Operations,
			Open: func(connectors.Site[struct{}]) (ledger.Connector, error) { return open() },
		}.Declare()
	}
	return d.Declaration.(*connectors.Declaration)
}

// Declarations has one entry for each driver.
func Declarations(drivers ledger.Drivers) (declarations []*connectors.Declaration) {
	for _, d := range drivers.Kinds() {
		declarations = append(declarations, declarationOf(d))
	}
	return declarations
}

// Titles names the drivers as a sentence does: "Jira and Azure DevOps".
func Titles(drivers []*connectors.Declaration, conjunction string) string {
	var titles []string
	for _, d := range drivers {
		titles = append(titles, d.Title)
	}
	return prose.Join(titles, conjunction)
}

// SetUp lists the sites that have an address.
func (s *Sites) SetUp() (sites []settings.Site, _ error) {
	for _, one := range s.all {
		if one.Address() != "" {
			sites = append(sites, one.Site)
		}
	}
	return sites, s.fault
}

// Choose picks a driver's site, as [ledger.Drivers.Choose] does.
func (s *Sites) Choose(driver *connectors.Declaration, name string, links ...string) (settings.Site, error) {
	chosen, err := s.choose(driver, name, links)
	if err != nil {
		return settings.Site{}, err
	}
	return chosen.Site, nil
}

func (s *Sites) choose(driver *connectors.Declaration, name string, links []string) (*site, error) {
	if s.fault != nil {
		return nil, s.fault
	}
	for _, link := range links {
		// A link may spell its site's address in another way.
		if driver.AddressIn != nil {
			links = append(links, driver.AddressIn(link))
		}
	}
	chosen, err := s.drivers.Choose(driver.Name, name, links...)
	if err != nil {
		return nil, err
	}
	return s.all[slices.IndexFunc(s.all, func(one *site) bool { return one.Name == chosen.Site })], nil
}

func (s *Sites) open(one *site) (ledger.Connector, error) {
	if one.borrowed {
		return s.connect(one.Site, "")
	}
	return one.connector.get(func() (ledger.Connector, error) {
		if s.fault != nil {
			return nil, s.fault
		}
		if err := one.Missing(); err != nil {
			return nil, err
		}
		token, err := s.settings.Token(one.Site)
		if err != nil {
			return nil, err
		}
		return s.connect(one.Site, token.Secret())
	})
}

// connect is the one place where a connector is made.
func (s *Sites) connect(to settings.Site, token string) (ledger.Connector, error) {
	// Such a driver may find a real site, and its token, by means of its own.
	if to.Driver.Sandbox.Start == nil && s.settings.InSandbox() {
		return nil, ledger.Errorf(ledger.SetupRequired, "the sandbox has no simulator of %s, and reaches no real site", to.Driver.Title).
			WithHint("Try the operations of %s, which it simulates.", Titles(Simulated(s.settings.Drivers()), "and"))
	}
	access := s.settings.Access(to)
	access.Token, access.UserAgent = token, "planledger/"+ThisBuild().Version
	connector, err := to.Open(access)
	return connector, reworded(to, err)
}

// openToRead asks less than a write does: a driver may read with no token, and at the address in a pasted URL.
func (s *Sites) openToRead(one *site, links []string) (_ ledger.Connector, release func(), _ error) {
	connector, unopened := s.open(one)
	if ledger.CodeOf(unopened) != ledger.SetupRequired {
		return connector, func() {}, unopened
	}
	at := one.Site
	if at.Missing() != nil && !s.shared && at.Driver.AddressIn != nil && len(links) > 0 {
		at = at.Copy()
		settings.SetText(at.Settings[0], at.Driver.AddressIn(links[0]))
	}
	if at.Missing() != nil || at.Address() == one.Address() && !at.Driver.AnonymousReads {
		return nil, nil, unopened
	}
	token, err := s.settings.Token(at)
	if err == nil || at.Driver.AnonymousReads {
		connector, err = s.connect(at, token.Secret())
	}
	return connector, func() { closeConnector(connector) }, err
}

func (s *Sites) close() {
	for _, one := range s.all {
		one.connector.close(closeConnector)
	}
}

func closeConnector(c ledger.Connector) {
	if closer, ok := c.(interface{ Close() }); ok {
		closer.Close()
	}
}

// Simulated lists the drivers that have a sandbox.
func Simulated(drivers []*connectors.Declaration) []*connectors.Declaration {
	return slices.DeleteFunc(slices.Clone(drivers), func(d *connectors.Declaration) bool { return d.Sandbox.Start == nil })
}

// Configurable lists the drivers that have settings, and so can be set up.
func Configurable(drivers []*connectors.Declaration) []*connectors.Declaration {
	return slices.DeleteFunc(slices.Clone(drivers), func(d *connectors.Declaration) bool { return len(d.NewValues().Settings) == 0 })
}

// keyIn is the key in a pasted URL, as the first driver that knows such a URL reads it.
func (s *Sites) keyIn(typed string) string {
	for _, d := range s.settings.Drivers() {
		if d.KeyIn != nil && d.KeyIn(typed) != typed {
			return d.KeyIn(typed)
		}
	}
	return typed
}
