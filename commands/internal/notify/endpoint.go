package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

// sendTime bounds one try.
const sendTime = 15 * time.Second

// sender gives a notice to one service.
type sender func(context.Context, notice) error

// endpoint is an entry of the config, with its variables read.
type endpoint struct {
	Listing
	// cursor is its name at the host.
	cursor string
	url    *url.URL
	send   sender
}

func readEndpoints(s *settings.Settings) (endpoints []*endpoint, err error) {
	config, err := s.Config()
	if err != nil {
		return nil, err
	}
	for i, entry := range config.Notify {
		e, err := newEndpoint(s, entry, config.AllowHTTP)
		if err == nil && slices.ContainsFunc(endpoints, func(other *endpoint) bool { return other.cursor == e.cursor }) {
			err = errors.New("an earlier endpoint has the same name or URL: give each a name of its own")
		}
		if err != nil {
			return nil, ledger.Errorf(ledger.SetupRequired, "notify[%d] in %s: %v", i, settings.ConfigName, err).
				WithHint("Correct the file or the variable, and try it with `planledger notify --test`.")
		}
		if slices.ContainsFunc(endpoints, func(other *endpoint) bool { return other.Name == e.Name }) {
			e.Name = fmt.Sprintf("%s[%d]", e.Name, i)
		}
		endpoints = append(endpoints, e)
	}
	return endpoints, nil
}

func newEndpoint(s *settings.Settings, entry settings.Endpoint, allowHTTP []string) (*endpoint, error) {
	for _, variable := range []string{entry.URLEnv, entry.SecretEnv} {
		if variable != "" && s.Secret(variable) == "" {
			return nil, fmt.Errorf("the variable %s is not set", variable)
		}
	}
	source := cmp.Or(entry.URLEnv, "webhook")
	u, err := url.Parse(cmp.Or(entry.Webhook, s.Getenv(entry.URLEnv)))
	if err != nil || u.Hostname() == "" {
		return nil, fmt.Errorf("%s does not hold a URL", source)
	}
	if _, password := u.User.Password(); password && entry.Webhook != "" {
		return nil, errors.New("the file must hold no password: put this URL in a variable, and name that with urlEnv")
	}
	if strings.HasSuffix(u.Scheme, "http") && !mayBePlain(u, allowHTTP) {
		return nil, fmt.Errorf("%s would be reached without TLS: use https, or list its host under allowHttp", source)
	}
	e := &endpoint{url: u, cursor: cmp.Or(entry.Name, cursorOf(*u))}
	e.Name, e.Text = cmp.Or(entry.Name, entry.URLEnv, u.Host), entry.Text
	e.On = slices.DeleteFunc(settings.NotifiedStates(), func(state ledger.State) bool {
		return entry.On != nil && !slices.Contains(entry.On, string(state))
	})
	if entry.SecretEnv != "" {
		e.Service = "webhook"
		e.send, err = newWebhook(u, entry.SecretEnv, s.Getenv(entry.SecretEnv))
		return e, err
	}
	if e.Service, e.send, err = newService(*u); err != nil {
		return nil, fmt.Errorf("%s: %w", source, e.scrub(err))
	}
	return e, nil
}

func mayBePlain(u *url.URL, allowed []string) bool {
	ip, err := netip.ParseAddr(u.Hostname())
	return err == nil && ip.IsLoopback() || slices.ContainsFunc(append([]string{"localhost"}, allowed...), func(host string) bool {
		return strings.EqualFold(host, u.Hostname()) || strings.EqualFold(host, u.Host)
	})
}

// cursorOf stands for a URL. It leaves out a password that a person may have chosen, since a hash of that can be guessed.
func cursorOf(u url.URL) string {
	if u.Scheme != "slack" {
		u.User = nil
	}
	return "url:" + string(ledger.HashOf([]byte(u.String())))
}

func (e *endpoint) deliver(ctx context.Context, n notice) error {
	ctx, cancel := context.WithTimeout(ctx, sendTime)
	defer cancel()
	if err := e.send(ctx, n); err != nil {
		return e.scrub(err)
	}
	return nil
}

// scrub takes out of an error each part of the URL that could be its secret. A library or a server may have quoted it.
func (e *endpoint) scrub(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	password, _ := e.url.User.Password()
	parts := slices.Concat([]string{e.url.User.Username()}, strings.Split(e.url.Path, "/"), strings.Split(password, "-"))
	for _, values := range e.url.Query() {
		parts = append(parts, values...)
	}
	// Shorter ones are ordinary words and numbers.
	parts = slices.DeleteFunc(parts, func(part string) bool { return len(part) < 6 })
	text := err.Error()
	for _, part := range append([]string{e.url.String(), password}, parts...) {
		if part != "" {
			text = strings.ReplaceAll(text, part, "…")
		}
	}
	return fmt.Errorf("%.300s", terminal.Inline(text))
}
