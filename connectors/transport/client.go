// Package transport is the one HTTP layer under every connector. It retries reads,
// sends a write at most once, paces requests when a site pushes back, and keeps
// credentials out of errors and away from other hosts.
//
// Errors are [*ledger.Error] values. A 429, a 5xx and a failed connection are errors;
// every other status is a [Response] for the connector to judge.
package transport

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/planledger/planledger/ledger"
)

// Config describes one site.
type Config struct {
	// Name is what errors call the remote, such as "Jira".
	Name string
	Base string
	// AllowHTTP lists the hosts, other than loopback, that may be reached without TLS.
	AllowHTTP  []string
	Credential Credential
	// ClientCert and ClientKey are the paths of PEM files, for a site that demands mutual TLS.
	ClientCert, ClientKey string
	// Header goes with every request, over defaults that ask for and send JSON.
	Header http.Header
	// Timeout bounds a request, or a silence in a stream. The default is 30 seconds.
	Timeout time.Duration
	// Backoff is the pause before a read's first retry. The default is 200 ms.
	Backoff time.Duration
}

// Credential is how requests sign in. The zero value is anonymous.
type Credential struct{ scheme, value, token string }

// Basic signs in with a user name, which may be empty, and a token.
func Basic(user, token string) Credential {
	token = strings.TrimSpace(token)
	return Credential{"Basic", base64.StdEncoding.EncodeToString([]byte(user + ":" + token)), token}
}

// Bearer signs in with a token alone.
func Bearer(token string) Credential {
	token = strings.TrimSpace(token)
	return Credential{"Bearer", token, token}
}

// String keeps the token out of anything that prints a [Config].
func (c Credential) String() string { return c.scheme + " " + redacted }

// Request is one call to the site.
type Request struct {
	// Method is GET by default.
	Method string
	// Path follows the base URL. It is already escaped, and includes any query.
	Path string
	// URL is an absolute address in place of Path, such as one that the remote gave.
	URL    string
	Header http.Header
	Body   []byte
	// Upload is a write's body of UploadBytes, in place of Body. The time-out then bounds each silence, and not the whole.
	Upload      io.Reader
	UploadBytes int64
	// Key names the target of a write, for sites that limit writes to each.
	Key string
	// MaxBytes bounds the reply's body. The default is 32 MiB.
	MaxBytes int64
	// Anonymous leaves the token out.
	Anonymous bool
	// Trust judges each redirect of a read, and a URL off the base URL's origin.
	// Without it no redirect is followed, and no other origin gets the token.
	Trust func(to *url.URL) Hop
}

// Hop is what a read does about an address that the remote points it to.
type Hop int

// The choices at a hop.
const (
	Stop Hop = iota
	Follow
	FollowWithToken
)

// Response is the remote's reply.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	// Stream stands for Body in a 2xx reply to [Client.Stream]. The caller closes it.
	Stream io.ReadCloser
	// Cut says that a write's status arrived, and its body did not.
	Cut bool
}

// Client talks to one site. It is safe for concurrent use.
type Client struct {
	Redactor
	name             string
	base             string
	origin           *url.URL
	allowHTTP        []string
	timeout, backoff time.Duration
	// These headers are shared by requests, and never changed.
	anonymous, signed http.Header
	pool              *http.Transport
	loadRoots         func() error
	certificate       clientCertificate
	limiter           limiter
	gauge             gauge
}

// New checks the settings. It asks no remote.
func New(cfg Config) (*Client, error) {
	origin, err := parseBase(cfg.Base, cfg.AllowHTTP)
	if err != nil {
		return nil, err
	}
	c := &Client{
		Redactor:  NewRedactor(cfg.Credential.token, cfg.Credential.value),
		name:      cmp.Or(cfg.Name, origin.Host),
		base:      origin.String(),
		origin:    origin,
		allowHTTP: cfg.AllowHTTP,
		timeout:   cmp.Or(cfg.Timeout, 30*time.Second),
		backoff:   cmp.Or(cfg.Backoff, 200*time.Millisecond),
		pool:      newPool(),
	}
	if strings.ContainsFunc(cfg.Credential.token, unicode.IsControl) {
		return nil, ledger.Errorf(ledger.SetupRequired, "the token for %s holds a line break or another control character", c.name).
			WithHint("Copy the token again, as one line.")
	}
	c.certificate = clientCertificate{site: c.base, certFile: cfg.ClientCert, keyFile: cfg.ClientKey}
	if _, err := c.certificate.load(); err != nil {
		return nil, err
	}
	c.anonymous = overlay(http.Header{
		"Accept": {"application/json"}, "Content-Type": {"application/json"}, "User-Agent": {"planledger"},
	}, cfg.Header)
	c.signed = c.anonymous
	if cred := cfg.Credential; cred.token != "" {
		c.signed = overlay(c.anonymous, http.Header{"Authorization": {cred.scheme + " " + cred.value}})
	}
	c.loadRoots = sync.OnceValue(func() error { return addRoots(c.pool.TLSClientConfig, os.Getenv("SSL_CERT_FILE")) })
	return c, nil
}

// Base is the site's canonical base URL.
func (c *Client) Base() string { return c.base }

// Close drops the idle connections.
func (c *Client) Close() { c.pool.CloseIdleConnections() }

func overlay(base, over http.Header) http.Header {
	if len(over) == 0 {
		return base
	}
	h := base.Clone()
	for name, values := range over {
		h[http.CanonicalHeaderKey(name)] = values
	}
	return h
}

func newPool() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:     &tls.Config{MinVersion: tls.VersionTLS12, GetClientCertificate: offerCertificate},
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 10 * time.Second, PingTimeout: 5 * time.Second},
		MaxIdleConnsPerHost: 1024,
		// A write on a connection that the server is just closing ends uncertain, so we let go
		// first. Tomcat, under Jira Data Center, keeps one for 20 seconds.
		IdleConnTimeout:        15 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
	}
}

// addRoots trusts a file's certificates beside the system's. Go reads SSL_CERT_FILE by
// itself on neither macOS nor Windows, and says nothing of a file that it cannot use.
func addRoots(config *tls.Config, file string) error {
	if file == "" {
		return nil
	}
	const hint = "Point SSL_CERT_FILE at a PEM file of certificates, or unset it."
	pem, err := os.ReadFile(file)
	if err != nil {
		return ledger.Errorf(ledger.SetupRequired, "SSL_CERT_FILE cannot be read: %v", err).WithHint(hint)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(pem) {
		return ledger.Errorf(ledger.SetupRequired, "SSL_CERT_FILE (%s) holds no certificate", file).WithHint(hint)
	}
	config.RootCAs = roots
	return nil
}
