package settings

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/internal/prose"
	"github.com/planledger/planledger/ledger"
)

// Site is a driver with settings: as they are saved, or as they are in force.
type Site struct {
	Driver *connectors.Declaration
	// Name is the site's key under sites if it is Named, and else its driver's word.
	Name  string
	Named bool
	connectors.Values
	// TokenEnv is the variable that gives a named site's token.
	TokenEnv string
	Certificate
	// sources says where each of the settings in force came from.
	sources []string
	// redirected says that a variable names another address than the saved one.
	redirected bool
}

// Certificate names the PEM files for mutual TLS, relative to the home. One file may hold both parts.
type Certificate struct{ ClientCert, ClientKey string }

// NewSite has no settings yet. With no name it is the driver's default site.
func NewSite(driver *connectors.Declaration, name string) Site {
	return Site{Driver: driver, Name: cmp.Or(name, driver.Word), Named: name != "", Values: driver.NewValues()}
}

// Blank is the same site with no settings.
func (site Site) Blank() Site {
	return Site{Driver: site.Driver, Name: site.Name, Named: site.Named, Values: site.Driver.NewValues()}
}

// Copy can be changed without changing the site.
func (site Site) Copy() Site {
	copied := site
	copied.Values = site.Driver.NewValues()
	for i, to := range copied.Settings {
		switch from := site.Settings[i]; {
		case to.Text != nil:
			*to.Text = *from.Text
		case to.List != nil:
			*to.List = slices.Clone(*from.List)
		default:
			*to.Numbers = maps.Clone(*from.Numbers)
		}
	}
	return copied
}

// Address is the first setting, as it was given. It is "" if the site is not set up, or its driver has no settings.
func (site Site) Address() string {
	if len(site.Settings) == 0 {
		return ""
	}
	return *site.Settings[0].Text
}

// URL is the site's base URL, which the keychain keeps its token under.
func (site Site) URL() string { return site.urlOf(site.Address()) }

func (site Site) urlOf(address string) string {
	if address == "" || site.Driver.URL == nil {
		return address
	}
	return site.Driver.URL(address)
}

// IsElsewhere reports whether the site has an address, and this one is another site's.
func (site Site) IsElsewhere(address string) bool {
	return site.Address() != "" && address != "" && !ledger.SameSite(site.URL(), site.urlOf(address))
}

// Missing is the error of a site that needs an address and has none, or nil.
func (site Site) Missing() error {
	if len(site.Settings) == 0 || site.Address() != "" {
		return nil
	}
	hint := "Run `planledger setup`"
	if variables := site.variables(); len(variables) > 0 {
		hint += ", or set " + prose.Join(append(variables, site.Driver.Tokens[:min(len(site.Driver.Tokens), 1)]...), "and")
	}
	if hint += "."; site.Driver.Sandbox.Start != nil {
		hint += " `planledger sandbox` needs no account."
	}
	return ledger.Errorf(ledger.SetupRequired, "no %s %s is set up", site.Driver.Title, cmp.Or(site.Settings[0].Label, "site")).
		WithHint("%s", hint)
}

// variables are those of the driver's settings.
func (site Site) variables() (names []string) {
	for _, setting := range site.Settings {
		if setting.Variable != "" {
			names = append(names, setting.Variable)
		}
	}
	return names
}

// Sites lists each driver's default site, whether or not it is set up, and then the named ones. If a file has a
// fault, it gives the default sites with no settings, and the error.
func (s *Settings) Sites() ([]Site, error) {
	project, err := s.Project()
	if err != nil {
		return s.blankSites(), err
	}
	config, _ := s.Config() // Project has read it.
	return s.sitesOf(config, project)
}

func (s *Settings) sitesOf(config Config, project Project) (sites []Site, _ error) {
	for _, saved := range config.Sites {
		sites = append(sites, s.inForce(saved, project.Sections[saved.Driver.Word]))
	}
	if err := refuseSharedAddress(sites); err != nil {
		return s.blankSites(), err
	}
	return sites, nil
}

// A plan names its site by URL, so with two sites at one address it could not say whose token and limits it meant.
func refuseSharedAddress(sites []Site) error {
	for i, site := range sites {
		for _, other := range sites[:i] {
			if other.Driver != site.Driver || other.Address() == "" || other.IsElsewhere(site.Address()) {
				continue
			}
			source := ConfigName
			if len(other.sources) > 0 {
				source = other.sources[0]
			}
			return ledger.Errorf(ledger.InputInvalid, "the sites %s (%s) and %s (%s) have one address",
				other.Name, source, site.Name, ConfigName).WithHint("Keep one of them.")
		}
	}
	return nil
}

func (s *Settings) blankSites() (sites []Site) {
	for _, driver := range s.process.Drivers {
		sites = append(sites, NewSite(driver, ""))
	}
	return sites
}

// Variable is the value that the environment gives one of a site's settings. It gives none to a named site.
func (s *Settings) Variable(site Site, setting connectors.Setting) string {
	if site.Named || setting.Variable == "" {
		return ""
	}
	return s.Getenv(setting.Variable)
}

// inForce lays the repository's settings, and then the variables, over those that are saved.
func (s *Settings) inForce(saved Site, repository []connectors.Setting) Site {
	site := saved.Copy()
	// What was bound on one site says nothing of another.
	if len(saved.Settings) > 0 && saved.IsElsewhere(s.Variable(saved, saved.Settings[0])) {
		site = saved.Blank()
		site.redirected = true
	}
	for i, setting := range site.Settings {
		source, value := ConfigName, TextOf(setting)
		inRepository := repository != nil && setting.InRepository
		if inRepository && setting.Text != nil && *repository[i].Text != "" && !site.Named {
			source, value = ProjectName, *repository[i].Text
		}
		if exported := s.Variable(site, setting); exported != "" {
			source, value = setting.Variable, exported
		}
		SetText(setting, value)
		switch {
		case !inRepository:
		case setting.List != nil && *repository[i].List != nil:
			kept := items(setting, TextOf(repository[i]))
			*setting.List = slices.DeleteFunc(*setting.List, func(item string) bool { return !slices.Contains(kept, item) })
			source += ", narrowed by " + ProjectName
		case setting.Numbers != nil && !site.Named:
			merged := map[string]int{}
			maps.Copy(merged, *setting.Numbers)
			maps.Copy(merged, *repository[i].Numbers)
			*setting.Numbers = merged
		}
		site.sources = append(site.sources, source)
	}
	return site
}

// TextOf is a text or a list as a person types it.
func TextOf(setting connectors.Setting) string {
	switch {
	case setting.Text != nil:
		return *setting.Text
	case setting.List != nil:
		return strings.Join(*setting.List, ",")
	}
	return ""
}

// SetText sets a text or a list from what a person typed.
func SetText(setting connectors.Setting, typed string) {
	switch {
	case setting.Text != nil:
		*setting.Text = typed
	case setting.List != nil:
		*setting.List = items(setting, typed)
	}
}

func items(setting connectors.Setting, typed string) []string {
	if setting.Upper {
		typed = strings.ToUpper(typed)
	}
	list := strings.FieldsFunc(typed, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	slices.Sort(list)
	return slices.Compact(list)
}

// Access is how a site is reached, but for its token.
func (s *Settings) Access(site Site) connectors.Access {
	config, _ := s.Config() // Whoever found the site has reported its fault.
	access := connectors.Access{AllowHTTP: config.AllowHTTP}
	certificate := site.Certificate
	if site.Named {
		access.Name = site.Name
	} else if !site.redirected {
		certificate = cmp.Or(certificate, config.Certificate)
	}
	if certificate.ClientCert != "" {
		home, _ := s.Home() // The config is in it.
		access.ClientCert = s.absoluteFrom(home, certificate.ClientCert)
		access.ClientKey = s.absoluteFrom(home, cmp.Or(certificate.ClientKey, certificate.ClientCert))
	}
	return access
}
