package acceptance_test

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/planledger/planledger/commands"
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/audit"
	"github.com/planledger/planledger/ledger/solo"
	"github.com/planledger/planledger/projections"
	"github.com/planledger/planledger/test/programtest"
	"github.com/planledger/planledger/test/synthetic"
)

// disk is a stopped ledger's files, for a test to damage.
type disk struct {
	t    *testing.T
	home solo.Home
	// older is a copy of the store from before the last plan was applied.
	older  string
	export string
}

func (d disk) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d disk) block(name string) string {
	return filepath.Join(d.home.Store(), "jetstream", "$G", "streams", "PLANLEDGER", "msgs", name)
}

// change rewrites the first block, given where some text is in it.
func (d disk) change(text string, edit func(data []byte, at int) []byte) {
	data, err := os.ReadFile(d.block("1.blk"))
	d.check(err)
	at := bytes.Index(data, []byte(text))
	if at < 0 {
		d.t.Fatalf("the block has no %s", text)
	}
	d.check(os.WriteFile(d.block("1.blk"), edit(data, at), 0o600))
}

func (d disk) flip(text string) {
	d.change(text, func(data []byte, at int) []byte {
		data[at+1] ^= 1
		return data
	})
}

// edit stores the export again with some text replaced, so that NATS's own checksums hold.
func (d disk) edit(from, to string) {
	scratch := solo.Home(d.t.TempDir())
	store, err := solo.OpenStore(d.t.Context(), scratch, slog.New(slog.DiscardHandler))
	d.check(err)
	_, err = store.Stream(d.t.Context())
	d.check(err)
	js, err := jetstream.New(store.Conn)
	d.check(err)
	for line := range strings.Lines(strings.Replace(d.export, from, to, 1)) {
		e, err := ledger.Decode([]byte(strings.TrimSpace(line)))
		d.check(err)
		_, err = js.Publish(d.t.Context(), "planledger.events."+string(e.Type)+".ledger", e.Data)
		d.check(err)
	}
	d.check(store.Close())
	d.putBack(scratch.Store())
}

func (d disk) putBack(store string) {
	d.check(os.RemoveAll(d.home.Store()))
	d.check(os.CopyFS(d.home.Store(), os.DirFS(store)))
}

func fillHome(t *testing.T, home string, plans int) {
	t.Helper()
	_, err := audit.Store(t.Context(), solo.Home(home), func(_ context.Context, each func([]byte) error) error {
		for _, e := range synthetic.New(1).Plain(plans) {
			if err := each(e.Data); err != nil {
				return err
			}
		}
		return nil
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
}

func TestDamageIsNamedAndNoWriteRepeats(t *testing.T) {
	t.Parallel()
	// After any filling, events 1 to 3 are one plan's life, and 4 to 6 another's.
	for name, c := range map[string]struct {
		fill   int
		damage func(disk)
		says   string
		// deep damage lies before the tail that a host checks as it starts.
		deep bool
	}{
		"a flipped bit":      {damage: func(d disk) { d.flip(`"seq":5,`) }, says: "event 5 "},
		"an old flipped bit": {fill: 200, damage: func(d disk) { d.flip(`"seq":50,`) }, says: "event 50 ", deep: true},
		"a cut tail": {damage: func(d disk) {
			d.change(`"seq":5,`, func(data []byte, at int) []byte { return data[:at] })
		}, says: "event 5 is missing"},
		"a removed block": {fill: 8000, damage: func(d disk) { d.check(os.Remove(d.block("2.blk"))) }, says: "is missing"},
		"a flipped bit in a compressed block": {fill: 8000, damage: func(d disk) {
			d.change("S2sTwO", func(data []byte, _ int) []byte { // S2's own header
				data[len(data)/2] ^= 1
				return data
			})
		}, says: "is corrupt", deep: true},
		"an edited event": {damage: func(d disk) { d.edit("Second", "Sicond") }, says: "event 4 was altered"},
		"an edited last":  {damage: func(d disk) { d.edit(`"seq":6,`, `"seq":6,"note":"x",`) }, says: "event 6 is not the one"},
		"an old edit":     {fill: 200, damage: func(d disk) { d.edit("applier", "someone") }, says: "event 2 was altered", deep: true},
		"a deleted store": {damage: func(d disk) { d.check(os.RemoveAll(d.home.Store())) }, says: "the store is gone"},
		"an older store":  {damage: func(d disk) { d.putBack(d.older) }, says: "event 5 is missing"},
		"a spoilt head":   {damage: func(d disk) { d.check(os.WriteFile(d.home.HeadFile(), []byte("junk"), 0o600)) }, says: "head file"},
		"spoilt stream settings": {damage: func(d disk) {
			d.check(os.WriteFile(d.block("../meta.inf"), []byte("junk"), 0o600))
		}, says: "the stored events are sound"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := programtest.New(t)
			sim := u.Jira(jirasim.Options{})
			d := disk{t: t, home: solo.Home(u.Home), older: filepath.Join(u.Root, "older")}
			fillHome(t, u.Home, c.fill)
			u.OK("apply", u.Plan("comment.add", "ENG-1", "text=First"))
			second := u.Plan("comment.add", "ENG-2", "text=Second", "--queue")
			u.OK("stop")
			d.check(os.CopyFS(d.older, os.DirFS(d.home.Store())))
			u.OK("apply", second)
			d.export = u.OK("audit", "export").Stdout
			u.OK("stop")

			c.damage(d)
			if e := u.Run("audit", "verify").Fails(ledger.LedgerDamaged); !strings.Contains(e.Message, c.says) || !strings.Contains(e.Hint, "--salvage") {
				t.Errorf("verify says %q, %q", e.Message, e.Hint)
			}
			if out := u.Run("apply", second); !c.deep {
				out.Fails(ledger.LedgerDamaged)
			} else if out.Exit == 0 {
				t.Errorf("applied again: %s", out)
			}

			// With no projections to make up for it, the salvage forgets the claim.
			u.OK("stop")
			d.check(os.RemoveAll(d.home.Projections()))
			done := programtest.Decode[audit.Restored](u.OK("restore", "--salvage"))
			if _, err := os.Stat(filepath.Join(done.Damaged, "head")); err != nil || !done.Paused {
				t.Errorf("%+v, %v", done, err)
			}
			u.OK("audit", "verify")
			u.Person("resume").Wait().OK()
			u.Run("apply", second)
			u.Run("applier", "--drain")
			if writes := sim.Writes(); len(writes) != 2 {
				t.Errorf("%d writes", len(writes))
			}
		})
	}
}

func TestSalvageTakesWhatTheProjectionsStillHold(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	fillHome(t, u.Home, 20)
	before := u.OK("audit", "export").Stdout
	u.Run("restore", "--salvage").Fails(ledger.InputInvalid)
	u.OK("stop")
	disk{t: t, home: solo.Home(u.Home)}.flip(`"seq":5,`)

	done := programtest.Decode[audit.Restored](u.OK("restore", "--salvage"))
	if after := u.OK("audit", "export").Stdout; done.Events != 60 || done.Lost != 0 || !strings.HasPrefix(after, before) {
		t.Errorf("%+v", done)
	}
	if e := u.Run("audit", "verify", done.Damaged).Fails(ledger.LedgerDamaged); !strings.Contains(e.Message, "event 5 ") {
		t.Errorf("of the kept files, verify says %q", e.Message)
	}
}

func TestProjectionsRebuildToTheSameAnswers(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	fillHome(t, u.Home, 300)
	d := disk{t: t, home: solo.Home(u.Home)}
	answers := func() (all string) {
		for _, line := range []string{"list --limit 400", "status", "list --state failed", "audit log --actor agent-1", "audit verify"} {
			all += u.OK(strings.Fields(line)...).Stdout
		}
		return all
	}
	want, file := answers(), filepath.Join(d.home.Projections(), projections.FileName)
	for name, spoil := range map[string]func(data []byte) error{
		"deleted": func([]byte) error { return os.RemoveAll(d.home.Projections()) },
		"garbage": func(data []byte) error { return os.WriteFile(file, bytes.Repeat([]byte("x"), len(data)), 0o600) },
		"cut":     func(data []byte) error { return os.WriteFile(file, data[:len(data)/2], 0o600) },
		"edited": func(data []byte) error {
			return os.WriteFile(file, bytes.ReplaceAll(data, []byte(`"state":"applied"`), []byte(`"state":"planned"`)), 0o600)
		},
	} {
		u.OK("stop")
		data, err := os.ReadFile(file)
		d.check(err)
		d.check(spoil(data))
		if answers() != want {
			t.Errorf("%s projections give other answers", name)
		}
	}
}

func TestARebuildShowsABarAndWipesIt(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	fillHome(t, u.Home, 4000)
	screen := u.Person("audit", "checkpoint").Wait().OK().Stdout
	if !strings.Contains(screen, "█") || !strings.Contains(screen, " \r12000:") {
		t.Errorf("%q", screen)
	}
}

func TestALongRebuildInMidRunShowsItsBar(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	fillHome(t, u.Home, 4000)
	d := disk{t: t, home: solo.Home(u.Home)}
	want, file := u.OK("list", "--state", "failed").Stdout, filepath.Join(d.home.Projections(), projections.FileName)
	u.OK("stop")
	data, err := os.ReadFile(file)
	d.check(err)
	d.check(os.WriteFile(file, bytes.ReplaceAll(data, []byte(`"state":"failed"`), []byte(`"state":"faulty"`)), 0o600))
	u.OK("status") // A host starts without reading the rows of closed plans.
	if screen := u.Person("list", "--state", "failed").Wait().OK().Stdout; !strings.Contains(screen, "█") {
		t.Errorf("%q", screen)
	}
	if u.OK("list", "--state", "failed").Stdout != want {
		t.Error("the rebuilt projections give another answer")
	}
}

func TestARestoredLedgerSendsNoSecondWrite(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	sim := u.Jira(jirasim.Options{})
	u.OK("apply", u.Plan("comment.add", "ENG-1", "text=Before the backup"))
	later := []string{
		u.Plan("comment.add", "ENG-2", "text=Queued", "--queue"),
		u.Plan("issue.create", "", "project=ENG", "issueType=Task", "summary=Made once", "--queue"),
		u.Plan("field.update", "ENG-3", "summary=Renamed", "--queue"),
		u.Plan("worklog.add", "ENG-4", "timeSpent=1h"),
	}
	never := u.Plan("comment.add", "ENG-5", "text=Never applied")
	u.OK("backup", "monday.backup")
	u.Run("backup", "monday.backup").Fails(ledger.InputInvalid)
	u.OK(append([]string{"apply"}, later...)...)
	forgotten := u.Plan("comment.add", "ENG-6", "text=After the backup", "--idempotency-key=once")
	u.OK("apply", forgotten)
	writes := len(sim.Writes())

	u.Run("restore", "monday.backup").Fails(ledger.InputInvalid)
	u.UseHome(filepath.Join(u.Root, "new"))
	u.OK("status") // A host with no events leaves a home empty.
	if done := programtest.Decode[audit.Restored](u.OK("restore", "monday.backup")); done.Uncertain != 5 || !done.Paused {
		t.Fatalf("%+v", done)
	}
	u.Run("applier", "--drain")
	u.Person("resume").Wait().OK()
	u.Run(append([]string{"apply"}, later...)...)
	u.Run("reconcile")
	u.Run("applier", "--drain")
	u.Run("apply", forgotten).Fails(ledger.PlanNotFound)
	u.Run("apply", u.Plan("comment.add", "ENG-6", "text=After the backup", "--idempotency-key=once"))

	if now := len(sim.Writes()); now != writes || writes != 6 {
		t.Errorf("%d writes before the restore, and %d after", writes, now)
	}
	for _, id := range later {
		if p := u.Show(id); p.Status != ledger.Applied {
			t.Errorf("%s is %s", p.Operation, p.Status)
		}
	}
	if status := u.Show(never).Status; status != ledger.Uncertain {
		t.Errorf("the plan that was never applied is %s", status)
	}
	u.OK("audit", "verify")
}

func TestADamagedBackupRestoresNothingUnlessSalvaged(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	fillHome(t, u.Home, 500)
	u.OK("backup", "whole")
	whole, err := os.ReadFile(filepath.Join(u.Dir, "whole"))
	if err != nil {
		t.Fatal(err)
	}
	u.UseHome(filepath.Join(u.Root, "new"))
	u.Run("restore", u.Write("empty", "")).Fails(ledger.InputInvalid)
	u.Run("restore", u.Write("cut", string(whole[:len(whole)/2]))).Fails(ledger.LedgerDamaged)
	if head := programtest.Decode[commands.Checkpoint](u.OK("audit", "checkpoint")); head.Seq != 0 {
		t.Errorf("the home has %d events", head.Seq)
	}
	if done := programtest.Decode[audit.Restored](u.OK("restore", "cut", "--salvage")); done.Events < 100 || done.Events >= 1500 {
		t.Errorf("%+v", done)
	}
}
