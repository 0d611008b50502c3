package simulator

import (
	"slices"
	"time"

	"github.com/planledger/planledger/connectors/fault"
)

// WriteKind says what a Write did.
type WriteKind string

// The kinds of write.
const (
	IssueCreate      WriteKind = "issue.create"
	IssueEdit        WriteKind = "issue.edit" // any edit, whether of fields, the assignee, the sprint or a link
	IssueTransition  WriteKind = "issue.transition"
	IssueAssign      WriteKind = "issue.assign"
	IssueMove        WriteKind = "issue.move" // to another project
	IssueDelete      WriteKind = "issue.delete"
	CommentAdd       WriteKind = "comment.add"
	CommentUpdate    WriteKind = "comment.update"
	CommentDelete    WriteKind = "comment.delete"
	LinkAdd          WriteKind = "link.add"
	LinkDelete       WriteKind = "link.delete"
	RemoteLinkPut    WriteKind = "remotelink.put"
	RemoteLinkDelete WriteKind = "remotelink.delete"
	WorklogAdd       WriteKind = "worklog.add"
	WorklogUpdate    WriteKind = "worklog.update"
	WorklogDelete    WriteKind = "worklog.delete"
	SprintMove       WriteKind = "sprint.move" // to a sprint or the backlog, by the agile API; one Write for each issue
	SprintCreate     WriteKind = "sprint.create"
	SprintUpdate     WriteKind = "sprint.update"
	VersionCreate    WriteKind = "version.create"
	VersionUpdate    WriteKind = "version.update"
	WatcherAdd       WriteKind = "watcher.add"
	WatcherRemove    WriteKind = "watcher.remove"
	IssueRank        WriteKind = "issue.rank"
	PropertySet      WriteKind = "property.set"
	PropertyDelete   WriteKind = "property.delete"
)

// Write is a write that the site accepted. It is recorded even if it changed nothing, as when a link already existed.
type Write struct {
	Kind     WriteKind
	IssueID  int    // zero for a sprint or a version
	IssueKey string // the key at the time of the write
	OtherID  int    // for a link, the id of the issue at its other end
	ObjectID int    // the id of the comment, link, remote link, worklog, sprint or version
	Path     string
	Payload  string // the request's body, unchanged
	Account  string // the Name of the user who wrote
	// Began is when the request arrived, and Stored is when the write took effect. Both come from the real clock,
	// not from Options.Now.
	Began  time.Time
	Stored time.Time
	// MarkersDropped is true if [Site.DropMarkers] was on, so that the site discarded any marker sent with this write.
	MarkersDropped bool
}

// Writes returns every write that came through the REST API and was stored, in the order in which they were stored.
func (s *Site) Writes() []Write {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Clone(s.writes)
}

// WritesTo returns the [Site.Writes] to one issue, including links that have it at either end.
func (s *Site) WritesTo(idOrKey string) []Write {
	id := s.Issue(idOrKey).ID
	return slices.DeleteFunc(s.Writes(), func(w Write) bool { return id == 0 || w.IssueID != id && w.OtherID != id })
}

// OutsideWrites returns the edits that a test made by calling methods such as [Site.Edit], to play a colleague. They
// do not go through the REST API, so [Site.Writes] leaves them out.
func (s *Site) OutsideWrites() []Write {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Clone(s.outside)
}

// record fills in w with the details of the request and of the issue that it wrote to, and adds it to the call's
// writes.
func (c *call) record(is *issue, w Write) {
	if c.options.NoRecord {
		return
	}
	w.IssueID, w.IssueKey, w.Account = is.id, is.key, c.caller.Name
	w.Path, w.Payload = c.request.URL.Path, string(c.body)
	w.Began, w.Stored = fault.Began(c.request.Context()), time.Now()
	w.MarkersDropped = c.dropMarkers
	c.writes = append(c.writes, w)
}

func (s *Site) recordOutside(is *issue, kind WriteKind, payload string) {
	if s.options.NoRecord {
		return
	}
	now := time.Now()
	s.outside = append(s.outside, Write{
		Kind: kind, IssueID: is.id, IssueKey: is.key, Payload: payload, Account: s.colleague().Name, Began: now, Stored: now,
	})
}
