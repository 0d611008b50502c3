package rest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/planledger/planledger/connectors/transport"
	"github.com/planledger/planledger/ledger"
)

// AttachmentField is the field that lists an issue's attachments.
const AttachmentField = "attachment"

// Attachment is a file's listing. Whoever attached the file chose its name.
type Attachment struct {
	ID      ID     `json:"id"`
	Name    string `json:"filename"`
	Size    int64  `json:"size"`
	Type    string `json:"mimeType"`
	Author  User   `json:"author"`
	Created Time   `json:"created"`
}

// Attachments lists the files of an issue that was read with [AttachmentField]. Jira leaves that field out where
// attachments are turned off, and Cloud where it fails to load it. Neither shows that there are none.
func (i *Issue) Attachments() ([]Attachment, error) {
	var all []Attachment
	if ledger.Unmarshal(i.Fields.Raw[AttachmentField], &all) != nil || all == nil {
		return nil, ledger.Errorf(ledger.RemoteUnavailable, "Jira does not list the attachments of %s", i.Key).
			WithHint("Try again. If it goes on, ask a Jira administrator whether attachments are turned off or hidden.").OfThisPlan()
	}
	return all, nil
}

// AttachmentSettings is what a site takes.
type AttachmentSettings struct {
	Enabled *bool `json:"enabled"`
	// Limit is in bytes.
	Limit int64 `json:"uploadLimit"`
}

func (s *AttachmentSettings) fromJira() bool { return s.Enabled != nil }

// AttachmentSettings reads whether the site takes files, and how large.
func (c *Client) AttachmentSettings(ctx context.Context) (settings AttachmentSettings, err error) {
	err = c.Get(ctx, c.API("attachment", "meta"), nil, &settings)
	return settings, err
}

// Upload is [Client.Write] for a request that sends one file.
func (c *Client) Upload(
	ctx context.Context, path, name string, content *io.SectionReader, issueID string, deadline ledger.Deadline,
) (ledger.JSON, error) {
	// The form is written around an empty file, and cut where the bytes go. Writing to a buffer cannot fail.
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	_, _ = form.CreateFormFile("file", name)
	head := frame.Len()
	_ = form.Close()
	reply, err := c.route.Load().Write(ctx, transport.Request{
		Method: http.MethodPost, Path: path, Key: issueID,
		Header:      http.Header{"Content-Type": {form.FormDataContentType()}, "X-Atlassian-Token": {"no-check"}},
		Upload:      io.MultiReader(bytes.NewReader(frame.Bytes()[:head]), content, bytes.NewReader(frame.Bytes()[head:])),
		UploadBytes: int64(frame.Len()) + content.Size(),
	}, deadline)
	if err != nil {
		return nil, err
	}
	return c.outcome(reply)
}

// OpenAttachment gives an attachment's bytes. The reader fails unless they are as many as the listing says, since single
// sign-on can answer with a page of its own. A signed-in read must come before it, as one must before a write.
func (c *Client) OpenAttachment(ctx context.Context, a Attachment) (io.ReadCloser, error) {
	route := c.route.Load()
	req := transport.Request{Path: c.API("attachment", "content", string(a.ID)) + "?redirect=false", Header: http.Header{"Accept": {"*/*"}}}
	if c.cloud {
		req.Trust = func(to *url.URL) transport.Hop {
			if route.SameOrigin(to) {
				return transport.FollowWithToken
			}
			return transport.Follow
		}
	} else {
		// This is the listing's own address, which names another host if the site's base URL is set wrongly. Jira goes by
		// the id, and its server refuses some characters even when they are escaped.
		name := a.Name
		if strings.Trim(name, ".") == "" || strings.ContainsAny(name, `/\;%`) {
			name = "file"
		}
		req.Path = join("/secure/attachment", []string{string(a.ID), name})
	}
	reply, err := route.Stream(ctx, req)
	if err != nil {
		return nil, err
	}
	if reply.Stream == nil {
		return nil, c.noContent(reply)
	}
	return &sized{reply.Stream, a, a.Size}, nil
}

// noContent explains a reply that is not the attachment. It never quotes a redirect, which may be signed.
func (c *Client) noContent(reply *transport.Response) *ledger.Error {
	details := ledger.Details{HTTPStatus: reply.Status}
	switch {
	case turnedAway(reply) || reply.Status == http.StatusForbidden:
		return c.authFailed(reply).OfThisPlan()
	case reply.Status == http.StatusNotFound:
		return ledger.Errorf(ledger.NotFound, "Jira no longer has the attachment").WithHint("List the issue's attachments again.").WithDetails(details)
	}
	return ledger.Errorf(ledger.RemoteUnavailable, "Jira answered the request for an attachment with status %d", reply.Status).
		WithHint("Check that no proxy or sign-in page stands in front of Jira's attachments.").WithDetails(details).OfThisPlan()
}

type sized struct {
	io.ReadCloser
	of   Attachment
	left int64
}

func (s *sized) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	if s.left -= int64(n); s.left < 0 || s.left > 0 && errors.Is(err, io.EOF) {
		return 0, ledger.Errorf(ledger.RemoteUnavailable, "what came for attachment %s is not its %d bytes", s.of.ID, s.of.Size).
			WithHint("Check that no proxy or sign-in page stands in front of Jira's attachments, and try again.").OfThisPlan()
	}
	return n, err
}

var mediaAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/file/([0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})/binary`)
})

// MediaID gives the id by which Cloud's texts show an attachment. It is only found in the address that a download is
// redirected to. That address is a secret, and is neither followed nor kept.
func (c *Client) MediaID(ctx context.Context, attachment ID) (string, error) {
	reply, err := c.route.Load().Stream(ctx, transport.Request{Path: c.API("attachment", "content", string(attachment))})
	if err != nil {
		return "", err
	}
	if reply.Stream != nil {
		_ = reply.Stream.Close()
	}
	if match := mediaAddress().FindStringSubmatch(reply.Header.Get("Location")); match != nil {
		return match[1], nil
	}
	return "", c.noContent(reply)
}
