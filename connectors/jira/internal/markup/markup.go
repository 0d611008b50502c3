// Package markup converts between the Markdown that people type and the text that Jira stores: ADF (Atlassian
// Document Format) on Cloud, wiki markup on Data Center. It also edits, compares and measures stored text.
//
// It does no I/O, and the same input always gives the same bytes. Typed text is never dropped: where Jira cannot hold
// a structure, the words stay and the structure becomes the nearest one that it can hold.
package markup

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
)

const (
	// MaxLength is Jira's limit on a description or a comment, as LengthADF and LengthWiki count it. A Data Center
	// site can change it, so the converters do not enforce it.
	MaxLength = 32767
	// MaxMarkdownBytes is the most Markdown that is converted. Any text of MaxLength characters fits.
	MaxMarkdownBytes = 128 << 10
	// MaxDepth is how deep quotes, lists and emphasis may nest in Markdown.
	MaxDepth = 32
)

var (
	// ErrInvalidText marks Markdown that is refused: past a limit, not UTF-8, or with an unresolved mention.
	ErrInvalidText = errors.New("the text cannot be converted")
	// ErrInvalidADF marks JSON that is not an ADF document.
	ErrInvalidADF = errors.New("not an ADF document")
)

// Account is a person whom a text mentions.
type Account struct {
	// ID is the account id on Cloud, and the user name on Data Center.
	ID string
	// Name is the display name. When it is empty, the mention shows what was typed.
	Name string
}

// Accounts holds the person for each string that Mentions returned, and the attachments given to [Accounts.Show].
type Accounts map[string]Account

// Mentions lists what stands inside each @[...] of a Markdown text, once each and in order. Code mentions nobody.
func Mentions(markdown string) ([]string, error) {
	var typed []string
	seen := map[string]bool{}
	_, err := parse(markdown, func(who string) (Account, bool) {
		if !seen[who] && !strings.HasPrefix(who, imagePrefix) {
			typed, seen[who] = append(typed, who), true
		}
		return Account{}, true
	})
	if err != nil {
		return nil, err
	}
	return typed, nil
}

// ToADF converts Markdown to a document that passes Atlassian's schema. Every mention must be in accounts.
func ToADF(markdown string, accounts Accounts) (json.RawMessage, error) {
	blocks, err := parse(markdown, accounts.find)
	if err != nil {
		return nil, err
	}
	return encodeDocument(fitADF(blocks, markdown))
}

func (a Accounts) find(who string) (Account, bool) {
	account := a[who]
	return account, account.ID != ""
}

// LengthADF is a document's length as Cloud counts it against MaxLength: that of its compact JSON.
func LengthADF(doc json.RawMessage) int {
	length := 0
	for r, inString := range jsonRunes(doc) {
		if inString || r > ' ' {
			length += utf16.RuneLen(r)
		}
	}
	return length
}

// LengthWiki is a text's length as Data Center counts it against MaxLength: in UTF-16 units, like any Java string.
func LengthWiki(text string) int {
	length := 0
	for _, r := range text {
		length += utf16.RuneLen(r)
	}
	return length
}

func refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalidText, fmt.Sprintf(format, args...))
}
