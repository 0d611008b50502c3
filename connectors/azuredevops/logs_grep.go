package azuredevops

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/connectors/azuredevops/internal/diagnosis"
	"github.com/planledger/planledger/connectors/azuredevops/internal/rest"
	"github.com/planledger/planledger/connectors/azuredevops/internal/timeline"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/ledger"
)

const (
	// maxSearchedLogs bounds the requests of one search, and maxPattern its pattern, in bytes.
	maxSearchedLogs = 200
	maxPattern      = 1000
	// maskedAtOnce is about how many bytes of a log are searched for secrets together.
	maskedAtOnce = 128 << 10
)

// Matches are the lines of one log that a pattern matches.
type Matches struct {
	Log   LogInfo          `json:"log"`
	Lines []diagnosis.Line `json:"lines"`
	// Total also counts the matching lines that did not fit.
	Total int `json:"total"`
}

// logSearch finds lines in the logs of one run.
type logSearch struct {
	LogRequest
	run     *runView
	scanner *secret.Scanner
	pattern *regexp.Regexp
}

// grep searches the selected log, or else the logs of all tasks in the selection.
func (s *Service) grep(ctx context.Context, r LogRequest) (*Log, error) {
	pattern, err := compilePattern(r.Grep)
	if err != nil {
		return nil, err
	}
	v, logs, err := s.viewLogs(ctx, r.RunRequest, func(v *runView) *timeline.Node { return v.Scope })
	if err != nil {
		return nil, err
	}
	if logs, err = v.logsToSearch(logs); err != nil {
		return nil, err
	}
	search := logSearch{r, v, s.scanner, pattern}
	found := make([]Matches, min(len(logs), maxSearchedLogs))
	readers, readersCtx := errgroup.WithContext(ctx)
	readers.SetLimit(sideBySide)
	for i := range found {
		found[i].Log = logs[i]
		readers.Go(func() error { return search.open(readersCtx, &found[i]) })
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	out := &Log{Run: v.run, Selected: v.selected(), Lines: []string{}, Details: v.details()}
	search.report(out, found, len(logs))
	return secret.MaskAll(s.scanner, out), nil
}

func compilePattern(text string) (*regexp.Regexp, error) {
	if len(text) > maxPattern {
		return nil, ledger.Errorf(ledger.InputInvalid, "the pattern is over %d bytes", maxPattern).WithHint("Give a shorter one.")
	}
	if _, err := regexp.Compile(text); err != nil {
		return nil, ledger.Errorf(ledger.InputInvalid, "the pattern cannot be read: %v", err).
			WithHint(`It is a regular expression. Put \ before each of ( ) [ ] . * + ? that stands for itself.`)
	}
	return regexp.Compile("(?i)" + text)
}

// logsToSearch leaves out the jobs' logs, which repeat their tasks'. The logs of failed tasks come first.
func (v *runView) logsToSearch(logs []LogInfo) ([]LogInfo, error) {
	if id := v.Log(); id != 0 && v.Scope == v.root {
		if logs = slices.DeleteFunc(logs, func(l LogInfo) bool { return l.ID != id }); len(logs) == 0 {
			return nil, v.noSuchLog(id)
		}
	}
	if slices.ContainsFunc(logs, func(l LogInfo) bool { return l.Type == timeline.Task }) {
		logs = slices.DeleteFunc(logs, func(l LogInfo) bool { return l.Type != timeline.Task })
	}
	rank := func(l LogInfo) int { return slices.Index([]string{rest.Canceled, rest.Failed}, l.Result) }
	slices.SortStableFunc(logs, func(a, b LogInfo) int { return rank(b) - rank(a) })
	return logs, nil
}

func (s logSearch) open(ctx context.Context, m *Matches) error {
	body, err := s.run.OpenLog(ctx, s.run.id, m.Log.ID)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	return s.read(body, m)
}

// read matches the lines only after their secrets are masked. Otherwise a caller could guess a secret letter by letter.
func (s logSearch) read(body io.Reader, m *Matches) error {
	var batch strings.Builder
	lines, first, room := diagnosis.NewReader(body), 1, s.room()
	search := func() {
		number := first
		for line := range strings.Lines(s.scanner.Mask(batch.String())) {
			if line = strings.TrimSuffix(line, "\n"); s.inRange(number) && s.pattern.MatchString(line) {
				if m.Total++; room > 0 {
					line = s.aroundMatch(line)
					m.Lines, room = append(m.Lines, diagnosis.Line{Number: number, Text: line}), room-len(line)-lineOverhead
				}
			}
			number++
		}
		first = lines.Number() + 1
		batch.Reset()
	}
	for lines.Next() {
		batch.Write(lines.Cleaned())
		if batch.WriteByte('\n'); batch.Len() >= maskedAtOnce {
			search()
		}
	}
	search()
	return m.Log.checkRead(s.run.id, lines)
}

// lineOverhead is about what a line's number and JSON add to its text.
const lineOverhead = 24

func (s logSearch) room() int { return cmp.Or(s.MaxBytes, DefaultGrepBytes) }

func (s logSearch) inRange(number int) bool {
	return s.StartLine <= number && number <= cmp.Or(s.EndLine, math.MaxInt)
}

// aroundMatch shortens a long line to the part where it matches. It copies, so that the batch can be freed.
func (s logSearch) aroundMatch(line string) string {
	if from := s.pattern.FindStringIndex(line)[0] - maxMessage/4; len(line) > maxMessage && from > 0 {
		line = "…" + strings.ToValidUTF8(line[from:], "")
	}
	return strings.Clone(shorten(line, maxMessage))
}

// report keeps the first matches that fit, and says what it left out.
func (s logSearch) report(out *Log, found []Matches, logs int) {
	room, shown := s.room(), 0
	for _, m := range found {
		out.Meta.Total += m.Total
		kept := 0
		for ; kept < len(m.Lines) && room > 0; kept++ {
			room -= len(m.Lines[kept].Text) + lineOverhead
		}
		if m.Lines, shown = m.Lines[:kept], shown+kept; kept > 0 {
			out.Matches = append(out.Matches, m)
		}
	}
	out.Meta.Complete = shown == out.Meta.Total && len(found) == logs
	var notes []string
	if shown == 0 {
		notes = append(notes, "No line matches, in "+strconv.Itoa(len(found))+" logs.")
	} else {
		at := out.Matches[0]
		out.Next = s.run.linesAround(at.Log.ID, at.Lines[0].Number)
	}
	if shown < out.Meta.Total {
		notes = append(notes, fmt.Sprintf("These are the first %d of %d matching lines. Narrow the pattern, or raise --max-bytes.", shown, out.Meta.Total))
	}
	if len(found) < logs {
		notes = append(notes, fmt.Sprintf("Only %d of %d logs were searched. Select a stage or a job.", len(found), logs))
	}
	out.Meta.Note = strings.Join(notes, " ")
}
