package jira_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/jira/internal/markup"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/connectors/jira/simulator"
)

// Documents that Cloud stored as comments, and some that it refused.
func TestDocumentsThatCloudStoredOrRefused(t *testing.T) {
	t.Parallel()
	documents := readRecording[[]struct {
		Name      string
		ADF, Sent json.RawMessage
		Refused   bool `json:"refused-by-jira"`
	}](t, "adf/stored-by-cloud.json")
	// Through Markdown these keep their words and structure, and change only in white space, padding or a link.
	tidied := []string{
		"long line", "trailing whitespace", "empty heading", "heading with a mark", "table cell holding two paragraphs",
		"table with a short row", "text: http://example.invalid/b",
	}
	site := simulator.New(cloud)
	site.SeedSample()
	post := func(t *testing.T, doc json.RawMessage) (stored json.RawMessage, taken bool) {
		reply := askSite(t, site, true, http.MethodPost, "/rest/api/3/issue/ENG-1/comment", `{"body":`+string(doc)+`}`).Response
		var comment rest.Comment
		must(t, json.Unmarshal([]byte(reply.Body), &comment))
		return comment.Body, reply.Status == http.StatusCreated
	}
	for _, d := range documents {
		t.Run(d.Name, func(t *testing.T) {
			doc := d.ADF
			if d.Refused {
				doc = d.Sent
			}
			stored, taken := post(t, doc)
			if taken == d.Refused || taken && !markup.EqualADF(stored, doc) {
				t.Errorf("Cloud refused it: %v. The simulator stores %s", d.Refused, stored)
			}
			markdown, err := markup.ToMarkdown(doc)
			must(t, err)
			rewritten, err := markup.ToADF(markdown, mentioned(t, markdown, doc))
			must(t, err)
			if _, taken := post(t, rewritten); !taken && strings.TrimSpace(markdown) != "" {
				t.Errorf("%q becomes %s, which is refused", markdown, rewritten)
			}
			if d.Refused {
				return
			}
			losses, err := markup.LossesADF(doc)
			if must(t, err); len(losses) == 0 && markup.EqualADF(rewritten, doc) == slices.Contains(tidied, d.Name) {
				t.Errorf("no loss is reported, and %s reads as %q, which becomes %s", jsonOf(doc), markdown, rewritten)
			}
			appended, err := markup.AppendADF(doc, "More.", nil)
			must(t, err)
			if text, err := markup.ToMarkdown(appended); err != nil || text != strings.TrimLeft(markdown+"\n\nMore.", "\n") {
				t.Errorf("appending to %q gives %q, %v", markdown, text, err)
			}
		})
	}
}

// mentioned resolves the mentions of a document's Markdown to the accounts that the document has, in order.
func mentioned(t *testing.T, markdown string, doc json.RawMessage) markup.Accounts {
	t.Helper()
	typed, err := markup.Mentions(markdown)
	must(t, err)
	accounts := markup.Accounts{}
	members(parsed(string(doc)), "", func(_ string, value any) {
		if node, _ := value.(map[string]any); node["type"] == "mention" && len(accounts) < len(typed) {
			accounts[typed[len(accounts)]] = markup.Account{ID: node["attrs"].(map[string]any)["id"].(string)}
		}
	})
	return accounts
}
