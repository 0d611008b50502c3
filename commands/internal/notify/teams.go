package notify

import (
	"context"
	"net/http"
	"net/url"

	"github.com/planledger/planledger/ledger"
)

// card is any element of an Adaptive Card, or the message around one.
type card struct {
	Type        string `json:"type,omitempty"`
	Attachments []card `json:"attachments,omitempty"`
	ContentType string `json:"contentType,omitempty"`
	Content     *card  `json:"content,omitempty"`
	Version     string `json:"version,omitempty"`
	Body        []card `json:"body,omitempty"`
	Inlines     []card `json:"inlines,omitempty"`
	Text        string `json:"text,omitempty"`
	Weight      string `json:"weight,omitempty"`
	Actions     []card `json:"actions,omitempty"`
	Title       string `json:"title,omitempty"`
	URL         string `json:"url,omitempty"`
}

// newTeams posts to a workflow's webhook. The releases of shoutrrr that build with Go 1.26 know only the Office 365
// connectors that workflows replace.
func newTeams(u *url.URL) sender {
	// A TextRun, unlike a TextBlock, is not read as Markdown.
	line := func(text, weight string) card {
		return card{Type: "RichTextBlock", Inlines: []card{{Type: "TextRun", Text: text, Weight: weight}}}
	}
	return func(ctx context.Context, n notice) error {
		m := n.message()
		content := &card{Type: "AdaptiveCard", Version: "1.2", Body: []card{line(m.title, "Bolder")}}
		for _, text := range m.lines {
			content.Body = append(content.Body, line(text, ""))
		}
		if m.link != "" {
			content.Actions = []card{{Type: "Action.OpenUrl", Title: "Open the plan", URL: m.link}}
		}
		attachment := card{ContentType: "application/vnd.microsoft.card.adaptive", Content: content}
		return post(ctx, u, ledger.MustJSON(card{Type: "message", Attachments: []card{attachment}}), http.Header{})
	}
}
