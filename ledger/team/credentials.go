package team

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nkeys"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
)

// Credentials are all that a member needs: who they are, where the team is, and
// how to know its nodes.
type Credentials struct {
	Member string
	// Nodes are the addresses for clients.
	Nodes []string
	// Authority is the certificate that signed the nodes' own, in PEM.
	Authority string

	keys nkeys.KeyPair
}

const pemStart = "-----BEGIN"

// For makes credentials with a new key, for another member of the same team.
// They open nothing until a member with that key is added to the ledger.
func (c Credentials) For(member string) (Credentials, error) {
	keys, err := nkeys.CreateUser()
	c.Member, c.keys = member, keys
	return c, err
}

// Key is the member's public key.
func (c Credentials) Key() string {
	key, _ := c.keys.PublicKey() // The seed was checked when it was read.
	return key
}

// Secret derives a secret for one purpose from the member's key. Processes that share a credentials file agree on it.
func (c Credentials) Secret(purpose string) []byte {
	seed, _ := c.keys.Seed() // As in Key.
	mac := hmac.New(sha256.New, seed)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// Team tells one team from another, wherever their nodes are.
func (c Credentials) Team() string {
	return string(ledger.HashOf([]byte(strings.Join(strings.Fields(c.Authority), ""))))[:16]
}

// Text is the credentials file. The nats CLI reads the same file as its --nkey
// and its --tlsca, provided that the seed has a line of its own before the certificate.
func (c Credentials) Text() []byte {
	seed, _ := c.keys.Seed() // As in Key.
	return fmt.Appendf(nil, "# planledger credentials. Whoever has this file is this member: keep it private.\nmember %s\nnodes %s\n%s\n%s",
		c.Member, strings.Join(c.Nodes, ","), seed, c.Authority)
}

// ParseCredentials reads a credentials file. Its errors quote none of the text.
func ParseCredentials(name, text string) (Credentials, error) {
	var c Credentials
	head, certificate, _ := strings.Cut(text, pemStart)
	c.Authority = strings.Join(lines(pemStart+certificate), "\n") + "\n"
	var err error
	for _, line := range lines(head) {
		switch words := strings.Fields(strings.ReplaceAll(line, ",", " ")); {
		case len(words) == 0 || strings.HasPrefix(line, "#"):
		case words[0] == "member" && len(words) == 2:
			c.Member = words[1]
		case words[0] == "nodes":
			c.Nodes = words[1:]
		case strings.HasPrefix(line, "SU"):
			c.keys, _ = nkeys.FromSeed([]byte(line)) // A bad seed leaves none.
		default:
			err = errors.New("it has a line that does not belong in one")
		}
	}
	if err == nil {
		err = c.check()
	}
	if err != nil {
		return Credentials{}, ledger.Errorf(ledger.SetupRequired, "%s is not a team's credentials file: %v", name, err).
			WithNext(hint.UseCredentialsFile)
	}
	return c, nil
}

// lines gives the lines that are not blank, trimmed.
func lines(text string) (kept []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			kept = append(kept, line)
		}
	}
	return kept
}

func (c Credentials) check() error {
	switch {
	case !ledger.ValidMemberName(c.Member):
		return errors.New("it names no member")
	case len(c.Nodes) == 0:
		return errors.New("it names no node")
	case c.keys == nil:
		return errors.New("its key is missing or damaged")
	}
	for _, node := range c.Nodes {
		if _, err := parseAddress(node); err != nil {
			return errors.New("one of its nodes is not HOST:PORT")
		}
	}
	_, err := trust(c.Authority)
	return err
}

func trust(authority string) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(authority)) {
		return nil, errors.New("its certificate is missing or damaged")
	}
	return pool, nil
}
