package simulator

import (
	"strings"

	"github.com/segmentio/encoding/json"
)

// emptyParagraph is a stored document that Cloud does not take as a comment.
const emptyParagraph = `{"content":[{"type":"paragraph"}],"type":"doc","version":1}`

// parseRich reads a description or a comment, and returns it as it is stored; "" if it is blank.
func (c *call) parseRich(fieldID string, raw json.RawMessage) (string, error) {
	if isNull(raw) {
		return "", nil
	}
	if c.adf {
		return c.parseADF(fieldID, raw)
	}
	var text string
	if json.Unmarshal(raw, &text) != nil {
		return "", badField(fieldID, "Operation value must be a string.")
	}
	switch {
	case length(text) > c.options.TextLimit:
		return "", badField(fieldID, "The entered text is too long. It exceeds the allowed limit of "+itoa(c.options.TextLimit)+" characters.")
	case strings.TrimSpace(text) == "":
		return "", nil
	case c.cloud:
		return encodeADF(paragraphs(text)), nil
	case c.assumes(WikiTrimmed):
		return strings.TrimSpace(text), nil
	}
	return strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(text), nil
}

func (c *call) parseADF(fieldID string, raw json.RawMessage) (string, error) {
	var doc node
	if json.Unmarshal(raw, &doc) != nil {
		return "", badField(fieldID, "Operation value must be an Atlassian Document.")
	}
	if doc.Type != "doc" || doc.Version != 1 || doc.Content == nil || !c.validADF(&doc) {
		return "", badRequest(invalidInput)
	}
	if length(encodeADF(&doc)) > c.options.TextLimit {
		return "", badField(fieldID, contentTooLarge)
	}
	if len(doc.Content) == 0 {
		return "", nil
	}
	c.normalize(&doc, new(int))
	return encodeADF(&doc), nil
}

// richJSON renders stored text. Cloud's v2 API gives the words alone.
func (c *call) richJSON(stored string) any {
	if c.adf {
		return json.RawMessage(stored)
	}
	return c.plainText(stored)
}

// richText turns the Go API's text into what is stored.
func (s *Site) richText(text string) string {
	var doc node
	if !s.cloud || json.Unmarshal([]byte(text), &doc) == nil && doc.Type == "doc" {
		return text
	}
	return encodeADF(paragraphs(text))
}

// plainText returns the words of stored text, with a blank line between paragraphs.
func (s *Site) plainText(stored string) string {
	var doc node
	if !s.cloud || json.Unmarshal([]byte(stored), &doc) != nil {
		return stored
	}
	var text strings.Builder
	doc.writeText(&text)
	return strings.TrimSuffix(text.String(), "\n\n")
}

func (n *node) writeText(text *strings.Builder) {
	text.WriteString(n.Text)
	for _, child := range n.Content {
		if child != nil {
			child.writeText(text)
		}
	}
	switch n.Type {
	case "hardBreak":
		text.WriteString("\n")
	case "mention", "emoji", "status":
		text.WriteString(n.attr("text"))
	case "paragraph", "heading", "codeBlock", "taskItem":
		text.WriteString("\n\n")
	}
}

func paragraphs(text string) *node {
	doc := &node{Type: "doc", Version: 1}
	for block := range strings.SplitSeq(text, "\n\n") {
		paragraph := &node{Type: "paragraph"}
		for i, line := range strings.Split(block, "\n") {
			if i > 0 {
				paragraph.Content = append(paragraph.Content, &node{Type: "hardBreak"})
			}
			if line != "" {
				paragraph.Content = append(paragraph.Content, &node{Type: "text", Text: line})
			}
		}
		doc.Content = append(doc.Content, paragraph)
	}
	return doc
}
