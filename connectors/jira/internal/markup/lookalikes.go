package markup

import (
	"slices"
	"strings"
)

// Image is an image in a Markdown text, and the text that is sent in its place.
type Image struct {
	Address, Text string
	// Linked is true if the text is a link to the address.
	Linked bool
}

// Lookalikes is what a text holds that may not become what its writer expects.
type Lookalikes struct {
	Images []Image
	// Spaced is what would be an image, but for a space in its address.
	Spaced []string
	// Names are the words such as @ann, which mention nobody.
	Names []string
	// Italics are the spans, with their marks, that become italic and may not be meant to.
	Italics []string
	// Wiki is what looks like wiki markup and is sent as text.
	Wiki []string
	// Headings is true if lines that are a numbered list in wiki markup become headings.
	Headings bool
}

var atName = pattern(`(?:^|[\s(]|[^\x00-\x7f])(@\w(?:[\w.-]*\w)?|@\[[^\[\]\n]+\])(/?)`)

var spacedImage = pattern(`!\[[^\[\]\n]*\]\([^()<>\n]+ [^()<>\n]+\)`)

// Names lists the words of a plain text that look like mentions.
func Names(text string) (names []string) {
	for _, match := range atName().FindAllStringSubmatch(text, -1) {
		// Before a slash it is the scope of a package.
		if match[2] == "" {
			names = append(names, match[1])
		}
	}
	return names
}

// FindLookalikes looks through a Markdown text, outside its code. toWiki says that the text goes to Data Center, where
// it may have been copied from a read.
func FindLookalikes(markdown string, toWiki bool) (Lookalikes, error) {
	r := &reader{find: anybody}
	blocks, err := r.read(markdown)
	if err != nil {
		return Lookalikes{}, err
	}
	found, prose := Lookalikes{Images: r.images}, proseOf(blocks)
	found.Spaced = distinct(spacedImage().FindAllString(prose, -1))
	// In Markdown, @[x] is text only where its writer escaped it.
	found.Names = distinct(slices.DeleteFunc(Names(prose), func(name string) bool { return name[1] == '[' }))
	mayBeWiki := false
	if toWiki {
		_, markdownSigns := signs(markdown)
		mayBeWiki, found.Wiki = markdownSigns == 0, distinct(wikiLookalikes(prose))
		found.Headings = mayBeWiki && numberedList().MatchString(markdown) &&
			slices.ContainsFunc(blocks, func(n *node) bool { return n.Type == typeHeading })
	}
	for _, s := range r.italics {
		if s.isDoubtful() || mayBeWiki && s.mark == '*' {
			found.Italics = append(found.Italics, string(s.mark)+string(s.inside)+string(s.mark))
		}
	}
	found.Italics = distinct(found.Italics)
	return found, nil
}

// proseOf gives the text outside code, a line for each piece.
func proseOf(blocks []*node) string {
	var prose strings.Builder
	walk(blocks, func(n *node) {
		for _, part := range n.Content {
			if n.Type != typeCodeBlock && part.mark(markCode) == nil {
				prose.WriteString(part.Text + "\n")
			}
		}
	})
	return prose.String()
}

func distinct(all []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(s string) bool {
		repeated := seen[s]
		seen[s] = true
		return repeated
	})
}
