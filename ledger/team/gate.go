package team

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"log/slog"
	"math"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/wire"
)

const (
	maxSubscriptions = 256
	// maxConnections is for one member on one node.
	maxConnections = 2048
	// newcomerWait lets a member who was added a moment ago reach this node's list of members.
	newcomerWait = 1500 * time.Millisecond
	newcomerPoll = 10 * time.Millisecond
	expiryWait   = 100 * time.Millisecond
	// keepStaleFor is how long a node that may have missed a change keeps its members connected.
	// Were it short, a busy moment would have them all log in again, and make it busier.
	keepStaleFor = 6 * time.Second
)

// memberList is a team's members, by name.
type memberList = map[string]ledger.Member

// gate lets in the members that the ledger lists, each to a NATS account of their
// own. Permissions alone would not do: the server delivers a reply to whatever
// subject its request named, be it the stream's or another member's.
type gate struct {
	log *slog.Logger
	// members gives the list, or false while this node may have missed a change.
	members func() (memberList, bool)
	// secret is the login of this node's own host.
	secret string
	// working is set while the node rewrites or folds its history, which ends by itself however long it takes.
	working atomic.Bool

	mu     sync.Mutex
	server *server.Server
	// accounts are by [accountKey]. They last as long as the server does.
	accounts map[string]*server.Account
	refusals uint64
	// freshAt is when a sweep last had an up-to-date list.
	freshAt time.Time
}

func newGate(members func() (memberList, bool), log *slog.Logger) *gate {
	return &gate{log: log, members: members, secret: rand.Text(), accounts: map[string]*server.Account{}}
}

func (g *gate) open(s *server.Server) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.server = s
}

// memberToken stands for a member in the subjects that reach the host. The gate puts
// it there, and it has the key, so it is worthless once that name has another.
func memberToken(m ledger.Member) string { return m.Name + "~" + m.Key }

// identify is the host's check of a memberToken, against the current members.
func identify(token string, members memberList) (ledger.Caller, error) {
	name, key, _ := strings.Cut(token, "~")
	m, known := members[name]
	if !known || m.Revoked || m.Key != key {
		return ledger.Caller{}, notAMember(name)
	}
	return m.Caller(members), nil
}

// Check meets [server.Authentication].
func (g *gate) Check(c server.ClientAuthentication) bool {
	o := c.GetOpts()
	if subtle.ConstantTimeCompare([]byte(o.Token), []byte(g.secret)) == 1 {
		return g.admitHost(c)
	}
	signed := signedBy(o.Nkey, o.Sig, c.GetNonce())
	if signed && g.working.Load() {
		return g.putOff(c)
	}
	for giveUp := time.Now().Add(newcomerWait); signed && g.unknownKey(o.Nkey) && time.Now().Before(giveUp); {
		time.Sleep(newcomerPoll)
	}

	// The lock keeps a login from slipping in behind a sweep.
	g.mu.Lock()
	defer g.mu.Unlock()
	members, fresh := g.members()
	m, known := withKey(members, o.Nkey)
	switch {
	case signed && !fresh:
		// A refusal would say that the credentials are bad, which this node cannot know.
		return g.disconnect(c)
	case !signed || !known || m.Revoked:
		g.refusals++
		return false
	}
	account, err := g.accountOf(m)
	if err != nil || account.NumLocalConnections() >= maxConnections {
		g.log.Warn("a member could not be let in", "member", m.Name, "error", err)
		return g.disconnect(c)
	}
	c.RegisterUser(&server.User{Username: m.Name, Account: account, Permissions: permissions(m)})
	return true
}

// putOff tells a client to keep waiting. A login has no room for words of our own, so it is made to expire, which no
// other login does. A client that misses this sees a node that hung up.
func (g *gate) putOff(c server.ClientAuthentication) bool {
	c.RegisterUser(&server.User{ConnectionDeadline: time.Now()})
	// The server says so from a timer, and reads nothing from the client meanwhile.
	time.Sleep(expiryWait)
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.disconnect(c)
}

func (g *gate) admitHost(c server.ClientAuthentication) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	account, err := g.server.LookupAccount(hostAccount)
	if err == nil {
		c.RegisterUser(&server.User{Account: account})
	}
	return err == nil
}

func (g *gate) disconnect(c server.ClientAuthentication) bool {
	if g.server != nil {
		_ = g.server.DisconnectClientByID(c.GetID()) // It fails if the client has left.
	}
	return false
}

func signedBy(key, signature string, nonce []byte) bool {
	public, err := nkeys.FromPublicKey(key)
	if err != nil || len(nonce) == 0 {
		return false
	}
	raw, err := base64.RawURLEncoding.DecodeString(signature)
	return err == nil && public.Verify(nonce, raw) == nil
}

// unknownKey reports whether no member has the key, though the list is up to date.
func (g *gate) unknownKey(key string) bool {
	members, fresh := g.members()
	_, known := withKey(members, key)
	return fresh && !known
}

func withKey(members memberList, key string) (found ledger.Member, known bool) {
	for _, m := range members {
		if m.Key == key && (!known || !m.Revoked) {
			found, known = m, true
		}
	}
	return found, known
}

// imports gives the subjects that a member may publish to, and what each becomes
// in the hosts' account.
func imports(m ledger.Member) map[string]string {
	subjects := map[string]string{
		wire.CallPrefix + m.Name:         wire.CallPrefix + memberToken(m),
		wire.QueryPrefix + m.Name + ".*": wire.QueryPrefix + memberToken(m) + ".*",
	}
	if readsStream(m) {
		for _, subject := range []string{readSubject, infoSubject, versionSubject} {
			subjects[subject] = subject
		}
	}
	return subjects
}

func readsStream(m ledger.Member) bool {
	return ledger.Caller{Team: true, Roles: m.Roles}.Has(ledger.AuditorRole, ledger.AdminRole)
}

func permissions(m ledger.Member) *server.Permissions {
	publish := &server.SubjectPermission{}
	for subject := range imports(m) {
		publish.Allow = append(publish.Allow, subject)
	}
	return &server.Permissions{Publish: publish, Subscribe: &server.SubjectPermission{Allow: []string{memberInboxes}}}
}

// accountKey names all that an account is made from.
func accountKey(m ledger.Member) string {
	return memberToken(m) + "~" + strconv.FormatBool(readsStream(m))
}

func (g *gate) accountOf(m ledger.Member) (*server.Account, error) {
	if account := g.accounts[accountKey(m)]; account != nil {
		return account, nil
	}
	hosts, err := g.server.LookupAccount(hostAccount)
	if err != nil {
		return nil, err
	}
	account, err := g.server.RegisterAccount(m.Name + "-" + rand.Text())
	if err != nil {
		return nil, err
	}
	for from, to := range imports(m) {
		err = errors.Join(err, account.AddServiceImport(hosts, from, to))
	}
	if err == nil {
		g.accounts[accountKey(m)] = account
	}
	return account, err
}

// sweep cuts off whoever is no longer a member. A node that may have missed a
// revocation cuts off at once those who read its replica, with no host to check
// them. The rest follow, so that they look for a node that can serve.
func (g *gate) sweep() {
	g.mu.Lock()
	defer g.mu.Unlock()
	members, fresh := g.members()
	if fresh {
		g.freshAt = time.Now()
	}
	staleTooLong := time.Since(g.freshAt) > keepStaleFor
	for key, account := range g.accounts {
		name, _, _ := strings.Cut(key, "~")
		if account.NumLocalConnections() == 0 {
			continue
		}
		if m := members[name]; !m.Revoked && accountKey(m) == key && (fresh || !staleTooLong && !readsStream(m)) {
			continue
		}
		open, err := g.server.Connz(&server.ConnzOptions{Account: account.Name, Limit: math.MaxInt32})
		if err != nil {
			g.log.Error("a member's connections could not be listed", "member", name, "error", err)
			continue
		}
		for _, conn := range open.Conns {
			_ = g.server.DisconnectClientByID(conn.Cid) // It fails if the client has left.
		}
	}
}

// counts gives the members' open connections, and the logins refused so far.
func (g *gate) counts() (connections int, refusals uint64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, account := range g.accounts {
		connections += account.NumLocalConnections()
	}
	return connections, g.refusals
}
