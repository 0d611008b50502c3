package gateway

import (
	"net/http"
	"strings"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/ledger"
)

const signInCookie kind[ledger.Pass] = "signin"

// errNoSignIn is no fault on the first page, which then only offers to sign in.
var errNoSignIn = refusal(http.StatusUnauthorized, ledger.AuthFailed, "you are not signed in, or your sign-in has ended",
	"Reload the page to sign in.")

// servePerson answers the page's requests for the member whose cookie they carry. A token counts for nothing here.
func (g *Gateway) servePerson(w http.ResponseWriter, r *http.Request) error {
	pass, ok := signInCookie.get(g.cookies, r)
	if !ok {
		return errNoSignIn
	}
	v, err := g.identify(r, func(*members) ledger.Pass { return pass })
	if ledger.CodeOf(err) == ledger.AuthFailed {
		// An open page would otherwise use up what its address may try, for others there too.
		signInCookie.clear(g.cookies, w)
		return errNoSignIn
	} else if err != nil {
		return err
	}
	return g.actFor(v, r, func(r *http.Request, a *app.App) error {
		g.page.Serve(w, r, a, v.Caller)
		return nil
	})
}

// signIn has the host record a sign-in, and spend the link if there is one. Only then does it give the cookie.
func (g *Gateway) signIn(w http.ResponseWriter, r *http.Request, v visitor, link ledger.Hash, route string) error {
	return g.actFor(v, r, func(r *http.Request, a *app.App) error {
		if err := a.Team.SignIn(r.Context(), link); err != nil {
			return err
		}
		g.log.Info("signed in", "member", v.Name, "from", g.proxies.client(r).String())
		signInCookie.set(g.cookies, w, v.pass, g.signInFor)
		http.Redirect(w, r, string(g.URL)+"/#"+route, http.StatusSeeOther)
		return nil
	})
}

// offerLink spends nothing, since chat programs and mail scanners follow links.
func (g *Gateway) offerLink(w http.ResponseWriter, _ *http.Request) error {
	show(w, http.StatusOK, prompt{Title: "Sign in", Text: "This link works once.", Post: linkPath})
	return nil
}

func (g *Gateway) spendLink(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	link := ledger.HashOf([]byte(strings.TrimSpace(r.PostFormValue("link"))))
	v, err := g.identifyAfresh(r.Context(), func(team *members) ledger.Pass {
		return team.person(func(m ledger.Member) bool { return m.Link != nil && m.Link.Hash == link })
	})
	if ledger.CodeOf(err) == ledger.AuthFailed {
		return ledger.SpentLink()
	} else if err != nil {
		return err
	}
	return g.signIn(w, r, v, link, "/inbox")
}

func (g *Gateway) offerSignOut(w http.ResponseWriter, _ *http.Request) error {
	show(w, http.StatusOK, prompt{Title: "Sign out", Text: "This ends your sign-in in this browser.", Post: signOutPath})
	return nil
}

func (g *Gateway) signOut(w http.ResponseWriter, r *http.Request) error {
	signInCookie.clear(g.cookies, w)
	http.Redirect(w, r, string(g.URL)+"/", http.StatusSeeOther)
	return nil
}
