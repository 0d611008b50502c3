package cli

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/commands/internal/userfile"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/internal/prose"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

func remoteDoc(drivers []*connectors.Declaration) string {
	return "REMOTE is `" + strings.Join(driverWords(drivers), "`, `") + "` or a site's name, and may be left out when only one is set up."
}

// driverWords lists the words of the drivers that have settings.
func driverWords(drivers []*connectors.Declaration) (list []string) {
	for _, d := range app.Configurable(drivers) {
		list = append(list, d.Word)
	}
	return list
}

// login is what became of a remote's token in the keychain.
type login struct {
	Remote  string `json:"remote"`
	Site    string `json:"site"`
	Account string `json:"account,omitempty"`
	Removed bool   `json:"removed,omitempty"`
	Note    string `json:"note,omitempty"`
}

func authLoginCommand(drivers []*connectors.Declaration) Command {
	return Command{
		Name: "auth login", Args: "[REMOTE]",
		Summary:  "check a token, and keep it in the OS keychain",
		Doc:      remoteDoc(drivers) + " A token that the site refuses is not kept.",
		Flags:    []Flag{boolFlag("token-stdin", "read the token from stdin, and ask nothing"), authSiteFlag()},
		Examples: []string{"planledger auth login jira --token-stdin < token.txt"},
		Run: func(c *Call) error {
			remote, err := c.remote()
			if err != nil {
				return err
			}
			secret, err := c.readToken(remote)
			if err != nil {
				return err
			}
			account, err := c.App.Sites.SignIn(c.Ctx, remote, secret)
			if err != nil {
				return aboutTyped(err, remote)
			}
			if err := c.App.Settings.StoreToken(remote.URL(), secret); err != nil {
				return ledger.AsError(err).WithHint("The token works. Set %s to it, in your shell and for your agent.", remote.TokenVariable())
			}
			return c.printLogin(remote, login{Account: account.Name}, "Signed in as "+account.String()+". The token is in the keychain.")
		},
	}
}

func authLogoutCommand(drivers []*connectors.Declaration) Command {
	return Command{
		Name: "auth logout", Args: "[REMOTE]",
		Summary: "remove a token from the OS keychain",
		Doc:     remoteDoc(drivers) + " The token stays valid until you revoke it on the site.",
		Flags:   []Flag{authSiteFlag()},
		Run: func(c *Call) error {
			remote, err := c.remote()
			if err != nil {
				return err
			}
			removed, err := c.App.Settings.DeleteToken(remote.URL())
			if err != nil {
				return ledger.AsError(err).WithHint("If %s gives the token, unset it.", remote.TokenVariable())
			}
			if removed {
				return c.printLogin(remote, login{Removed: true}, "Removed the token for "+remote.URL()+".")
			}
			return c.printLogin(remote, login{}, "The keychain has no token for "+remote.URL()+".")
		},
	}
}

func authStatusCommand() Command {
	return Command{
		Name:    "auth status",
		Summary: "show each token's account, and where the token is stored",
		Run:     func(c *Call) error { return c.printCheckup(c.App.AuthStatus(c.Ctx)) },
	}
}

func authSiteFlag() Flag {
	return textFlag("site", "the `SITE`, by its name in config.yaml, in place of REMOTE")
}

// remote is the site that the argument or --site names, or else the only one.
func (c *Call) remote() (site settings.Site, _ error) {
	sites, err := c.App.Sites.SetUp()
	name, blank := c.site()
	if err := cmp.Or(err, blank); err != nil {
		return site, err
	}
	drivers := app.Configurable(c.App.Settings.Drivers())
	var names []string
	for _, one := range sites {
		names = append(names, one.Name)
	}
	typed := cmp.Or(strings.Join(c.Args, ""), name)
	driver := slices.IndexFunc(drivers, func(d *connectors.Declaration) bool { return strings.EqualFold(d.Word, typed) })
	named := slices.IndexFunc(names, func(one string) bool { return strings.EqualFold(one, typed) })
	switch {
	case driver >= 0:
		site, err = c.App.Sites.Choose(drivers[driver], name)
	case named >= 0 && (name == "" || strings.EqualFold(name, typed)):
		site = sites[named]
	case typed != "":
		// The argument is never quoted: it may be a token.
		choices := slices.DeleteFunc(names, func(one string) bool { return slices.Contains(driverWords(drivers), one) })
		return site, c.Usage("the remote is %s, and a token is never an argument", prose.Join(append(driverWords(drivers), choices...), "or"))
	case len(sites) == 0:
		return site, c.App.Sites.NoneSetUp()
	case len(sites) > 1:
		return site, c.Usage("several remotes are set up, so name one: %s", prose.Join(names, "or"))
	default:
		site = sites[0]
	}
	if err == nil && !site.TakesToken() {
		err = c.Usage("%s takes no token", site.Driver.Title)
	}
	return site, cmp.Or(err, site.Missing())
}

func (c *Call) readToken(remote settings.Site) (secret string, err error) {
	switch person := c.dialogue(); {
	case c.Bool("token-stdin") && person == nil:
		var f userfile.File
		f, err = c.ReadFile("-", userfile.MaxSettings)
		secret = strings.TrimSpace(f.Text)
	case person == nil:
		return "", c.Usage("%s, so nobody can be asked for the token. Give it with --token-stdin", c.App.Settings.WhyNoPerson())
	default:
		secret, err = person.AskSecret("Token for " + remote.URL() + " (not shown):")
	}
	if errors.Is(err, io.EOF) || err == nil && secret == "" {
		return "", c.Usage("no token was given")
	}
	return secret, err
}

// aboutTyped mends the hint of a refusal, which would name a variable that gave nothing.
func aboutTyped(err error, remote settings.Site) error {
	if ledger.CodeOf(err) != ledger.AuthFailed {
		return err
	}
	hint := strings.TrimSpace("Check that the token is whole and has not expired. " + remote.Driver.RefusedHint)
	return ledger.AsError(err).WithHint("%s", hint)
}

func (c *Call) printLogin(remote settings.Site, l login, text string) error {
	l.Remote, l.Site = remote.Name, remote.URL()
	if token, err := c.App.Settings.Token(remote); err == nil && token.Source != settings.InKeychain {
		l.Note = token.Source + " is set, and is used before the keychain."
	}
	return c.Print(l, func(w *terminal.Writer) { w.Block("", terminal.Plain.Of(strings.TrimSpace(text+"\n"+l.Note))) })
}
