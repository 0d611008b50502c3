package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/ledger"
)

const (
	pageSize = 25
	// denied is no plan's state, but is chosen as one.
	denied = "denied"
	// denialsBeside is how many denials show beside the plans that a filter finds.
	denialsBeside = 5
)

// rows are plans in a table. Sites names the site of each, unless a key says enough.
type rows struct {
	Plans []card
	Sites []string
}

func (s *Server) rowsOf(plans []*app.Plan, v *viewer) rows {
	r := rows{Sites: app.SiteNames(s.app.Drivers, plans)}
	for _, p := range plans {
		r.Plans = append(r.Plans, card{p, v})
	}
	return r
}

// list is a page of plans, with the filter that found it.
type list struct {
	Filter     url.Values
	Filtered   bool
	States     []ledger.State
	Operations []string
	// Sites is empty unless there are several.
	Sites ledger.Drivers
	Rows  rows
	// Denials are the writes that policy denied, which never became plans.
	Denials []*ledger.Event
	// AllDenials is their own list, if there are more than these.
	AllDenials string
	// Page counts from 1. Newer and Older are the queries of its neighbours.
	Page         int
	Newer, Older string
}

// plans keeps in "cursor" the cursors of all the pages so far, since a cursor
// leads only to older plans.
func (s *Server) plans(r *http.Request, shown *screen) error {
	filter := r.URL.Query()
	filter.Del("token")
	trail := strings.Fields(filter.Get("cursor"))
	filter.Del("cursor")
	typed := func(name string) string { return strings.TrimSpace(filter.Get(name)) }
	request := app.ListRequest{
		Text: typed("text"), States: filter["state"], Operation: typed("operation"), Key: typed("key"),
		Site: typed("site"), Actor: typed("actor"), Since: typed("since"), Sets: typed("sets") != "", Set: typed("set"),
		Limit: pageSize,
	}
	if len(trail) > 0 {
		request.Cursor = trail[len(trail)-1]
	}
	l := &list{Filter: filter, Filtered: len(filter) > 0, States: app.ListStates(), Page: len(trail) + 1}
	l.Operations = s.app.Drivers.OperationNames()
	if s.app.Drivers.Several("") {
		l.Sites = s.app.Drivers.SetUp()
	}
	shown.List = l
	var cursor string
	var err error
	if typed("state") == denied {
		l.Denials, cursor, err = s.denials(r.Context(), request, pageSize)
	} else {
		result := s.app.Queries.Search(r.Context(), request)
		l.Rows, cursor, err = s.rowsOf(result.Plans, shown.viewer), result.Cursor, result.Err()
		if err == nil && l.Filtered && l.Page == 1 && typed("state")+typed("set") == "" {
			var more string
			if l.Denials, more, err = s.denials(r.Context(), request, denialsBeside); more != "" {
				l.AllDenials = "#/plans?" + filter.Encode() + "&state=" + denied
			}
		}
	}
	at := func(trail []string) string {
		return "#/plans?" + strings.TrimPrefix(filter.Encode()+"&cursor=", "&") + url.QueryEscape(strings.Join(trail, " "))
	}
	if len(trail) > 0 {
		l.Newer = at(trail[:len(trail)-1])
	}
	if cursor != "" {
		l.Older = at(append(trail, cursor))
	}
	return err
}

// denials gives the newest that match, and the cursor of any older ones.
func (s *Server) denials(ctx context.Context, filter app.ListRequest, most int) (found []*ledger.Event, cursor string, _ error) {
	before, _ := strconv.ParseUint(filter.Cursor, 10, 64)
	filter.States, filter.Limit = nil, most+1
	events, _, err := s.app.Queries.Log(app.LogRequest{ListRequest: filter, Types: []string{string(ledger.PolicyDeniedEvent)}, Before: before})
	if err != nil {
		return nil, "", err
	}
	err = events(ctx, collect(&found))
	if slices.Reverse(found); len(found) > most {
		return found[:most], strconv.FormatUint(found[most-1].Seq, 10), err
	}
	return found, "", err
}

func collect(events *[]*ledger.Event) func([]byte) error {
	return func(data []byte) error {
		e, err := ledger.Decode(data)
		*events = append(*events, e.Event)
		return err
	}
}
