package transport

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/planledger/planledger/ledger"
)

const (
	defaultMaxBytes = 32 << 20
	// refusalBytes bounds the body of a reply that is no success. The rest is dropped.
	refusalBytes = 256 << 10
)

var (
	errTimeout  = errors.New("timed out")
	errTooLarge = errors.New("the reply is too large")
)

// exchange is one request and its reply, under one time-out. It goes straight to the
// pool: an http.Client would follow redirects, and put the whole URL into its errors.
type exchange struct {
	client *Client
	req    *Request
	to     destination
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	// admitted is when the limiter let the request go.
	admitted time.Time
	// retryAfter is the wait that the reply asked for.
	retryAfter time.Duration
}

func (c *Client) begin(ctx context.Context, req *Request, to destination, admitted time.Time) *exchange {
	x := &exchange{client: c, req: req, to: to, admitted: admitted}
	x.ctx, x.cancel = context.WithCancelCause(ctx)
	x.timer = time.AfterFunc(c.timeout, func() { x.cancel(errTimeout) })
	return x
}

func (x *exchange) end() {
	x.timer.Stop()
	x.cancel(nil)
}

// send leaves GetBody unset, so that net/http has no way to send a body twice.
func (x *exchange) send(ctx context.Context) (*http.Response, error) {
	c, header := x.client, x.client.anonymous
	if x.to.signed {
		header = c.signed
	}
	if x.to.url.Scheme == "https" {
		if err := c.loadRoots(); err != nil {
			return nil, err
		}
	}
	req := http.Request{Method: x.method(), URL: x.to.url, Header: overlay(header, x.req.Header)}
	if body := x.req.Body; len(body) > 0 {
		req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	} else if x.req.Upload != nil {
		req.Body, req.ContentLength = io.NopCloser(uploadBody{x}), x.req.UploadBytes
	}
	sent := time.Now()
	resp, err := c.roundTrip(req.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	now := time.Now()
	s := readSignal(resp, now)
	if resp.StatusCode == http.StatusTooManyRequests && !s.timed {
		s.pause = 5 * c.backoff
	}
	x.retryAfter = s.pause
	c.gauge.observe(&req, now.Sub(sent), &s, now)
	c.limiter.learn(x.req.Key, s, x.admitted, now)
	return resp, nil
}

// uploadBody starts the time-out afresh whenever the connection has taken more.
type uploadBody struct{ x *exchange }

func (u uploadBody) Read(p []byte) (int, error) {
	u.x.timer.Reset(u.x.client.timeout)
	return u.x.req.Upload.Read(p)
}

func (x *exchange) method() string { return cmp.Or(x.req.Method, http.MethodGet) }

func succeeded(status int) bool { return status/100 == 2 }

// collect reads and closes the reply's body.
func (x *exchange) collect(resp *http.Response) (body []byte, err error) {
	defer func() { _ = resp.Body.Close() }()
	switch limit := cmp.Or(x.req.MaxBytes, defaultMaxBytes); {
	case !succeeded(resp.StatusCode):
		return io.ReadAll(io.LimitReader(resp.Body, refusalBytes))
	case resp.Body == http.NoBody || x.method() == http.MethodHead:
		return nil, nil
	case resp.ContentLength > limit:
	case resp.ContentLength > 0:
		body = make([]byte, resp.ContentLength)
		_, err = io.ReadFull(resp.Body, body)
		return body, err
	default:
		if body, err = io.ReadAll(io.LimitReader(resp.Body, limit+1)); int64(len(body)) <= limit {
			return body, err
		}
	}
	return nil, errTooLarge
}

// where names the request without its query, which may be a signature.
func (x *exchange) where() string {
	u := x.to.url
	return x.client.Redact(x.method() + " " + u.Scheme + "://" + u.Host + u.EscapedPath())
}

// failure describes a request that got no whole reply, and says whether another try could go better.
func (x *exchange) failure(err error) (e *ledger.Error, passing bool) {
	if own, ok := errors.AsType[*ledger.Error](err); ok {
		return new(*own), false
	}
	if cause := context.Cause(x.ctx); cause != nil {
		err = cause
	}
	c := x.client
	reason, hint := c.Excerpt([]byte(err.Error())), "Check the network, the base URL and any HTTPS_PROXY, and try again."
	switch _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); {
	case untrusted:
		hint = "If your network has a certificate authority of its own, point SSL_CERT_FILE at it."
	case errors.Is(err, errTooLarge):
		reason, hint = fmt.Sprintf("the reply has more than %d bytes", cmp.Or(x.req.MaxBytes, defaultMaxBytes)), "Ask for less at a time."
	case errors.Is(err, errTimeout):
		reason = fmt.Sprintf("timed out after %v", c.timeout)
	default:
		passing = x.ctx.Err() == nil
	}
	return ledger.Errorf(ledger.RemoteUnavailable, "no answer from %s to %s: %s", c.name, x.where(), reason).WithHint("%s", hint), passing
}

// refusal is the error for a 429 or a 5xx, and nil for a status that the connector judges.
func (x *exchange) refusal(status int, body []byte) *ledger.Error {
	c := x.client
	var e *ledger.Error
	switch {
	case status == http.StatusTooManyRequests:
		e = c.rateLimited(x.retryAfter)
	case status >= http.StatusInternalServerError:
		e = ledger.Errorf(ledger.RemoteUnavailable, "%s answered %s with status %d", c.name, x.where(), status).
			WithHint("Try again when %s has recovered.", c.name)
		e.RetryAfter = x.retryAfter
	default:
		return nil
	}
	if excerpt := c.Excerpt(body); excerpt != "" {
		e.Message += ": " + excerpt
	}
	return e.WithDetails(ledger.Details{HTTPStatus: status})
}

func (c *Client) rateLimited(wait time.Duration) *ledger.Error {
	e := ledger.Errorf(ledger.RateLimited, "%s is limiting the rate of requests", c.name).
		WithHint("Try again in %v.", max(wait.Round(time.Second), time.Second))
	e.RetryAfter, e.Unwritten = wait, true
	return e
}
