package jira_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/fault"
)

func TestOnlyApplyingReadsEachCommentThatASetDeletes(t *testing.T) {
	onSites(t, func(b *bench) {
		keys := []string{b.newIssue(), b.newIssue(), b.newIssue()}
		var adds, deletes []string
		for _, key := range keys {
			adds = append(adds, `comment.add `+key+` {"text":"Triaged"}`)
		}
		set, _ := b.planSet(adds...)
		must(b.T, b.applier.ApplySet(b.Context(), set, nil))
		for _, key := range keys {
			deletes = append(deletes, fmt.Sprintf(`comment.delete %s {"id":"%d"}`, key, b.sim.Issue(key).Comments[0].ID))
		}
		b.sim.Faults.SetLogging(true)
		b.sim.Faults.Reset()
		set, _ = b.planSet(deletes...)
		b.equal("reads of comments", fmt.Sprint(b.count(func(r fault.Request) bool { return strings.Contains(r.Path, "/comment") })), "0")

		b.sim.EditComment(b.sim.Issue(keys[0]).Comments[0].ID, "Triaged, and wrongly.")
		if b.applier.ApplySet(b.Context(), set, nil) == nil {
			b.Errorf("a comment that a colleague reworded was deleted without a word")
		}
		for i, want := range []string{"1", "0", "0"} {
			b.equal("the comments of "+keys[i], fmt.Sprint(len(b.sim.Issue(keys[i]).Comments)), want)
		}
	})
}
