package jira

import (
	"context"
	"strings"
	"sync"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// operations is the table of all writes. The number is how many requests an attempt usually takes.
var operations = sync.OnceValue(func() []operation {
	return []operation{
		declare[addComment]("comment.add", "Add a comment", 2),
		declare[updateComment]("comment.update", "Reword a comment that this ledger wrote", 3),
		declare[deleteComment]("comment.delete", "Delete a comment that this ledger wrote", 4),
		declare[updateFields]("field.update", "Set, edit or clear fields", 3),
		declare[transition]("status.transition", "Move an issue to another status", 3),
		declare[assign]("assignee.update", "Assign or unassign an issue", 3),
		declare[createIssue](createName, "Create an issue", 3),
		declare[updateDescription]("description.update", "Append to the description, or replace it or one section", 3),
		declare[addLink]("link.add", "Link to an issue or a web page", 4),
		declare[removeLink]("link.remove", "Remove a link to an issue or a web page", 4),
		declare[addAttachment](addAttachmentName, "Attach a file", 2),
		declare[deleteAttachment]("attachment.delete", "Delete an attachment that this ledger added", 3),
		declare[addWorklog]("worklog.add", "Log time", 3),
		declare[moveToSprint]("sprint.move", "Move an issue to a sprint or the backlog", 3),
		declare[rankIssue]("issue.rank", "Rank an issue just before or after another", 5),
		declare[addWatcher]("watcher.add", "Add a watcher", 4),
		declare[removeWatcher]("watcher.remove", "Remove a watcher", 4),
		declare[createVersion]("version.create", "Create a version", 2),
		declare[releaseVersion]("version.release", "Release a version, and move its unresolved issues to another", 4),
		declare[createSprint]("sprint.create", "Create a sprint", 4),
		declare[startSprint]("sprint.start", "Start a sprint", 5),
		declare[closeSprint]("sprint.close", "Close a sprint, and move its unfinished issues to another", 7),
	}
})

// Operations describes every Jira write.
func Operations() []ledger.Operation {
	var described []ledger.Operation
	for _, op := range operations() {
		described = append(described, op.Operation)
	}
	return described
}

// write is an operation's input, and all that is particular to the operation.
type write interface {
	// tidy makes the input canonical, and notes what is wrong with it.
	tidy(*parser)
	needs() needs
	// resolve notes what the input's names mean. A check runs it again, and compares.
	resolve(context.Context, *scene) error
	// before reads the fields that the write changes.
	before(context.Context, *scene) (ledger.Values, error)
	// derive fills in the request, the preview and the facts. It is pure.
	derive(*draft)
	verify(ctx context.Context, s *scene, reply ledger.JSON) ledger.Receipt
	// trace looks for the write on the remote.
	trace(context.Context, *scene) (trace, error)
	// undo leaves the reversal's key to its caller.
	undo(*draft, *ledger.Receipt) (ledger.Reversal, error)
}

// needs is what must be read before a write's methods run.
type needs struct {
	// view is read beside the watched fields: always, or only to plan, or only in an attempt.
	view, toPlan, toApply rest.View
	// custom is true when the write reads fields whose ids are not known before planning.
	custom bool
	// other is a second issue that the input names, and linked makes it a target.
	other  string
	linked bool
}

// trace is what a look for a write saw.
type trace struct {
	receipt *ledger.Receipt
	// clear is true when the write would carry a marker, and nothing that could be the write is there.
	clear bool
	// deletable has the changelog's names for what the write adds, if someone can delete that and its marker.
	deletable []string
	// forgotten is true when a look-alike is marked by a plan that the ledger does not know.
	forgotten bool
	seen      string
}

type operation struct {
	ledger.Operation
	requests int
	parse    func(*parser, ledger.JSON) (write, ledger.JSON)
}

func declare[T any, P interface {
	*T
	write
}](name, summary string, requests int) operation {
	parse := func(p *parser, data ledger.JSON) (write, ledger.JSON) {
		in, err := input.Decode[T](data)
		p.Merge(err)
		p.partial = err != nil
		P(&in).tidy(p)
		return P(&in), input.Encode(in)
	}
	_, keyless := write(P(nil)).(projectWrite)
	return operation{input.Describe[T](name, summary, name != createName && !keyless), requests, parse}
}

func operationNamed(name string) (operation, error) {
	for _, op := range operations() {
		if strings.EqualFold(op.Name, name) {
			return op, nil
		}
	}
	_, _, err := ledger.Drivers{{Operations: Operations()}}.Operation(name)
	return operation{}, err
}
