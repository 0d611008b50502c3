package team_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/stream"
	"github.com/planledger/planledger/ledger/internal/wire"
	"github.com/planledger/planledger/test/cluster"
	"github.com/planledger/planledger/test/programtest"
)

// plainClient is nats.go and a member's file, with none of our client. Its violations of permissions are kept.
type plainClient struct {
	*nats.Conn
	t          *testing.T
	name       string
	violations chan error
}

func dialPlain(t *testing.T, node *cluster.Node, file string) (plainClient, error) {
	t.Helper()
	c := plainClient{t: t, name: readCredentials(t, file).Member, violations: make(chan error, 1000)}
	key, err := nats.NkeyOptionFromSeed(file)
	noError(t, err)
	c.Conn, err = nats.Connect("tls://"+node.Address, key, nats.RootCAs(file), nats.NoReconnect(), nats.Timeout(time.Minute),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { c.violations <- err }))
	t.Cleanup(c.Close)
	return c, err
}

func plain(t *testing.T, node *cluster.Node, file string) (c plainClient) {
	t.Helper()
	programtest.Eventually(t, "a login", func() bool {
		var err error
		c, err = dialPlain(t, node, file)
		return err == nil
	})
	return c
}

func (c plainClient) message(body string) *nats.Msg {
	return &nats.Msg{Subject: wire.CallPrefix + c.name, Data: []byte(body), Header: nats.Header{wire.ProtocolHeader: {strconv.Itoa(wire.Protocol)}}}
}

// call gives the host's answer, which comes after those of all earlier calls.
func (c plainClient) call(body string) (answer string) {
	c.t.Helper()
	programtest.Eventually(c.t, "an answer", func() bool {
		reply, err := c.RequestMsg(c.message(body), 10*time.Second)
		if err == nil {
			answer = string(reply.Data)
		}
		return err == nil && reply.Header.Get(wire.StatusHeader) != wire.Again
	})
	return answer
}

func (c plainClient) denied(what string) {
	c.t.Helper()
	select {
	case err := <-c.violations:
		if !errors.Is(err, nats.ErrPermissionViolation) {
			c.t.Errorf("%s: %v", what, err)
		}
	case <-time.After(time.Minute):
		c.t.Fatalf("%s was let through", what)
	}
}

const infoCall = `{"calls":[{"info":true}]}`

func commandCall(part string) string {
	return fmt.Sprintf(`{"calls":[{"command":{"id":%q,%s}}]}`, ledger.NewID(time.Now()), part)
}

func TestAMembersOwnLoginReachesNeitherTheStreamNorAnotherMember(t *testing.T) {
	t.Parallel()
	ctx, nodes, u := t.Context(), programtest.NewTeam(t, 3), programtest.New(t)
	bobFile, adaFile := nodes.Credentials("bob", ledger.PlannerRole), nodes.Credentials("ada", ledger.Roles()...)
	bobsBadge := wire.CallPrefix + "bob~" + readCredentials(t, bobFile).Key()
	history := func() string { return u.As(nodes.Admin).OK("audit", "log", "--json").Stdout }
	before := history()
	forbidden := []string{
		stream.Subject(ledger.PausedEvent, ""), wire.CallPrefix + "bob", bobsBadge, wire.QueryPrefix + "bob.status", "_INBOX.bob",
		"$JS.API.STREAM.DELETE." + stream.Name, "$JS.API.STREAM.PURGE." + stream.Name, "$JS.API.STREAM.UPDATE." + stream.Name,
		"$JS.API.STREAM.MSG.DELETE." + stream.Name, "$JS.API.STREAM.LEADER.STEPDOWN." + stream.Name,
		"$JS.API.CONSUMER.CREATE." + stream.Name, "$SYS.REQ.SERVER.PING",
		"$JS.API.STREAM.INFO.PLANLEDGER_SIGNER", "$JS.API.STREAM.LIST",
	}

	for _, node := range nodes.Nodes {
		ada, bob := plain(t, node, adaFile), plain(t, node, bobFile)
		adaHears, err := ada.SubscribeSync("_INBOX.>")
		noError(t, err)
		bobHears, err := bob.SubscribeSync("_INBOX.bob")
		noError(t, err)
		for _, subject := range []string{">", stream.Prefix + ">", wire.CallPrefix + "*", "_R_.>", "_HOST.>"} {
			_, err := ada.SubscribeSync(subject)
			noError(t, err)
			ada.denied("listening to " + subject)
		}
		requireText(t, bob.call(infoCall), `"members"`)
		noError(t, ada.Flush())
		if heard, _, _ := adaHears.Pending(); heard > 0 {
			t.Error("ada heard bob's reply")
		}
		noError(t, bob.Publish("$JS.API.DIRECT.GET."+stream.Name, nil))
		bob.denied("a planner's reading of the stream")

		for _, subject := range forbidden {
			noError(t, ada.Publish(subject, []byte(commandCall(`"pause":{}`))))
			ada.denied("publishing to " + subject)
			// Each service that she may use, told to answer there.
			for service, body := range map[string]string{
				wire.CallPrefix + "ada": infoCall, wire.QueryPrefix + "ada.status": "{}", "$JS.API.INFO": "",
				"$JS.API.STREAM.INFO." + stream.Name: "", "$JS.API.DIRECT.GET." + stream.Name: `{"seq":1,"batch":2}`,
			} {
				m := ada.message(body)
				m.Subject, m.Reply = service, subject
				m.Header.Set("Nats-Trace-Dest", "_INBOX.bob")
				noError(t, ada.PublishMsg(m))
			}
			ada.call(infoCall)
			for len(ada.violations) > 0 {
				ada.denied("a reply to " + subject)
			}
		}
		bob.call(infoCall)
		if heard, _, _ := bobHears.Pending(); heard > 0 {
			t.Error("ada reached bob's inbox")
		}
	}
	// Only a change of leader may have added to the history.
	after, kept := strings.CutPrefix(history(), before)
	if !kept || strings.Count(after, "\n") != strings.Count(after, `"type":"fence"`) {
		t.Errorf("the history has changed:\n%s", after)
	}
	u.As(nodes.Admin).OK("audit", "verify")

	var connected []plainClient
	for _, node := range nodes.Nodes {
		connected = append(connected, plain(t, node, adaFile))
	}
	u.As(nodes.Admin).OK("team", "revoke", "ada")
	revoked := time.Now()
	// The name's next holder gains the old key nothing.
	nodes.Credentials("ada", ledger.PlannerRole)
	for i, c := range connected {
		if reply, err := c.RequestMsg(c.message(infoCall), time.Second); err == nil && strings.Contains(string(reply.Data), `"members"`) {
			t.Error("a revoked member was answered")
		}
		programtest.Eventually(t, "the cut-off", c.IsClosed)
		if took := time.Since(revoked); took > 5*time.Second {
			t.Errorf("node %d took %s to cut off a revoked member", i+1, took)
		}
	}
	u.As(adaFile).Run("status").Fails(ledger.AuthFailed)
	noError(t, nodes.AwaitHealthy(ctx))
	requireLogins(t, nodes.Nodes[0], bobFile)
}

// requireLogins shows that neither of a node's ports opens without TLS and a key.
func requireLogins(t *testing.T, node *cluster.Node, file string) {
	t.Helper()
	if conn, err := nats.Connect("tls://"+node.Address, nats.RootCAs(file), nats.Timeout(time.Minute)); !errors.Is(err, nats.ErrAuthorization) {
		conn.Close()
		t.Errorf("a login with no key gave: %v", err)
	}
	unsigned := nats.Nkey(readCredentials(t, file).Key(), func([]byte) ([]byte, error) { return make([]byte, 64), nil })
	if conn, err := nats.Connect("tls://"+node.Address, nats.RootCAs(file), nats.Timeout(time.Minute), unsigned); !errors.Is(err, nats.ErrAuthorization) {
		conn.Close()
		t.Errorf("a login with a public key alone gave: %v", err)
	}
	host, port, _ := net.SplitHostPort(node.Address)
	number, _ := strconv.Atoi(port)
	route, err := tls.Dial("tcp", net.JoinHostPort(host, strconv.Itoa(number+1)), &tls.Config{InsecureSkipVerify: true})
	if err == nil {
		defer route.Close()
		_, err = route.Read(make([]byte, 1))
	}
	if err == nil || !strings.Contains(err.Error(), "certificate required") {
		t.Errorf("a route with no certificate gave: %v", err)
	}
}

func TestTheHostRefusesABadCommandAndCarriesOn(t *testing.T) {
	t.Parallel()
	nodes, u := programtest.NewTeam(t, 1), programtest.New(t)
	file := nodes.Credentials("ada", ledger.Roles()...)
	ada := plain(t, nodes.Nodes[0], file)
	head := func() ledger.Head {
		return programtest.Decode[ledger.Head](u.As(file).OK("audit", "checkpoint"))
	}
	before, huge := head(), strings.Repeat("x", 6<<20)
	create := func(rest string) string {
		return commandCall(fmt.Sprintf(`"create":{"planId":%q,"plan":{"site":"s","operation":"o"}%s}`, ledger.NewID(time.Now()), rest))
	}
	for name, body := range map[string]string{
		"nothing": "", "not JSON": "\xff\x00{", "no calls": `{"calls":[]}`, "a null call": `{"calls":[null]}`, "a wrong type": `{"calls":7}`,
		"too many calls": `{"calls":[` + strings.Repeat("{},", 1<<20) + `{}]}`,
		"deep nesting":   `{"calls":[{"other":` + strings.Repeat("[", 4<<20),
		"no id":          `{"calls":[{"command":{"pause":{}}}]}`,
		"no plan":        commandCall(`"create":{"planId":"x"}`),
		"a huge label":   `{"label":"` + huge + `","calls":[{"info":true}]}`,
		"a huge note":    commandCall(`"pause":{"note":"` + huge + `"}`),
		"a huge path":    commandCall(`"download":{"path":"` + huge + `"}`),
		"a huge key":     commandCall(`"addMember":{"name":"x","roles":["admin"],"key":"` + huge + `"}`),
		"a huge policy":  `{"person":true,` + commandCall(`"setPolicy":{"fields":["` + huge + `"]}`)[1:],
		"a huge rule":    create(`,"hold":"` + huge + `"`),
		"a huge step":    create(fmt.Sprintf(`,"step":{"setId":%q,"size":1,"name":"%s"}`, ledger.NewID(time.Now()), huge)),
	} {
		if answer := ada.call(body); !strings.Contains(answer, string(ledger.InputInvalid)) {
			t.Errorf("%s gave %.300s", name, answer)
		}
	}
	query := ada.message(`{"other":` + strings.Repeat("[", 4<<20))
	query.Subject = wire.QueryPrefix + "ada.list"
	if reply, err := ada.RequestMsg(query, time.Minute); err != nil || !strings.Contains(string(reply.Data), string(ledger.InputInvalid)) {
		t.Errorf("a deeply nested query was not refused: %v", err)
	}
	if err := ada.PublishMsg(ada.message(huge + huge)); !errors.Is(err, nats.ErrMaxPayload) {
		t.Errorf("a message past the server's limit gave: %v", err)
	}
	if after := head(); after != before {
		t.Errorf("bad commands took the ledger from event %d to %d", before.Seq, after.Seq)
	}

	// A flood is told to ask again, and another member is served all the while.
	other := u.As(nodes.Admin).Start("team", "list")
	for flood := ada.message(infoCall); !other.Ended(); {
		for range 1000 {
			noError(t, ada.PublishMsg(flood))
		}
		noError(t, ada.FlushTimeout(time.Minute))
	}
	other.Wait().OK()
	if terms := nodes.Nodes[0].Metric(t.Context(), "terms_total"); terms != 1 {
		t.Errorf("the host has started %v times", terms)
	}
}

func TestAnAuditorFollowsTheEventsWithTheCommandInTheDocs(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("nats"); err != nil {
		t.Skip("the nats CLI is not on PATH")
	}
	page, err := os.ReadFile("../../docs/team.md")
	noError(t, err)
	_, line, _ := strings.Cut(string(page), "\nnats ")
	line, _, _ = strings.Cut(strings.ReplaceAll(line, "\\\n", ""), "\n")
	nodes, u := programtest.NewTeam(t, 1), programtest.New(t)
	file := nodes.Credentials("ida", ledger.AuditorRole)
	cmd := exec.Command("nats", strings.Fields(strings.NewReplacer("a.example.com:4222", nodes.Nodes[0].Address, "ida.creds", file).Replace(line))...)
	cmd.Env = u.Environ()
	follower := u.StartCommand(cmd).Expect(`"name":"admin"`).Expect(`"name":"ida"`)
	u.As(file).OK("pause")
	follower.Expect(`"type":"ledger-paused"`).Expect("\n")
	u.Stdin(follower.Stdout()).OK("audit", "verify", "-")
}

// The follower stands for election within seconds, and must not pass for sound then.
func TestAFollowerThatIsLeftAloneLetsItsMembersGo(t *testing.T) {
	t.Parallel()
	ctx, nodes := t.Context(), programtest.NewTeam(t, 3)
	ada := nodes.Credentials("ada", ledger.PlannerRole)
	leader, err := nodes.Leader(ctx)
	noError(t, err)
	alone := nodes.Others(leader)[0]
	c := plain(t, alone, ada)
	for _, n := range nodes.Others(alone) {
		n.Kill()
	}
	programtest.Eventually(t, "the cut-off", c.IsClosed)
	if alone.Metric(ctx, "healthy") != 0 {
		t.Error("a node with no leader is healthy")
	}
	if _, err := dialPlain(t, alone, nodes.Admin); err == nil {
		t.Error("a node with no leader took a login")
	}
}
