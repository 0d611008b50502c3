package gateway

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/planledger/planledger/test/certificates"
)

func TestARenewedCertificateIsServedAndAHalfRenewedOneIsNot(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	issue := func() (der []byte, cert, key string) {
		public, private, err := ed25519.GenerateKey(nil)
		must(err)
		der, err = x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
		must(err)
		secret, err := x509.MarshalPKCS8PrivateKey(private)
		must(err)
		return der, certificates.Save(t, "CERTIFICATE", der), certificates.Save(t, "PRIVATE KEY", secret)
	}
	first, cert, key := issue()
	c := &certificate{cert: cert, key: key, log: slog.New(slog.DiscardHandler)}
	must(c.load())
	servedLater := func() []byte {
		c.readAt = c.readAt.Add(-2 * time.Minute)
		pair, err := c.get(nil)
		must(err)
		return pair.Certificate[0]
	}

	second, newCert, newKey := issue()
	must(os.Rename(newCert, cert))
	if !bytes.Equal(servedLater(), first) {
		t.Error("a certificate was served without its key")
	}
	must(os.Rename(newKey, key))
	if !bytes.Equal(servedLater(), second) {
		t.Error("the renewed certificate is not served")
	}
}
