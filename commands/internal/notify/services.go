package notify

import (
	"context"
	"errors"
	"mime"
	"net/url"
	"slices"
	"strings"

	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/slack"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/email/smtp"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/push/ntfy"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"
)

// newService knows a service by the URL that it hands out, or by shoutrrr's form of that. It names the services one by
// one, since shoutrrr's router would link in two dozen more.
func newService(u url.URL) (name string, send sender, err error) {
	hosted := func(domains ...string) bool {
		return u.Scheme == "https" && slices.ContainsFunc(domains, func(d string) bool { return strings.HasSuffix("."+u.Hostname(), "."+d) })
	}
	switch {
	case u.Scheme == "teams+https" || u.Scheme == "teams+http" || hosted("logic.azure.com", "api.powerplatform.com", "webhook.office.com"):
		u.Scheme = strings.TrimPrefix(u.Scheme, "teams+")
		return "teams", newTeams(&u), nil
	case hosted("hooks.slack.com") && strings.HasPrefix(u.Path, "/services/"):
		token := strings.ReplaceAll(strings.TrimPrefix(u.Path, "/services/"), "/", "-")
		u = url.URL{Scheme: "slack", User: url.UserPassword("hook", token), Host: "webhook"}
	case hosted("ntfy.sh"):
		u.Scheme = "ntfy"
	}
	prepare, known := map[string]preparer{"slack": forSlack, "ntfy": forNtfy, "smtp": forEmail}[u.Scheme]
	if !known {
		return "", nil, errors.New("its URL is not one of Slack, Teams, ntfy or SMTP, and a webhook needs secretEnv")
	}
	if _, err := prepare(u, message{}); err != nil {
		return "", nil, err
	}
	return u.Scheme, detached(u, prepare), nil
}

// preparer checks a URL, and gives the call that sends a message there.
type preparer func(url.URL, message) (send func() error, err error)

func forSlack(u url.URL, m message) (func() error, error) {
	// Slack's mentions and links are all in angle brackets.
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	service := new(slack.Service)
	err := service.Initialize(&u, nil)
	return func() error { return service.Send(escape(m.body()), &types.Params{"title": escape(m.title)}) }, err
}

func forNtfy(u url.URL, m message) (func() error, error) {
	service := new(ntfy.Service)
	if err := service.Initialize(&u, nil); err != nil {
		return nil, err
	}
	if !service.Config.DisableTLSVerification {
		// Its own client ignores HTTPS_PROXY, and would keep a connection open for each message.
		service.SetHTTPClient(newHTTPClient())
	}
	return func() error {
		return service.Send(m.body(), &types.Params{"title": headerOf(m.title), "click": m.link})
	}, nil
}

func forEmail(u url.URL, m message) (func() error, error) {
	service := new(smtp.Service)
	if err := service.Initialize(&u, nil); err != nil {
		return nil, err
	}
	if service.Config.UseHTML {
		return nil, errors.New("mail is plain text, so leave usehtml out of the URL")
	}
	return func() error { return service.Send(m.body(), &types.Params{"subject": headerOf(m.title)}) }, nil
}

func headerOf(text string) string { return mime.QEncoding.Encode("utf-8", text) }

// maxHung bounds the sends to one endpoint that have been given up on, and have not ended.
const maxHung = 8

// detached gives up on a send when its context ends. shoutrrr takes none, so the send itself ends with its connection.
func detached(u url.URL, prepare preparer) sender {
	slots := make(chan struct{}, maxHung)
	return func(ctx context.Context, n notice) error {
		send, err := prepare(u, n.message())
		if err != nil {
			return err
		}
		select {
		case slots <- struct{}{}:
		default:
			return errors.New("it has yet to answer several earlier tries")
		}
		done := make(chan error, 1)
		go func() {
			err := send()
			<-slots
			done <- err
		}()
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
