package audit

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/stream"
	"github.com/planledger/planledger/ledger/solo"
	"github.com/planledger/planledger/test/residue"
	"github.com/planledger/planledger/test/synthetic"
)

func TestVerifyHoldsStubsToTheirErasure(t *testing.T) {
	whole := linesOf(synthetic.New(1).Plain(4))
	// Events 4 to 6 are stubs, and event 13 covers them.
	erased := withPlansStubbed(whole, 4, func(plan int) bool { return plan == 1 })
	id := must(ledger.Decode(erased[12])).Erasure.ID
	hashOf := func(line []byte) string { return string(ledger.EventHash(line)) }
	edit := func(l [][]byte, seq int, from, to string) [][]byte {
		l[seq-1] = bytes.Replace(l[seq-1], []byte(from), []byte(to), 1)
		return l
	}
	for name, c := range map[string]struct {
		damage func([][]byte) [][]byte
		says   string
	}{
		"no damage":           {func(l [][]byte) [][]byte { return l }, ""},
		"not yet carried out": {func(l [][]byte) [][]byte { return append(slices.Clone(whole), l[12]) }, ""},
		"no erasure event":    {func(l [][]byte) [][]byte { return l[:12] }, "event 4 is a stub, and no erasure event covers it"},
		"a stub of its own": {func(l [][]byte) [][]byte {
			l[7] = must(must(ledger.Decode(l[7])).Stub(ledger.NewID(time.Now()))).Data
			return l
		}, "event 8 is a stub, and no erasure event covers it"},
		"a stub under another's erasure": {func(l [][]byte) [][]byte {
			l[7] = must(must(ledger.Decode(l[7])).Stub(id)).Data
			return l
		}, "a stub was altered, added or taken away"},
		"an event put back":  {func(l [][]byte) [][]byte { return slices.Replace(l, 4, 5, whole[4]) }, "a stub was altered, added or taken away"},
		"a stub's actor":     {func(l [][]byte) [][]byte { return edit(l, 5, "applier", "someone") }, "a stub was altered"},
		"a stub's target":    {func(l [][]byte) [][]byte { return edit(l, 4, `"key":"ENG-`, `"key":"OPS-`) }, "a stub was altered"},
		"a stub's hash":      {func(l [][]byte) [][]byte { return edit(l, 6, hashOf(l[5]), hashOf(l[0])) }, "event 6 was altered"},
		"the event before":   {func(l [][]byte) [][]byte { return edit(l, 3, "applier", "someone") }, "event 3 was altered"},
		"the event after":    {func(l [][]byte) [][]byte { return edit(l, 7, "planner", "someone") }, "event 7 was altered"},
		"a stub of a policy": {func(l [][]byte) [][]byte { return edit(l, 5, "plan-claimed", "policy-set") }, "event 5"},
		"the event before, and the stub's link": {func(l [][]byte) [][]byte {
			was := hashOf(l[2])
			return edit(edit(l, 3, "applier", "someone"), 4, was, hashOf(l[2]))
		}, "a stub was altered"},
	} {
		_, err := Verifier{}.Verify(t.Context(), sourceOf(c.damage(slices.Clone(erased))))
		if c.says == "" && err != nil || c.says != "" && (ledger.CodeOf(err) != ledger.LedgerDamaged || !strings.Contains(err.Error(), c.says)) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// A node that was down makes its stubs later, and perhaps with a newer program.
func TestTheStubsOfFormat1NeverChange(t *testing.T) {
	stubs := slices.Collect(bytes.Lines(must(os.ReadFile(format1 + "../format-2/export.jsonl"))))
	compared := 0
	for line := range bytes.Lines(must(os.ReadFile(format1 + "export.jsonl"))) {
		e := must(ledger.Decode(bytes.TrimSpace(line)))
		if want := must(ledger.Decode(bytes.TrimSpace(stubs[e.Seq-1]))); want.Erased != nil {
			if compared++; !bytes.Equal(must(e.Stub(want.Erased.By)).Data, want.Data) {
				t.Errorf("got  %s\nwant %s", must(e.Stub(want.Erased.By)).Data, want.Data)
			}
		}
	}
	if compared < 80 {
		t.Errorf("only %d stubs were compared", compared)
	}
}

func TestASalvageKeepsStubsWhoseErasureEventIsLost(t *testing.T) {
	erased := withPlansStubbed(linesOf(synthetic.New(1).Plain(4)), 4, func(plan int) bool { return plan == 1 })
	home := solo.Home(t.TempDir())
	must(Store(t.Context(), home, sourceOf(erased), nil))
	block := Folder(home).blocks()[1]
	data := must(os.ReadFile(block))
	data[bytes.Index(data, erased[10])+20] ^= 1
	if err := os.WriteFile(block, data, 0o600); err != nil {
		t.Fatal(err)
	}
	if done := must(restorer(home).Salvage(t.Context(), time.Now())); done.Plans != 4 {
		t.Errorf("%+v", done)
	}
	must(Folder(home).Verify(t.Context(), Verifier{}))
}

// recordedErasure gives a home whose ledger has an erasure event for its first and last plans, and no stub yet.
func recordedErasure(t *testing.T, plans int, change func(*ledger.Erasure)) solo.Home {
	h := synthetic.New(1)
	entries := h.Plain(plans)
	var stubs merkle.Stubs
	erasure := &ledger.Erasure{ID: ledger.NewID(h.Now)}
	for _, e := range slices.Concat(entries[:3], entries[len(entries)-3:]) {
		stubs.Add(must(e.Stub(erasure.ID)))
	}
	erasure.Events, erasure.Stubs = stubs.Events, stubs.Root()
	change(erasure)
	home := solo.Home(t.TempDir())
	must(Store(t.Context(), home, sourceOf(linesOf(append(entries, h.Of(&ledger.Event{Type: ledger.ErasedEvent, Erasure: erasure})...))), nil))
	return home
}

func rewriteOf(home solo.Home) stream.Rewrite {
	return stream.Rewrite{Store: home.Store(), Projections: home.Projections()}
}

func TestARewriteThatWasCutShortVerifiesAndIsFinished(t *testing.T) {
	t.Parallel()
	// That is more than one block, and NATS compresses the first.
	const plans, first, last = 4200, "Build 1 passed", "Build 4200 passed"
	recorded := recordedErasure(t, plans, func(*ledger.Erasure) {})
	copyOf := func() (solo.Home, string) {
		home := solo.Home(t.TempDir())
		if err := os.CopyFS(string(home), os.DirFS(string(recorded))); err != nil {
			t.Fatal(err)
		}
		return home, filepath.Dir(filepath.Dir(Folder(home).blocks()[1]))
	}
	done, doneStream := copyOf()
	if err := rewriteOf(done).Run(t.Context()); err != nil || len(Folder(done).blocks()) < 2 {
		t.Fatal(err, Folder(done).blocks())
	}
	for name, files := range map[string]map[string]string{
		"a draft":            {"msgs/1.blk": "erasure-draft/1.blk"},
		"one block moved in": {"msgs/1.blk": "msgs/1.blk", "msgs/2.blk": "erasure/2.blk", "erased": "erasure/erased"},
	} {
		home, folder := copyOf()
		for from, to := range files {
			to = filepath.Join(folder, to)
			if os.MkdirAll(filepath.Dir(to), 0o700) != nil || os.WriteFile(to, must(os.ReadFile(filepath.Join(doneStream, from))), 0o600) != nil {
				t.Fatal(to)
			}
		}
		if _, err := Folder(home).Verify(t.Context(), Verifier{}); err != nil || len(must(residue.Find(string(home), last))) == 0 {
			t.Errorf("%s, before the start: %v", name, err)
		}
		if err := restorer(home).project(t.Context(), home); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		left := slices.Concat(must(residue.Find(string(home), first)), must(residue.Find(string(home), last)))
		if report, err := Folder(home).Verify(t.Context(), Verifier{}); err != nil || report.Plans != plans || len(left) > 0 {
			t.Errorf("%s: %v, and the text is in %v", name, err, left)
		}
	}
}

func TestARewriteChangesNothingUnlessItsStubsAreTheRecordedOnes(t *testing.T) {
	home := recordedErasure(t, 3, func(e *ledger.Erasure) { e.Events[0][1]++ })
	before := must(os.ReadFile(Folder(home).blocks()[1]))
	err := rewriteOf(home).Run(context.Background())
	if ledger.CodeOf(err) != ledger.LedgerDamaged || !bytes.Equal(before, must(os.ReadFile(Folder(home).blocks()[1]))) {
		t.Error(err)
	}
}
