package gateway

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/planledger/planledger/ledger"
)

// cookies are signed, so that the gateway keeps nothing and every gateway with the same key and origin can read them.
type cookies struct {
	origin Origin
	key    []byte
}

// kind names the cookies that hold a T.
type kind[T any] string

type sealed[T any] struct {
	Value   T         `json:"value"`
	Expires time.Time `json:"expires"`
}

func signature(key []byte, text string) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// blank is lax about sites, since people arrive by links in messages. The gateway checks the origin of each POST.
func (k kind[T]) blank(c cookies) *http.Cookie {
	cookie := &http.Cookie{Name: "planledger-" + string(k), Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if c.origin.secure() {
		// The prefix keeps a sibling domain from setting it.
		cookie.Name, cookie.Secure = "__Host-"+cookie.Name, true
	}
	return cookie
}

func (k kind[T]) set(c cookies, w http.ResponseWriter, value T, life time.Duration) {
	cookie := k.blank(c)
	body := base64.RawURLEncoding.EncodeToString(ledger.MustJSON(sealed[T]{value, time.Now().Add(life)}))
	cookie.Value, cookie.MaxAge = body+"."+signature(c.key, string(k)+body), int(life.Seconds())
	http.SetCookie(w, cookie)
}

func (k kind[T]) clear(c cookies, w http.ResponseWriter) {
	cookie := k.blank(c)
	cookie.MaxAge = -1
	http.SetCookie(w, cookie)
}

// get reports false for a cookie that is missing, forged or past its time.
func (k kind[T]) get(c cookies, r *http.Request) (none T, ok bool) {
	cookie, err := r.Cookie(k.blank(c).Name)
	if err != nil {
		return none, false
	}
	body, signed, _ := strings.Cut(cookie.Value, ".")
	if !hmac.Equal([]byte(signed), []byte(signature(c.key, string(k)+body))) {
		return none, false
	}
	var held sealed[T]
	data, err := base64.RawURLEncoding.DecodeString(body)
	if err != nil || json.Unmarshal(data, &held) != nil || !time.Now().Before(held.Expires) {
		return none, false
	}
	return held.Value, true
}
