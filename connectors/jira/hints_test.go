package jira_test

import (
	"strings"
	"testing"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
)

func (b *bench) hinted(err error, want hint.Step) {
	b.Helper()
	if e := ledger.AsError(err); e == nil || !strings.Contains(e.Hint, string(want)) {
		b.Errorf("got %s, want the hint %q", ledger.MustJSON(e), want)
	}
}

func TestAFieldThatPolicyLacksIsCuredByTheLineThatIsGiven(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	const edit, create = `field.update ENG-1 {"Story Points":3}`, `issue.create {"project":"OPS","issueType":"Incident","summary":"Down"`
	b.allow()

	_, err := b.tryPlan(edit)
	b.refused(err, ledger.FieldNotAllowed, "fields: [Story Points]")
	b.hinted(err, hint.AskForField)
	_, err = b.tryPlanSet(`comment.add ENG-1 {"text":"Sized."}`, edit)
	b.hinted(err, hint.AskForField)
	_, err = b.tryPlan(create + "}")
	b.refused(err, ledger.InputInvalid, "fields: [Severity]", "Major")
	b.hinted(err, hint.AskForField)

	// No policy would allow a name that is no field.
	_, err = b.tryPlan(`field.update ENG-1 {"priorty":"High"}`)
	b.hinted(err, hint.FindField)

	b.allow("Story Points", "Severity")
	b.run(edit)
	b.run(create + `,"Severity":"Major"}`)
}

func TestAMoveSaysWhereItsResolutionGoes(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	for _, rest := range []string{"}", `,"resolution":"Done"}`} {
		_, err := b.tryPlan(`status.transition OPS-2 {"status":"Resolved"` + rest)
		b.refused(err, ledger.InputInvalid, `inside "fields"`, "fields.resolution=VALUE")
	}
	b.run(`status.transition OPS-2 {"status":"Resolved","fields":{"resolution":"Done"}}`)
}
