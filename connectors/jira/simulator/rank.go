package simulator

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const (
	// rankID is the Rank field, which a site has if it has boards.
	rankID = "customfield_10019"
	// rankSlot is where an issue that has been ranked keeps its rank. It is no field's id, since the changelog does
	// not give ranks.
	rankSlot = "rank"
)

func rankField() *field {
	return &field{id: rankID, name: "Rank", kind: "string", custom: "com.pyxis.greenhopper.jira:gh-lexo-rank", fixed: true}
}

// firstRank puts a new issue last.
func firstRank(issueID int) string { return fmt.Sprintf("%09d5", issueID) }

// rankOf gives digits, which sort as those after a decimal point do.
func rankOf(is *issue, at *version) string { return cmp.Or(at.fields.One(rankSlot), firstRank(is.id)) }

// rankBetween is a rank that sorts after low and before high. No rank ends in a zero, so there always is one.
func rankBetween(low, high string) string {
	digit := func(rank string, i, otherwise int) int {
		if i >= len(rank) {
			return otherwise
		}
		return int(rank[i] - '0')
	}
	var between strings.Builder
	for i := 0; ; i++ {
		from, to := digit(low, i, 0), digit(high, i, 10)
		if to-from > 1 {
			return between.String() + itoa((from+to)/2)
		}
		if between.WriteString(itoa(from)); to > from {
			high = ""
		}
	}
}

func (c *call) rankTerm() term {
	return term{
		values: func(h hit) []string { return []string{rankOf(h.issue, h.version)} },
		rank:   func(h hit) rank { return rank{text: rankOf(h.issue, h.version)} },
		byText: true,
		place: func(o operand) (rank, error) {
			is, err := c.visibleIssue(o.text)
			if err != nil {
				return o.valid(rank{empty: true})
			}
			return rank{text: rankOf(is, &is.version)}, nil
		},
	}
}

// placeNextTo puts an issue just before or just after another. One that is there already keeps its rank.
func (s *Site) placeNextTo(by *User, is, other *issue, before bool) {
	own, theirs := rankOf(is, &is.version), rankOf(other, &other.version)
	low, high := theirs, firstRank(firstIssueID+len(s.issues))
	if before {
		low, high = "", theirs
	}
	for _, third := range s.issues {
		if third == nil || third == is {
			continue
		}
		if at := rankOf(third, &third.version); low < at && at < high && before {
			low = at
		} else if low < at && at < high {
			high = at
		}
	}
	if low < own && own < high {
		return
	}
	next, item := rankBetween(low, high), ChangeItem{Field: "Rank", FieldID: rankID, ToString: "Ranked lower"}
	if next < own {
		item.ToString = "Ranked higher"
	}
	s.commit(is, change{by: by, fields: is.with(rankSlot, next), items: []ChangeItem{item}})
}

// rankIssues answers 207, with an entry for each issue, if it could not rank them all.
func (c *call) rankIssues(in struct {
	Issues                          []string
	RankBeforeIssue, RankAfterIssue string
}) (reply, error) {
	if len(in.Issues) == 0 || len(in.Issues) > 50 || (in.RankBeforeIssue == "") == (in.RankAfterIssue == "") {
		return reply{}, badRequest("Give 1 to 50 issues, and either rankBeforeIssue or rankAfterIssue.")
	}
	other, err := c.visibleIssue(in.RankBeforeIssue + in.RankAfterIssue)
	if err != nil {
		return reply{}, badRequest(err.Error())
	}
	entries, failed, before := []object{}, false, in.RankBeforeIssue != ""
	for _, key := range in.Issues {
		is, err := c.visibleIssue(key)
		if err != nil || is == other {
			return reply{}, badRequest("The issue " + key + " cannot be ranked there.")
		}
		entry := object{"issueId": is.id, "issueKey": is.key, "status": http.StatusOK}
		if entries = append(entries, entry); !c.caller.may(ScheduleIssues) {
			entry["status"], entry["errors"], failed = http.StatusForbidden, []string{"You may not schedule this issue."}, true
			continue
		}
		if err := c.countWrite(is); err != nil {
			return reply{}, err
		}
		c.placeNextTo(c.caller, is, other, before)
		c.record(is, Write{Kind: IssueRank, OtherID: other.id})
		other, before = is, false
	}
	if failed {
		return reply{http.StatusMultiStatus, object{"entries": entries}}, nil
	}
	return noContent()
}

// RankBefore puts an issue just before another, as a colleague would.
func (s *Site) RankBefore(idOrKey, other string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	is := s.mustIssue(idOrKey)
	s.placeNextTo(s.colleague(), is, s.mustIssue(other), true)
	s.recordOutside(is, IssueRank, other)
}

// Ranked returns the keys of a project's issues, from the top of its backlog.
func (s *Site) Ranked(projectKey string) []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	issues := filter(s.issues, func(is *issue) bool { return is != nil && is.project.Key == projectKey })
	slices.SortFunc(issues, func(a, b *issue) int { return cmp.Compare(rankOf(a, &a.version), rankOf(b, &b.version)) })
	return each(issues, func(is *issue) string { return is.key })
}
