package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/planledger/planledger/ledger"
)

const (
	flowCookie kind[flow] = "flow"
	// flowLife is how long a person may spend at the provider.
	flowLife = 10 * time.Minute
	// providerTime bounds each request to the provider.
	providerTime = 10 * time.Second
)

// Provider is an OIDC provider, and the gateway's registration there.
type Provider struct {
	Issuer, ClientID string
	// Secret is empty for a public client.
	Secret string
}

// provider finds its endpoints when it first can, so that a gateway starts while the provider is down.
type provider struct {
	Provider
	redirect string
	client   *http.Client
	found    atomic.Pointer[oidc.Provider]
}

// flow is what a browser carries from the start of a sign-in to its end.
type flow struct {
	State, Nonce, Verifier string
	// Route is the view that the person asked for.
	Route string
}

var routePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/[\w/?=&%+.-]{0,500}$`) })

func newProvider(p Provider, own Origin) (*provider, error) {
	issuer, err := url.Parse(p.Issuer)
	switch {
	case p.Issuer == "" && p.ClientID == "":
		return nil, nil
	case p.Issuer == "" || p.ClientID == "":
		return nil, badOption("--oidc-issuer and --oidc-client go together")
	case err != nil || issuer.Host == "" || issuer.Scheme != "https" && (issuer.Scheme != "http" || !isLoopback(issuer.Hostname())):
		return nil, badOption("--oidc-issuer must be an https URL, such as https://accounts.google.com")
	}
	return &provider{Provider: p, redirect: string(own) + callbackPath, client: &http.Client{Timeout: providerTime}}, nil
}

func (p *provider) discover(ctx context.Context) (*oidc.Provider, error) {
	if found := p.found.Load(); found != nil {
		return found, nil
	}
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.Issuer)
	if err == nil {
		p.found.Store(found)
	}
	return found, err
}

func (p *provider) config(at *oidc.Provider) *oauth2.Config {
	return &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.Secret, Endpoint: at.Endpoint(), RedirectURL: p.redirect,
		Scopes: []string{oidc.ScopeOpenID, "email"},
	}
}

func (g *Gateway) beginOIDC(w http.ResponseWriter, r *http.Request) error {
	at, err := g.provider.discover(r.Context())
	if err != nil {
		return signInFailed(http.StatusBadGateway, "the sign-in provider cannot be reached", err)
	}
	f := flow{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	f.Route = cmp.Or(routePattern().FindString(r.URL.Query().Get("to")), "/")
	flowCookie.set(g.cookies, w, f, flowLife)
	there := g.provider.config(at).AuthCodeURL(f.State, oidc.Nonce(f.Nonce), oauth2.S256ChallengeOption(f.Verifier))
	http.Redirect(w, r, there, http.StatusSeeOther)
	return nil
}

func (g *Gateway) finishOIDC(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	f, ok := flowCookie.get(g.cookies, r)
	if !ok || query.Get("state") != f.State {
		return signInFailed(http.StatusForbidden, "this sign-in was not begun in this browser, or took more than ten minutes", nil)
	}
	flowCookie.clear(g.cookies, w)
	if query.Has("error") {
		return signInFailed(http.StatusForbidden, "the provider did not sign you in", fmt.Errorf("%.80q", query.Get("error")))
	}
	who, err := g.provider.redeem(r.Context(), query.Get("code"), f)
	if err != nil {
		return signInFailed(http.StatusForbidden, "the provider's answer could not be verified", err)
	}
	email, valid := ledger.ParseEmail(who.Email)
	if valid && who.Verified == nil {
		return refusal(http.StatusForbidden, ledger.AuthFailed, "the provider sent no email_verified claim for your account",
			"Verify your email there. If it is verified, ask an admin to have the provider send that claim, or sign in by a link.")
	}
	if !valid || !who.verified() {
		return refusal(http.StatusForbidden, ledger.AuthFailed, "the provider gave no verified email for your account",
			"Verify your email there, or sign in by a link.")
	}
	v, err := g.identifyAfresh(r.Context(), func(team *members) ledger.Pass {
		return team.person(func(m ledger.Member) bool { return m.Email == email })
	})
	if ledger.CodeOf(err) == ledger.AuthFailed {
		return refusal(http.StatusForbidden, ledger.AuthFailed, "no member of the team has the email "+email, "Ask an admin to add you.")
	} else if err != nil {
		return err
	}
	return g.signIn(w, r, v, "", f.Route)
}

func signInFailed(status int, message string, cause error) error {
	e := refusal(status, ledger.AuthFailed, message, "Try again. If it goes on, ask an admin to read the gateway's log.")
	e.cause = cause
	return e
}

// claims are what the gateway reads of an ID token, or of the provider's user info.
type claims struct {
	Email string `json:"email"`
	// Verified is a boolean or, from some providers, one in quotes.
	Verified ledger.JSON `json:"email_verified"`
	// Party is the client that the token was made for, where it has several audiences.
	Party string `json:"azp"`
}

func (c claims) verified() bool {
	return string(c.Verified) == "true" || string(c.Verified) == `"true"`
}

// redeem trades a code for who the person is. It keeps none of the provider's tokens.
func (p *provider) redeem(ctx context.Context, code string, f flow) (who claims, err error) {
	ctx = oidc.ClientContext(ctx, p.client)
	at, err := p.discover(ctx)
	if err != nil {
		return who, err
	}
	tokens, err := p.config(at).Exchange(ctx, code, oauth2.VerifierOption(f.Verifier))
	if rejected, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its own text quotes the reply, which may quote the code.
		return who, fmt.Errorf("the token endpoint answered %s, %.80q", rejected.Response.Status, rejected.ErrorCode)
	} else if err != nil {
		return who, err
	}
	raw, _ := tokens.Extra("id_token").(string)
	id, err := at.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
	if err == nil {
		err = id.Claims(&who)
	}
	switch {
	case err != nil:
		return who, err
	case id.Nonce != f.Nonce || who.Party != "" && who.Party != p.ClientID:
		return who, errors.New("the ID token was made for another sign-in, or another client")
	case who.Email != "" && who.Verified != nil || at.UserInfoEndpoint() == "":
		return who, nil
	}
	// A provider may leave the email out of an ID token that comes with an access token.
	info, err := at.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		return who, err
	}
	if info.Subject != id.Subject {
		return who, errors.New("the user info is about someone other than the ID token is")
	}
	who = claims{}
	err = info.Claims(&who)
	return who, err
}
