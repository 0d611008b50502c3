package gateway_test

import (
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/certificates"
	"github.com/planledger/planledger/test/gatewaytest"
	"github.com/planledger/planledger/test/programtest"
)

func TestAnUnsafeOrUnclearSetUpIsRefused(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	const here = "127.0.0.1:0"
	for told, args := range map[string][]string{
		"HOST:PORT":          {"8080"},
		"is not loopback":    {":0"},
		"give --url":         {here, "--proxy", "10.0.0.7"},
		"in the clear":       {here, "--url", "http://plans.example.com"},
		"no path":            {here, "--url", "https://example.com/plans"},
		"behind a --proxy":   {here, "--url", "https://plans.example.com"},
		"proxy's own IP":     {here, "--proxy", "0.0.0.0/0"},
		"--tls-key go":       {here, "--tls-cert", "cert.pem"},
		"cannot be used":     {here, "--tls-cert", "cert.pem", "--tls-key", "key.pem"},
		"--oidc-client go":   {here, "--oidc-issuer", "https://id.example.com"},
		"must be an https":   {here, "--oidc-issuer", "http://id.example.com", "--oidc-client", "a"},
		"must be at most 12": {here, "--sign-in-for", "13h"},
	} {
		holds(t, u.Run(append([]string{"gateway", "--listen"}, args...)...).Fails(ledger.InputInvalid).Message, told)
	}
	holds(t, u.Run("gateway", "--listen", here).Fails(ledger.SetupRequired).Message, "team's ledger")
}

func TestItServesTLS(t *testing.T) {
	t.Parallel()
	r, token := newRig(t, gatewaytest.Options{})
	// This server only lends its certificate for loopback, and a client that trusts it.
	lender := httptest.NewUnstartedServer(nil)
	lender.EnableHTTP2 = true
	lender.StartTLS()
	defer lender.Close()
	pair := lender.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	_, at := r.Start("--listen", "127.0.0.1:0",
		"--tls-cert", certificates.Save(t, "CERTIFICATE", pair.Certificate[0]), "--tls-key", certificates.Save(t, "PRIVATE KEY", key))
	v := r.Visitor()
	v.URL, v.Origin, v.Transport = at.URL, at.URL, lender.Client().Transport
	v.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	want(t, call(v, token), http.StatusOK, `"plans"`)
	holds(t, v.Send("/signin/link", linkOf(t, r.Admin, at.URL)).Header.Get("Set-Cookie"), "__Host-", "HttpOnly", "Secure")
	want(t, v.Send("/healthz", nil), http.StatusOK, "ok")
}
