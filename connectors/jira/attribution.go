package jira

import (
	"regexp"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/markup"
	"github.com/planledger/planledger/ledger"
)

// attribution is the sentence that says whom the write is for, or "".
func (d *draft) attribution() string {
	if d.For == "" {
		return ""
	}
	return "Sent through planledger for " + d.For + "."
}

var punctuation = regexp.MustCompile(`[[:punct:]]`)

// attributed ends a stored text with the attribution, as a paragraph of its own. It joins the two once each is
// converted, so that no Markdown which the text leaves open can take the sentence in.
func (d *draft) attributed(field string, stored ledger.JSON) ledger.JSON {
	if d.For == "" {
		return stored
	}
	line := punctuation.ReplaceAllString(d.attribution(), `\$0`)
	if !d.client.Cloud() {
		wiki, err := markup.ToWiki(line, nil)
		body := strings.TrimRight(unquoted(stored), "\n")
		if body = strings.TrimSuffix(body, "\n\n"+wiki); body != "" {
			wiki = body + "\n\n" + wiki
		}
		return d.wiki(field, wiki, err)
	}
	doc, err := markup.ToADF(line, nil)
	if err == nil && !isNull(stored) {
		doc, err = endingWith(stored, doc)
	}
	return d.document(field, doc, err)
}

// endingWith adds a document's one block to another document, unless that ends with it already.
func endingWith(stored, ending ledger.JSON) (ledger.JSON, error) {
	type document struct {
		Type    string        `json:"type"`
		Version int           `json:"version"`
		Content []ledger.JSON `json:"content"`
	}
	var doc, end document
	if err := ledger.Unmarshal(stored, &doc); err != nil {
		return nil, err
	}
	if err := ledger.Unmarshal(ending, &end); err != nil {
		return nil, err
	}
	if n := len(doc.Content); n > 0 && markup.EqualADF(ledger.MustJSON(document{doc.Type, doc.Version, doc.Content[n-1:]}), ending) {
		return stored, nil
	}
	doc.Content = append(doc.Content, end.Content...)
	return ledger.MustJSON(doc), nil
}

// unattributedIdentity is the identity that the write would have for nobody, so that a repeat is a duplicate whoever
// plans it, and whatever the policy was the first time.
func (d *draft) unattributedIdentity(allowed []string) string {
	plain := &draft{Basis: d.Basis, write: d.write, client: d.client, notes: d.notes, bound: d.bound, asTyped: d.asTyped}
	plain.For = ""
	_ = plain.derive(allowed) // d has the same faults
	return plain.Facts.Identity
}
