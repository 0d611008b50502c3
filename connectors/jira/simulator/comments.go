package simulator

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"
)

// Comment is a comment on an issue.
type Comment struct {
	ID           int
	Author       string // a user's Name
	UpdateAuthor string
	Body         string // as stored: ADF's JSON, or wiki markup
	Text         string // the words of Body alone
	Visibility   Visibility
	Internal     bool // hidden from a service desk's customers
	Properties   Properties
	Created      time.Time
	Updated      time.Time
}

// Visibility limits a comment to a "role" or a "group". The zero value is no limit.
type Visibility struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

func (v Visibility) admits(u *User) bool {
	return v == Visibility{} || v.Type == "role" && slices.Contains(u.Roles, v.Value) ||
		v.Type == "group" && slices.Contains(u.Groups, v.Value)
}

const maxComments = 5000

type commentRequest struct {
	Body       json.RawMessage
	Visibility Visibility
	Properties []property
}

func (c *call) parseComment(in commentRequest) (Comment, error) {
	body, err := c.parseRich("comment", in.Body)
	if err != nil {
		return Comment{}, err
	}
	if body == "" || c.cloud && body == emptyParagraph {
		return Comment{}, badField("comment", "Comment body can not be empty!")
	}
	if !in.Visibility.admits(c.caller) {
		return Comment{}, badField("commentLevel", "You are not a member of the "+in.Visibility.Type+" '"+in.Visibility.Value+"'.")
	}
	properties, err := c.parseProperties(in.Properties)
	if !c.caller.may(ServiceDeskAgent) {
		delete(properties, publicProperty)
	}
	return Comment{Author: c.caller.Name, Body: body, Visibility: in.Visibility, Properties: properties}, err
}

func (c *call) draftComment(d *draft, raw json.RawMessage) error {
	var in commentRequest
	if err := json.Unmarshal(raw, &in); err != nil {
		return badField("comment", "The data was not a comment.")
	}
	comment, err := c.parseComment(in)
	d.comment = &comment
	return err
}

func (s *Site) isInternal(is *issue, properties Properties) bool {
	var value struct{ Internal bool }
	raw, found := properties[publicProperty]
	return found && json.Unmarshal(raw, &value) == nil && value.Internal &&
		(is.project.ServiceDesk || !s.assumes(InternalOnlyOnServiceDesk))
}

func (s *Site) storeComment(is *issue, comment Comment) Comment {
	comment.ID, comment.Created = s.nextID(), cmp.Or(comment.Created, s.revise(is, true))
	comment.UpdateAuthor, comment.Updated = comment.Author, comment.Created
	comment.Internal = s.isInternal(is, comment.Properties)
	is.comments = append(is.comments, comment)
	s.commentHomes[comment.ID] = is
	return comment
}

func (s *Site) reviseComment(is *issue, by *User, comment *Comment, body string) {
	s.removeLostImages(is, by, comment.Body, body)
	comment.Body, comment.UpdateAuthor = body, by.Name
	comment.Updated = s.revise(is, s.assumes(SideWritesMoveUpdated))
}

func (s *Site) removeComment(is *issue, id int) {
	is.comments = slices.DeleteFunc(is.comments, func(comment Comment) bool { return comment.ID == id })
	delete(s.commentHomes, id)
	s.revise(is, s.assumes(SideWritesMoveUpdated))
}

func (is *issue) comment(id int) *Comment {
	if i, found := slices.BinarySearchFunc(is.comments, id, func(comment Comment, id int) int { return comment.ID - id }); found {
		return &is.comments[i]
	}
	return nil
}

func (c *call) visibleComment(is *issue, id string) (*Comment, error) {
	if is != nil && c.caller.sees(is.project) {
		if comment := is.comment(atoi(id)); comment != nil && comment.Visibility.admits(c.caller) {
			return comment, nil
		}
	}
	return nil, notFound("Can not find a comment for the id: " + id + ".")
}

// changeableComment finds the comment of the path, if the caller may change anyone's, or it is their own and they may
// change those.
func (c *call) changeableComment(own, anyones Permission) (*Comment, error) {
	comment, err := c.visibleComment(c.issue, c.args[0])
	if err != nil || c.caller.may(anyones) {
		return comment, err
	}
	if comment.Author != c.caller.Name {
		own = anyones
	}
	return comment, c.need(own, http.StatusBadRequest)
}

func (c *call) addComment(in commentRequest) (reply, error) {
	if err := c.need(AddComments, http.StatusBadRequest); err != nil {
		return reply{}, err
	}
	comment, err := c.parseComment(in)
	if err != nil {
		return reply{}, err
	}
	if err := c.checkRoom(c.issue, &draft{comment: &comment}); err != nil {
		return reply{}, err
	}
	comment = c.storeComment(c.issue, comment)
	c.record(c.issue, Write{Kind: CommentAdd, ObjectID: comment.ID})
	c.header.Set("Location", c.issueURL(c.issue)+"/comment/"+itoa(comment.ID))
	return created(c.commentJSON(c.issue, &comment, c.expandsProperties()))
}

func (c *call) updateComment(in commentRequest) (reply, error) {
	comment, err := c.changeableComment(EditOwnComments, EditAllComments)
	if err != nil {
		return reply{}, err
	}
	next, err := c.parseComment(in)
	if err != nil {
		return reply{}, err
	}
	// An update that leaves out the visibility lifts it.
	comment.Visibility = next.Visibility
	comment.Properties.merge(next.Properties)
	comment.Internal = c.isInternal(c.issue, comment.Properties)
	c.reviseComment(c.issue, c.caller, comment, next.Body)
	c.record(c.issue, Write{Kind: CommentUpdate, ObjectID: comment.ID})
	return ok(c.commentJSON(c.issue, comment, c.expandsProperties()))
}

func (c *call) deleteComment() (reply, error) {
	comment, err := c.changeableComment(DeleteOwnComments, DeleteAllComments)
	if err != nil {
		return reply{}, err
	}
	id := comment.ID
	c.removeComment(c.issue, id)
	c.record(c.issue, Write{Kind: CommentDelete, ObjectID: id})
	return noContent()
}

func (c *call) getComment() (reply, error) {
	comment, err := c.visibleComment(c.issue, c.args[0])
	if err != nil {
		return reply{}, err
	}
	return ok(c.commentJSON(c.issue, comment, c.expandsProperties()))
}

func (c *call) getCommentProperties() (reply, error) {
	comment, err := c.visibleComment(c.commentHomes[atoi(c.args[0])], c.args[0])
	if err != nil {
		return reply{}, err
	}
	return c.propertiesReply(comment.Properties, c.args[1:])
}

func (c *call) visibleComments(is *issue) []*Comment {
	visible := make([]*Comment, 0, len(is.comments))
	for i := range is.comments {
		if is.comments[i].Visibility.admits(c.caller) {
			visible = append(visible, &is.comments[i])
		}
	}
	return visible
}

func (c *call) getComments() (reply, error) {
	comments, order := c.visibleComments(c.issue), c.query.Get("orderBy")
	if order == "-created" {
		slices.Reverse(comments)
	} else if order != "" && strings.TrimLeft(order, "+ ") != "created" {
		return reply{}, badRequest("Comments can be ordered only by created.")
	}
	withProperties := c.expandsProperties()
	return ok(pageOf(c.window(100, 100), "comments", comments, func(comment *Comment) object {
		return c.commentJSON(c.issue, comment, withProperties)
	}))
}

func (c *call) listComments(in struct{ IDs []int }) (reply, error) {
	if len(in.IDs) == 0 || len(in.IDs) > 1000 {
		return reply{}, badRequest("Give 1 to 1000 ids.")
	}
	var found []*Comment
	for _, id := range in.IDs {
		if comment, err := c.visibleComment(c.commentHomes[id], itoa(id)); err == nil {
			found = append(found, comment)
		}
	}
	return ok(valuesPage(window{size: 1000}, found, func(comment *Comment) object {
		return c.commentJSON(c.commentHomes[comment.ID], comment, c.expandsProperties())
	}))
}

func (c *call) embeddedComments(is *issue, inSearch bool) object {
	comments := c.visibleComments(is)
	w := window{size: len(comments)}
	switch {
	case !c.assumes(OldestCommentsEmbedded):
		w = window{start: max(0, len(comments)-20), size: min(w.size, 20)}
	case c.cloud && inSearch:
		w.size = min(w.size, 20)
	case c.cloud:
		w.size = min(w.size, 100)
	}
	page := pageOf(w, "comments", comments, func(comment *Comment) object { return c.commentJSON(is, comment, false) })
	if c.cloud {
		page["self"] = c.issueURL(is) + "/comment"
	}
	return page
}

func (c *call) expandsProperties() bool { return slices.Contains(c.list("expand"), "properties") }

func (c *call) commentJSON(is *issue, comment *Comment, withProperties bool) object {
	out := object{
		"self": c.issueURL(is) + "/comment/" + itoa(comment.ID), "id": itoa(comment.ID), "body": c.richJSON(comment.Body),
		"author": c.userJSON(c.user(comment.Author)), "updateAuthor": c.userJSON(c.user(comment.UpdateAuthor)),
		"created": timestamp(comment.Created), "updated": timestamp(comment.Updated),
	}
	if comment.Visibility.Type != "" {
		out["visibility"] = comment.Visibility
	}
	if c.cloud {
		out["jsdPublic"] = !comment.Internal
	}
	if withProperties {
		out["properties"] = comment.Properties.list()
	}
	return out
}
