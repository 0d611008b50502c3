package jira

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

const (
	spentField   = "timeSpent"
	startedField = "started"
	// anchorOpen begins the marker on Data Center, whose worklogs take no properties. An anchor shows as nothing.
	anchorOpen = "{anchor:"
)

type addWorklog struct {
	TimeSpent string `json:"timeSpent" doc:"Such as 90m, 1h 30m or 2d"`
	Started   string `json:"started,omitempty" doc:"A time with its zone; default: now"`
	Text      string `json:"text,omitempty" doc:"Markdown"`
}

func (w *addWorklog) text() text { return text{field: "text", typed: w.Text} }

func (w *addWorklog) hasText(d *draft) bool { return w.Text != "" || d.For != "" }

func (w *addWorklog) tidy(p *parser) {
	p.name(spentField, &w.TimeSpent)
	if _, ok := secondsOf(w.TimeSpent, rest.WorkingTime{HoursPerDay: 8, DaysPerWeek: 5}); !ok && w.TimeSpent != "" {
		p.refuse(spentField, "%.80q is not a time of a minute or more, such as 90m, 1h 30m or 2d", w.TimeSpent)
	}
	if w.Started != "" && p.fits(setTo(startedField, w.Started), meaning{Kind: timeKind}) {
		w.Started = parseTime(w.Started).Format(time.RFC3339)
	}
	p.text("text", &w.Text, false)
}

// secondsOf reads numbers of weeks, days, hours and minutes, to the whole minute, which is all that Jira keeps.
func secondsOf(typed string, working rest.WorkingTime) (int64, bool) {
	const tenYears = 10 * 365 * 24 * 60
	day := 60 * working.HoursPerDay
	units := map[byte]float64{'m': 1, 'h': 60, 'd': day, 'w': day * working.DaysPerWeek}
	minutes := 0.0
	for left := strings.ToLower(typed); left != ""; {
		end := strings.IndexAny(left, "mhdw")
		if end < 0 {
			return 0, false
		}
		digits := strings.TrimSpace(left[:end])
		n, err := strconv.ParseFloat(digits, 64)
		if err != nil || strings.Trim(digits, "0123456789.") != "" {
			return 0, false
		}
		minutes, left = minutes+n*units[left[end]], left[end+1:]
	}
	return int64(math.Round(minutes)) * 60, minutes >= 1 && minutes <= tenYears
}

func spent(seconds int64) string {
	return ledger.Duration(time.Duration(seconds) * time.Second).String()
}

func (w *addWorklog) needs() needs { return needs{} }

func (w *addWorklog) inDays() bool { return strings.ContainsAny(strings.ToLower(w.TimeSpent), "dw") }

func (s *scene) workingTime(ctx context.Context) (rest.WorkingTime, error) {
	return s.lookups.workingTime.get(struct{}{}, func() (rest.WorkingTime, error) { return s.client.WorkingTime(ctx) })
}

func (w *addWorklog) resolve(ctx context.Context, s *scene) error {
	if w.Started == "" {
		s.notes.Started = time.Now().UTC().Format(time.RFC3339)
	}
	if w.inDays() {
		working, err := s.workingTime(ctx)
		if err != nil {
			return err
		}
		seconds, ok := secondsOf(w.TimeSpent, working)
		if !ok || working.HoursPerDay == 0 {
			s.refuse(spentField, "the site does not say how long a working day is; give hours, and check that time tracking is on")
		}
		s.note(spentField, w.TimeSpent, meaning{Name: spent(seconds)})
	}
	return s.resolveMentions(ctx, w.text())
}

func (w *addWorklog) before(context.Context, *scene) (ledger.Values, error) { return nil, nil }

type worklogBody struct {
	Started    string          `json:"started"`
	Seconds    int64           `json:"timeSpentSeconds"`
	Comment    ledger.JSON     `json:"comment,omitempty"`
	Properties []rest.Property `json:"properties,omitempty"`
}

// unmarked is the worklog that the plan shows.
func (w *addWorklog) unmarked(d *draft) worklogBody {
	typed, started := w.TimeSpent, parseTime(cmp.Or(w.Started, d.notes.Started))
	if w.inDays() {
		typed = d.meaning(spentField, typed).Name
	}
	seconds, ok := secondsOf(typed, rest.WorkingTime{})
	if !ok || started.IsZero() {
		d.Add(ledger.PlanTampered, spentField, "the plan does not say how long the work took, or when it began")
	}
	body := worklogBody{Started: started.Format(rest.TimeLayout), Seconds: seconds}
	if w.hasText(d) {
		body.Comment = d.attributed("text", d.store(w.text()))
	}
	return body
}

func (w *addWorklog) derive(d *draft) {
	body := w.unmarked(d)
	d.Preview.Summary = "Log " + spent(body.Seconds) + " on " + d.target(0).Key
	d.shows(spentField, quoted(spent(body.Seconds)))
	d.shows(startedField, d.itemOf(timeKind, quoted(body.Started)))
	if w.hasText(d) {
		d.shows("text", d.readable(body.Comment))
	}
	// By default it starts when it is planned, which must not tell a repeat from the first.
	d.Facts.Identity = identity(worklogBody{Started: w.Started, Seconds: body.Seconds, Comment: body.Comment})
	path := d.issuePath("worklog")
	if d.client.Cloud() {
		path, body.Properties = path+"?expand=properties", d.markerProperty()
	} else if d.marker != nil {
		body.Comment = quoted(strings.TrimPrefix(unquoted(body.Comment)+"\n"+anchorOpen+d.markerWord()+"}", "\n"))
	}
	d.Request = ledger.Request{Method: http.MethodPost, Path: path, Body: ledger.MustJSON(body)}
	d.Facts.Fields, d.Facts.Additive = []string{"worklog"}, true
}

// sentWorklog is the worklog in the plan's request, which has no marker.
func (s *scene) sentWorklog() (body worklogBody) {
	_ = ledger.Unmarshal(s.attempt.Plan.Request.Body, &body) // a body of another shape matches no worklog
	return body
}

// markerOfWorklog also takes the marker out of the worklog's text.
func (s *scene) markerOfWorklog(log *rest.Worklog) ledger.Marker {
	comment := unquoted(log.Comment)
	at := strings.LastIndex(comment, anchorOpen+markerName)
	if at < 0 {
		return s.markerOfProperties(log.Properties)
	}
	log.Comment = quoted(comment[:at])
	word, _, _ := strings.Cut(comment[at+len(anchorOpen):], "}")
	return markerOfWord(word)
}

func (w *addWorklog) receipt(s *scene, log *rest.Worklog, whose owner) ledger.Receipt {
	r := s.verifyState(ledger.Values{
		spentField: quoted(spent(log.Seconds)), startedField: quoted(log.Started.UTC().Format(time.RFC3339)),
	}, nil)
	if w.hasText(s.draft) {
		readsBack(&r, "text", s.readable(log.Comment), s.sameText(log.Comment, s.sentWorklog().Comment))
	}
	r.RemoteID, r.MarkerSeen = string(log.ID), whose == thisAttempt
	return r
}

func (w *addWorklog) verify(ctx context.Context, s *scene, reply ledger.JSON) ledger.Receipt {
	var log rest.Worklog
	if ledger.Unmarshal(reply, &log) != nil || !rest.IsID(string(log.ID)) || log.Seconds == 0 {
		return s.verifyByTrace(ctx)
	}
	s.proven = true
	return w.receipt(s, &log, s.ownerOf(s.markerOfWorklog(&log)))
}

func (w *addWorklog) trace(ctx context.Context, s *scene) (trace, error) {
	t := trace{clear: true, deletable: []string{"WorklogId"}, seen: "No worklog of " + s.issue.Key + " carries this plan's marker, or looks like this one."}
	sent := s.sentWorklog()
	for log, err := range s.client.Worklogs(ctx, string(s.issue.ID)) {
		if err != nil {
			return trace{}, err
		}
		marker := s.markerOfWorklog(&log)
		switch whose := s.ownerOf(marker); {
		case whose == thisAttempt:
			return found(w.receipt(s, &log, whose), ledger.ByMarker)
		case whose == nobody && (log.Started.Sub(parseTime(sent.Started)).Abs() < time.Minute ||
			s.maySend(log.Author) && !s.predates(log.Created, usualSkew)):
			t = trace{seen: "Worklog " + string(log.ID) + " of " + s.issue.Key + " could be this write, but carries no marker."}
		case log.Seconds == sent.Seconds && s.sameText(log.Comment, sent.Comment) && s.forgotten(ctx, marker, log.Created):
			t = forgottenTrace("Worklog "+string(log.ID)+" of "+s.issue.Key, marker)
		}
	}
	return t, nil
}

func (w *addWorklog) undo(*draft, *ledger.Receipt) (ledger.Reversal, error) {
	return cannotUndo("planledger does not delete worklogs, so the time stays logged")
}
