package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/planledger/planledger/ledger/planner"
	"github.com/planledger/planledger/test/chaos/judge"
)

const anAttachment = "attachment"

// openFile gives each name bytes of its own. Names of one length have one size, so only a hash tells their files apart.
func openFile(name string) (planner.Source, error) {
	content := strings.NewReader(strings.Repeat("A line of "+name+"\n", 100))
	return planner.Source{ReaderAt: content, Closer: io.NopCloser(nil), Size: content.Size(), Name: name}, nil
}

// attach adds a file, and sometimes a comment that shows it.
func (w *workload) attach(t *task) {
	if w.random.IntN(3) > 0 {
		t.on(w.shared(), input{"file": t.Key + ".log"})
		return
	}
	key, comment := w.newIssue(), w.newTask(t.Recipe)
	t.on(key, input{"file": t.Key + ".png"})
	t.name, t.steps, t.then, comment.Reason = "shot", []*task{t, comment}, comment, t.Reason
	comment.Operation, comment.adds = "comment.add", judge.NewComment
	comment.on(key, input{"text": "![](@shot) is seen as " + comment.Key})
}

// detach deletes a file of the groundwork, by its id or as an undo.
func (w *workload) detach(t *task) {
	t.issue, t.undo = w.shared(), w.random.IntN(2) == 0
	t.after("attachment.add", t.issue, input{"file": fmt.Sprint("mistake-", t.index, ".log")}, func(id int) {
		t.Key = thing(anAttachment, id)
		t.on(t.issue, input{"id": id})
	})
}
