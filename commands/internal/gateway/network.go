package gateway

import (
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/planledger/planledger/ledger"
)

// Network says how a gateway is reached.
type Network struct {
	Listen string
	// URL is the address that users know. On loopback it may be empty.
	URL string
	// Cert and Key are PEM files.
	Cert, Key string
	// Proxies are the addresses or networks of a proxy that ends TLS.
	Proxies []string
}

type listener struct {
	net.Listener
	origin  Origin
	proxies proxies
}

func badOption(format string, args ...any) error {
	return ledger.Errorf(ledger.InputInvalid, format, args...).WithHint("Run `planledger gateway --help`.")
}

// listen refuses any set-up in which a token could cross a network in the clear, unless to a proxy that was named.
func (n Network) listen(log *slog.Logger) (l listener, err error) {
	host, _, err := net.SplitHostPort(n.Listen)
	if err != nil {
		return l, badOption("--listen takes HOST:PORT, such as 127.0.0.1:8080 or :443")
	}
	if l.proxies, err = parseProxies(n.Proxies); err != nil {
		return l, err
	}
	if n.URL != "" {
		if l.origin, err = ParseOrigin(n.URL); err != nil {
			return l, err
		}
	}
	encrypted, proxied := n.Cert != "", len(l.proxies) > 0
	switch {
	case encrypted != (n.Key != ""):
		return l, badOption("--tls-cert and --tls-key go together")
	case !encrypted && !proxied && !isLoopback(host):
		return l, badOption("%s is not loopback, so it takes --tls-cert and --tls-key, or the --proxy that ends TLS", n.Listen)
	case n.URL == "" && (proxied || !isLoopback(host)):
		return l, badOption("give --url, the address at which people and agents reach this gateway")
	case n.URL != "" && !proxied && encrypted != l.origin.secure():
		return l, badOption("--url is https with --tls-cert or behind a --proxy, and otherwise http")
	}
	pair := &certificate{cert: n.Cert, key: n.Key, log: log}
	if encrypted {
		if err := pair.load(); err != nil {
			return l, badOption("the TLS certificate and key cannot be used: %v", err)
		}
	}
	if l.Listener, err = net.Listen("tcp", n.Listen); err != nil {
		return l, ledger.Errorf(ledger.InputInvalid, "cannot serve: %v", err).WithHint("Give --listen a free address of this machine.")
	}
	scheme := "http"
	if encrypted {
		config := &tls.Config{GetCertificate: pair.get, MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}}
		scheme, l.Listener = "https", tls.NewListener(l.Listener, config)
	}
	if l.origin == "" {
		_, port, _ := net.SplitHostPort(l.Addr().String())
		l.origin = originOf(scheme, net.JoinHostPort(host, port))
	}
	return l, nil
}

// certificate is read again every minute, so that renewing it takes no restart.
type certificate struct {
	cert, key string
	log       *slog.Logger

	mu     sync.Mutex
	pair   *tls.Certificate
	readAt time.Time
}

func (c *certificate) load() error {
	c.readAt = time.Now()
	pair, err := tls.LoadX509KeyPair(c.cert, c.key)
	if err == nil {
		c.pair = &pair
	}
	return err
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) > time.Minute {
		if err := c.load(); err != nil {
			c.log.Warn("the TLS files cannot be read again, so the earlier certificate stays", "error", err)
		}
	}
	return c.pair, nil
}

// proxies are the peers whose X-Forwarded-For is believed. If there are any, no other machine is answered.
type proxies []netip.Prefix

func parseProxies(typed []string) (ps proxies, _ error) {
	for _, text := range typed {
		network, err := netip.ParsePrefix(text)
		if ip, notIP := netip.ParseAddr(text); notIP == nil {
			network, err = ip.Unmap().Prefix(ip.Unmap().BitLen())
		}
		if err != nil || network.Bits() == 0 {
			return nil, badOption("--proxy takes the proxy's own IP address or network, such as 10.0.0.7 or 10.0.0.0/24, and not %.60q", text)
		}
		ps = append(ps, network)
	}
	return ps, nil
}

func (ps proxies) has(ip netip.Addr) bool {
	return slices.ContainsFunc(ps, func(p netip.Prefix) bool { return p.Contains(ip) })
}

func peerOf(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // The server has made it.
	return peer.Addr().Unmap().WithZone("")
}

// admit also lets in this machine, for its health checks.
func (ps proxies) admit(r *http.Request) bool {
	return len(ps) == 0 || ps.has(peerOf(r)) || peerOf(r).IsLoopback()
}

// client reads X-Forwarded-For from its end, since only what our own proxies added can be believed.
func (ps proxies) client(r *http.Request) netip.Addr {
	client := peerOf(r)
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		earlier, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil || !ps.has(client) {
			break
		}
		client = earlier.Unmap().WithZone("")
	}
	return client
}
