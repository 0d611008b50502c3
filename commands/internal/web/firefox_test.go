package web_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

// firefoxVar names a Firefox. It is slow to start, so it is not looked for.
const firefoxVar = "PLANLEDGER_TEST_FIREFOX"

func TestApprovalInFirefox(t *testing.T) {
	program := os.Getenv(firefoxVar)
	if program == "" {
		t.Skip("set " + firefoxVar + "=firefox-esr to run this")
	}
	t.Parallel()
	u, _ := heldUser(t)
	id := u.Plan("comment.add", "ENG-1", "text=Hello")
	f := startFirefox(t, program)
	f.send("Navigate", `{"url": %q}`, startAtTerminal(t, u).page("/inbox"))
	f.send("ElementSendKeys", `{"id": %q, "text": "Checked"}`, f.find("#note-"+id))
	f.send("ElementClick", `{"id": %q}`, f.find("#approve-"+id))
	if said := f.send("GetElementText", `{"id": %q}`, f.find("#decided-"+id)); !strings.Contains(string(said), "Approved by") {
		t.Errorf("the page says %s", said)
	}
	if p := u.Show(id); p.Status != ledger.Planned || p.Approval.Note != "Checked" {
		t.Errorf("got %+v", p)
	}
}

// firefox is driven through Marionette, its own form of WebDriver, which needs no other program.
type firefox struct {
	t    *testing.T
	conn net.Conn
	from *bufio.Reader
}

func startFirefox(t *testing.T, program string) firefox {
	t.Helper()
	// Whatever Firefox would fetch for itself ends here. It sends loopback addresses to no proxy.
	proxy := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(proxy.Close)
	profile := t.TempDir()
	prefs := fmt.Sprintf(`user_pref("marionette.port", 0); user_pref("network.proxy.type", 1); user_pref("network.proxy.failover_direct", false);
		user_pref("network.proxy.allow_bypass", false); user_pref("network.trr.mode", 5);
		user_pref("network.proxy.http", "127.0.0.1"); user_pref("network.proxy.http_port", %[1]d);
		user_pref("network.proxy.ssl", "127.0.0.1"); user_pref("network.proxy.ssl_port", %[1]d);`, proxy.Listener.Addr().(*net.TCPAddr).Port)
	if err := os.WriteFile(filepath.Join(profile, "user.js"), []byte(prefs), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(program, "--headless", "--marionette", "--no-remote", "--profile", profile)
	cmd.Env = append(os.Environ(), "HOME="+profile)
	// Its helpers share this pipe, so Wait lasts until they have gone too.
	cmd.Stderr, cmd.WaitDelay = io.Discard, time.Minute
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	f := firefox{t: t}
	programtest.Eventually(t, "Firefox listens", func() bool {
		if port, _ := os.ReadFile(filepath.Join(profile, "MarionetteActivePort")); len(port) > 0 {
			f.conn, _ = net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
		}
		return f.conn != nil
	})
	t.Cleanup(func() { _ = f.conn.Close() })
	_ = f.conn.SetDeadline(time.Now().Add(5 * time.Minute))
	f.from = bufio.NewReader(f.conn)
	f.receive()
	f.send("NewSession", `{"timeouts": {"implicit": 60000}}`)
	return f
}

// receive reads a message, which is its length, a colon and JSON.
func (f firefox) receive() []byte {
	f.t.Helper()
	var size int
	_, err := fmt.Fscanf(f.from, "%d:", &size)
	message := make([]byte, size)
	if err == nil {
		_, err = io.ReadFull(f.from, message)
	}
	if err != nil {
		f.t.Fatal(err)
	}
	return message
}

func (f firefox) send(command, format string, args ...any) json.RawMessage {
	f.t.Helper()
	message := fmt.Sprintf(`[0, 1, "WebDriver:%s", %s]`, command, fmt.Sprintf(format, args...))
	_, _ = fmt.Fprintf(f.conn, "%d:%s", len(message), message)
	// A reply is its kind, its id, any error, and the result.
	var reply [4]json.RawMessage
	if err := json.Unmarshal(f.receive(), &reply); err != nil || string(reply[2]) != "null" {
		f.t.Fatalf("%s: %v %s", command, err, reply[2])
	}
	return reply[3]
}

// find waits for an element, and gives its id.
func (f firefox) find(selector string) string {
	f.t.Helper()
	var found struct{ Value map[string]string }
	if err := json.Unmarshal(f.send("FindElement", `{"using": "css selector", "value": %q}`, selector), &found); err != nil {
		f.t.Fatal(err)
	}
	return found.Value["element-6066-11e4-a52e-4f735466cecf"]
}
