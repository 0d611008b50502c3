package gatewaytest

import (
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/zitadel/oidc/v3/example/server/exampleop"
	"github.com/zitadel/oidc/v3/example/server/storage"
)

// The gateway's registration at the provider, and every account's password.
const (
	ClientID     = "planledger"
	ClientSecret = "made-up-secret-of-the-client"
	Password     = "made-up-password"
)

// Provider is the example OIDC server of zitadel/oidc. Its form has the fields #username and #password.
type Provider struct {
	Issuer string

	store *storage.Storage
	mu    sync.Mutex
	users map[string]*storage.User
	amend func(claims map[string]any)
}

// NewProvider starts a provider that sends people back to the gateway at a URL.
func NewProvider(t testing.TB, gateway string) *Provider {
	server := httptest.NewUnstartedServer(nil)
	p := &Provider{Issuer: "http://" + server.Listener.Addr().String() + "/", users: map[string]*storage.User{}}
	client := storage.WebClient(ClientID, ClientSecret, gateway+"/signin/callback")
	p.store = storage.NewStorageWithClients(accounts{p}, map[string]*storage.Client{ClientID: client})
	provider := exampleop.SetupServer(p.Issuer, p.store, slog.New(slog.DiscardHandler), false)
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		amend := p.amend
		p.mu.Unlock()
		switch {
		case r.URL.Path == "/auth" && r.FormValue("code_challenge_method") != "S256":
			// The example takes a client with a secret without PKCE too, and checks a challenge that it is given.
			http.Error(w, "this provider requires PKCE", http.StatusBadRequest)
		case r.URL.Path == "/oauth/token" && amend != nil:
			p.serveAmended(t, provider, amend, w, r)
		default:
			provider.ServeHTTP(w, r)
		}
	})
	server.Start()
	t.Cleanup(server.Close)
	return p
}

// Account makes an account, whose password is [Password].
func (p *Provider) Account(username, email string, verified bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.users[username] = &storage.User{ID: username, Username: username, Password: Password, Email: email, EmailVerified: verified}
}

// Amend changes the claims of each later ID token, which the provider's own key still signs.
func (p *Provider) Amend(amend func(claims map[string]any)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.amend = amend
}

func (p *Provider) serveAmended(t testing.TB, provider http.Handler, amend func(map[string]any), w http.ResponseWriter, r *http.Request) {
	reply := httptest.NewRecorder()
	provider.ServeHTTP(reply, r)
	var tokens map[string]any
	err := json.Unmarshal(reply.Body.Bytes(), &tokens)
	if raw, ok := tokens["id_token"].(string); ok {
		tokens["id_token"], err = p.amended(r, raw, amend)
	}
	if err != nil {
		t.Errorf("amending an ID token: %v", err)
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_ = json.NewEncoder(w).Encode(tokens)
}

func (p *Provider) amended(r *http.Request, token string, amend func(map[string]any)) (string, error) {
	var claims map[string]any
	payload, err := base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1])
	if err != nil {
		return "", err
	}
	if err := json.Unmarshal(payload, &claims); err != nil {
		return "", err
	}
	amend(claims)
	if payload, err = json.Marshal(claims); err != nil {
		return "", err
	}
	key, err := p.store.SigningKey(r.Context())
	if err != nil {
		return "", err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: key.SignatureAlgorithm(), Key: jose.JSONWebKey{Key: key.Key(), KeyID: key.ID()}}, nil)
	if err != nil {
		return "", err
	}
	signed, err := signer.Sign(payload)
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}

// accounts meets [storage.UserStore].
type accounts struct{ *Provider }

func (a accounts) GetUserByID(id string) *storage.User {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.users[id]
}

func (a accounts) GetUserByUsername(name string) *storage.User { return a.GetUserByID(name) }

func (accounts) ExampleClientID() string { return storage.ServiceUserID }
