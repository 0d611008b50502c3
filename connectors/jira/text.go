package jira

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/markup"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// Stored text is JSON on both kinds of site: an ADF document on Cloud, and a string of wiki markup on Data Center.

const (
	mentionField = "mention"
	// maxMentions bounds the people in one text, since each takes a request to find.
	maxMentions = 50
)

// text is what a user typed for a rich-text field.
type text struct {
	field, typed string
	// raw says that it is not Markdown, but already in the form that the site stores.
	raw bool
}

func null() ledger.JSON { return ledger.JSON("null") }

func isNull(v ledger.JSON) bool { return len(v) == 0 || string(v) == "null" }

func orNull(v ledger.JSON) ledger.JSON {
	if isNull(v) {
		return null()
	}
	return v
}

func quoted(s string) ledger.JSON { return ledger.MustJSON(s) }

// unquoted is the string that v holds, or "" if it holds anything else.
func unquoted(v ledger.JSON) string {
	var s string
	if bytes.HasPrefix(v, []byte("{")) || ledger.Unmarshal(v, &s) != nil {
		return ""
	}
	return s
}

// text gives typed text one kind of line end, and drops the blank lines that a file or a shell puts around it.
func (p *parser) text(field string, typed *string, mayBeEmpty bool) {
	tidy := strings.TrimLeft(strings.TrimRight(strings.ReplaceAll(*typed, "\r\n", "\n"), " \t\n"), "\n")
	if tidy == "" && *typed != "" && !mayBeEmpty {
		p.refuse(field, "must not be blank")
	}
	*typed = tidy
}

func (t text) mentions() ([]string, error) {
	if t.raw || !strings.Contains(t.typed, "@[") {
		return nil, nil
	}
	mentions, err := markup.Mentions(t.typed)
	if len(mentions) > maxMentions {
		return nil, fmt.Errorf("mentions more than %d people", maxMentions)
	}
	return mentions, err
}

// isWiki reports whether a text that is not marked raw goes to Data Center as it is.
func (d *draft) isWiki(t text) bool { return !t.raw && !d.client.Cloud() && markup.IsWiki(t.typed) }

// resolveMentions notes whom each @[name] means, and what each image shows.
func (s *scene) resolveMentions(ctx context.Context, t text) error {
	if s.isWiki(t) {
		return nil
	}
	mentions, err := t.mentions()
	if err != nil {
		s.refuse(t.field, "%v", err)
	}
	for _, typed := range mentions {
		known := len(s.Problems)
		if err := s.resolvePerson(ctx, mentionField, typed); err != nil {
			return err
		}
		if len(s.Problems) > known {
			s.Problems[known].Message += `; if it is no mention, write \@[ in place of @[`
		}
	}
	return s.resolveImages(ctx, t)
}

// accounts gives the people whom a text mentions. The preview names them, since they will be notified, and says what
// may not arrive as its writer expects.
func (d *draft) accounts(t text) markup.Accounts {
	if d.isWiki(t) {
		d.warnOfWiki(t)
		return nil
	}
	accounts := markup.Accounts{}
	d.showImages(t, accounts)
	// An attempt shows no preview, so it need not parse the text a second time.
	if d.marker == nil {
		d.warnOfLookalikes(t, accounts)
	}
	mentions, _ := t.mentions() // converting the text gives the same error
	for _, typed := range mentions {
		person := d.meaning(mentionField, typed)
		accounts[typed] = markup.Account{ID: person.ID, Name: person.Name}
		d.warn("Mentions " + person.Name + ", who will be notified.")
	}
	return accounts
}

// store converts typed text to what the site stores.
func (d *draft) store(t text) ledger.JSON {
	switch {
	case t.typed == "":
		return null()
	case t.raw && d.client.Cloud():
		doc, err := input.Canonical(ledger.JSON(t.typed))
		if err == nil {
			_, err = markup.CanonicalADF(doc)
		}
		return d.document(t.field, doc, err)
	case t.raw:
		return d.wiki(t.field, t.typed, nil)
	case d.client.Cloud():
		doc, err := markup.ToADF(t.typed, d.accounts(t))
		return d.document(t.field, doc, err)
	}
	wiki, err := markup.ToWiki(t.typed, d.accounts(t))
	return d.wiki(t.field, wiki, err)
}

func (d *draft) document(field string, doc ledger.JSON, err error) ledger.JSON {
	return d.withinLimit(field, doc, markup.LengthADF(doc), err)
}

func (d *draft) wiki(field, wiki string, err error) ledger.JSON {
	return d.withinLimit(field, quoted(wiki), markup.LengthWiki(wiki), err)
}

func (d *draft) withinLimit(field string, stored ledger.JSON, length int, err error) ledger.JSON {
	switch {
	case err != nil:
		d.refuse(field, "%v", err)
	case length > markup.MaxLength:
		d.refuse(field, "would be %d characters as Jira stores it, and Jira's limit is %d", length, markup.MaxLength)
	default:
		return stored
	}
	return null()
}

// readable is stored text as people read it, in a preview too: Markdown on Cloud, and on Data Center the wiki markup
// with few escapes. Two texts can read alike, so only [draft.sameText] tells that one is unchanged.
func (d *draft) readable(stored ledger.JSON) ledger.JSON {
	if hash, ok := stoodFor(stored); ok {
		return hash
	}
	text := markup.ReadableWiki(markup.CanonicalWiki(unquoted(stored)))
	if d.client.Cloud() {
		var err error
		if text, err = markup.ToMarkdown(stored); err != nil {
			text = d.rawText(stored)
		}
	}
	if text = strings.TrimRight(text, "\n"); text == "" {
		return null()
	}
	return quoted(text)
}

// rawText is stored text in the form that an input marked raw takes.
func (d *draft) rawText(stored ledger.JSON) string {
	if len(stored) > 0 && stored[0] == '{' {
		return string(stored)
	}
	return unquoted(stored)
}

// textHash is equal for texts that differ only in what Jira may change as it stores them. It is null for no text.
func (d *draft) textHash(stored ledger.JSON) ledger.JSON {
	if hash, ok := stoodFor(stored); ok {
		return hash
	}
	canonical := []byte(markup.CanonicalWiki(unquoted(stored)))
	if d.client.Cloud() {
		if doc, err := markup.CanonicalADF(stored); err != nil {
			canonical = stored
		} else if string(doc) != markup.EmptyADF {
			canonical = doc
		}
	}
	if len(canonical) == 0 {
		return null()
	}
	return ledger.TextHash(canonical)
}

func (d *draft) sameText(a, b ledger.JSON) bool {
	return bytes.Equal(a, b) || string(d.textHash(a)) == string(d.textHash(b))
}

// textsIntact tells whether a later plan found the rich texts as this write left them. Markdown cannot: it shows no
// colour, underline or panel's layout that someone has added since. A write that did not verify left nothing known,
// but a partial edit has only its hash to go by.
func (d *draft) textsIntact(receipt *ledger.Receipt) func(ledger.Basis) bool {
	written := map[string]ledger.JSON{}
	if sent := d.sentText(); sent != nil {
		written[commentField] = sent
	}
	for _, s := range d.settings {
		if s.field.Kind == richKind {
			written[s.field.ID] = s.wire
		}
	}
	if len(written) == 0 || !receipt.Verified && d.notes.Edit == nil {
		return nil
	}
	return func(later ledger.Basis) bool {
		var found notes
		if ledger.Unmarshal(later.Resolved, &found) != nil {
			return false
		}
		for field, text := range written {
			if !d.sameText(text, found.Texts[field]) {
				return false
			}
		}
		return true
	}
}

// exactText is [draft.readable] for a value that an undo may have to send back.
func (d *draft) exactText(stored ledger.JSON) ledger.JSON {
	if wiki := markup.CanonicalWiki(unquoted(stored)); !d.client.Cloud() && wiki != "" {
		return quoted(wiki)
	}
	return d.readable(stored)
}

// losses lists what a stored text holds that Markdown cannot carry.
func (d *draft) losses(stored ledger.JSON) []markup.Loss {
	if !d.client.Cloud() {
		return markup.LossesWiki(unquoted(stored))
	}
	losses, _ := markup.LossesADF(stored) // what is no document has nothing to list
	return losses
}

// lossesBeyond is [draft.losses] less what the ADF or wiki markup that replaces the old one holds too.
func (d *draft) lossesBeyond(old ledger.JSON, t text, stored ledger.JSON) []markup.Loss {
	if !d.client.Cloud() {
		return d.notKept(d.losses(old), stored)
	}
	// A file is kept only if the very same one is shown again.
	losses := d.losses(markup.WithoutMediaOf(old, stored))
	if !t.raw {
		return losses
	}
	return d.notKept(losses, markup.WithoutMediaOf(stored, stored))
}

// notKept takes what a new text holds off a list of losses.
func (d *draft) notKept(losses []markup.Loss, stored ledger.JSON) []markup.Loss {
	for _, kept := range d.losses(stored) {
		if i := slices.IndexFunc(losses, func(l markup.Loss) bool { return l.Kind == kept.Kind }); i >= 0 {
			losses[i].Count -= kept.Count
		}
	}
	return slices.DeleteFunc(losses, func(l markup.Loss) bool { return l.Count <= 0 })
}

// warnOfLosses says what goes with the text that a write replaces.
func (d *draft) warnOfLosses(field string, losses []markup.Loss) {
	for _, loss := range losses {
		warning := "The " + field + " will lose " + loss.String() + "."
		if loss.Files && d.client.Cloud() {
			warning += " Jira may delete the files for good, and undo cannot bring them back."
		}
		d.warn(warning)
	}
}

// filesCaveat says what an undo of a replaced text cannot promise.
func (d *draft) filesCaveat(stored ledger.JSON) string {
	for _, loss := range d.losses(stored) {
		if loss.Files && d.client.Cloud() {
			return "The text comes back, but Jira may have deleted the images and files that it showed."
		}
	}
	return ""
}
