package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// minKeyBytes is the least that Standard Webhooks allows.
const minKeyBytes = 24

// newWebhook signs as Standard Webhooks says.
func newWebhook(u *url.URL, variable, secret string) (sender, error) {
	if u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("secretEnv is only for a webhook, whose URL starts with https")
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	if err != nil || len(key) < minKeyBytes {
		return nil, fmt.Errorf("%s must hold at least %d random bytes in base64, as from `echo whsec_$(openssl rand -base64 32)`",
			variable, minKeyBytes)
	}
	return func(ctx context.Context, n notice) error {
		body, err := json.Marshal(n) // The ledger's own codec ignores omitzero.
		if err != nil {
			return err
		}
		now := strconv.FormatInt(time.Now().Unix(), 10)
		mac := hmac.New(sha256.New, key)
		_, _ = fmt.Fprintf(mac, "%s.%s.%s", n.ID, now, body)
		return post(ctx, u, body, http.Header{
			"Webhook-Id": {n.ID}, "Webhook-Timestamp": {now}, "Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))},
		})
	}, nil
}

// newHTTPClient follows no redirect, which would turn a POST into a GET, and could then pass for a delivery.
func newHTTPClient() *http.Client {
	return &http.Client{Timeout: sendTime, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func post(ctx context.Context, u *url.URL, body []byte, header http.Header) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, u.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header
	header.Set("Content-Type", "application/json")
	header.Set("User-Agent", "planledger")
	reply, err := newHTTPClient().Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, 1<<16) // So that the connection is used again.
	if reply.StatusCode/100 != 2 {
		return fmt.Errorf("it answered HTTP %d", reply.StatusCode)
	}
	return nil
}
