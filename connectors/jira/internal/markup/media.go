package markup

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
)

const (
	typeMedia       = "media"
	typeMediaSingle = "mediaSingle"
	// imagePrefix starts the keys of [Accounts] that are an image's address. No mention holds a line break.
	imagePrefix = "\n"
)

// Show makes the Markdown image with this address show an attachment. mediaID is needed on Cloud only.
func (a Accounts) Show(address, fileName, mediaID string) {
	a[imagePrefix+address] = Account{ID: mediaID, Name: fileName}
}

// Shows reports whether [Accounts.Show] was called for an address.
func (a Accounts) Shows(address string) bool { return a[imagePrefix+address].Name != "" }

// media is the node that shows an attachment, or nil if the address names none. It stands among a line's nodes, as in
// Markdown and wiki markup, until [liftMedia] moves it. Its text is the file's name.
func (r *reader) media(address string) *node {
	file, _ := r.find(imagePrefix + address)
	if file.Name == "" {
		return nil
	}
	return &node{Type: typeMedia, Text: file.Name, Attrs: attrs{
		"type": jsonString("file"), "id": jsonString(file.ID), "collection": jsonString(""), "alt": jsonString(file.Name),
	}}
}

// liftMedia makes each image a block, as ADF demands. A paragraph is cut around it. A heading or a list of tasks cannot
// be, so there it follows.
func liftMedia(blocks []*node) []*node {
	out := make([]*node, 0, len(blocks))
	for _, block := range blocks {
		switch {
		case block.Type == typeParagraph && slices.ContainsFunc(block.Content, isMedia):
			out = append(out, cutAtMedia(block.Content)...)
		case block.Type == typeHeading || block.Type == typeTaskList:
			out = append(out, block)
			walk([]*node{block}, func(n *node) {
				for _, media := range n.Content {
					if isMedia(media) {
						out = append(out, mediaBlock(media))
					}
				}
				n.Content = mergeText(slices.DeleteFunc(n.Content, isMedia))
			})
		case block.Type == typeParagraph || block.Type == typeCodeBlock || len(block.Content) == 0:
			out = append(out, block)
		default:
			block.Content = liftMedia(block.Content)
			out = append(out, block)
		}
	}
	return out
}

func isMedia(n *node) bool { return n.Type == typeMedia }

func mediaBlock(media *node) *node {
	return &node{Type: typeMediaSingle, Attrs: attrs{"layout": jsonString("center")}, Content: []*node{{Type: typeMedia, Attrs: media.Attrs}}}
}

func cutAtMedia(inlines []*node) (blocks []*node) {
	blank := func(n *node) bool {
		return n.Type == typeHardBreak || n.Type == typeText && strings.TrimSpace(n.Text) == ""
	}
	for len(inlines) > 0 {
		at := slices.IndexFunc(inlines, isMedia)
		if at < 0 {
			at = len(inlines)
		}
		words := inlines[:at:at]
		for len(words) > 0 && blank(words[0]) {
			words = words[1:]
		}
		for len(words) > 0 && blank(words[len(words)-1]) {
			words = words[:len(words)-1]
		}
		if len(words) > 0 {
			blocks = append(blocks, paragraph(words...))
		}
		if inlines = inlines[at:]; len(inlines) > 0 {
			blocks, inlines = append(blocks, mediaBlock(inlines[0])), inlines[1:]
		}
	}
	return blocks
}

// wikiNameBreakers are the characters that no name in wiki markup's image or link can hold.
const wikiNameBreakers = "!|^[]{}\\\n\r"

// ShowableInWiki reports whether wiki markup can name an attachment.
func ShowableInWiki(fileName string) bool {
	return !strings.ContainsAny(fileName, wikiNameBreakers) && !strings.Contains(fileName, "://") && fileName == strings.TrimSpace(fileName)
}

// wikiMedia shows an image, and links to any other file.
func wikiMedia(media *node) string {
	name, label := media.Text, media.Attrs.text("alt")
	plain := strings.Map(func(r rune) rune {
		if strings.ContainsRune(wikiNameBreakers+`",=`, r) {
			return ' '
		}
		return r
	}, label)
	switch image := slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp"}, strings.ToLower(path.Ext(name))); {
	case image && label == name:
		return "!" + name + "!"
	case image:
		return "!" + name + `|alt="` + plain + `"!`
	case label == name:
		return "[^" + name + "]"
	}
	return "[" + plain + "|^" + name + "]"
}

// spaceMedia keeps an image's marks from touching a word, where Jira would read them as text.
func spaceMedia(tokens []token) {
	for i, t := range tokens {
		if !isMedia(t.node) {
			continue
		}
		if before := runeBefore(tokens, i); isWord(before) || before == '!' {
			tokens[i].text = " " + tokens[i].text
		}
		if isWord(runeAfter(tokens, i)) {
			tokens[i].text += " "
		}
	}
}

// WithoutMediaOf gives a stored document without the uploaded files that another one shows, or nil if it is no document.
func WithoutMediaOf(doc, other json.RawMessage) json.RawMessage {
	uploaded := func(n *node) string {
		if n.Type != typeMedia && n.Type != "mediaInline" {
			return ""
		}
		return n.Attrs.text("id")
	}
	shown := map[string]bool{}
	others, _ := decodeDocument(other) // what is no document shows nothing
	walk(others, func(n *node) { shown[uploaded(n)] = uploaded(n) != "" })
	blocks, err := decodeDocument(doc)
	if err != nil {
		return nil
	}
	root := &node{Content: blocks}
	walk([]*node{root}, func(n *node) {
		n.Content = slices.DeleteFunc(n.Content, func(child *node) bool { return shown[uploaded(child)] })
	})
	rest, _ := encodeDocument(root.Content) // it was decoded from JSON
	return rest
}
