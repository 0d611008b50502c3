package audit

import (
	"slices"
	"strings"
	"testing"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/synthetic"
)

// withPlansStubbed erases the chosen ones among the first plans of a plain history, which have three events each.
func withPlansStubbed(lines [][]byte, plans int, chosen func(plan int) bool) [][]byte {
	lines = slices.Clone(lines)
	last := must(ledger.Decode(lines[len(lines)-1]))
	id := ledger.NewID(last.Time)
	var stubs merkle.Stubs
	for i := range 3 * plans {
		if chosen(i / 3) {
			stub := must(must(ledger.Decode(lines[i])).Stub(id))
			stubs.Add(stub)
			lines[i] = stub.Data
		}
	}
	return append(lines, must(ledger.Chain(last.Head(), &ledger.Event{
		Type: ledger.ErasedEvent, Actor: "ana", Time: last.Time,
		Erasure: &ledger.Erasure{ID: id, Plans: stubs.Plans, Events: stubs.Events, Stubs: stubs.Root()},
	})).Data)
}

func TestEvidenceProvesStubs(t *testing.T) {
	t.Parallel()
	const plans = 200
	key, whole := must(merkle.NewKey()), linesOf(synthetic.New(1).Plain(plans))
	before := ledgerOf(t, key, whole).checkpoint(t)
	lines := withPlansStubbed(whole, plans, func(plan int) bool { return plan%4 > 1 })
	lines = withPlansStubbed(lines, plans, func(plan int) bool { return plan%4 == 1 })
	if report, err := (Verifier{Checkpoints: []Checkpoint{before}}).Verify(t.Context(), sourceOf(lines)); err != nil || report.FirstStub != 4 {
		t.Errorf("%+v, %v", report, err)
	}
	l := ledgerOf(t, key, lines)
	all := l.evidence(t, lines, before)
	if e, err := verifyLines(t, all, before); err != nil || e.Events != 602 || e.Erased != 450 {
		t.Fatalf("%+v, %v", e, err)
	}
	// The file has event 2, the stubs 5 and 8, and the erasure of each.
	sound := l.evidence(t, [][]byte{lines[1], lines[4], lines[7]})
	if e, err := verifyLines(t, sound); err != nil || e.Events != 5 || e.Erased != 2 {
		t.Fatalf("%+v, %v", e, err)
	}
	invented := must(must(ledger.Decode(lines[1])).Stub(must(ledger.Decode(lines[4])).Erased.By))
	ownTree := ledger.MustJSON(merkle.StubProof{Size: 1, Root: merkle.Leaf(ledger.HashOf(invented.Data)).String(), Proof: nil})
	invent := func(l []string) []string { return slices.Replace(l, 1, 2, string(invented.Data)+"\n") }
	tamperings := map[string]tampering{
		"an edited stub":       {editLine(3, "applier", "someone"), "the stub of event 5 was altered"},
		"an edited erasure":    {editLine(7, `"ana"`, `"bob"`), "event 601 was altered"},
		"an event made a stub": {invent, "the stub of event 2 was altered or invented"},
		"a stub with a tree of its own": {func(l []string) []string {
			return editLine(2, "]}", `],"stub":`+string(ownTree)+"}")(invent(l))
		}, "event 2 is a stub, and no erasure event"},
		"an erasure left out": {func(l []string) []string {
			return slices.Delete(editLine(11, "5", "4")(l), 7, 9)
		}, "event 8 is a stub, and no erasure event"},
		"an endless tree": {editLine(4, `"size":150`, `"size":9223372036854775807`), "the stub of event 5"},
	}
	for name, c := range tamperings {
		_, err := verifyLines(t, c.change(slices.Clone(sound)))
		if ledger.CodeOf(err) != ledger.LedgerDamaged || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: %v", name, err)
		}
	}

	t.Run("with the verifier in the docs", func(t *testing.T) {
		verify := docsVerifier(t)
		for _, file := range [][]string{all, sound} {
			if out, err := verify(file, key.Public); err != nil {
				t.Error(out)
			}
		}
		for name, c := range tamperings {
			if out, err := verify(c.change(slices.Clone(sound)), key.Public); err == nil {
				t.Errorf("%s: %s", name, out)
			}
		}
	})
}
