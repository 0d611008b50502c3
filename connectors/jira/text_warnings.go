package jira

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/markup"
)

// mostListed bounds the things that a text's warning names, and longestListed the characters of each.
const (
	mostListed    = 5
	longestListed = 60
)

// warnOfEach gives one warning that names some parts of a text, if there are any.
func (d *draft) warnOfEach(warning string, parts []string) {
	var listed []string
	for _, part := range parts[:min(len(parts), mostListed)] {
		short := []rune(strings.Join(strings.Fields(part), " "))
		if len(short) > longestListed {
			short = append(short[:longestListed], []rune("...")...)
		}
		listed = append(listed, string(short))
	}
	if len(parts) > mostListed {
		listed = append(listed, "...")
	}
	// An epic's summary is also its name.
	if warning += ": " + strings.Join(listed, ", "); len(listed) > 0 && !slices.Contains(d.Preview.Warnings, warning) {
		d.warn(warning)
	}
}

func (d *draft) warnOfWiki(t text) {
	d.warn("The text was taken for wiki markup, not Markdown, and is sent as it is.")
	d.warnOfEach("Mentions these users, who will be notified", markup.WikiMentions(t.typed))
}

// warnOfNames says what becomes of an @name that could be taken for a person or for a step of a set.
func (d *draft) warnOfNames(names []string) {
	d.warnOfEach("Sent as plain text, not as a mention or an issue's key", names)
}

// warnOfLookalikes says what becomes of the parts of a Markdown text that could be read in two ways.
func (d *draft) warnOfLookalikes(t text, shown markup.Accounts) {
	found, _ := markup.FindLookalikes(t.typed, !d.client.Cloud()) // converting the text gives the same error
	found.Images = slices.DeleteFunc(found.Images, func(image markup.Image) bool { return shown.Shows(image.Address) })
	for _, image := range found.Images[:min(len(found.Images), mostListed)] {
		becomes := "the text " + string(quoted(image.Text))
		if image.Linked {
			becomes = "a link"
		}
		d.warn("The image " + image.Address + " is not uploaded or shown: it becomes " + becomes + ".")
	}
	if more := len(found.Images) - mostListed; more > 0 {
		d.warn(fmt.Sprintf("Nor are the other images, of which there are %d.", more))
	}
	d.warnOfEach("Sent as plain text, since an image's name with a space needs angle brackets, as in ![](<a b.png>)", found.Spaced)
	d.warnOfNames(slices.DeleteFunc(found.Names, shown.Shows))
	d.warnOfEach("Becomes italic, without its marks", found.Italics)
	d.warnOfEach("Sent as plain text, not as wiki markup", found.Wiki)
	if found.Headings {
		d.warn("Lines that start with # become headings, not a numbered list.")
	}
}
