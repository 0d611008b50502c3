package ledger

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// SiteName is what the user calls the site.
func (d Driver) SiteName() string { return cmp.Or(d.Site, d.Name) }

// BaseURL is the site's URL as its plans have it. The settings may spell it otherwise, so the connector is asked.
func (d Driver) BaseURL() string {
	if c, err := d.Open(); err == nil {
		return c.Site()
	}
	return d.URL
}

func (ds Drivers) where(keep func(Driver) bool) (kept Drivers) {
	for _, d := range ds {
		if keep(d) {
			kept = append(kept, d)
		}
	}
	return kept
}

// SetUp lists the sites that have an address.
func (ds Drivers) SetUp() Drivers { return ds.where(func(d Driver) bool { return d.URL != "" }) }

// Kinds has one entry for each driver: its default site.
func (ds Drivers) Kinds() Drivers { return ds.where(func(d Driver) bool { return !d.Named }) }

// sitesOf lists the sites of a driver that have an address.
func (ds Drivers) sitesOf(driver string) Drivers {
	return ds.where(func(d Driver) bool { return d.Name == driver && d.URL != "" })
}

// Several reports whether more than one site of a driver is set up. With no name, it asks that of each driver.
func (ds Drivers) Several(driver string) bool {
	return slices.ContainsFunc(ds, func(d Driver) bool {
		return (driver == "" || d.Name == driver) && len(ds.sitesOf(d.Name)) > 1
	})
}

// Choose picks one of a driver's sites: the one that site names, by its name or its base URL; or else the one that
// the links are on; or else the default one. Links that are no URL, or are on no known site, choose nothing.
func (ds Drivers) Choose(driver, site string, links ...string) (Driver, error) {
	at := slices.IndexFunc(ds, func(d Driver) bool { return d.Name == driver && !d.Named })
	if at < 0 {
		return Driver{}, Errorf(OperationNotAllowed, "this program has no connector %q", driver).
			WithHint("Use a build of planledger that has this connector.")
	}
	sites := ds.sitesOf(driver)
	chosen, decided := ds[at], site != ""
	if decided && !chosen.isCalled(site) {
		if at = slices.IndexFunc(sites, func(d Driver) bool { return d.isCalled(site) }); at < 0 {
			return Driver{}, sites.askForOne("%s has no site %.80q", chosen.SiteName(), site)
		}
		chosen = sites[at]
	}
	for _, link := range links {
		switch on, found := sites.Holding(link); {
		case !found:
		case !decided:
			chosen, decided = on, true
		case !SameSite(on.URL, chosen.URL):
			return Driver{}, Errorf(InputInvalid, "a URL is on the site %s, and the rest is for the site %s",
				on.SiteName(), chosen.SiteName()).WithHint("Use one site in each call.")
		}
	}
	switch {
	case decided || chosen.URL != "" || len(sites) == 0:
		return chosen, nil
	case len(sites) == 1:
		return sites[0], nil
	}
	return Driver{}, sites.askForOne("%s has several sites, and no default one", chosen.SiteName())
}

// Called finds the site, of any driver, that has a name or a base URL.
func (ds Drivers) Called(site string) (Driver, error) {
	if at := slices.IndexFunc(ds, func(d Driver) bool { return d.isCalled(site) }); at >= 0 {
		return ds[at], nil
	}
	return Driver{}, ds.SetUp().askForOne("there is no site %.80q", site)
}

// NameOf is the user's name for the site that has a base URL. For a site that they have not set up, it is that URL.
func (ds Drivers) NameOf(site string) string {
	if d, err := ds.Called(site); err == nil {
		return d.SiteName()
	}
	return site
}

// OnUsualSite gives a step that names no site the usual one, unless that site lacks the step's operation.
func (ds Drivers) OnUsualSite(step Step, usual string) Step {
	if step.Site != "" || usual == "" {
		return step
	}
	d, unknown := ds.Called(usual)
	if _, found := d.Operation(step.Operation); found || unknown != nil {
		step.Site = usual
	}
	return step
}

// Locate finds the site that a step writes to.
func (ds Drivers) Locate(step Step) (Driver, error) {
	d, err := ds.driverOf(step)
	if err != nil {
		return d, err
	}
	return ds.Choose(d.Name, step.Site, step.Key)
}

// driverOf finds whose operation a step means. If drivers share its name, the step's site or its key's URL must say.
func (ds Drivers) driverOf(step Step) (Driver, error) {
	having, err := ds.Having(step.Operation)
	if err != nil {
		return Driver{}, err
	}
	if step.Site != "" {
		if d, err := having.Called(step.Site); err == nil {
			return d, nil
		}
		return Driver{}, having.SetUp().askForOne("no site %.80q has the operation %s", step.Site, step.Operation)
	}
	other := slices.IndexFunc(having, func(d Driver) bool { return d.Name != having[0].Name })
	if other < 0 {
		return having[0], nil
	}
	if d, found := having.Holding(step.Key); found {
		return d, nil
	}
	return Driver{}, having.askForOne("%s is an operation of both %s and %s, so the step needs a site",
		step.Operation, having[0].Name, having[other].Name)
}

func (d Driver) isCalled(site string) bool {
	return strings.EqualFold(site, d.SiteName()) || !d.Named && strings.EqualFold(site, d.Name) ||
		d.URL != "" && SameSite(site, d.URL)
}

// Holding finds the site that a link is on. One site may lie below another's path, so the longest URL wins.
func (ds Drivers) Holding(link string) (on Driver, found bool) {
	if !strings.Contains(link, "://") {
		return on, false
	}
	for _, d := range ds.SetUp() {
		base := SiteKey(d.URL)
		if strings.HasPrefix(SiteKey(link)+"/", base+"/") && (!found || len(base) > len(SiteKey(on.URL))) {
			on, found = d, true
		}
	}
	return on, found
}

func (ds Drivers) askForOne(format string, args ...any) error {
	var names []string
	for _, d := range ds {
		names = append(names, d.SiteName())
	}
	if len(names) == 0 {
		return Errorf(InputInvalid, format, args...).WithHint("Leave the site out, or add it under sites in config.yaml.")
	}
	return Errorf(InputInvalid, format, args...).WithHint("Name one of these as the site: %s.", strings.Join(names, ", "))
}

// SameSite reports whether two URLs are spellings of one site.
func SameSite(a, b string) bool { return SiteKey(a) == SiteKey(b) }

// SiteKey is equal for spellings of one site's URL.
func SiteKey(site string) string {
	if site = strings.TrimSpace(site); !strings.Contains(site, "://") {
		site = "https://" + site
	}
	u, err := url.Parse(strings.ToLower(site))
	if err != nil {
		return site
	}
	standardPort := ":443"
	if u.Scheme == "http" {
		standardPort = ":80"
	}
	return u.Scheme + "://" + strings.TrimSuffix(u.Host, standardPort) + strings.TrimRight(u.Path, "/")
}
