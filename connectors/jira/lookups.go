package jira

import (
	"context"
	"sync"
	"time"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// lookupLife is how long checks go by what this process has read of the site's people and set-up. Planning always
// reads afresh, and an issue is never remembered.
const lookupLife = 30 * time.Second

// lookups shares reads of the site's people and set-up among steps and attempts.
type lookups struct {
	made        time.Time
	me          shared[struct{}, rest.User]
	users       shared[[2]string, []rest.User]
	fields      shared[struct{}, []rest.Field]
	projects    shared[string, rest.Project]
	issueTypes  shared[string, []rest.Named]
	screens     shared[[2]string, rest.Screen]
	firstMoves  shared[[2]string, []rest.Transition]
	attachments shared[struct{}, rest.AttachmentSettings]
	media       shared[rest.ID, string]
	linkTypes   shared[struct{}, []rest.LinkType]
	sprints     shared[string, []rest.Sprint]
	boards      shared[string, []rest.Board]
	workingTime shared[struct{}, rest.WorkingTime]
}

func (c *Connector) freshLookups() *lookups {
	l := &lookups{made: time.Now()}
	c.recent.Store(l)
	return l
}

func (c *Connector) recentLookups() *lookups {
	if l := c.recent.Load(); l != nil && time.Since(l.made) < lookupLife {
		return l
	}
	return c.freshLookups()
}

// shared holds one answer for each key. Callers must not change an answer.
type shared[K comparable, V any] struct {
	mu      sync.Mutex
	answers map[K]*answer[V]
}

type answer[V any] struct {
	mu    sync.Mutex
	known bool
	value V
	err   error
}

// get reads a key's answer, unless it is known. Of failures, only "not found" is an answer.
func (s *shared[K, V]) get(key K, read func() (V, error)) (V, error) {
	s.mu.Lock()
	if s.answers == nil {
		s.answers = map[K]*answer[V]{}
	}
	a := s.answers[key]
	if a == nil {
		a = &answer[V]{}
		s.answers[key] = a
	}
	s.mu.Unlock()

	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.known {
		a.value, a.err = read()
		a.known = a.err == nil || ledger.CodeOf(a.err) == ledger.NotFound
	}
	return a.value, a.err
}

func (s *scene) siteFields(ctx context.Context) ([]rest.Field, error) {
	return s.lookups.fields.get(struct{}{}, func() ([]rest.Field, error) { return s.client.Fields(ctx) })
}
