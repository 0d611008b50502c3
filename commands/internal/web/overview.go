package web

import (
	"net/http"
	"slices"
	"time"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/projections"
)

const recentPlans = 6

// period is a stretch of time that the chart can show.
type period struct {
	Name, Title string
	step        time.Duration
	bars        int
	layout      string
}

func periods() []period {
	return []period{
		{"1h", "1 hour", 2 * time.Minute, 30, "15:04"},
		{"24h", "24 hours", time.Hour, 24, "15:04"},
		{"7d", "7 days", 6 * time.Hour, 28, "Mon 15:04"},
		{"30d", "30 days", 24 * time.Hour, 30, "2 Jan"},
	}
}

// query ends with the bar that holds now. Bars start on the local clock's hours and days.
func (p period) query(now time.Time) projections.OutcomesQuery {
	_, offset := now.Zone()
	shift := time.Duration(offset) * time.Second
	last := now.Add(shift).Truncate(p.step).Add(-shift)
	return projections.OutcomesQuery{Since: last.Add(-time.Duration(p.bars-1) * p.step), Step: p.step, Buckets: p.bars}
}

type overview struct {
	Periods []period
	Period  period
	Chart   chart
	Recent  rows
}

func (s *Server) overview(r *http.Request, shown *screen) error {
	o := &overview{Periods: periods(), Period: periods()[1]}
	if i := slices.IndexFunc(o.Periods, func(p period) bool { return p.Name == r.FormValue("period") }); i >= 0 {
		o.Period = o.Periods[i]
	}
	queries, err := s.app.Connection.Projections()
	if err != nil {
		return err
	}
	buckets, err := queries.Outcomes(r.Context(), o.Period.query(time.Now()))
	if err != nil {
		return err
	}
	recent := s.app.Queries.List(r.Context(), app.ListRequest{Limit: recentPlans})
	o.Chart, o.Recent = chartOf(buckets, o.Period.layout), s.rowsOf(recent.Plans, shown.viewer)
	shown.Overview = o
	return recent.Err()
}

// chart is stacked bars, each drawn in a box 100 high.
type chart struct {
	Bars []bar
	// Totals has every outcome, in the order of the stack.
	Totals []slice
	Total  int
	// Scale is the top, middle and bottom of the axis.
	Scale [3]int
}

type bar struct {
	Label  string
	Total  int
	Slices []slice
}

type slice struct {
	State     ledger.State
	Count     int
	Y, Height float64
}

// chartOf counts how plans ended. Uncertain is no end, and one plan may be
// recorded as that at every look.
func chartOf(buckets []projections.Bucket, layout string) (c chart) {
	for _, state := range []ledger.State{ledger.Applied, ledger.Failed, ledger.Rejected, ledger.Cancelled, ledger.Expired} {
		c.Totals = append(c.Totals, slice{State: state})
	}
	tallest := 0
	for _, bucket := range buckets {
		b := bar{Label: bucket.Start.Local().Format(layout)}
		for i, total := range c.Totals {
			n := bucket.Counts[total.State]
			b.Slices, b.Total = append(b.Slices, slice{State: total.State, Count: n}), b.Total+n
			c.Totals[i].Count += n
		}
		c.Bars, c.Total, tallest = append(c.Bars, b), c.Total+b.Total, max(tallest, b.Total)
	}
	top := roundTop(tallest)
	c.Scale = [3]int{top, top / 2, 0}
	for _, b := range c.Bars {
		y := 100.0
		for i, part := range b.Slices {
			height := 100 * float64(part.Count) / float64(top)
			y -= height
			b.Slices[i].Y, b.Slices[i].Height = y, height
		}
	}
	return c
}

// roundTop is a round number, no less than n, whose half is whole.
func roundTop(n int) int {
	for unit := 1; ; unit *= 10 {
		for _, factor := range []int{2, 4, 6, 8, 10} {
			if factor*unit >= n {
				return factor * unit
			}
		}
	}
}
