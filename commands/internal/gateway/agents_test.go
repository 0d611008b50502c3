package gateway_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/gatewaytest"
	"github.com/planledger/planledger/test/programtest"
)

const (
	listPlans = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ledger_list"}}`
	ping      = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
)

func post(v *gatewaytest.Visitor, token, body string, headers ...string) gatewaytest.Reply {
	return v.Post("/mcp", body, slices.Concat([]string{
		"Authorization", "Bearer " + token, "Content-Type", "application/json", "Accept", "application/json, text/event-stream",
	}, headers)...)
}

func call(v *gatewaytest.Visitor, token string, headers ...string) gatewaytest.Reply {
	return post(v, token, listPlans, headers...)
}

func TestAgentsAreRefused(t *testing.T) {
	t.Parallel()
	r, token := newRig(t, gatewaytest.Options{Args: []string{"--log-level", "debug"}})
	other, v := r.AddAgent("other", "dana"), r.Visitor()
	first := call(v, token)
	want(t, first, http.StatusOK, `"plans"`)

	t.Run("no token", func(t *testing.T) {
		got := call(v, "")
		want(t, got, http.StatusUnauthorized, "no bearer token")
		holds(t, got.Header.Get("WWW-Authenticate"), "Bearer")
		want(t, call(r.SignedIn("dana"), ""), http.StatusUnauthorized, "no bearer token")
		want(t, v.Send("/mcp?access_token="+token, nil), http.StatusUnauthorized, "no bearer token")
	})
	t.Run("what the ledger keeps of a token", func(t *testing.T) {
		want(t, call(v, string(ledger.HashOf([]byte(token)))), http.StatusUnauthorized, "unknown")
	})
	t.Run("another member's session", func(t *testing.T) {
		session := []string{"Mcp-Session-Id", first.Header.Get("Mcp-Session-Id")}
		want(t, call(v, other, session...), http.StatusNotFound, "not one of other's")
		// Any gateway of the team serves the session to its own member.
		_, second := r.Start("--listen", "127.0.0.1:0")
		there := r.Visitor()
		there.URL = second.URL
		want(t, call(there, token, session...), http.StatusOK, `"plans"`)
	})
	t.Run("a token in a plan", func(t *testing.T) {
		holds(t, r.Connect(token).Text("jira_write_plan", `{"operation":"comment.add","key":"ENG-1","input":{"text":"Use `+token+`"}}`),
			"planledger-token")
	})
	t.Run("too much", func(t *testing.T) {
		padded := func(size int) string { return ping + strings.Repeat(" ", size-len(ping)) }
		for range 3 {
			want(t, post(v, token, padded(2<<20)), http.StatusOK, `"result"`)
		}
		want(t, post(v, token, padded(2<<20+1), "Expect", "100-continue"), http.StatusRequestEntityTooLarge, "at most 2 MiB")
		want(t, post(v, token, " ["+ping+"]"), http.StatusBadRequest, "batch")
	})

	r.Token("other")
	dana := r.SignedIn("dana")
	r.Admin.OK("team", "revoke", "bot")
	r.Admin.OK("team", "revoke", "dana")
	t.Run("a revoked or replaced token", func(t *testing.T) {
		for _, token := range []string{token, other} {
			// The host refuses at once, though the gateway may not know yet.
			holds(t, call(v, token).Body, "AUTH_FAILED")
			programtest.Eventually(t, "the refusal", func() bool { return post(v, token, ping).Status == http.StatusUnauthorized })
		}
	})
	t.Run("a revoked person", func(t *testing.T) {
		want(t, dana.Send("/view/inbox", nil), http.StatusUnauthorized, "sign-in has ended")
		want(t, dana.SignIn("dana", "/"), http.StatusForbidden, "No member")
	})
	requireUnseen(t, r, token, other, gatewaytest.ClientSecret)

	t.Run("a revoked gateway", func(t *testing.T) {
		token := r.Token("other")
		r.Admin.OK("team", "revoke", "gateway")
		want(t, call(v, token), http.StatusServiceUnavailable, "LEDGER_UNAVAILABLE")
	})
}

func TestRatesAreLimitedForEachMemberAndEachStranger(t *testing.T) {
	t.Parallel()
	r, token := newRig(t, gatewaytest.Options{Args: []string{"--rate", "1"}})
	other, v := r.AddAgent("other", "dana"), r.Visitor()
	for _, token := range []string{token, ""} {
		var got gatewaytest.Reply
		for tries := 0; got.Status != http.StatusTooManyRequests; tries++ {
			if got = post(v, token, ping); tries > 1000 {
				t.Fatalf("no limit: %+v", got)
			}
		}
		holds(t, got.Body+got.Header.Get("Retry-After"), "RATE_LIMITED", "}1")
		want(t, post(v, other, ping), http.StatusOK, `"result"`)
	}
	// Strangers at its address do not keep out a token that the gateway has yet to hear of.
	want(t, post(v, r.Token("other"), ping), http.StatusOK, `"result"`)
}
