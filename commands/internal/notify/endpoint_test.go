package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/ledger"
)

const (
	link    = "https://plans.example.com/#/plans/1"
	shouted = "<!channel> <@U1> @here <at>Ada</at> [go](https://evil.example)\r\nBcc: x@evil.example\n.\né"
)

// slackToken is in parts, so that no scanner takes it for a real one.
var slackToken = strings.Join([]string{"T00000000", "B00000000", strings.Repeat("Xy", 12)}, "/")

func loud() notice {
	return notice{ID: "1", Data: subject{
		State: ledger.AwaitingApproval, Status: ledger.AwaitingApproval, Operation: "comment.add", Keys: []string{shouted},
		Actor: "ada", Label: shouted, Summary: shouted, Reason: strings.Repeat(shouted, 50), URL: link,
	}}
}

func load(t *testing.T, config string, env ...string) *settings.Settings {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, settings.ConfigName), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	return settings.Load(settings.Process{Environ: append(env, settings.HomeVar+"="+home), Dir: home})
}

func endpointAt(t *testing.T, url string) *endpoint {
	t.Helper()
	endpoints, err := readEndpoints(load(t, "notify: [{urlEnv: TO}]", "TO="+url))
	if err != nil {
		t.Fatal(err)
	}
	return endpoints[0]
}

// remote answers every HTTP request of the process in memory, since Slack's address cannot be set.
type remote struct {
	status  int
	request *http.Request
	body    string
}

func fakeRemote(t *testing.T, status int) *remote {
	r, usual := &remote{status: status}, http.DefaultTransport
	http.DefaultTransport = r
	t.Cleanup(func() { http.DefaultTransport = usual })
	return r
}

func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(request.Body)
	r.request, r.body = request, string(body)
	reply := httptest.NewRecorder()
	reply.Header().Set("Location", "/elsewhere")
	switch reply.WriteHeader(max(r.status, http.StatusOK)); {
	case r.status == 0:
		return nil, errors.New("no route")
	case r.status != http.StatusOK:
		_, _ = fmt.Fprintf(reply, `{"error": "nothing at %s"}`, request.URL)
	case request.URL.Host == "hooks.slack.com":
		_, _ = reply.WriteString("ok")
	default:
		_, _ = reply.WriteString("{}")
	}
	return reply.Result(), nil
}

func httpServices() map[string]string {
	return map[string]string{
		"https://hooks.slack.com/services/" + slackToken:                        "https://hooks.slack.com/services/" + slackToken,
		"slack://hook:" + strings.ReplaceAll(slackToken, "/", "-") + "@webhook": "https://hooks.slack.com/services/" + slackToken,
		"teams+https://flows.example/run?sig=XyXyXyXy":                          "https://flows.example/run?sig=XyXyXyXy",
		"ntfy://push.example/XyXyXyXy":                                          "https://push.example/XyXyXyXy",
	}
}

func wantInert(t *testing.T, text string, also ...string) {
	t.Helper()
	for _, live := range append(also, "@here", "@U1", "https://evil", "\nBcc") {
		if strings.Contains(text, live) {
			t.Errorf("%q is in %s", live, text)
		}
	}
	if !strings.Contains(text, link) || !strings.Contains(text, "Approval needed") && !strings.Contains(text, "Approval_needed") {
		t.Errorf("the link or the title is not in %s", text)
	}
}

func TestAUsersTextPingsNobody(t *testing.T) {
	r := fakeRemote(t, http.StatusOK)
	for typed, reached := range httpServices() {
		e := endpointAt(t, typed)
		if err := e.deliver(t.Context(), loud()); err != nil || r.request.URL.String() != reached {
			t.Fatalf("%s reached %s: %v", typed, r.request.URL, err)
		}
		var payload any
		switch err := json.Unmarshal([]byte(r.body), &payload); e.Service {
		case "slack":
			wantInert(t, fmt.Sprint(err, payload), "<!", "<@", "<at")
		case "teams":
			wantInert(t, fmt.Sprint(err, payload), ":TextBlock", "msteams")
		default:
			wantInert(t, r.request.Header.Get("Title")+r.body)
			if r.request.Header.Get("Click") != link || len(r.body) > 4096 {
				t.Errorf("ntfy got %v and %d bytes", r.request.Header, len(r.body))
			}
		}
	}
}

func TestAFailureIsOneAndShowsNoPartOfTheURL(t *testing.T) {
	for _, status := range []int{0, http.StatusNotFound, http.StatusTooManyRequests} {
		fakeRemote(t, status)
		for typed := range httpServices() {
			if err := endpointAt(t, typed).deliver(t.Context(), loud()); err == nil || strings.Contains(err.Error(), "XyXy") {
				t.Errorf("HTTP %d from %s gave %v", status, typed, err)
			}
		}
	}
	r := fakeRemote(t, http.StatusFound)
	if err := endpointAt(t, "teams+https://flows.example/run").deliver(t.Context(), loud()); err == nil || r.request.URL.Path != "/run" {
		t.Errorf("a redirect led to %s, and gave %v", r.request.URL, err)
	}
}

func TestMailHasOnlyItsOwnHeadersAndASilentServerIsLeft(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	e := endpointAt(t, "smtp://"+listener.Addr().String()+"/?from=plans@example.com&to=ops@example.com")
	send := func(ctx context.Context) (*textproto.Conn, chan error) {
		done := make(chan error, 1)
		go func() { done <- e.deliver(ctx, loud()) }()
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		return textproto.NewConn(conn), done
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, done := send(ctx)
	if cancel(); <-done == nil {
		t.Error("a silent server took the mail")
	}

	conn, done := send(t.Context())
	var mail []byte
	for reply := "220 ready"; conn.PrintfLine("%s", reply) == nil && reply != "221 bye"; {
		line, _ := conn.ReadLine()
		if reply = "250 ok"; line == "QUIT" {
			reply = "221 bye"
		} else if line == "DATA" {
			_ = conn.PrintfLine("354 go on")
			mail, _ = conn.ReadDotBytes()
		}
	}
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	wantInert(t, string(mail))
	if header, _, _ := strings.Cut(string(mail), "\n\n"); strings.Count(header, "\n") != 5 {
		t.Errorf("the mail's header is:\n%s", header)
	}
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	env := []string{"KEY=whsec_" + strings.Repeat("AbCd", 8), "SHORT=whsec_AbCd", "WORDS=XyXyXy", "WEB=https://ops.example/XyXyXy",
		"SLACK=slack://hook:XyXyXy@webhook", "MAIL=smtp://ada:XyXyXy@mail.example/?to=a@example.com", "PUSH=ntfy://push.example/XyXyXy"}
	for entries, want := range map[string]string{
		`{on: [failed]}`:                                          "either urlEnv or webhook",
		`{on: [applied], urlEnv: PUSH}`:                           `"applied"`,
		`{on: [], urlEnv: PUSH}`:                                  "is empty",
		`{url: PUSH}`:                                             "unknown key",
		`{urlEnv: "https://ops.example/XyXyXy"}`:                  "name of a variable",
		`{urlEnv: UNSET}`:                                         "UNSET is not set",
		`{urlEnv: WORDS}`:                                         "WORDS does not hold a URL",
		`{urlEnv: WEB}`:                                           "needs secretEnv",
		`{urlEnv: SLACK}`:                                         "token",
		`{urlEnv: MAIL}`:                                          "fromAddress",
		`{urlEnv: PUSH, secretEnv: KEY}`:                          "only for a webhook",
		`{urlEnv: PUSH}, {urlEnv: PUSH, on: failed}`:              "a name of its own",
		`{webhook: "https://ops.example"}`:                        "needs secretEnv",
		`{webhook: "https://ops.example", secretEnv: SHORT}`:      "at least 24",
		`{webhook: "http://ops.example", secretEnv: KEY}`:         "without TLS",
		`{webhook: "https://a:XyXyXy@x.example", secretEnv: KEY}`: "no password",
		strings.Repeat("{urlEnv: PUSH},", 33):                     "the limit is 32",
	} {
		_, err := readEndpoints(load(t, "notify: ["+entries+"]", env...))
		if said := string(ledger.MustJSON(ledger.AsError(err))); err == nil || !strings.Contains(err.Error()+said, want) ||
			strings.Contains(said, "XyXyXy") {
			t.Errorf("%s gave %s, want %q", entries, said, want)
		}
	}
}

func TestSavingTheConfigKeepsTheEndpoints(t *testing.T) {
	s := load(t, "notify:\n- {on: failed, urlEnv: A, text: yes}\n- {name: b, webhook: 'https://ops.example', secretEnv: B}\n")
	before, err := s.Config()
	if err == nil {
		err = s.SaveConfig(before)
	}
	after, again := s.With().Config()
	if err != nil || again != nil || len(after.Notify) != 2 || !reflect.DeepEqual(before.Notify, after.Notify) {
		t.Errorf("%+v became %+v: %v, %v", before.Notify, after.Notify, err, again)
	}
}

func TestAWebhooksTestMessageHasNoData(t *testing.T) {
	r := fakeRemote(t, http.StatusOK)
	endpoints, err := readEndpoints(load(t, `notify: [{webhook: "https://ops.example/hook", secretEnv: KEY}]`, "KEY="+strings.Repeat("Xy", 16)))
	if err != nil {
		t.Fatal(err)
	}
	if err := (&Notifier{endpoints: endpoints}).Test(t.Context()); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(r.body, `"type":"test"`) || strings.Contains(r.body, `"data"`) {
		t.Errorf("the body is %s", r.body)
	}
}
