package projections

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/synthetic"
)

func first(records []*ledger.Record) *ledger.Record {
	if len(records) == 0 {
		return nil
	}
	return records[0]
}

func TestLookupsAgreeWithAScan(t *testing.T) {
	w := newWorld(t, 1)
	w.grow(1500)
	if len(w.store.loaded.segments) < 3 {
		t.Fatal("the history is too short to fill segments")
	}
	for id, r := range w.records {
		same(t, "Record", must(w.store.Record(id)), r)
		same(t, "Event", must(w.store.Event(r.Seq())), w.entries[r.Seq()-1].Data)
		same(t, "ByFingerprint", must(w.store.ByFingerprint(r.Fingerprint)), first(w.newestFirst(func(o *ledger.Record) bool {
			return o.Fingerprint == r.Fingerprint && (o.Set != nil || (o.State == ledger.Applied && o.Facts.Additive))
		})))
	}
	same(t, "an unknown id", must(w.store.Record("01ARZ3NDEKTSV4RRFFQ69G5FAV")), nil)
	for i := range 25 {
		key, target, after := fmt.Sprint("key-", i), fmt.Sprint(10_000+i), uint64(i*i*i*7%1500)
		same(t, key, must(w.store.ByKey(key)), first(w.newestFirst(func(r *ledger.Record) bool { return r.IdempotencyKey == key })))
		got := must(w.store.OnTarget(synthetic.Site, target, after))
		slices.SortFunc(got, func(a, b *ledger.Record) int { return int(b.Seq()) - int(a.Seq()) })
		same(t, target, got, w.newestFirst(func(r *ledger.Record) bool { return r.LastSeq() > after && slices.Contains(r.Touches(), target) }))
		same(t, "another site", must(w.store.OnTarget("https://other.invalid", target, 0)), nil)
	}

	var open []*ledger.Record
	summary := must(w.store.Load(func(r *ledger.Record) { open = slices.Insert(open, 0, r) }))
	same(t, "head", summary.Head, w.history.Head)
	same(t, "open plans", open, w.newestFirst(func(r *ledger.Record) bool { return r.State.Open() }))
}

func TestManySmallFoldsStayFewRows(t *testing.T) {
	w := newWorld(t, 2)
	w.store.segmentPostings = segmentPostings
	for len(w.entries) < pendingRows+10 {
		w.fold(w.history.Plain(2))
	}
	w.reopen()
	var rows int
	w.check(w.store.loaded.db.pool.QueryRowContext(t.Context(), "SELECT count(*) FROM pending").Scan(&rows))
	if got := len(w.log(LogQuery{Filter: Filter{Operation: "comment.add"}})); rows > 10 || got != len(w.entries) {
		t.Errorf("%d rows, and %d events of %d", rows, got, len(w.entries))
	}
}

func TestSaveRefusesAGapAndKeepsNothingOfIt(t *testing.T) {
	w := newWorld(t, 3)
	w.grow(20)
	head := w.history.Head
	w.evolve(w.history.Varied(5))
	if err := w.store.Save(w.evolve(w.history.Varied(5))); ledger.CodeOf(err) != ledger.LedgerDamaged {
		t.Fatalf("Save = %v", err)
	}
	if _, err := w.store.Record("absent"); err == nil {
		t.Error("a store that failed to save still answers")
	}
	same(t, "head", must(w.store.Load(func(*ledger.Record) {})).Head, head)
}

func TestAFoldWithNoRoomIsSavedOnceThereIsSome(t *testing.T) {
	w := newWorld(t, 3)
	w.grow(20)
	w.check(w.store.loaded.db.exec("PRAGMA max_page_count=1"))
	fold := w.evolve(w.history.Varied(500))
	for range 2 {
		if err := w.store.Save(fold); ledger.CodeOf(err) != ledger.LedgerFull {
			t.Fatalf("Save = %v", err)
		}
		same(t, "the first plan", must(w.store.Event(w.entries[0].Seq)), w.entries[0].Data)
	}
	w.check(w.store.loaded.db.exec("PRAGMA max_page_count=1000000"))
	w.check(w.store.Save(fold))
	w.entries = append(w.entries, fold.Entries...)
	w.reopen()
	same(t, "events", len(w.log(LogQuery{})), len(w.entries))
}

func TestTheLogStaysSmallUnderHostsThatAreKilled(t *testing.T) {
	w := newWorld(t, 3)
	for range 16 {
		for range checkpointBytes / commitBytes / 4 {
			w.fold(w.history.Varied(1))
		}
		// A copy of the open files is what a kill leaves.
		left := filepath.Join(t.TempDir(), "left")
		w.check(os.CopyFS(left, os.DirFS(w.dir)))
		w.dir = left
		w.reopen()
	}
	if size := must(os.Stat(w.store.path + "-wal")).Size(); size > 2*checkpointBytes {
		t.Errorf("the log has %d MB", size>>20)
	}
}

func TestResetMendsAnyFile(t *testing.T) {
	for name, spoil := range map[string]func(w *world, path string){
		"garbage": func(w *world, path string) { w.check(os.WriteFile(path, bytes.Repeat([]byte("junk"), 9000), 0o600)) },
		"cut":     func(w *world, path string) { w.check(os.Truncate(path, 40_000)) },
		"another version": func(w *world, path string) {
			db := must(openDatabase(path))
			w.check(db.exec("PRAGMA user_version=99"))
			w.check(db.close())
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 4)
			w.grow(200)
			want := must(w.client.Contents(t.Context()))
			w.check(w.store.Close())
			spoil(w, w.store.path)
			if _, err := ledger.Load(w.store); ledger.CodeOf(err) != ledger.LedgerDamaged {
				t.Fatalf("Load = %v", err)
			}
			w.check(w.store.Reset())
			w.ledger = must(ledger.Load(w.store))
			w.fold(w.entries)
			same(t, "contents", must(w.client.Contents(t.Context())), want)
		})
	}
}

// answers gives all that the host could decide on, or the first error.
func (w *world) answers() (all []*ledger.Record, err error) {
	if _, err := w.store.Load(func(r *ledger.Record) { all = append(all, r) }); err != nil {
		return nil, err
	}
	for _, r := range w.newestFirst(func(*ledger.Record) bool { return true }) {
		byID, err := w.store.Record(r.ID)
		if err != nil {
			return nil, err
		}
		byFingerprint, err := w.store.ByFingerprint(r.Fingerprint)
		if err != nil {
			return nil, err
		}
		all = append(all, byID, byFingerprint)
	}
	return all, nil
}

func TestAFlippedBitNeverGivesAWrongAnswer(t *testing.T) {
	w := newWorld(t, 5)
	w.grow(300)
	want := must(w.answers())
	w.check(w.store.Close())
	sound, dice, noticed := must(os.ReadFile(w.store.path)), rand.New(rand.NewPCG(1, 2)), 0
	for range 120 {
		file, at := slices.Clone(sound), dice.IntN(len(sound))
		if dice.IntN(2) == 0 {
			at = at&^16383 + dice.IntN(24) // a page's header and first pointers
		}
		file[at] ^= 1 << dice.IntN(8)
		w.check(removeDatabase(w.store.path))
		w.check(os.WriteFile(w.store.path, file, 0o600))
		if got, err := w.answers(); err != nil {
			noticed++
		} else {
			same(t, fmt.Sprint("byte ", at), got, want)
		}
		_ = w.store.Close()
	}
	if noticed == 0 {
		t.Error("no flip hit anything")
	}
}

func TestCheckFindsALostOrChangedRow(t *testing.T) {
	for _, statement := range []string{
		"DELETE FROM plans WHERE key = (SELECT max(key) FROM plans)",
		"UPDATE plans SET state = 6 WHERE state = 5",
		"UPDATE blocks SET data = x'00' || data WHERE key = 1",
		"UPDATE pages SET data = (SELECT data FROM pages WHERE key = 1) WHERE key = 0",
		"DELETE FROM minutes",
		"DELETE FROM pages WHERE key = 0",
		"DELETE FROM pending",
		"DELETE FROM blocks WHERE key = 1",
	} {
		w := newWorld(t, 6)
		w.grow(400)
		var sum uint64
		for _, r := range w.records {
			sum += Checksum(r)
		}
		same(t, "records", must(w.client.Contents(t.Context())).Records, sum)
		// Each check now outlasts many queries.
		w.store.checkWait = 0
		w.check(w.client.Check(t.Context()))
		w.check(w.store.loaded.db.exec(statement))
		if err := w.client.Check(t.Context()); ledger.CodeOf(err) != ledger.LedgerDamaged {
			t.Errorf("%s: Check = %v", statement, err)
		}
	}
}

func TestALostWriteNeverReopensAPlan(t *testing.T) {
	w := newWorld(t, 9)
	life := w.history.Plain(1)
	w.fold(life[:1])
	planned := must(w.store.loaded.db.get(plans, 1))
	w.fold(life[1:])
	w.check(w.store.loaded.db.exec(fmt.Sprintf("UPDATE plans SET data = x'%x'", plans.addChecksum(1, planned))))
	w.reopen()
	if r, err := w.store.Record(life[0].PlanID); ledger.CodeOf(err) != ledger.LedgerDamaged {
		t.Errorf("Record = %+v, %v", r, err)
	}
}

func TestABriefListKeepsWhatPeopleSee(t *testing.T) {
	w := newWorld(t, 10)
	w.grow(100)
	want := must(w.client.List(t.Context(), ListQuery{}))
	for i, item := range want.Plans {
		want.Plans[i].Plan = new(ledger.Plan)
		want.Plans[i].Plan.Before, want.Plans[i].Plan.Preview = item.Plan.Before, item.Plan.Preview
	}
	same(t, "page", must(w.client.List(t.Context(), ListQuery{PreviewOnly: true})), want)
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes")
	}
	w := newWorld(t, 7)
	w.grow(10)
	for _, entry := range must(os.ReadDir(w.dir)) {
		if mode := must(os.Stat(filepath.Join(w.dir, entry.Name()))).Mode(); mode&0o077 != 0 {
			t.Errorf("%s has mode %v", entry.Name(), mode)
		}
	}
}

func TestReadersSeeWholeFolds(t *testing.T) {
	w := newWorld(t, 8)
	w.history.Targets = 1
	var readers sync.WaitGroup
	const folds, size = 40, 5
	readers.Go(func() {
		for seen := 0; seen < folds*size; {
			found, err := w.store.OnTarget(synthetic.Site, "10001", 0)
			if seen = len(found); err != nil || seen%size != 0 {
				t.Errorf("saw %d plans, %v", seen, err)
				return
			}
		}
	})
	for range folds {
		w.fold(w.history.Plain(size))
	}
	readers.Wait()
}

func TestAPlanWithNoTargetIsFoundByWhatItAsked(t *testing.T) {
	w := newWorld(t, 18)
	create := w.planOn(ledger.Target{}, "a new issue", ledger.Origin{Asked: "asked"})
	create.Plan.Targets = nil
	w.add(create)
	w.add(&ledger.Event{Type: ledger.PlanCancelledEvent, PlanID: create.PlanID})
	for _, after := range []uint64{0, 1} {
		same(t, "found", must(w.store.OnTarget(synthetic.Site, "asked", after)), []*ledger.Record{w.records[create.PlanID]})
	}
	same(t, "after its last event", must(w.store.OnTarget(synthetic.Site, "asked", 2)), nil)
}
