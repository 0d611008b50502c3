package cli

import (
	"github.com/planledger/planledger/commands/internal/gateway"
	"github.com/planledger/planledger/commands/internal/notify"
	"github.com/planledger/planledger/internal/terminal"
)

const oidcSecretVar = "PLANLEDGER_OIDC_SECRET"

func gatewayCommand() Command {
	return Command{
		Name:    "gateway",
		Summary: "serve the web page and MCP to a team's people and agents",
		Doc: "The page is at `/`, and MCP at `/mcp`. People sign in by OIDC or with `team link`, and agents send a token from `team token`. " +
			"It needs credentials with the gateway role, and a read-only token for each site. " +
			"The OIDC client's secret, if it has one, is in `" + oidcSecretVar + "`.\n\n" +
			"It also tells the endpoints under `notify` in the config of plans that need a person.\n\n" +
			"It serves TLS from the given files, or plain HTTP on loopback or to a named proxy. " +
			"It prints its addresses once it serves. Logs go to stderr, as JSON Lines whenever the output is JSON.",
		Flags: []Flag{
			textFlag("listen", "serve on this `ADDRESS`, such as 127.0.0.1:8080 or :443"),
			textFlag("url", "the `URL` at which people and agents reach it; not needed on loopback"),
			textFlag("tls-cert", "the certificate chain's PEM `FILE`"),
			textFlag("tls-key", "the private key's PEM `FILE`"),
			listFlag("proxy", "answer only the proxy at this `IP` address or network, which ends TLS"),
			textFlag("oidc-issuer", "the OIDC provider's `URL`"),
			textFlag("oidc-client", "the gateway's client `ID` there"),
			textFlag("sign-in-for", "end a sign-in after this `TIME`; 12h is the default and the most"),
			intFlag("rate", gateway.DefaultRate, "let each member make `N` requests a second"),
			textFlag("metrics", "serve /metrics and /healthz, with no login, on another `ADDRESS`, such as 127.0.0.1:9464"),
			logLevelFlag(),
		},
		Examples: []string{
			"planledger gateway --listen 127.0.0.1:8080",
			"planledger gateway --listen :443 --url https://plans.example.com --tls-cert cert.pem --tls-key key.pem",
		},
		Run: runGateway,
	}
}

func runGateway(c *Call) error {
	signInFor, err := c.Duration("sign-in-for", gateway.MaxSignInFor)
	switch {
	case err != nil:
		return err
	case signInFor > gateway.MaxSignInFor:
		return c.Usage("--sign-in-for must be at most 12h")
	case c.Int("rate") < 1 || c.Int("rate") > 1_000_000:
		return c.Usage("--rate must be between 1 and 1000000")
	}
	log, err := c.Logger()
	if err != nil {
		return err
	}
	notifier, err := notify.New(c.App, log)
	if err != nil {
		return err
	}
	g, err := gateway.Start(c.Ctx, c.App, gateway.Options{
		Network: gateway.Network{
			Listen: c.String("listen"), URL: c.String("url"), Cert: c.String("tls-cert"), Key: c.String("tls-key"), Proxies: c.Strings("proxy"),
		},
		OIDC:      gateway.Provider{Issuer: c.String("oidc-issuer"), ClientID: c.String("oidc-client"), Secret: c.App.Settings.Getenv(oidcSecretVar)},
		SignInFor: signInFor, Rate: c.Int("rate"), Log: log,
	})
	if err != nil {
		return err
	}
	defer g.Close()
	notifying, err := notifier.Start(c.Ctx, notify.Options{Page: string(g.URL), Metrics: c.String("metrics")})
	if err != nil {
		return err
	}
	defer notifying.Stop()
	err = c.Print(g.Addresses, func(w *terminal.Writer) {
		w.Field("Page", string(g.URL))
		w.Field("MCP", g.MCP)
	})
	if err == nil {
		<-c.Ctx.Done()
	}
	return err
}
