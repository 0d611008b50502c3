package simulator

import (
	"net/http"
	"slices"
)

// Watchers returns the Names of those who watch an issue.
func (s *Site) Watchers(idOrKey string) []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return each(s.watchers[s.mustIssue(idOrKey).id], func(u *User) string { return u.Name })
}

// Watch makes the user of that Name watch an issue.
func (s *Site) Watch(idOrKey, user string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setWatching(s.mustIssue(idOrKey), s.mustUser(user), true)
}

// setWatching leaves no trace in the issue's history, or in its time of update.
func (s *Site) setWatching(is *issue, u *User, watches bool) {
	s.watchers[is.id] = filter(s.watchers[is.id], func(other *User) bool { return other != u })
	if watches {
		s.watchers[is.id] = append(s.watchers[is.id], u)
	}
}

func (c *call) getWatchers() (reply, error) {
	all := c.watchers[c.issue.id]
	visible := filter(all, func(u *User) bool { return c.caller.may(ViewWatchers) || c.cloud && u == c.caller })
	return ok(object{
		"self": c.issueURL(c.issue) + "/watchers", "isWatching": slices.Contains(all, c.caller), "watchCount": len(all),
		"watchers": each(visible, c.userJSON),
	})
}

func (c *call) addWatcher(id string) (reply, error) { return c.changeWatcher(id, WatcherAdd) }

func (c *call) removeWatcher() (reply, error) {
	if c.cloud {
		return c.changeWatcher(c.query.Get("accountId"), WatcherRemove)
	}
	return c.changeWatcher(c.query.Get("username"), WatcherRemove)
}

func (c *call) changeWatcher(id string, kind WriteKind) (reply, error) {
	u := c.userWithID(id)
	switch {
	case u == nil:
		return reply{}, notFound("The user does not exist.")
	case u != c.caller && !c.caller.may(ManageWatchers):
		return reply{}, c.need(ManageWatchers, http.StatusForbidden)
	case kind == WatcherAdd && !u.sees(c.issue.project):
		return reply{}, badRequest("The user does not have permission to view this issue.")
	}
	c.setWatching(c.issue, u, kind == WatcherAdd)
	c.record(c.issue, Write{Kind: kind})
	return noContent()
}
