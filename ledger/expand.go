package ledger

import "context"

// Expander is a connector on which one request can stand for several writes, such as closing a sprint and moving each
// of its unfinished issues. The planner makes those writes the steps of a change set, so that policy judges each. The
// request itself is never stored: retry and undo work on the steps.
type Expander interface {
	// Expands reports whether a request stands for a change set. It is pure. Unless the request has a [Step.Query],
	// its intent is as [Connector.Parse] returned it.
	Expands(Step) bool
	// Expand reads the remote, and lists the writes that the request stands for. The request always has a name.
	Expand(context.Context, Step, Scope) (Expansion, error)
}

// Expansion is what one request stands for.
type Expansion struct {
	// Steps take the request's place, on its site, and do not expand again. A step that has the request's name is
	// what the set's other steps mean by it. Any other name must start with the request's, so that no two clash.
	Steps []Step
	// Notes say what was left out, and why.
	Notes []string
}
