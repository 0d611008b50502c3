package simulator_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/jira/simulator"
)

// client calls a sample site's handler directly.
type client struct {
	*simulator.Site
	t            testing.TB
	cloud        bool
	prefix       string // the context path, or the gateway's
	email, token string
	observe      func(*http.Request, *httptest.ResponseRecorder)
}

func newClient(t testing.TB, options simulator.Options) client {
	c := client{
		Site: simulator.New(options), t: t, cloud: options.Deployment == simulator.Cloud, prefix: options.ContextPath,
		email: simulator.Email, token: simulator.Token,
	}
	c.SeedSample()
	return c
}

func cloud(t testing.TB, flip ...simulator.Assumption) client {
	return newClient(t, simulator.Options{Flip: flip})
}

func dataCenter(t testing.TB, flip ...simulator.Assumption) client {
	return newClient(t, simulator.Options{Deployment: simulator.DataCenter, ContextPath: "/jira", Flip: flip})
}

func onBoth(t *testing.T, test func(client)) {
	t.Run("Cloud", func(t *testing.T) { test(cloud(t)) })
	t.Run("DataCenter", func(t *testing.T) { test(dataCenter(t)) })
}

func (c client) with(token string) client {
	c.token = token
	if token == simulator.ColleagueToken {
		c.email = simulator.ColleagueEmail
	}
	return c
}

// as signs in as another of the sample users.
func (c client) as(user string) client {
	c.AddCredential(simulator.Credential{Token: user, User: user})
	c.token, c.email = user, user+"@example.com"
	return c
}

// text is rich text as the deployment takes it.
func (c client) text(words string) string {
	if c.cloud {
		return document(fmt.Sprintf(`{"type":"paragraph","content":[{"type":"text","text":%q}]}`, words))
	}
	return strconv.Quote(words)
}

func document(content string) string { return `{"version":1,"type":"doc","content":[` + content + `]}` }

func (c client) user(name string) string {
	if c.cloud {
		return fmt.Sprintf(`{"accountId":%q}`, c.UserID(name))
	}
	return fmt.Sprintf(`{"name":%q}`, name)
}

type answer struct {
	*httptest.ResponseRecorder
	t       testing.TB
	request string
}

// request reads "METHOD path [body]". A path with no leading slash follows the deployment's REST API.
func (c client) request(line string) *http.Request {
	method, rest, _ := strings.Cut(line, " ")
	path, body, _ := strings.Cut(rest, " ")
	if !strings.HasPrefix(path, "/") {
		path = map[bool]string{true: "/rest/api/3/", false: "/rest/api/2/"}[c.cloud] + path
	}
	r := httptest.NewRequest(method, c.prefix+path, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	if c.cloud {
		r.SetBasicAuth(c.email, c.token)
	} else {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
	return r
}

func (c client) send(format string, args ...any) answer {
	c.t.Helper()
	line := fmt.Sprintf(format, args...)
	r, w := c.request(line), httptest.NewRecorder()
	c.ServeHTTP(w, r)
	if c.observe != nil {
		c.observe(r, w)
	}
	return answer{w, c.t, line}
}

// do sends a request that must get that status.
func (c client) do(status int, format string, args ...any) answer {
	c.t.Helper()
	a := c.send(format, args...)
	if a.Code != status {
		c.t.Fatalf("%.300s: got %d %.300s, want %d", a.request, a.Code, a.Body, status)
	}
	return a
}

func (c client) search(jql, more string) answer {
	c.t.Helper()
	return c.send("GET %s?jql=%s&%s", map[bool]string{true: "search/jql", false: "search"}[c.cloud], url.QueryEscape(jql), more)
}

func (c client) keys(jql string) string {
	c.t.Helper()
	a := c.search(jql, "fields=key")
	if a.Code != http.StatusOK {
		return strconv.Itoa(a.Code)
	}
	return a.at("issues.*.key")
}

// at follows a dotted path into the body. In a list, # is its length and * is every item, joined by spaces.
func (a answer) at(path string) string {
	var body any
	if err := json.Unmarshal(a.Body.Bytes(), &body); err != nil {
		a.t.Fatalf("%s: %v", a.request, err)
	}
	return follow(body, strings.Split(path, "."))
}

func follow(value any, path []string) string {
	if len(path) == 0 {
		if text, is := value.(string); is {
			return text
		}
		encoded, _ := json.Marshal(value)
		return string(encoded)
	}
	switch value := value.(type) {
	case map[string]any:
		if member, found := value[path[0]]; found {
			return follow(member, path[1:])
		}
	case []any:
		if path[0] == "#" {
			return strconv.Itoa(len(value))
		}
		var found []string
		for i, item := range value {
			if path[0] == "*" || path[0] == strconv.Itoa(i) {
				found = append(found, follow(item, path[1:]))
			}
		}
		return strings.Join(found, " ")
	}
	return "absent"
}

// has checks facts of the form "path=value".
func (a answer) has(facts ...string) answer {
	a.t.Helper()
	for _, fact := range facts {
		path, want, _ := strings.Cut(fact, "=")
		if got := a.at(path); got != want {
			a.t.Errorf("%.200s: %s is %q, want %q", a.request, path, got, want)
		}
	}
	return a
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
