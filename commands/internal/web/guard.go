package web

import (
	"crypto/subtle"
	"net/http"
	"net/url"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types view"

// guard lets through only the page's own requests. The token is in every URL and
// in no cookie, because a browser sends a cookie to every port of a host.
type guard struct {
	token string
	next  http.Handler
}

// Protect sets the headers that keep other sites, and users' text, from acting on the page.
func Protect(h http.Header) {
	h.Set("Content-Security-Policy", contentPolicy)
	// A link to Jira must not carry the token along.
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cache-Control", "no-store")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
}

func (g guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	Protect(w.Header())
	switch {
	case !onLoopback(r):
		http.Error(w, "This page answers only as 127.0.0.1 or localhost.", http.StatusForbidden)
	case !FromThePage(r, "http://"+r.Host):
		http.Error(w, "This page takes no requests from another origin.", http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("token")), []byte(g.token)) != 1:
		http.Error(w, "Open the whole link that `planledger ui` printed. Its token is new at each start.", http.StatusUnauthorized)
	default:
		g.next.ServeHTTP(w, r)
	}
}

// onLoopback keeps out a site whose own name has been pointed at this machine.
// The port is free to differ, as it does at the near end of an SSH tunnel.
func onLoopback(r *http.Request) bool {
	name := (&url.URL{Host: r.Host}).Hostname()
	return name == "127.0.0.1" || name == "localhost"
}

// FromThePage reports whether a request comes from the page at own. It also passes a read that names no origin, and a
// link followed from anywhere: neither changes anything, nor shows the answer to another site.
func FromThePage(r *http.Request, own string) bool {
	if origin := r.Header.Get("Origin"); origin != "" || (r.Method != http.MethodGet && r.Method != http.MethodHead) {
		return origin == own
	}
	site := r.Header.Get("Sec-Fetch-Site")
	return site == "" || site == "same-origin" || r.Header.Get("Sec-Fetch-Dest") == "document"
}
