package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/planledger/planledger/commands/internal/userfile"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/solo"
)

// ConfigName is the name of the user's own file, in the home.
const ConfigName = "config.yaml"

// Config is the user's own file. It holds no token.
type Config struct {
	// Sites has each driver's default site, and then the named ones.
	Sites []Site
	// Certificate is for each default site that has none of its own.
	Certificate
	// Team is a member's credentials file, relative to the home.
	Team string
	// AllowHTTP lists the hosts, beside loopback, that may be reached without TLS.
	AllowHTTP []string
	// Sandbox marks a throwaway home, which no project file applies to.
	Sandbox bool
	// Notify lists where a gateway or a notifier tells of plans that need a person.
	Notify []Endpoint
}

// keys describes the file, both for reading and for writing it. named is what stands under sites.
func (c *Config) keys(named any) (keys userfile.Keys) {
	for i := range c.Sites {
		if site := &c.Sites[i]; !site.Named && len(site.Settings) > 0 {
			keys = append(keys, userfile.Key{Name: site.Name, Into: append(section(site.Settings), site.keys()...)})
		}
	}
	return append(append(keys, c.Certificate.keys()...),
		userfile.Key{Name: "sites", Into: named}, userfile.Key{Name: "team", Into: &c.Team},
		userfile.Key{Name: "allowHttp", Into: &c.AllowHTTP}, userfile.Key{Name: "sandbox", Into: &c.Sandbox},
		userfile.Key{Name: "notify", Into: &c.Notify})
}

func (c *Certificate) keys() userfile.Keys {
	return userfile.Keys{{Name: "clientCert", Into: &c.ClientCert}, {Name: "clientKey", Into: &c.ClientKey}}
}

// namedKeys describes one entry under sites, which may have the section of any of these sites' drivers.
func (site *Site) namedKeys(sections ...Site) (keys userfile.Keys) {
	for _, s := range sections {
		if len(s.Settings) > 0 {
			keys = append(keys, userfile.Key{Name: s.Driver.Word, Into: section(s.Settings)})
		}
	}
	return append(append(keys, userfile.Key{Name: "tokenEnv", Into: &site.TokenEnv}), site.keys()...)
}

// OwnKeys lists the keys of the config that belong to no driver.
func OwnKeys() []string {
	names := []string{"tokenEnv"}
	for _, key := range new(Config).keys(nil) {
		names = append(names, key.Name)
	}
	return names
}

// ConfigPath is where the user's config is, or would be.
func (s *Settings) ConfigPath() (string, error) {
	home, err := s.Home()
	return filepath.Join(home, ConfigName), err
}

// Config is the user's config, which is empty if there is no file.
func (s *Settings) Config() (Config, error) { return s.config() }

// namedEntry is an entry under sites, while it is not yet known which driver's section it has.
type namedEntry struct {
	Site
	sections []Site
}

func (s *Settings) readConfig() (Config, error) {
	config := Config{Sites: s.blankSites()}
	path, err := s.ConfigPath()
	if err != nil {
		return config, nil // Reads of a remote need no home.
	}
	// A sandbox that shuts the whole home away is met here first.
	if _, err := os.Stat(path); errors.Is(err, fs.ErrPermission) {
		return config, solo.Home(filepath.Dir(path)).Blocked(err)
	}
	var entries []*namedEntry
	_, err = readIfThere(path, config.keys(userfile.Each(func(name string) userfile.Keys {
		entry := &namedEntry{Site: Site{Name: name, Named: true}, sections: s.blankSites()}
		entries = append(entries, entry)
		return entry.namedKeys(entry.sections...)
	})))
	if err != nil {
		return config, err
	}
	var problems ledger.Problems
	for _, entry := range entries {
		s.hold(s.Getenv(entry.TokenEnv))
		given := slices.DeleteFunc(entry.sections, func(site Site) bool { return site.Address() == "" })
		if len(given) != 1 {
			problems.Add(ledger.InputInvalid, "sites."+entry.Name, "must have the address of one site, in one driver's section")
			continue
		}
		entry.Driver, entry.Values = given[0].Driver, given[0].Values
		config.Sites = append(config.Sites, entry.Site)
	}
	problems = append(problems, s.checkConfig(config)...)
	return config, userfile.File{Name: path}.Refuse(problems, "Correct the file, and run the command again.")
}

var (
	siteName     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`) })
	variableName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`) })
)

func (s *Settings) checkConfig(config Config) (problems ledger.Problems) {
	refuse := func(field, format string, args ...any) { problems.Add(ledger.InputInvalid, field, format, args...) }
	checkCertificate := func(prefix string, c Certificate) {
		if c.ClientKey != "" && c.ClientCert == "" {
			refuse(prefix+"clientKey", "needs clientCert beside it")
		}
	}
	checkCertificate("", config.Certificate)
	for i, site := range config.Sites {
		if !site.Named {
			checkCertificate(site.Name+".", site.Certificate)
			continue
		}
		path := "sites." + site.Name
		checkCertificate(path+".", site.Certificate)
		taken := func(other Site) bool {
			return strings.EqualFold(other.Name, site.Name) || strings.EqualFold(other.Driver.Name, site.Name)
		}
		switch {
		case !siteName().MatchString(site.Name):
			refuse(path, "must be named with letters, digits, - and _")
		case slices.ContainsFunc(config.Sites[:i], taken):
			refuse(path, "has the name of a driver, or of another site")
		}
		sharer := slices.IndexFunc(config.Sites[:i], func(other Site) bool { return strings.EqualFold(other.TokenEnv, site.TokenEnv) })
		switch {
		case site.TokenEnv == "":
		case !variableName().MatchString(site.TokenEnv) || len(secret.Suspects(site.TokenEnv)) > 0:
			refuse(path+".tokenEnv", "must be the name of a variable, and never the token itself")
		case slices.Contains(s.ownVariables(), strings.ToUpper(site.TokenEnv)):
			refuse(path+".tokenEnv", "cannot be %s, which is not this site's: give its token a variable of its own", site.TokenEnv)
		case sharer >= 0:
			refuse(path+".tokenEnv", "is also that of sites.%s, whose token would go to both: give each a variable of its own",
				config.Sites[sharer].Name)
		}
	}
	return append(problems, s.checkEndpoints(config)...)
}

// With is the config with this site in the place of the one of the same name, or added.
func (c Config) With(site Site) Config {
	c.Sites = slices.Clone(c.Sites)
	if at := slices.IndexFunc(c.Sites, func(old Site) bool { return old.Name == site.Name && old.Named == site.Named }); at >= 0 {
		c.Sites[at] = site
	} else {
		c.Sites = append(c.Sites, site)
	}
	return c
}

// CheckConfig refuses a config that could not be used once it was saved.
func (s *Settings) CheckConfig(config Config) error {
	// It must do both with today's variables and without them.
	_, withVariables := s.sitesOf(config, Project{})
	return cmp.Or(withVariables, refuseSharedAddress(config.Sites), s.checkConfig(config).Err("Correct that setting, and run the command again."))
}

// SaveConfig replaces the user's config, whole or not at all. Call
// [Settings.With] for settings that see it.
func (s *Settings) SaveConfig(config Config) error {
	path, err := s.ConfigPath()
	if err != nil {
		return err
	}
	var named userfile.Keys
	for _, site := range config.Sites {
		if site.Named {
			named = append(named, userfile.Key{Name: site.Name, Into: site.namedKeys(site)})
		}
	}
	old, _ := userfile.Read(path, nil, userfile.MaxSettings) // With no file there is no comment to keep.
	data, err := encodeOver(old.Text, config.keys(named))
	if err != nil {
		return fmt.Errorf("encoding the config: %w", err)
	}
	if err := ReplaceFile(path, data); err != nil {
		return ledger.Errorf(ledger.SetupRequired, "cannot save the config: %v", err).
			WithHint("Set %s to a folder that you can write to.", HomeVar)
	}
	return nil
}
