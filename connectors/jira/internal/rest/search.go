package rest

import (
	"context"
	"iter"
	"strconv"

	"github.com/planledger/planledger/ledger"
)

// SearchPage is one page of a search.
type SearchPage struct {
	Issues []*Issue `json:"issues"`
	// Next is the cursor of the following page, or "" after the last.
	Next string `json:"nextPageToken"`
	// Total is the number of matches. Only Data Center gives it.
	Total int `json:"total"`
	// Warnings name what Data Center did not know in the query. For Cloud's, see [Client.Complaints].
	Warnings []string `json:"warningMessages"`
}

// maxQuery is the longest search that goes in a URL. Servers and proxies refuse a request line past 8 KB or so.
const maxQuery = 4000

// searchBody is a search that is too long for a URL.
type searchBody struct {
	JQL        string   `json:"jql"`
	Size       int      `json:"maxResults"`
	Fields     []string `json:"fields,omitempty"`
	Properties []string `json:"properties,omitempty"`
	Token      string   `json:"nextPageToken,omitempty"`
	Start      int      `json:"startAt,omitempty"`
}

// SearchPage reads the page at a cursor, which is "" for the first. Search uses an index that lags behind writes,
// and expands nothing.
func (c *Client) SearchPage(ctx context.Context, jql string, view View, size int, cursor string) (SearchPage, error) {
	jql, err := forMember(ctx, jql)
	if err != nil {
		return SearchPage{}, err
	}
	path, query := c.API("search", "jql"), c.query(view)
	query.Del("expand")
	query.Set("jql", jql)
	query.Set("maxResults", strconv.Itoa(size))
	start := 0
	switch {
	case !c.cloud:
		path = c.API("search")
		start, _ = strconv.Atoi(cursor) // Data Center's cursors are offsets, and its first is 0
		query.Del("properties")
		query.Set("startAt", strconv.Itoa(start))
	case cursor != "":
		query.Set("nextPageToken", cursor)
	}
	var page SearchPage
	if len(query.Encode()) <= maxQuery {
		err = c.Get(ctx, path, query, &page)
	} else {
		err = c.Query(ctx, path, ledger.MustJSON(searchBody{
			JQL: jql, Size: size, Fields: view.Fields, Properties: query["properties"], Token: query.Get("nextPageToken"), Start: start,
		}), &page)
	}
	if next := start + len(page.Issues); !c.cloud && len(page.Issues) > 0 && next < page.Total {
		page.Next = strconv.Itoa(next)
	}
	return page, err
}

// Search yields each match once, and asks for a page only when it is reached.
func (c *Client) Search(ctx context.Context, jql string, view View, pageSize int) iter.Seq2[*Issue, error] {
	return func(yield func(*Issue, error) bool) {
		issues, cursors := map[ID]bool{}, map[string]bool{}
		for cursor := ""; !cursors[cursor] && len(cursors) < maxPages; {
			cursors[cursor] = true
			page, err := c.SearchPage(ctx, jql, view, pageSize, cursor)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, issue := range page.Issues {
				if issue == nil || issues[issue.ID] {
					continue
				}
				if issues[issue.ID] = true; !yield(issue, nil) {
					return
				}
			}
			if cursor = page.Next; cursor == "" {
				return
			}
		}
		yield(nil, ledger.Errorf(ledger.RemoteUnavailable, "Jira's pages of this search repeat, or have no end").WithHint("Narrow the search."))
	}
}
