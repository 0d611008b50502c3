package transport

import (
	"context"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/ledger"
)

const canary = "c4nary+T0ken/with=signs-9f8e7d6c5b4a"

var protocols = []string{"http1", "http1+tls", "http2"}

func newClient(t testing.TB, base string) *Client {
	t.Helper()
	c, err := New(Config{Name: "Site", Base: base, Credential: Basic("ann@example.com", canary), Backoff: time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func startServer(t testing.TB, protocol string, h http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(h)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if server.EnableHTTP2 = protocol == "http2"; protocol == "http1" {
		server.Start()
	} else {
		server.StartTLS()
	}
	t.Cleanup(server.Close)
	return server
}

func clientOf(t testing.TB, server *httptest.Server) *Client {
	c := newClient(t, server.URL)
	if cert := server.Certificate(); cert != nil {
		c.loadRoots = func() error { return nil }
		c.pool.TLSClientConfig.RootCAs = x509.NewCertPool()
		c.pool.TLSClientConfig.RootCAs.AddCert(cert)
	}
	return c
}

func serve(t testing.TB, protocol string, h http.HandlerFunc) *Client {
	return clientOf(t, startServer(t, protocol, h))
}

// faulty serves a site that counts the writes that it stores, and has a warm connection to it.
func faulty(t *testing.T, protocol string) (*Client, *fault.Injector, *atomic.Int32) {
	stored := new(atomic.Int32)
	isWrite := func(r *http.Request) bool { return r.Method != http.MethodGet }
	faults := fault.New(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isWrite(r) {
			stored.Add(1)
		}
		_, _ = fmt.Fprintf(w, "HTTP/%d", r.ProtoMajor)
	}), isWrite)
	faults.SetLogging(true)
	c := serve(t, protocol, faults.ServeHTTP)
	t.Cleanup(faults.Close)
	if resp, err := c.Read(t.Context(), Request{Path: "/"}); err != nil || (string(resp.Body) == "HTTP/2") != (protocol == "http2") {
		t.Fatalf("warming up: %+v, %v", resp, err)
	}
	return c, faults, stored
}

func eachWrite(t *testing.T, test func(*testing.T, Request)) {
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		for _, body := range []string{"", "{}"} {
			t.Run(method+body, func(t *testing.T) { test(t, Request{Method: method, Path: "/thing", Body: []byte(body)}) })
		}
	}
}

func wantError(t *testing.T, err error, code ledger.Code, unwritten bool) {
	t.Helper()
	if e := ledger.AsError(err); e == nil || e.Code != code || e.Unwritten != unwritten || e.Hint == "" {
		t.Fatalf("got %#v, want %s with Unwritten %v", e, code, unwritten)
	}
}

func TestWriteOnReusedConnectionIsNotReplayed(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			eachWrite(t, func(t *testing.T, req Request) {
				// With this header net/http would take even a POST for safe to repeat.
				for _, req.Header = range []http.Header{nil, {"Idempotency-Key": {"1"}}} {
					c, faults, stored := faulty(t, protocol)
					faults.Once(fault.Writes(), fault.Fault{Kind: fault.LoseReply})
					_, err := c.Write(t.Context(), req, ledger.Deadline{})
					wantError(t, err, ledger.RemoteUnavailable, false)
					if stored.Load() != 1 {
						t.Errorf("stored %d times", stored.Load())
					}
				}
			})
		})
	}
}

func TestWriteOutcomes(t *testing.T) {
	for _, tc := range []struct {
		fault     fault.Fault
		code      ledger.Code
		unwritten bool
	}{
		{fault.Fault{Kind: fault.DropRequest}, ledger.RemoteUnavailable, false},
		{fault.Fault{Kind: fault.FailBefore, RetryAfter: time.Second}, ledger.RemoteUnavailable, false},
		{fault.Fault{Kind: fault.FailAfter}, ledger.RemoteUnavailable, false},
		{fault.Fault{Kind: fault.Throttle, RetryAfter: 2 * time.Second}, ledger.RateLimited, true},
	} {
		t.Run(string(tc.fault.Kind), func(t *testing.T) {
			c, faults, _ := faulty(t, "http1")
			faults.Once(fault.Writes(), tc.fault)
			_, err := c.Write(t.Context(), Request{Method: http.MethodPut, Path: "/thing"}, ledger.Deadline{})
			wantError(t, err, tc.code, tc.unwritten)
			if sent, after := len(faults.Log(fault.Writes())), ledger.AsError(err).RetryAfter; sent != 1 || after != tc.fault.RetryAfter {
				t.Errorf("sent %d times, with RetryAfter %v", sent, after)
			}
		})
	}
}

func TestWriteWithCutReplyKeepsItsStatus(t *testing.T) {
	c, faults, _ := faulty(t, "http1")
	faults.Once(fault.Writes(), fault.Fault{Kind: fault.CutReply})
	resp, err := c.Write(t.Context(), Request{Method: http.MethodPost, Path: "/thing"}, ledger.Deadline{})
	if err != nil || resp.Status != http.StatusOK || !resp.Cut || resp.Body != nil {
		t.Errorf("got %+v, %v", resp, err)
	}
}

func TestWriteFollowsNoRedirect(t *testing.T) {
	for _, status := range []int{301, 302, 303, 307, 308} {
		c, faults, _ := faulty(t, "http1")
		faults.Once(fault.Writes(), fault.Fault{Kind: fault.Redirect, Status: status, Location: "/moved"})
		req := Request{Method: http.MethodPost, Path: "/thing", Trust: func(*url.URL) Hop { return FollowWithToken }}
		resp, err := c.Write(t.Context(), req, ledger.Deadline{})
		if err != nil || resp.Status != status || len(faults.Log(fault.Match{Path: "/moved"})) > 0 {
			t.Errorf("%d: got %+v, %v", status, resp, err)
		}
	}
}

func TestWriteWithNoConnectionIsUnwritten(t *testing.T) {
	req := Request{Method: http.MethodPost, Path: "/thing"}
	server := startServer(t, "http2", http.NotFoundHandler())
	wary := clientOf(t, server)
	wary.pool.TLSClientConfig.RootCAs = x509.NewCertPool()
	_, err := wary.Write(t.Context(), req, ledger.Deadline{})
	wantError(t, err, ledger.RemoteUnavailable, true)

	c := clientOf(t, server)
	server.Close()
	_, err = c.Write(t.Context(), req, ledger.Deadline{})
	wantError(t, err, ledger.RemoteUnavailable, true)
}

func TestWriteThatTimesOutMayHaveLanded(t *testing.T) {
	c, faults, _ := faulty(t, "http1")
	c.timeout = 50 * time.Millisecond
	faults.Once(fault.Writes(), fault.Fault{Kind: fault.HoldAfter, Gate: fault.NewGate()})
	_, err := c.Write(t.Context(), Request{Method: http.MethodPost, Path: "/thing"}, ledger.Deadline{})
	wantError(t, err, ledger.RemoteUnavailable, false)
}

func TestNoWriteStartsAfterItsDeadline(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			eachWrite(t, func(t *testing.T, req Request) {
				var arrived atomic.Int32
				server := startServer(t, protocol, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
					if r.Method != http.MethodGet {
						arrived.Add(1)
					}
				}))
				c := clientOf(t, server)
				deadline := ledger.Deadline{At: time.Now().Add(5 * time.Millisecond)}
				c.pool.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
					<-time.After(time.Until(deadline.At))
					return new(net.Dialer).DialContext(ctx, network, address)
				}
				// This hook runs after the client's own. HTTP/1 writes before it looks at the context, so by then it
				// must have lost its connection: otherwise only a race would keep the write back.
				ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
					if protocol != "http2" && info.Conn.SetWriteDeadline(time.Time{}) == nil {
						t.Error("the connection is still open")
					}
				}})
				// The deadline passes while the first try dials. The second finds a warm connection.
				for range 2 {
					_, err := c.Write(ctx, req, deadline)
					wantError(t, err, ledger.RemoteUnavailable, true)
					if _, err := c.Read(t.Context(), Request{Path: "/"}); err != nil {
						t.Fatal(err)
					}
				}
				c.Close()
				if server.Close(); arrived.Load() > 0 {
					t.Error("the write arrived")
				}
			})
		})
	}
}
