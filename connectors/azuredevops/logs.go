package azuredevops

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/planledger/planledger/connectors/azuredevops/internal/diagnosis"
	"github.com/planledger/planledger/connectors/azuredevops/internal/rest"
	"github.com/planledger/planledger/connectors/azuredevops/internal/timeline"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/ledger"
)

// How much of a log is shown unless more is asked for, and at most.
const (
	DefaultLogLines  = 200
	DefaultLogBytes  = 32 << 10
	DefaultGrepBytes = 8 << 10
	MaxLogBytes      = 64 << 20
)

// LogInfo is a log, and the record that wrote it.
type LogInfo struct {
	ID    int `json:"id"`
	Lines int `json:"lines"`
	// Type, Path and Result are the record's. A log that belongs to none has none.
	Type   string `json:"type,omitempty"`
	Path   string `json:"path,omitempty"`
	Result string `json:"result,omitempty"`
}

func (l LogInfo) ofFailedTask() bool { return l.Type == timeline.Task && l.Result == rest.Failed }

// LogListRequest asks for the logs of a run, or of the selected part.
type LogListRequest struct {
	RunRequest
	Paging
}

// LogList is in the server's order.
type LogList struct {
	Run     Run       `json:"run"`
	Logs    []LogInfo `json:"logs"`
	Meta    Meta      `json:"meta"`
	Details Details   `json:"details"`
}

// viewLogs also gives the logs within the selection, joined to their records.
func (s *Service) viewLogs(ctx context.Context, r RunRequest, within func(*runView) *timeline.Node) (*runView, []LogInfo, error) {
	var listed []rest.Log
	v, err := s.view(ctx, r, func(ctx context.Context, h *runHandle) (err error) {
		listed, err = h.Logs(ctx, h.id)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	scope, writers := within(v), map[int]*timeline.Node{}
	for n := range scope.All() {
		writers[n.Log.ID] = n
	}
	logs := []LogInfo{}
	for _, log := range listed {
		if n := writers[log.ID]; n != nil {
			logs = append(logs, LogInfo{ID: log.ID, Lines: log.LineCount, Type: n.Type, Path: n.Path(), Result: n.Result})
		} else if scope == v.root {
			logs = append(logs, LogInfo{ID: log.ID, Lines: log.LineCount})
		}
	}
	return v, logs, nil
}

// LogList lists logs, and reads none.
func (s *Service) LogList(ctx context.Context, r LogListRequest) (*LogList, error) {
	v, logs, err := s.viewLogs(ctx, r.RunRequest, func(v *runView) *timeline.Node { return v.Scope })
	if err != nil {
		return nil, err
	}
	list := &LogList{Run: v.run, Details: v.details()}
	if list.Logs, list.Meta, err = slice(logs, r.Paging, DefaultRecords); err != nil {
		return nil, err
	}
	return secret.MaskAll(s.scanner, list), nil
}

// LogRequest asks for lines of one log: a range, or else the last ones.
type LogRequest struct {
	RunRequest
	StartLine int    `json:"startLine,omitempty" doc:"Lines count from 1." help:"begin at line N, counting from 1"`
	EndLine   int    `json:"endLine,omitempty" doc:"The last line to give." help:"end at line N"`
	Tail      int    `json:"tail,omitempty" doc:"How many last lines. Default: 200." help:"show the last N lines; by default 200"`
	MaxBytes  int    `json:"maxBytes,omitempty" doc:"Default: 32768." help:"show at most N bytes; by default 32768, or 8192 with --grep"`
	Grep      string `json:"grep,omitempty" doc:"A regexp: give only matching lines, of all selected tasks." flag:",nonempty" help:"show only the lines that match this PATTERN, a regular expression, in any case"`
}

// Log is part of one log. Where the selection has none, Meta says why.
type Log struct {
	Run      Run      `json:"run"`
	Selected []Record `json:"selected,omitempty"`
	Log      *LogInfo `json:"log"`
	// Lines follow one another, from StartLine to EndLine.
	StartLine int      `json:"startLine,omitempty"`
	EndLine   int      `json:"endLine,omitempty"`
	Lines     []string `json:"lines"`
	// Matches take the place of Log and Lines in the answer to a search.
	Matches []Matches `json:"matches,omitempty"`
	Meta    Meta      `json:"meta"`
	Next    string    `json:"next,omitempty"`
	Details Details   `json:"details"`

	// lastCut is the last line that was too long to keep whole.
	lastCut int
}

func (r LogRequest) checkRange() error {
	var problems ledger.Problems
	switch {
	case min(r.StartLine, r.EndLine, r.Tail, r.MaxBytes, r.LogID) < 0:
		problems.Add(ledger.InputInvalid, "", "a log's id, line or size cannot be negative")
	case r.EndLine != 0 && r.EndLine < r.StartLine:
		problems.Add(ledger.InputInvalid, "endLine", "comes before startLine")
	case r.Tail != 0 && r.StartLine != 0:
		problems.Add(ledger.InputInvalid, "tail", "does not go with startLine")
	case r.Tail != 0 && r.Grep != "":
		problems.Add(ledger.InputInvalid, "tail", "does not go with grep")
	case r.MaxBytes > MaxLogBytes:
		problems.Add(ledger.InputInvalid, "maxBytes", "is over the limit of %d", MaxLogBytes)
	}
	return problems.Err("Give --start-line and --end-line, or --tail.")
}

// Log reads the selected log. Only with no selector at all does it take the first that is listed.
func (s *Service) Log(ctx context.Context, r LogRequest) (*Log, error) {
	if err := r.checkRange(); err != nil {
		return nil, err
	}
	if r.Grep != "" {
		return s.grep(ctx, r)
	}
	v, logs, err := s.viewLogs(ctx, r.RunRequest, func(v *runView) *timeline.Node { return v.root })
	if err != nil {
		return nil, err
	}
	out := &Log{Run: v.run, Selected: v.selected(), Lines: []string{}, Details: v.details()}
	id := v.Log()
	if id == 0 && v.Scope == v.root && len(logs) > 0 {
		id = logs[0].ID
		out.Meta.Note = fmt.Sprintf("No part of the run was selected, so this is the first log of %d; `%s` shows the others. ", len(logs), v.command("logs list"))
		if at := slices.IndexFunc(logs, LogInfo.ofFailedTask); at > 0 {
			out.Meta.Note += fmt.Sprintf("The first failed task's is `%s`. ", v.command("logs", "--log-id", strconv.Itoa(logs[at].ID)))
		}
	}
	if id == 0 {
		out.Meta.Note, out.Next = v.whyNoLog(), v.command("logs list")
		return secret.MaskAll(s.scanner, out), nil
	}
	// A log that does not exist may be served as an empty one, so the list decides.
	at := slices.IndexFunc(logs, func(l LogInfo) bool { return l.ID == id })
	if at < 0 && id == r.LogID {
		return nil, v.noSuchLog(id)
	}
	if out.Log = (&LogInfo{ID: id}); at >= 0 {
		out.Log = &logs[at]
	}
	body, err := v.OpenLog(ctx, v.id, id)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	if err := out.read(body, r); err != nil {
		return nil, err
	}
	out.describe(v.runHandle)
	return secret.MaskAll(s.scanner, out), nil
}

func (h *runHandle) noSuchLog(id int) error {
	return ledger.Errorf(ledger.NotFound, "run %d has no log %d", h.id, id).WithHint("Run `%s`.", h.command("logs list"))
}

func (v *runView) whyNoLog() string {
	switch {
	case v.Scope == v.root:
		return "The run has no logs."
	case v.Scope == v.Stage || v.Scope.Type == timeline.Stage:
		return "A stage has no log. Select one of its jobs or tasks."
	}
	return fmt.Sprintf("%s has no log: it has not run, or its agent was lost.", v.Scope.Path())
}

// read keeps the lines that were asked for, and never holds more than those.
func (l *Log) read(body io.Reader, r LogRequest) error {
	fromStart := r.StartLine != 0 || (r.EndLine != 0 && r.Tail == 0)
	last, room, most := cmp.Or(r.EndLine, math.MaxInt), cmp.Or(r.MaxBytes, DefaultLogBytes), cmp.Or(r.Tail, DefaultLogLines)
	if fromStart || (r.Tail == 0 && r.MaxBytes != 0) {
		most = math.MaxInt
	}
	longest, lines := room, diagnosis.NewReader(body)
	for lines.Number() < last && lines.Next() {
		if lines.Number() < r.StartLine {
			continue
		}
		text := lines.Raw()
		if !r.Raw {
			text = lines.Cleaned()
		}
		line := string(text)
		if lines.Dropped() > 0 || len(line) > longest {
			line, l.lastCut = strings.TrimSuffix(shorten(line, longest), "…")+"…", lines.Number()
		}
		if room -= len(line) + 1; room < 0 && fromStart && len(l.Lines) > 0 {
			break
		}
		l.Lines, l.EndLine = append(l.Lines, line), lines.Number()
		for len(l.Lines) > most || (room < 0 && len(l.Lines) > 1) {
			room += len(l.Lines[0]) + 1
			l.Lines = l.Lines[1:]
		}
	}
	if len(l.Lines) > 0 {
		l.StartLine = l.EndLine - len(l.Lines) + 1
	}
	l.Log.Lines = max(l.Log.Lines, lines.Number())
	return l.Log.checkRead(l.Run.ID, lines)
}

// checkRead refuses a log that broke off, or that came empty though its record has ended and it has lines.
func (l LogInfo) checkRead(run int, lines *diagnosis.Reader) error {
	if lines.Number() == 0 && l.Lines > 0 && l.Result != "" {
		return rest.Unreadable(rest.LogRoute(run, l.ID))
	}
	return brokenLog(l.ID, lines.Err())
}

func brokenLog(id int, err error) error {
	if err == nil {
		return nil
	}
	return ledger.Errorf(ledger.RemoteUnavailable, "log %d broke off, or is not what Azure DevOps sends", id).WithHint("Try again.")
}

// describe says what was left out, and how to get it.
func (l *Log) describe(h *runHandle) {
	total := l.Log.Lines
	l.Meta.Total, l.Meta.Complete = total, len(l.Lines) == total
	start, end := max(l.StartLine-DefaultLogLines, 1), l.StartLine-1
	if l.StartLine <= l.lastCut && l.lastCut <= l.EndLine && l.lastCut > 0 {
		l.Meta.Complete = false
		l.Meta.Note += "A line that ends in … was too long, and is cut. "
	}
	switch {
	case len(l.Lines) == total:
		l.Meta.Note = strings.TrimSpace(l.Meta.Note)
		return
	case len(l.Lines) == 0:
		l.Meta.Note += fmt.Sprintf("The log has only %d lines.", total)
		return
	case l.EndLine < total:
		start, end = l.EndLine+1, min(l.EndLine+DefaultLogLines, total)
	}
	l.Meta.Note += fmt.Sprintf("These are lines %d to %d of %d; %d are left out.", l.StartLine, l.EndLine, total, total-len(l.Lines))
	l.Next = h.linesCommand(l.Log.ID, start, end)
}

func (h *runHandle) linesCommand(log, start, end int) string {
	return h.command("logs", "--log-id", strconv.Itoa(log), "--start-line", strconv.Itoa(start), "--end-line", strconv.Itoa(end))
}

func (h *runHandle) linesAround(log, line int) string {
	const around = 30
	return h.linesCommand(log, max(line-around, 1), line+around)
}
