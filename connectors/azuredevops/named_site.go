package azuredevops

import "github.com/planledger/planledger/ledger"

// siteFlag ends a command that an answer suggests, so that it leads to this site.
func (c Config) siteFlag() string {
	if c.Name == "" {
		return ""
	}
	return " --site " + c.Name
}

// aliasesAt says where the pipelines' aliases are set.
func (c Config) aliasesAt(defaultSite string) string {
	if c.Name == "" {
		return defaultSite
	}
	return "sites." + c.Name + ".ado.pipelines in config.yaml"
}

// refuseNeighbour keeps a named site to its own organization, though others share its host.
func (c Config) refuseNeighbour(code ledger.Code, base string) error {
	return ledger.Errorf(code, "the URL is for %s, but the token of the site %s is sent nowhere else", base, c.Name).
		WithHint("Check the URL. A person who trusts %s can add it under sites in config.yaml, with its own token.", base)
}
