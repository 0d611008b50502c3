package lab

import (
	"context"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"time"
)

// Distant is a TLS server, with HTTP/2, behind a proxy that delays every byte. Handshakes therefore cost what they do
// on a network: one round trip for TCP, and one for TLS.
type Distant struct {
	URL string
	// Authority is a PEM file for SSL_CERT_FILE.
	Authority string

	server *httptest.Server
	front  net.Listener
}

// NewDistant serves a handler at the given round trip, and writes its certificate to the file authority.
func NewDistant(ctx context.Context, handler http.Handler, roundTrip time.Duration, authority string) (*Distant, error) {
	front, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	d := &Distant{URL: "https://" + front.Addr().String(), Authority: authority, server: httptest.NewUnstartedServer(handler), front: front}
	d.server.EnableHTTP2 = true
	d.server.Config.ErrorLog = log.New(io.Discard, "", 0) // Clients drop their spare connections in mid-handshake.
	d.server.StartTLS()
	go func() {
		for near, err := front.Accept(); err == nil; near, err = front.Accept() {
			go d.relay(ctx, near, roundTrip)
		}
	}()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: d.server.Certificate().Raw})
	if err := os.WriteFile(authority, certificate, 0o600); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Close stops the proxy and the server.
func (d *Distant) Close() error {
	defer d.server.Close()
	return d.front.Close()
}

func (d *Distant) relay(ctx context.Context, near net.Conn, roundTrip time.Duration) {
	time.Sleep(roundTrip) // TCP's handshake, which loopback has answered at once
	far, err := new(net.Dialer).DialContext(ctx, "tcp", d.server.Listener.Addr().String())
	if err != nil {
		_ = near.Close()
		return
	}
	go delay(far, near, roundTrip/2)
	delay(near, far, roundTrip/2)
}

// delay copies until from ends, with each piece late by the same time, and then closes to.
func delay(to, from net.Conn, by time.Duration) {
	type piece struct {
		data []byte
		due  time.Time
	}
	pieces := make(chan piece, 1024)
	go func() {
		defer close(pieces)
		buffer := make([]byte, 32<<10)
		for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
			pieces <- piece{append([]byte(nil), buffer[:n]...), time.Now().Add(by)}
		}
	}()
	for p := range pieces {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // If that end has gone, the other direction ends this one.
	}
	_ = to.Close()
}
