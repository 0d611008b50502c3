package gateway

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOnlyTheProxyIsAnsweredAndBelieved(t *testing.T) {
	ps, err := parseProxies([]string{"10.0.0.0/24", "10.0.1.7"})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		peer, forwarded, client string
		admitted                bool
	}{
		{"10.0.0.5:1", "192.0.2.9, 192.0.2.1, 10.0.1.7", "192.0.2.1", true},
		{"[::ffff:10.0.1.7]:1", "", "10.0.1.7", true},
		{"10.0.1.8:1", "10.0.0.5", "10.0.1.8", false},
		{"127.0.0.1:1", "192.0.2.1", "127.0.0.1", true},
	} {
		r := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": {c.forwarded}}}
		if ps.admit(r) != c.admitted || ps.client(r).String() != c.client {
			t.Errorf("%+v: %v, %v", c, ps.admit(r), ps.client(r))
		}
	}
}

func TestAMemberHasOnlySoManyRequestsOpen(t *testing.T) {
	l := newLimits(1000)
	var leave func()
	for range memberAtOnce {
		leave, _ = l.enter("bot")
	}
	if _, err := l.enter("bot"); err == nil {
		t.Error("one too many was let in")
	}
	leave()
	if _, err := l.enter("bot"); err != nil {
		t.Error(err)
	}
}

func TestABodyOfUnstatedLengthIsLimitedToo(t *testing.T) {
	l := newLimits(1)
	r := httptest.NewRequest(http.MethodPost, mcpPath, io.MultiReader(strings.NewReader(strings.Repeat(" ", maxCallBytes+1))))
	_, done, err := l.readCall(httptest.NewRecorder(), r)
	if done(); err == nil || !strings.Contains(err.Error(), "at most") || len(l.largeCalls) > 0 {
		t.Error(err, len(l.largeCalls))
	}
}
