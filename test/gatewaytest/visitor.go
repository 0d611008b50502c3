package gatewaytest

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

// Visitor makes a browser's requests, and keeps its cookies. It runs no script.
type Visitor struct {
	*http.Client
	// URL is where it sends requests, and Origin what its POSTs say that they come from.
	URL, Origin string

	t testing.TB
}

// Reply is where a request ended, after any redirects.
type Reply struct {
	Status int
	Body   string
	Header http.Header
	URL    *url.URL
}

// Visitor has not signed in.
func (r *Rig) Visitor() *Visitor {
	jar, _ := cookiejar.New(nil) // It never fails.
	return &Visitor{Client: &http.Client{Jar: jar}, URL: r.URL, Origin: r.URL, t: r.t}
}

// SignedIn is a person from [Rig.AddPerson], who has signed in by OIDC.
func (r *Rig) SignedIn(name string) *Visitor {
	r.t.Helper()
	v := r.Visitor()
	if got := v.SignIn(name, "/"); got.Status != http.StatusOK {
		r.t.Fatalf("signing in as %s: %d %s", name, got.Status, got.Body)
	}
	return v
}

// SignIn goes through the provider's form, on the way to one of the page's routes.
func (v *Visitor) SignIn(account, route string) Reply {
	v.t.Helper()
	form := v.Send("/signin/oidc?to="+url.QueryEscape(route), nil)
	request := form.URL.Query().Get("authRequestID")
	if request == "" {
		v.t.Fatalf("no form of the provider's: %d %s", form.Status, form.Body)
	}
	// A browser names no origin once it is sent on to another site.
	filled := url.Values{"id": {request}, "username": {account}, "password": {Password}}
	return v.do(form.URL.Scheme+"://"+form.URL.Host+form.URL.Path, filled.Encode(), "Content-Type", formType)
}

const formType = "application/x-www-form-urlencoded"

// Send gets a path or, with a form, posts to it. headers are names and values in turn.
func (v *Visitor) Send(path string, form url.Values, headers ...string) Reply {
	v.t.Helper()
	if form == nil {
		return v.do(v.URL+path, "", headers...)
	}
	return v.Post(path, form.Encode()+"&", append([]string{"Content-Type", formType, "Origin", v.Origin}, headers...)...)
}

// Post sends a body as it is.
func (v *Visitor) Post(path, body string, headers ...string) Reply {
	v.t.Helper()
	return v.do(v.URL+path, body, headers...)
}

func (v *Visitor) do(address, body string, headers ...string) Reply {
	v.t.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(v.t.Context(), method, address, strings.NewReader(body))
	if err != nil {
		v.t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := v.Do(request)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		v.t.Fatal(err)
	}
	return Reply{response.StatusCode, string(text), response.Header, response.Request.URL}
}

var digestShown = regexp.MustCompile(`data-digest="(\w+)"`)

// Approval reads a plan's view, and gives the form that its Approve button posts.
func (v *Visitor) Approval(id string) url.Values {
	v.t.Helper()
	view := v.Send("/view/plans/"+id, nil)
	digest := digestShown.FindStringSubmatch(view.Body)
	if digest == nil {
		v.t.Fatalf("nothing to approve: %d %s", view.Status, view.Body)
	}
	return url.Values{"digest": {digest[1]}}
}

// Approve reads a plan, and approves it. The status is 204 if the ledger agrees.
func (v *Visitor) Approve(id string) Reply {
	v.t.Helper()
	return v.Send("/plans/"+id+"/approve", v.Approval(id))
}
