package gateway

import (
	"net/netip"
	"net/url"
	"strings"

	"github.com/planledger/planledger/ledger"
)

const (
	mcpPath = "/mcp"
	// linkPath shows a button that spends the link. The secret is in the fragment, which no server or proxy is sent.
	linkPath     = "/signin/link"
	oidcPath     = "/signin/oidc"
	callbackPath = "/signin/callback"
	signOutPath  = "/signout"
)

// Origin is a gateway's address as its users know it, in the form of a browser's Origin header.
type Origin string

// ParseOrigin reads a gateway's URL. It takes plain HTTP only on loopback.
func ParseOrigin(typed string) (Origin, error) {
	u, err := url.Parse(typed)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" ||
		u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return "", ledger.Errorf(ledger.InputInvalid, "a gateway's URL has a scheme and a host, and no path").
			WithHint("Give one such as https://plans.example.com.")
	}
	if u.Scheme == "http" && !isLoopback(u.Hostname()) {
		return "", ledger.Errorf(ledger.InputInvalid, "tokens and sign-ins would travel to %s in the clear", u.Host).
			WithHint("Give the gateway's https URL. Plain http is for 127.0.0.1 and localhost.")
	}
	return originOf(u.Scheme, u.Host), nil
}

func originOf(scheme, host string) Origin {
	usual := map[string]string{"http": ":80", "https": ":443"}[scheme]
	return Origin(scheme + "://" + strings.TrimSuffix(strings.ToLower(host), usual))
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func (o Origin) secure() bool { return strings.HasPrefix(string(o), "https:") }

// Link is the URL that signs in whoever made the secret.
func (o Origin) Link(secret string) string { return string(o) + linkPath + "#" + secret }
