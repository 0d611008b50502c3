package jira

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/connectors/transport"
	"github.com/planledger/planledger/ledger"
)

const (
	// fullBatch is how many read-backs are sent without waiting for more.
	fullBatch = 25
	// lull is how many paced requests may go by with no new read-back before a batch stops waiting.
	lull = 25
	// batchPatience bounds a batch's wait for the rate limiter.
	batchPatience = 2 * time.Second
)

// readBacks gathers the read-backs of a set's transitions into bulk reads. A bulk read may lag, so it never serves a check.
type readBacks struct {
	mu   sync.Mutex
	open *batch
}

type batch struct {
	ids  []string
	view rest.View
	// send is called once, by whoever first tires of waiting. issues is set when it returns.
	send   func()
	sent   chan struct{}
	issues map[string]*rest.Issue
}

// readsBackInBulk reports whether an attempt's read-back may go with those of others.
func (c *Connector) readsBackInBulk(a *ledger.Attempt) bool {
	return a.Run != nil && c.client.Cloud() && a.Plan.Operation == "status.transition"
}

// readBack reads the issue after an edit. A bulk read counts only if it shows the write whole, with its marker, and all
// that happened since the check.
func (s *scene) readBack(ctx context.Context) (*rest.Issue, error) {
	id, view := s.target(0).ID, changelogView().With(rest.View{Fields: s.view().Fields})
	if s.connector.readsBackInBulk(s.attempt) {
		if issue := s.connector.inBulk(id, view, s.attempt.Deadline); issue != nil && s.showsWrite(issue, view) {
			return issue, nil
		}
	}
	return s.client.Issue(ctx, id, view)
}

func (s *scene) showsWrite(issue *rest.Issue, view rest.View) bool {
	log := issue.Changelog
	if log == nil || !slices.ContainsFunc(log.Histories, s.ownsHistory) || !reaches(log, parseVersion(s.attempt.Seen.Version).entry) {
		return false
	}
	// A bulk read leaves out a field that it fails to load.
	missing := issue.Fields.Comment.Comments == nil ||
		slices.ContainsFunc(view.Fields, func(id string) bool { return id != commentField && issue.Fields.Raw[id] == nil })
	r := s.receipt()
	s.compare(&r, issue)
	return r.Verified && !missing && reachesEnd(&issue.Fields.Comment)
}

// inBulk reads an issue along with others. It gives nil if there were no others, or the read failed. It waits for them
// for a part of a round trip or, where requests are scarcer than time, for as long as more keep coming, but
// not past the attempt's deadline.
func (c *Connector) inBulk(id string, view rest.View, deadline ledger.Deadline) *rest.Issue {
	load := c.client.Load()
	b, size := c.join(id, view)
	for seen := 0; size > seen && size < fullBatch; seen, size = size, c.sizeOf(b) {
		select {
		case <-time.After(max(load.Latency/4, min(load.Spacing*lull, time.Until(deadline.At)))):
		case <-b.sent:
		}
		if load.Spacing == 0 || deadline.Passed(time.Now()) {
			break
		}
	}
	b.send()
	return b.issues[id]
}

func (c *Connector) sizeOf(b *batch) int {
	c.readBacks.mu.Lock()
	defer c.readBacks.mu.Unlock()
	return len(b.ids)
}

func (c *Connector) join(id string, view rest.View) (b *batch, size int) {
	c.readBacks.mu.Lock()
	defer c.readBacks.mu.Unlock()
	if b = c.readBacks.open; b == nil {
		b = &batch{sent: make(chan struct{})}
		b.send = sync.OnceFunc(func() { c.sendBatch(b) })
		c.readBacks.open = b
	}
	b.ids, b.view = append(b.ids, id), b.view.With(view)
	if len(b.ids) == fullBatch {
		c.readBacks.open = nil
	}
	return b, len(b.ids)
}

func (c *Connector) sendBatch(b *batch) {
	c.readBacks.mu.Lock()
	if c.readBacks.open == b {
		c.readBacks.open = nil
	}
	c.readBacks.mu.Unlock()
	close(b.sent)
	if len(b.ids) < 2 {
		return
	}
	// The read belongs to no one attempt.
	waiting, cancel := context.WithTimeout(transport.Ahead(context.Background()), batchPatience)
	defer cancel()
	if admitted, err := c.client.Admit(waiting, "", 1); err == nil {
		b.issues, _ = c.client.Issues(context.WithoutCancel(admitted), b.ids, b.view) // each attempt then reads for itself
	}
}
