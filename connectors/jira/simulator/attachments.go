package simulator

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
)

// The kinds of write, and the permissions, that concern attachments.
const (
	AttachmentAdd    WriteKind = "attachment.add"
	AttachmentDelete WriteKind = "attachment.delete"

	CreateAttachments    Permission = "CREATE_ATTACHMENTS"
	DeleteOwnAttachments Permission = "DELETE_OWN_ATTACHMENTS"
	DeleteAllAttachments Permission = "DELETE_ALL_ATTACHMENTS"
)

// MediaToken signs each address that Cloud redirects a download to. A client must keep it to itself.
const MediaToken = "eyJhbGciOiJIUzI1NiJ9.c2ltdWxhdGVkLW1lZGlh.c2lnbmVkLWZvci10ZXN0cw"

// Attachment is a file of an issue.
type Attachment struct {
	ID      int
	Name    string
	Size    int
	Author  string // a user's Name
	Created time.Time
	Content []byte // never changed
}

// MediaID is what Cloud's documents call the file.
func (a Attachment) MediaID() string { return fmt.Sprintf("5d0c7e1a-93b4-4f6d-8a21-%012x", a.ID) }

func (a Attachment) mediaType() string {
	types := map[string]string{".png": "image/png", ".jpg": "image/jpeg", ".csv": "text/csv", ".txt": "text/plain", ".log": "text/plain"}
	return cmp.Or(types[path.Ext(a.Name)], "application/octet-stream")
}

// Attach adds a file of so many zeros to an issue, as a colleague would.
func (s *Site) Attach(idOrKey, name string, size int) {
	s.AttachAs(s.colleague().Name, idOrKey, name, make([]byte, size))
}

// AttachAs adds a file to an issue as a user would in the browser.
func (s *Site) AttachAs(user, idOrKey, name string, content []byte) Attachment {
	s.mu.Lock()
	defer s.mu.Unlock()
	is := s.mustIssue(idOrKey)
	s.recordOutside(is, IssueEdit, "attachment="+name)
	return s.addFile(is, s.mustUser(user), name, content)
}

func (s *Site) addFile(is *issue, by *User, name string, content []byte) Attachment {
	a := Attachment{ID: s.nextID(), Name: name, Size: len(content), Author: by.Name, Content: content}
	if s.cloud && !s.assumes(AttachmentNamesKept) && slices.ContainsFunc(is.attachments, func(other Attachment) bool { return other.Name == name }) {
		a.Name = strings.TrimSuffix(name, path.Ext(name)) + " (" + a.MediaID() + ")" + path.Ext(name)
	}
	s.commit(is, change{by: by, items: []ChangeItem{{Field: "Attachment", FieldID: "attachment", To: itoa(a.ID), ToString: a.Name}}})
	a.Created = is.updated
	is.attachments = append(is.attachments, a)
	return a
}

func (s *Site) removeFile(is *issue, by *User, a Attachment) {
	is.attachments = filter(is.attachments, func(other Attachment) bool { return other.ID != a.ID })
	s.commit(is, change{by: by, items: []ChangeItem{{Field: "Attachment", FieldID: "attachment", From: itoa(a.ID), FromString: a.Name}}})
}

// removeLostImages deletes the attachments that a comment showed before an edit, and no longer does.
func (s *Site) removeLostImages(is *issue, by *User, before, after string) {
	for _, a := range is.attachments {
		if id := a.MediaID(); s.assumes(LostImagesAreDeleted) && strings.Contains(before, id) && !strings.Contains(after, id) {
			s.removeFile(is, by, a)
		}
	}
}

func (c *call) attachmentJSON(a Attachment) object {
	content := c.api + "/attachment/content/" + itoa(a.ID)
	if !c.cloud {
		content = c.origin + "/secure/attachment/" + itoa(a.ID) + "/" + url.PathEscape(a.Name)
	}
	return object{
		"self": c.api + "/attachment/" + itoa(a.ID), "id": itoa(a.ID), "filename": a.Name, "size": a.Size,
		"author": c.userJSON(c.user(a.Author)), "created": timestamp(a.Created), "mimeType": a.mediaType(), "content": content,
	}
}

func (s *Site) uploadLimit() int {
	if s.cloud {
		return cmp.Or(s.options.UploadLimit, 1<<30)
	}
	return cmp.Or(s.options.UploadLimit, 10<<20)
}

func (c *call) getAttachmentSettings() (reply, error) {
	return ok(object{"enabled": true, "uploadLimit": c.uploadLimit()})
}

// isUpload reports whether a request is one of those that are neither JSON nor small.
func isUpload(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/attachments")
}

func (c *call) addAttachments() (reply, error) {
	kind, parameters, _ := mime.ParseMediaType(c.request.Header.Get("Content-Type"))
	switch {
	case c.request.Header.Get("X-Atlassian-Token") != "no-check":
		return reply{}, refuse(http.StatusForbidden, "XSRF check failed")
	case kind != "multipart/form-data":
		return reply{}, refuse(http.StatusUnsupportedMediaType, "The request must be a form.")
	case !c.caller.may(CreateAttachments):
		return reply{}, c.need(CreateAttachments, http.StatusForbidden)
	}
	var files []Attachment
	for form := multipart.NewReader(bytes.NewReader(c.body), parameters["boundary"]); ; {
		part, err := form.NextPart()
		if err == io.EOF { //nolint:errorlint // A form that breaks off gives an error that wraps it.
			break
		}
		var content []byte
		if err == nil {
			content, err = io.ReadAll(part)
		}
		switch {
		case err != nil:
			return reply{}, badRequest("The form is malformed.")
		case len(content) > c.uploadLimit():
			return reply{}, refuse(http.StatusRequestEntityTooLarge, "The file is larger than the site allows.")
		case part.FormName() == "file": // Jira passes over any other part.
			files = append(files, Attachment{Name: part.FileName(), Content: content})
		}
	}
	for i, f := range files {
		files[i] = c.addFile(c.issue, c.caller, f.Name, f.Content)
		c.body = []byte(f.Name) // The record has no need of a second copy.
		c.record(c.issue, Write{Kind: AttachmentAdd, ObjectID: files[i].ID})
	}
	return ok(each(files, c.attachmentJSON))
}

// attachmentInPath finds the attachment whose id is the path's first variable.
func (c *call) attachmentInPath() (*issue, Attachment, error) {
	id := atoi(c.args[0])
	for _, is := range c.issues {
		if is == nil {
			continue
		}
		if at := slices.IndexFunc(is.attachments, func(a Attachment) bool { return a.ID == id }); at >= 0 && c.caller.sees(is.project) {
			return is, is.attachments[at], nil
		}
	}
	return nil, Attachment{}, notFound("The attachment with id '" + c.args[0] + "' does not exist")
}

func (c *call) getAttachment() (reply, error) {
	_, a, err := c.attachmentInPath()
	if err != nil {
		return reply{}, err
	}
	out := c.attachmentJSON(a)
	if out["id"], out["properties"] = a.ID, (object{}); !c.cloud {
		delete(out, "id")
	}
	return ok(out)
}

// file is a reply that is not JSON.
type file Attachment

func (f file) send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", Attachment(f).mediaType()+";charset=UTF-8")
	w.Header().Set("Content-Disposition", "inline; filename*=UTF-8''"+url.PathEscape(f.Name)+";")
	_, _ = w.Write(f.Content)
}

func (c *call) getAttachmentContent() (reply, error) {
	_, a, err := c.attachmentInPath()
	switch {
	case err != nil:
		return reply{}, err
	case c.cloud && c.query.Get("redirect") != "false":
		// Nothing is served there: this stands for api.media.atlassian.com.
		c.header.Set("Location", c.origin+"/file/"+a.MediaID()+"/binary?token="+MediaToken+"&name="+url.QueryEscape(a.Name))
		return reply{status: http.StatusSeeOther}, nil
	}
	return ok(file(a))
}

func (c *call) deleteAttachment() (reply, error) {
	is, a, err := c.attachmentInPath()
	if err != nil {
		return reply{}, err
	}
	if a.Author != c.caller.Name || !c.caller.may(DeleteOwnAttachments) {
		if err := c.need(DeleteAllAttachments, http.StatusForbidden); err != nil {
			return reply{}, err
		}
	}
	c.removeFile(is, c.caller, a)
	c.record(is, Write{Kind: AttachmentDelete, ObjectID: a.ID})
	return noContent()
}
