package jira

import (
	"context"
	"net/url"
	"strings"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
)

func signIn() connectors.SignIn[Config, *Connector] {
	return connectors.SignIn[Config, *Connector]{
		Check: (*Connector).account, Address: siteOf,
		RefusedHint: "Jira Cloud needs its account's email, and Data Center needs none.",
		TokenHelp: func(c Config) string {
			if c.Email == "" {
				return "Make a token in Jira, under Profile > Personal Access Tokens."
			}
			return "Make a token at https://id.atlassian.com/manage-profile/security/api-tokens"
		},
	}
}

// account says whose the token is, and whether it can see each bound project.
func (c *Connector) account(ctx context.Context) (connectors.Account, error) {
	me, err := c.client.Myself(ctx)
	if err != nil {
		return connectors.Account{}, err
	}
	account := connectors.Account{Site: c.Site(), Name: c.client.Redact(me.DisplayName), Product: "Jira Data Center"}
	if c.client.Cloud() {
		account.Product = "Jira Cloud"
	}
	if len(c.projects) == 0 {
		account.Checks = []connectors.Check{connectors.Warning("no project is bound, so Jira can only be read",
			"To write, name projects in `planledger setup` or "+projectsVariable+".")}
	}
	if c.client.AtGateway() {
		account.Checks = append(account.Checks, connectors.Warning(
			"the base URL is Atlassian's gateway, so issues' URLs and policy rules that name the site's own address do not match it",
			"Use the site's own address, such as https://acme.atlassian.net. A scoped token works there too."))
	}
	for _, key := range c.projects {
		project, err := c.client.Project(ctx, key)
		if ledger.CodeOf(err) == ledger.NotFound || err == nil && !strings.EqualFold(project.Key, key) {
			err = ledger.Errorf(ledger.NotFound, "%s can see no project with the key %s", account.Name, key).
				WithHint("A project's key starts its issues' keys, as ENG does in ENG-12. Correct it, or ask for access.")
		}
		account.Checks = append(account.Checks, connectors.Checked("project "+key+": "+c.client.Redact(project.Name), err))
	}
	return account, nil
}

// siteOf takes a bare host, or the address of a page.
func siteOf(typed string) string {
	if !strings.Contains(typed, "://") {
		typed = "https://" + typed
	}
	u, err := url.Parse(typed)
	if err != nil {
		return typed
	}
	path := u.Path + "/"
	for _, page := range []string{"/browse/", "/secure/", "/projects/", "/issues/"} {
		path, _, _ = strings.Cut(path, page)
	}
	if strings.HasSuffix(strings.ToLower(u.Hostname()), ".atlassian.net") {
		path = ""
	}
	return (&url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host, Path: strings.TrimRight(path, "/")}).String()
}
