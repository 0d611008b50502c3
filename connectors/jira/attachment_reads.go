package jira

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

const (
	// shownTextBytes bounds the text in one answer.
	shownTextBytes = 32 << 10
	// secretReach is how far around that text a secret is looked for. It is more than any private key takes.
	secretReach = 16 << 10
	// shownImageBytes comes to 5 MB in base64, which is the most that the common models take.
	shownImageBytes = 3_750_000
)

func attachmentsCommand() connectors.Command[*Connector] {
	return connectors.Read(connectors.Usage{
		Name: "attachments", Summary: "list an issue's attachments, or read one",
		Doc:      "With `--name`, it gives 32 KB of a text file, with secrets masked. `jira download` saves whole files.",
		Examples: []string{"planledger jira attachments ENG-4", "planledger jira attachments ENG-4 --name server.log"},
		ToolDoc:  "List an issue's files, or with name get an image or text." + connectors.Untrusted,
	}, (*Connector).Attachments, writeAttachments)
}

// AttachmentsRequest asks for an issue's attachments, or for what one of them holds.
type AttachmentsRequest struct {
	Key    string   `json:"key" arg:"KEY" site:"url"`
	Name   input.ID `json:"name,omitempty" flag:",nonempty" help:"read the attachment with this NAME or id"`
	Offset int      `json:"offset,omitempty" help:"start N bytes into the text"`
}

// Attachment is a file's listing.
type Attachment struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Bytes   int64     `json:"bytes"`
	Type    string    `json:"type,omitempty"`
	Author  string    `json:"author,omitempty"`
	Created time.Time `json:"created,omitzero"`
}

func listedAttachment(a rest.Attachment) Attachment {
	return Attachment{string(a.ID), a.Name, a.Size, a.Type, a.Author.DisplayName, a.Created.UTC()}
}

// Attachments are an issue's files, oldest first, or the one that was asked for.
type Attachments struct {
	Key         string       `json:"key"`
	Attachments []Attachment `json:"attachments"`
	Text        *string      `json:"text,omitempty"`
	Meta        struct {
		Complete bool `json:"complete"`
		// Offset leads to the rest of the text.
		Offset int    `json:"offset,omitempty"`
		Note   string `json:"note,omitempty"`
	} `json:"meta"`

	imageType string
	image     []byte
}

// Image meets [connectors.Pictured].
func (a *Attachments) Image() (mediaType string, data []byte) { return a.imageType, a.image }

// LeftOut meets [connectors.Partial].
func (a *Attachments) LeftOut() []string {
	if a.Meta.Complete {
		return nil
	}
	return []string{a.Meta.Note}
}

// attachmentsOf gives an issue's present key, and its attachments, oldest first. A name or an id chooses one of them.
func (c *Connector) attachmentsOf(ctx context.Context, typed, name string) (string, []rest.Attachment, error) {
	key, err := c.client.ParseKey(strings.TrimSpace(typed))
	if err != nil {
		return "", nil, err
	}
	issue, err := c.client.Issue(ctx, key, attachmentsView())
	if err != nil {
		return "", nil, err
	}
	all, err := issue.Attachments()
	slices.SortStableFunc(all, func(a, b rest.Attachment) int { return a.Created.Compare(b.Created.Time) })
	if err != nil || name == "" {
		return issue.Key, all, err
	}
	chosen, problem := chooseAttachment("name", name, issue.Key, all)
	if problem != nil {
		return "", nil, ledger.Problems{*problem}.Err("Give one of the names or ids that `planledger jira attachments` lists.")
	}
	return issue.Key, []rest.Attachment{chosen}, nil
}

// chooseAttachment finds an attachment by its id or its name. It never guesses between two of one name.
func chooseAttachment(field, typed, key string, all []rest.Attachment) (rest.Attachment, *ledger.Problem) {
	for _, matches := range []func(rest.Attachment) bool{
		func(a rest.Attachment) bool { return string(a.ID) == typed },
		func(a rest.Attachment) bool { return a.Name == typed },
		func(a rest.Attachment) bool { return strings.EqualFold(a.Name, typed) },
	} {
		switch found := slices.DeleteFunc(slices.Clone(all), func(a rest.Attachment) bool { return !matches(a) }); len(found) {
		case 0:
		case 1:
			return found[0], nil
		default:
			problem := &ledger.Problem{Code: ledger.InputInvalid, Field: field}
			problem.Message = fmt.Sprintf("%s has %d attachments called %.80q: give the id of one", key, len(found), typed)
			for _, a := range found {
				problem.Choices = append(problem.Choices, string(a.ID))
			}
			return rest.Attachment{}, problem
		}
	}
	problem := &ledger.Problem{Code: ledger.NotFound, Field: field, Message: fmt.Sprintf("%s has no attachment %.80q", key, typed)}
	for _, a := range all[max(0, len(all)-20):] {
		problem.Choices = append(problem.Choices, a.Name)
	}
	return rest.Attachment{}, problem
}

// Attachments lists an issue's attachments, or reads one.
func (c *Connector) Attachments(ctx context.Context, r AttachmentsRequest) (*Attachments, error) {
	if r.Offset < 0 || r.Offset > 0 && r.Name == "" {
		return nil, ledger.Errorf(ledger.InputInvalid, "offset: must not be below 0, and needs a name").WithHint("Leave it out to start at the top.")
	}
	key, all, err := c.attachmentsOf(ctx, r.Key, string(r.Name))
	if err != nil {
		return nil, err
	}
	answer := &Attachments{Key: key, Attachments: make([]Attachment, len(all))}
	for i, a := range all {
		answer.Attachments[i] = listedAttachment(a)
	}
	if answer.Meta.Complete = true; r.Name == "" {
		return answer, nil
	}
	body, err := c.client.OpenAttachment(ctx, all[0])
	if err != nil {
		return nil, err
	}
	defer body.Close()
	mask := func(text string) string { return secret.New().Mask(c.client.Redact(text)) }
	if err := answer.read(bufio.NewReader(body), r.Offset, mask); err != nil {
		return nil, err
	}
	return answer, nil
}

// read goes by the bytes, and not by the type that whoever attached them gave.
func (a *Attachments) read(content *bufio.Reader, offset int, mask func(string) string) (err error) {
	start, err := content.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	kind := http.DetectContentType(start)
	if slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		if a.Attachments[0].Bytes > shownImageBytes {
			return a.leaveOut("The image is too large to show.")
		}
		a.imageType = kind
		a.image, err = io.ReadAll(content)
		return err
	}
	text := secret.Text(content)
	if text == nil || !strings.HasPrefix(kind, "text/") && kind != "application/octet-stream" {
		return a.leaveOut("The file is neither text nor an image that can be shown.")
	}
	from := min(offset, secretReach)
	var around []byte
	if _, err = text.Discard(offset - from); err == nil {
		around, err = io.ReadAll(io.LimitReader(text, int64(from+shownTextBytes+secretReach)))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	from = min(from, len(around))
	part := around[from:]
	if len(part) > shownTextBytes {
		end := bytes.LastIndexByte(part[:shownTextBytes], '\n') + 1
		if end < shownTextBytes/2 {
			for end = shownTextBytes; end > shownTextBytes-utf8.UTFMax && !utf8.RuneStart(part[end]); {
				end--
			}
		}
		part, a.Meta.Complete, a.Meta.Offset = part[:end], false, offset+end
		a.Meta.Note = fmt.Sprintf("The text goes on: ask again with the offset %d.", a.Meta.Offset)
	}
	a.Text = new(strings.ToValidUTF8(maskedPart(string(around), from, from+len(part), mask), "\uFFFD"))
	return nil
}

// maskedPart is text[from:to], cut after masking: by itself, the half of a secret would not be known for one.
func maskedPart(text string, from, to int, mask func(string) string) string {
	part, before, after := mask(text), mask(text[:from]), mask(text[to:])
	for before != "" && part != "" && before[0] == part[0] {
		before, part = before[1:], part[1:]
	}
	for after != "" && part != "" && after[len(after)-1] == part[len(part)-1] {
		after, part = after[:len(after)-1], part[:len(part)-1]
	}
	return part
}

func (a *Attachments) leaveOut(why string) error {
	a.Meta.Complete, a.Meta.Note = false, why+" Save it with `planledger jira download`."
	return nil
}

func writeAttachments(w *connectors.Writer, a *Attachments) {
	if len(a.Attachments) == 0 {
		w.Printf("%s has no attachments.\n", a.Key)
		return
	}
	var rows [][]terminal.Span
	for _, f := range a.Attachments {
		size := humanize.Bytes(uint64(max(f.Bytes, 0)))
		rows = append(rows, []terminal.Span{{Text: f.ID}, {Text: size}, {Text: clock(f.Created)}, {Text: f.Author}, {Text: f.Name}})
	}
	w.Table([]string{"ID", "SIZE", "ADDED", "BY", "NAME"}, rows)
	if a.Text != nil {
		w.Printf("\n")
		w.Block("  ", terminal.Span{Text: *a.Text})
	}
	if a.image != nil {
		w.Printf("\nIt is an image. Save it with `planledger jira download`.\n")
	}
	if a.Meta.Note != "" {
		w.Printf("\n%s\n", a.Meta.Note)
	}
}
