package rest

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/ledger"
)

const (
	// Concurrency bounds the requests that one call has under way.
	Concurrency = 16
	bulkSize    = 100
)

// Issue is an issue, with the parts that a [View] asked for.
type Issue struct {
	ID          ID           `json:"id"`
	Key         string       `json:"key"`
	Fields      Fields       `json:"fields"`
	Transitions []Transition `json:"transitions"`
	Changelog   *Changelog   `json:"changelog"`
	// EditMeta holds only those fields of the edit screen that the view names. [Client.EditScreen] has them all.
	EditMeta struct {
		Fields Screen `json:"fields"`
	} `json:"editmeta"`
	Properties map[string]ledger.JSON `json:"properties"`
	Names      map[string]string      `json:"names"`
}

// Fields are an issue's values: typed where every site agrees on the type, and all of them in Raw.
type Fields struct {
	Summary   string      `json:"summary"`
	Status    Status      `json:"status"`
	Project   Project     `json:"project"`
	IssueType Named       `json:"issuetype"`
	Created   Time        `json:"created"`
	Comment   CommentPage `json:"comment"`
	Links     []Link      `json:"issuelinks"`
	// Raw holds every field as Jira wrote it, by id, but for the comments.
	Raw map[string]ledger.JSON `json:"-"`
}

// UnmarshalJSON fills in the typed fields and Raw.
func (f *Fields) UnmarshalJSON(data []byte) error {
	type typed Fields
	if err := ledger.UnmarshalOwn(data, (*typed)(f)); err != nil {
		return err
	}
	f.Raw = map[string]ledger.JSON{} // The decoder would make room for 64.
	err := ledger.UnmarshalOwn(data, &f.Raw)
	delete(f.Raw, "comment")
	return err
}

// View says which parts of an issue to read.
type View struct {
	Fields     []string `json:"fields,omitempty"`
	Expand     []string `json:"expand,omitempty"`
	Properties []string `json:"properties,omitempty"`
}

// With is the union of two views, in one order.
func (v View) With(other View) View {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	return View{union(v.Fields, other.Fields), union(v.Expand, other.Expand), union(v.Properties, other.Properties)}
}

func (c *Client) query(v View) url.Values {
	query := url.Values{}
	// Unless told otherwise, Cloud leaves out a field that it fails to load, which would then pass for empty. Among all
	// fields, one app's fault must not stop the rest.
	if c.cloud && !slices.Contains(v.Fields, "*all") {
		query.Set("failFast", "true")
	}
	for name, values := range map[string][]string{"fields": v.Fields, "expand": v.Expand, "properties": v.Properties} {
		if len(values) > 0 {
			query.Set(name, strings.Join(values, ","))
		}
	}
	return query
}

// Issue reads an issue directly, by key or id. An old key gives the issue under its present one.
func (c *Client) Issue(ctx context.Context, key string, view View) (*Issue, error) {
	var issue Issue
	err := c.Get(ctx, c.API("issue", key), c.query(view), &issue)
	switch {
	case ledger.CodeOf(err) == ledger.NotFound:
		return nil, NoIssue(key)
	case err != nil:
		return nil, err
	}
	return &issue, nil
}

// EditScreen reads all the fields that this account can edit in an issue.
func (c *Client) EditScreen(ctx context.Context, key string) (Screen, error) {
	var issue Issue
	err := c.Get(ctx, c.API("issue", key, "editmeta"), nil, &issue.EditMeta)
	if ledger.CodeOf(err) == ledger.NotFound {
		err = NoIssue(key)
	}
	return issue.EditMeta.Fields, err
}

// NoIssue is the error for an issue that cannot be read. Cloud does not tell a missing one from a hidden one.
func NoIssue(key string) *ledger.Error {
	return ledger.Errorf(ledger.NotFound, "%s does not exist, or this account may not see it", key).
		WithHint("Check the key. `planledger jira search` finds issues.")
}

// Issues reads many issues directly, by upper-case key or id. The result is keyed as keys is, and leaves out those
// that do not exist.
func (c *Client) Issues(ctx context.Context, keys []string, view View) (map[string]*Issue, error) {
	keys = slices.Compact(slices.Sorted(slices.Values(keys)))
	found := make(map[string]*Issue, len(keys))
	var mu sync.Mutex
	keep := func(key string, issue *Issue) {
		mu.Lock()
		defer mu.Unlock()
		found[key] = issue
	}
	if c.cloud && len(keys) > 1 {
		err := Each(ctx, slices.Collect(slices.Chunk(keys, bulkSize)), func(ctx context.Context, chunk []string) error {
			return c.bulk(ctx, chunk, view, keep)
		})
		if err != nil {
			return nil, err
		}
	}
	// A bulk read leaves out an issue that it failed to load, and does not say which old key an issue answers to.
	left := slices.DeleteFunc(keys, func(key string) bool { return found[key] != nil })
	read := func(ctx context.Context, key string) error {
		issue, err := c.Issue(ctx, key, view)
		if err == nil {
			keep(key, issue)
		}
		return UnlessNotFound(err)
	}
	// Data Center may allow only a few requests a second. Its first reply says so, before a crowd is refused.
	if len(left) > Concurrency && c.Load().Latency == 0 {
		if err := read(ctx, left[0]); err != nil {
			return nil, err
		}
		left = left[1:]
	}
	return found, Each(ctx, left, read)
}

func (c *Client) bulk(ctx context.Context, keys []string, view View, keep func(string, *Issue)) error {
	request := struct {
		Keys []string `json:"issueIdsOrKeys"`
		View
	}{keys, view}
	var reply struct {
		Issues []*Issue `json:"issues"`
	}
	if err := c.Query(ctx, c.API("issue", "bulkfetch"), ledger.MustJSON(request), &reply); err != nil {
		return err
	}
	for _, issue := range reply.Issues {
		for _, key := range keys {
			if issue != nil && (key == issue.Key || key == string(issue.ID)) {
				keep(key, issue)
			}
		}
	}
	return nil
}

// Each runs a read for every item, side by side, and stops at the first error.
func Each[T any](ctx context.Context, items []T, read func(context.Context, T) error) error {
	if len(items) == 1 {
		return read(ctx, items[0])
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Concurrency)
	for _, item := range items {
		group.Go(func() error { return read(ctx, item) })
	}
	return group.Wait()
}

// UnlessNotFound is err, or nil if it only says that the thing is not there.
func UnlessNotFound(err error) error {
	if ledger.CodeOf(err) == ledger.NotFound {
		return nil
	}
	return err
}
