package markup

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
)

func (r *reader) inlines(block ast.Node) []*node {
	var indent []*node
	if r.keepsIndent = ast.IsParagraph(block) && block.Parent() == r.root && block.Lines().Len() > 0; r.keepsIndent {
		start := bytes.LastIndexByte(r.source[:block.Lines().At(0).Start], '\n') + 1
		indent = []*node{textNode(indentOf(r.source[start:]))}
	}
	return linkAddresses(mergeText(r.spans(indent, block, nil)))
}

func indentOf(line []byte) string { return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))]) }

// text adds a piece of a line, and the break after it if it is the last.
func (r *reader) text(out []*node, n *ast.Text, marks []*node) []*node {
	out = appendLines(out, string(n.Segment.Value(r.source)), marks)
	if !n.SoftLineBreak() && !n.HardLineBreak() {
		return out
	}
	// A newline is a break already, so a backslash before it continues a command or ends a path. Alone, it stands for an
	// empty line.
	rest := r.source[n.Segment.Stop:]
	if hasAnyPrefix(rest, "\\\n") && !isLineEmpty(out) {
		out = append(out, textNode(`\`, marks...))
	}
	out = append(out, &node{Type: typeHardBreak})
	if r.keepsIndent {
		_, next, _ := bytes.Cut(rest, []byte("\n"))
		out = append(out, textNode(indentOf(next)))
	}
	return out
}

func isLineEmpty(inlines []*node) bool {
	for _, n := range slices.Backward(inlines) {
		if n.Type != typeText || n.Text != "" {
			return n.Type == typeHardBreak
		}
	}
	return true
}

func (r *reader) spans(out []*node, parent ast.Node, marks []*node) []*node {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		switch n := child.(type) {
		case *ast.Text:
			out = r.text(out, n, marks)
		case *ast.String:
			out = appendLines(out, string(n.Value), marks)
		case *ast.CodeSpan:
			out = append(out, r.codeSpan(n, marks))
		case *ast.Emphasis:
			kind := markEm
			if n.Level == 2 {
				kind = markStrong
			}
			attribute, _ := n.AttributeString(spanAttribute)
			if s, ok := attribute.(span); ok {
				r.italics = append(r.italics, s)
			}
			r.nested(func() { out = r.spans(out, n, withMark(marks, &node{Type: kind})) })
		case *gfm.Strikethrough:
			r.nested(func() { out = r.spans(out, n, withMark(marks, &node{Type: markStrike})) })
		case *ast.Link:
			r.nested(func() { out = append(out, r.link(n, n.Destination, n.Title, marks)...) })
		case *ast.Image:
			r.nested(func() { out = append(out, r.image(n, marks)...) })
		case *ast.AutoLink:
			out = append(out, r.autoLink(n, marks))
		case *mention:
			out = append(out, r.mention(n.who))
		}
	}
	return out
}

// appendLines adds text, with a hardBreak for each newline.
func appendLines(out []*node, text string, marks []*node) []*node {
	for {
		line, rest, more := strings.Cut(text, "\n")
		out = append(out, textNode(line, marks...))
		if !more {
			return out
		}
		out, text = append(out, &node{Type: typeHardBreak}), rest
	}
}

func (r *reader) codeSpan(span *ast.CodeSpan, marks []*node) *node {
	var code []byte
	for child := span.FirstChild(); child != nil; child = child.NextSibling() {
		if part, ok := child.(*ast.Text); ok {
			code = append(code, part.Segment.Value(r.source)...)
		}
	}
	out := textNode(strings.ReplaceAll(string(code), "\n", " "), &node{Type: markCode})
	// ADF lets code be a link, and nothing else.
	if link := textNode("", marks...).mark(markLink); link != nil {
		out.Marks = append(out.Marks, link)
	}
	return out
}

// link reads a link or an image. An address that cannot be the link of its label follows the label as text, and so
// does a title, which Jira does not keep.
func (r *reader) link(label ast.Node, destination, title []byte, marks []*node) (out []*node) {
	href, linked := unescapeAny(string(destination), destinationEscapes), marks
	if canLink(href) {
		linked = withMark(marks, linkMark(href))
	}
	spans := mergeText(r.spans(nil, label, linked))
	out = append(out, spans...)
	switch {
	case len(spans) == 0:
		out = appendLines(out, href, linked)
	case href != "" && !slices.ContainsFunc(spans, func(n *node) bool { return n.href() == href }):
		out = append(appendLines(append(out, textNode(" (", marks...)), href, linked), textNode(")", marks...))
	}
	if len(title) > 0 {
		out = appendLines(out, " ("+string(title)+")", marks)
	}
	return out
}

// image reads an image as a link unless it is an attachment, since Jira shows only those that are uploaded to it.
func (r *reader) image(image *ast.Image, marks []*node) []*node {
	address := unescapeAny(string(image.Destination), destinationEscapes)
	if media := r.media(address); media != nil {
		if label := oneLine(plainText(r.spans(nil, image, nil)) + " " + string(image.Title)); label != "" {
			media.Attrs["alt"] = jsonString(label)
		}
		return []*node{media}
	}
	spans := r.link(image, image.Destination, image.Title, marks)
	r.images = append(r.images, Image{Address: address, Text: plainText(spans), Linked: canLink(address)})
	return spans
}

func (r *reader) autoLink(link *ast.AutoLink, marks []*node) *node {
	href := string(link.URL(r.source))
	if canLink(href) {
		marks = withMark(marks, linkMark(href))
	}
	return textNode(string(link.Label(r.source)), marks...)
}

func (r *reader) mention(who string) *node {
	account, found := r.find(who)
	if !found && r.err == nil {
		r.err = refuse("no account was given for the mention of %q", who)
	}
	return &node{Type: typeMention, Attrs: attrs{"id": jsonString(account.ID), "text": jsonString("@" + cmp.Or(account.Name, who))}}
}
