package audit

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/projections"
	"github.com/planledger/planledger/test/synthetic"
)

// signingLedger is real projections, with a key as a host would have.
type signingLedger struct {
	projections.Client
	key merkle.Key
}

func (l signingLedger) SignedHead(ctx context.Context) (ledger.TreeHead, error) {
	return l.key.Sign(must(l.TreeHead(ctx)))
}

func ledgerOf(t *testing.T, key merkle.Key, lines [][]byte) signingLedger {
	t.Helper()
	store := must(projections.Open(t.TempDir()))
	t.Cleanup(func() { _ = store.Close() })
	l := must(ledger.Load(store))
	for part := range slices.Chunk(lines, 70) {
		for _, line := range part {
			if err := l.Evolve(must(ledger.Decode(line))); err != nil {
				t.Fatal(err)
			}
		}
		fold := l.Fold()
		if err := store.Save(fold); err != nil {
			t.Fatal(err)
		}
		l.Forget(fold)
	}
	if err := store.Client().Check(t.Context()); err != nil {
		t.Fatal(err)
	}
	return signingLedger{store.Client(), key}
}

// evidence gives a file's lines: the header, each event with its proof after it, and the end.
func (l signingLedger) evidence(t *testing.T, events [][]byte, earlier ...Checkpoint) []string {
	var file strings.Builder
	must(WriteEvidence(t.Context(), &file, l, must(NewCheckpoint(t.Context(), l, earlier)), sourceOf(events)))
	return slices.Collect(strings.Lines(file.String()))
}

func (l signingLedger) checkpoint(t *testing.T) Checkpoint {
	return must(ParseCheckpoint(FormatTreeHead(must(l.SignedHead(t.Context())))))
}

func verifyLines(t *testing.T, lines []string, earlier ...Checkpoint) (*Evidence, error) {
	_, evidence, err := Verifier{Checkpoints: earlier}.VerifyFile(t.Context(), strings.NewReader(strings.Join(lines, "")))
	return evidence, err
}

type tampering struct {
	change func(lines []string) []string
	says   string
}

func editLine(n int, from, to string) func([]string) []string {
	return func(l []string) []string {
		l[n] = strings.Replace(l[n], from, to, 1)
		return l
	}
}

// tamperedEvidence gives evidence of events 10, 11, 12 and 200, its signer, and ways to spoil it.
func tamperedEvidence(t *testing.T) ([]string, string, map[string]tampering) {
	key, lines := must(merkle.NewKey()), linesOf(synthetic.New(1).Plain(100))
	forged := rechained(lines, func(e []*ledger.Event) []*ledger.Event {
		e[10].Actor = "someone"
		return e
	})
	pick := func(l [][]byte) [][]byte { return append(l[9:12:12], l[199]) }
	sound, other := ledgerOf(t, key, lines).evidence(t, pick(lines)), ledgerOf(t, key, forged).evidence(t, pick(forged))
	rootIn := func(header string) string { return must(ParseCheckpoint(header)).Root }
	return sound, key.Public, map[string]tampering{
		"an edited plan":     {editLine(1, "passed", "failed"), "event 10 was altered"},
		"an edited actor":    {editLine(3, "applier", "someone"), "event 11 was altered"},
		"an edited position": {editLine(7, `"seq":200`, `"seq":201`), "event 201 was altered"},
		"a position too far": {editLine(7, `"seq":200`, `"seq":301`), "event 301 was altered"},
		"an edited proof":    {editLine(4, `["`, `["`+rootIn(sound[0])+`","`), "event 11 was altered"},
		"an edited size":     {editLine(0, `"seq":300`, `"seq":299`), "signature does not hold"},
		"an edited root":     {editLine(0, rootIn(sound[0]), rootIn(other[0])), "signature does not hold"},
		"no signature":       {editLine(0, `"signature"`, `"x"`), "signature does not hold"},
		"another's key":      {editLine(0, key.Public, must(merkle.NewKey()).Public), "signature does not hold"},
		"an invented event": {func(l []string) []string {
			return slices.Insert(editLine(9, "4", "5")(l), 7, strings.Replace(l[5], `"seq":12`, `"seq":13`, 1), l[6])
		}, "event 13 was altered or invented"},
		"an event of another history": {func(l []string) []string { return slices.Replace(l, 3, 5, other[3:5]...) }, "event 11 was altered"},
		"reordered events": {func(l []string) []string {
			return slices.Concat(l[:3], l[5:7], l[3:5], l[7:])
		}, "event 11 is repeated or out of order"},
		"a repeated event":       {func(l []string) []string { return slices.Concat(l[:5], l[3:]) }, "event 11 is repeated"},
		"an event with no proof": {func(l []string) []string { return slices.Delete(l, 4, 5) }, "event 11 was altered"},
		"a lost event":           {func(l []string) []string { return slices.Delete(l, 3, 5) }, "written with 4 events, and now has 3"},
		"a cut file":             {func(l []string) []string { return l[:5] }, "cut short"},
		"an event after the end": {func(l []string) []string { return append(l, other[3]) }, "after the end"},
	}
}

func TestTamperedEvidenceIsCaught(t *testing.T) {
	sound, signer, tamperings := tamperedEvidence(t)
	crlf := strings.ReplaceAll(strings.Join(sound, ""), "\n", "\r\n")
	for _, file := range [][]string{sound, {must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf))}} {
		if e, err := verifyLines(t, file); err != nil || e.Events != 4 || e.Plans != 1 || e.Head.Signer != signer {
			t.Fatalf("%+v, %v", e, err)
		}
	}
	for name, c := range tamperings {
		_, err := verifyLines(t, c.change(slices.Clone(sound)))
		if ledger.CodeOf(err) != ledger.LedgerDamaged || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// docsVerifier runs the program in docs/event-format.md.
func docsVerifier(t *testing.T) func(lines []string, signer string) (string, error) {
	node, err := exec.LookPath("node")
	if err != nil {
		t.Skip("the verifier in docs/event-format.md needs node, which is not on PATH")
	}
	_, program, _ := strings.Cut(string(must(os.ReadFile("../../docs/event-format.md"))), "```js\n")
	program, _, _ = strings.Cut(program, "```")
	write := func(name, text string) string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	script := write("verify.mjs", program)
	return func(lines []string, signer string) (string, error) {
		out, err := exec.CommandContext(t.Context(), node, script, write("evidence.jsonl", strings.Join(lines, "")), signer).CombinedOutput()
		return string(out), err
	}
}

func TestTheVerifierInTheDocsChecksEvidence(t *testing.T) {
	t.Parallel()
	verify := docsVerifier(t)
	sound, signer, tamperings := tamperedEvidence(t)
	if out, err := verify(sound, signer); err != nil || !strings.HasPrefix(out, "4 events are in a history of 300") {
		t.Fatal(out, err)
	}
	if out, err := verify(sound, must(merkle.NewKey()).Public); err == nil {
		t.Errorf("another signer: %s", out)
	}
	for name, c := range tamperings {
		if out, err := verify(c.change(slices.Clone(sound)), signer); err == nil {
			t.Errorf("%s: %s", name, out)
		}
	}
	// Each position of an uneven tree takes another path to the root.
	key, lines := must(merkle.NewKey()), linesOf(synthetic.New(2).Plain(15))
	if out, err := verify(ledgerOf(t, key, lines).evidence(t, lines), key.Public); err != nil {
		t.Error(out)
	}
}

func TestALaterCheckpointProvablyExtendsAnEarlierOne(t *testing.T) {
	key, lines := must(merkle.NewKey()), linesOf(synthetic.New(3).Plain(40))
	rewritten := rechained(lines, func(e []*ledger.Event) []*ledger.Event {
		e[4].Actor = "someone"
		return e
	})
	later, forger := ledgerOf(t, key, lines), ledgerOf(t, key, rewritten)
	signed := ledgerOf(t, key, lines[:50]).checkpoint(t)
	for _, kept := range []Checkpoint{signed, must(ParseCheckpoint(FormatHead(signed.Head)))} {
		if _, err := verifyLines(t, later.evidence(t, nil, kept), kept); err != nil {
			t.Error(err)
		}
		if _, err := verifyLines(t, later.evidence(t, nil), kept); ledger.CodeOf(err) != ledger.InputInvalid {
			t.Errorf("with no proof: %v", err)
		}
		if _, err := NewCheckpoint(t.Context(), forger, []Checkpoint{kept}); ledger.CodeOf(err) != ledger.LedgerDamaged {
			t.Errorf("a rewritten ledger proves: %v", err)
		}
		// Whoever has the key can prove that the rewritten history extends its own start, and no more.
		forged := forger.evidence(t, nil, ledgerOf(t, key, rewritten[:50]).checkpoint(t))
		if _, err := verifyLines(t, forged, kept); ledger.CodeOf(err) != ledger.LedgerDamaged {
			t.Errorf("a rewritten ledger's proof: %v", err)
		}
	}
	otherRoot := signed
	otherRoot.Root = later.checkpoint(t).Root
	if _, err := verifyLines(t, later.evidence(t, nil, signed), otherRoot); ledger.CodeOf(err) != ledger.LedgerDamaged {
		t.Errorf("another root, in evidence: %v", err)
	}
	for kept, sound := range map[Checkpoint]bool{signed: true, otherRoot: false} {
		if _, err := (Verifier{Checkpoints: []Checkpoint{kept}}).Verify(t.Context(), sourceOf(lines)); (err == nil) != sound {
			t.Errorf("the whole history, through %v: %v", kept, err)
		}
	}
}

func TestASignedCheckpointIsReadWholeOrNotAtAll(t *testing.T) {
	key := must(merkle.NewKey())
	for _, events := range []int{0, 5} {
		head := must(key.Sign(ledger.TreeHead{Root: merkle.Edge{}.Root().String()}))
		if events > 0 {
			head = must(ledgerOf(t, key, linesOf(synthetic.New(1).Plain(2))[:events]).SignedHead(t.Context()))
		}
		word := FormatTreeHead(head)
		for _, form := range []string{word + "\r\n", string(ledger.MustJSON(head))} {
			if c, err := ParseCheckpoint(form); err != nil || c.Head != head.Head || c.Root != head.Root || c.Signer != key.Public {
				t.Errorf("%s: %v, %v", form, c, err)
			}
		}
		for _, form := range []string{"1" + word, word[:len(word)-8], word[:strings.LastIndex(word, ":")], FormatHead(head.Head) + ":x"} {
			if _, err := ParseCheckpoint(form); ledger.CodeOf(err) != ledger.InputInvalid {
				t.Errorf("%s: %v", form, err)
			}
		}
	}
}

func TestAFilteredExportIsNotCalledDamaged(t *testing.T) {
	lines := linesOf(synthetic.New(1).Plain(10))
	edited := bytes.Replace(lines[10], []byte("applier"), []byte("someone"), 1)
	for name, c := range map[string]struct {
		events [][]byte
		want   ledger.Code
	}{
		"one plan":          {lines[9:12], ledger.InputInvalid},
		"the first and one": {slices.Concat(lines[:3], lines[9:12]), ledger.InputInvalid},
		"edited":            {[][]byte{lines[9], edited, lines[11]}, ledger.LedgerDamaged},
		"swapped":           {slices.Concat(lines[:3], lines[4:5], lines[3:4], lines[5:]), ledger.LedgerDamaged},
		"cut in a line":     {[][]byte{lines[9], lines[10][:30]}, ledger.LedgerDamaged},
	} {
		_, _, err := Verifier{}.VerifyFile(t.Context(), bytes.NewReader(bytes.Join(c.events, []byte("\n"))))
		if ledger.CodeOf(err) != c.want {
			t.Errorf("%s: %v", name, err)
		}
	}
}
