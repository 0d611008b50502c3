package gateway_test

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/gatewaytest"
	"github.com/planledger/planledger/test/programtest"
)

func requireSignedOut(t *testing.T, v *gatewaytest.Visitor) {
	t.Helper()
	want(t, v.Send("/view/inbox", nil), http.StatusUnauthorized, "not signed in")
}

func cookieOf(t *testing.T, v *gatewaytest.Visitor) *http.Cookie {
	t.Helper()
	at, _ := url.Parse(v.URL)
	cookies := v.Jar.Cookies(at)
	if len(cookies) != 1 {
		t.Fatal(cookies)
	}
	return cookies[0]
}

func TestSignInsByOIDCAreRefused(t *testing.T) {
	t.Parallel()
	r, _ := newRig(t, gatewaytest.Options{Args: []string{"--log-level", "debug"}})
	r.AddPerson("kim", ledger.ApproverRole)
	r.Provider.Account("unverified", "dana@example.com", false)
	r.Provider.Account("unknown", "nobody@example.com", true)
	r.Provider.Account("lookalike", "\u212aim@example.com", true)
	r.Provider.Account("capitals", "Dana@Example.com", true)
	set := func(name string, value any) func(map[string]any) {
		return func(claims map[string]any) { claims[name] = value }
	}
	unverified := func(claims map[string]any) { claims["email"], claims["email_verified"] = "dana@example.com", false }
	const unproven = "could not be verified"
	for _, c := range []struct {
		name, account string
		amend         func(map[string]any)
		told          string
	}{
		{"an unverified email", "unverified", unverified, "no verified email"},
		// The example provider leaves the claim out where it is false.
		{"no word on whether it is verified", "unverified", nil, "sent no email_verified claim"},
		{"an unknown email", "unknown", nil, "No member of the team has the email nobody@example.com"},
		{"an email that folds into a member's", "lookalike", nil, "no verified email"},
		{"a token for another audience", "dana", set("aud", "another-client"), unproven},
		{"a token for another party", "dana", set("azp", "another-client"), unproven},
		{"a token of another issuer", "dana", set("iss", "https://elsewhere.example"), unproven},
		{"a token of another sign-in", "dana", set("nonce", "another"), unproven},
		{"an expired token", "dana", set("exp", time.Now().Add(-time.Hour).Unix()), unproven},
		{"someone else's user info", "dana", set("sub", "kim"), unproven},
	} {
		t.Run(c.name, func(t *testing.T) {
			r.Provider.Amend(c.amend)
			v := r.Visitor()
			want(t, v.SignIn(c.account, "/"), http.StatusForbidden, c.told)
			requireSignedOut(t, v)
		})
	}
	want(t, r.Visitor().Send("/signin/callback?code=a&state=", nil), http.StatusForbidden, "not begun in this browser")

	// The refusals above are for what was amended, and not for amending.
	r.Provider.Amend(set("extra", true))
	v := r.Visitor()
	if back := v.SignIn("capitals", "//elsewhere.example/\\"); back.URL.String() != r.URL+"/#/" {
		t.Errorf("%+v", back)
	}
	want(t, v.Send("/view/inbox", nil), http.StatusOK, "Acting as <strong>dana")

	cookie := cookieOf(t, v)
	t.Run("an altered cookie", func(t *testing.T) {
		body, signed, _ := strings.Cut(cookie.Value, ".")
		held, _ := base64.RawURLEncoding.DecodeString(body)
		later := base64.RawURLEncoding.EncodeToString([]byte(strings.Replace(string(held), `"expires":"2`, `"expires":"3`, 1)))
		want(t, r.Visitor().Send("/view/", nil, "Cookie", cookie.Name+"="+later+"."+signed), http.StatusUnauthorized, "")
		want(t, r.Visitor().Send("/view/", nil, "Cookie", cookie.String()), http.StatusOK, "")
	})
	t.Run("a cookie for another address", func(t *testing.T) {
		for address, status := range map[string]int{r.URL: http.StatusOK, "http://localhost:1": http.StatusUnauthorized} {
			_, second := r.Start("--listen", "127.0.0.1:0", "--url", address)
			there := r.Visitor()
			there.URL = "http://" + second.Listen
			want(t, there.Send("/view/", nil, "Cookie", cookie.String()), status, "")
		}
	})
	v.Send("/signout", url.Values{})
	requireSignedOut(t, v)
	requireUnseen(t, r, cookie.Value, gatewaytest.ClientSecret, "eyJhbGci")
}

// linkOf has a person make a link, and gives the form that its page posts.
func linkOf(t *testing.T, person *programtest.User, gateway string) url.Values {
	t.Helper()
	link := programtest.Decode[struct{ URL string }](person.Person("team", "link", gateway, "--json").Wait().OK()).URL
	secret, ok := strings.CutPrefix(link, gateway+"/signin/link#")
	if !ok {
		t.Fatal(link)
	}
	return url.Values{"link": {secret}}
}

func TestALinkSignsInOnce(t *testing.T) {
	t.Parallel()
	r := gatewaytest.New(t, gatewaytest.Options{Args: []string{"--log-level", "debug"}})
	cy := r.Admin.As(r.Team.Credentials("cy", ledger.ApproverRole))
	cy.Run("team", "link", r.URL).Fails(ledger.ApprovalRequired)
	link, v := linkOf(t, cy, r.URL), r.Visitor()
	want(t, v.Send("/signin/link", nil), http.StatusOK, "works once")
	want(t, call(v, link.Get("link")), http.StatusUnauthorized, "unknown")
	want(t, v.Send("/signin/link", link, "Origin", "https://elsewhere.example"), http.StatusForbidden, "another origin")
	want(t, v.Send("/signin/link", link), http.StatusOK, "page.js")
	want(t, v.Send("/view/inbox", nil), http.StatusOK, "Acting as <strong>cy")

	t.Run("a reused link", func(t *testing.T) {
		again := r.Visitor()
		want(t, again.Send("/signin/link", link), http.StatusUnauthorized, "has been used")
		requireSignedOut(t, again)
	})
	t.Run("an expired sign-in", func(t *testing.T) {
		_, brief := r.Start("--listen", "127.0.0.1:0", "--sign-in-for", "1s")
		v := r.Visitor()
		v.URL, v.Origin, v.Jar = brief.URL, brief.URL, nil
		v.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		// A browser would drop the cookie by itself, so it is sent by hand.
		cookie, _, _ := strings.Cut(v.Send("/signin/link", linkOf(t, cy, brief.URL)).Header.Get("Set-Cookie"), ";")
		holds(t, cookie, "planledger-signin=")
		programtest.Eventually(t, "its end", func() bool { return v.Send("/", nil, "Cookie", cookie).Status == http.StatusUnauthorized })
	})
	requireUnseen(t, r, link.Get("link"))
}
