package acceptance_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/planledger/planledger/commands"
	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/audit"
	"github.com/planledger/planledger/ledger/solo"
	"github.com/planledger/planledger/test/programtest"
	"github.com/planledger/planledger/test/synthetic"
)

func signerOf(u *programtest.User) string {
	return programtest.Decode[ledger.TreeHead](u.OK("audit", "signer")).Signer
}

func TestAnAuditorChecksEvidenceWithNoLedger(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	fillHome(t, u.Home, 20)
	signer := u.Write("signer.txt", u.OK("audit", "signer").Stdout)
	march := u.Write("march.txt", u.OK("audit", "checkpoint").Stdout)
	onScreen := strings.TrimSpace(u.OK("audit", "checkpoint", "--text").Stdout)
	u.OK("pause")
	april := u.Write("april.txt", u.OK("audit", "checkpoint", "--extends", march).Stdout)
	indented := u.Write("indented.txt", u.Person("audit", "checkpoint", "--extends", march).Wait().OK().Stdout)
	filter := []string{"audit", "export", "--project", "eng", "--site", synthetic.Site, "--state", "applied"}
	filtered := u.OK(filter...).Stdout
	u.OK(append(filter, "--proof", "--extends", march, "--output", "evidence.jsonl")...)
	none := u.Write("none.jsonl", u.OK("audit", "export", "--project", "OPS", "--proof").Stdout)
	whole := u.Write("whole.jsonl", u.OK("audit", "export").Stdout)
	u.OK("audit", "verify", "--signer", signer, "--checkpoint", onScreen)
	u.Run("audit", "export", "--proof", "--format", "csv").Fails(ledger.InputInvalid)
	u.Run("audit", "export", "--extends", march).Fails(ledger.InputInvalid)
	stranger, err := merkle.NewKey()
	noError(t, err)
	u.Run("audit", "verify", "--signer", stranger.Public).Fails(ledger.LedgerDamaged)

	u.UseHome(filepath.Join(u.Root, "auditor"))
	says := func(args ...string) (v commands.Verified, proves, not string) {
		v = programtest.Decode[commands.Verified](u.OK(append([]string{"audit", "verify"}, args...)...))
		return v, strings.Join(v.Proves, "\n"), strings.Join(v.DoesNotProve, "\n")
	}
	v, _, not := says("evidence.jsonl")
	if !v.Evidence || v.Events == 0 || int(v.Events) != strings.Count(filtered, "\n") ||
		!strings.Contains(not, "left out") || !strings.Contains(not, "Whose history") {
		t.Errorf("%+v", v)
	}
	for _, file := range []string{"evidence.jsonl", april, indented} {
		v, proves, not := says(file, "--signer", signer, "--checkpoint", march)
		if !strings.Contains(proves, "extends the checkpoint at event 60") || !strings.Contains(not, "left out") || strings.Contains(not, "Whose") {
			t.Errorf("%+v", v)
		}
		u.Run("audit", "verify", file, "--signer", stranger.Public).Fails(ledger.LedgerDamaged)
	}
	if v, _, _ := says(none); v.Events != 0 {
		t.Errorf("%+v", v)
	}
	if _, proves, _ := says(whole, "--signer", signer, "--checkpoint", march); !strings.Contains(proves, "up to event 60") {
		t.Error(proves)
	}
	u.Run("audit", "verify", whole, "--signer", signer).Fails(ledger.InputInvalid)
	u.Run("audit", "verify", whole, "--signer", stranger.Public, "--checkpoint", march).Fails(ledger.LedgerDamaged)
	u.Run("audit", "verify", "evidence.jsonl", "--signer", "").Fails(ledger.InputInvalid)
	if e := u.Stdin(filtered).Run("audit", "verify", "-").Fails(ledger.InputInvalid); !strings.Contains(e.Hint, "--proof") {
		t.Error(e)
	}
	if _, err := os.Stat(u.Home); err == nil {
		t.Error("verifying a file made a home")
	}
	for _, part := range []string{"evidence.jsonl", u.Write("filtered.jsonl", filtered)} {
		u.Run("restore", part).Fails(ledger.InputInvalid)
	}
}

func TestARestoreRecordsANewKey(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	fillHome(t, u.Home, 2)
	old, kept := signerOf(u), u.Write("kept.txt", u.OK("audit", "checkpoint").Stdout)
	u.OK("stop")
	var key merkle.Key
	data, err := os.ReadFile(solo.Home(u.Home).KeyFile())
	noError(t, err)
	noError(t, ledger.Unmarshal(data, &key))
	if signerOf(u) != old || strings.Contains(u.OK("audit", "export", "--proof").Stdout, key.Private) {
		t.Fatal("a restart changed the key, or evidence holds its private half")
	}
	u.OK("backup", "monday.backup")
	u.OK("pause")
	lost := u.Write("lost.txt", u.OK("audit", "checkpoint").Stdout)

	u.UseHome(filepath.Join(u.Root, "restored"))
	done := programtest.Decode[audit.Restored](u.OK("restore", "monday.backup"))
	if done.Signer == old || done.Signer != signerOf(u) ||
		!strings.Contains(u.OK("audit", "log", "--type", "ledger-restored").Stdout, done.Signer) {
		t.Errorf("the old key is %s, and the restore gave %+v", old, done)
	}
	u.Stdin(u.OK("audit", "checkpoint", "--extends", kept).Stdout).OK("audit", "verify", "-", "--checkpoint", kept, "--signer", done.Signer)
	u.Run("audit", "checkpoint", "--extends", lost).Fails(ledger.LedgerDamaged)
}

// The key is made while a node is down, and outlives the node that made it.
func TestEveryNodeOfATeamSignsWithOneKey(t *testing.T) {
	t.Parallel()
	ctx, nodes := t.Context(), programtest.NewTeam(t, 3)
	u := programtest.New(t).As(nodes.Credentials("ada", ledger.AuditorRole))
	leader, err := nodes.Leader(ctx)
	noError(t, err)
	absent := nodes.Others(leader)[0]
	absent.Stop()
	signer, kept := signerOf(u), u.Write("kept.txt", u.OK("audit", "checkpoint").Stdout)
	noError(t, absent.Wipe())
	noError(t, absent.Start())
	programtest.Eventually(t, "the replaced node has the key", func() bool {
		streams, _ := filepath.Glob(filepath.Join(solo.Home(absent.Folder).Store(), "jetstream", "*", "streams", "*", "meta.inf"))
		return slices.ContainsFunc(streams, func(path string) bool {
			settings, _ := os.ReadFile(path) // It may be half written.
			return strings.Contains(string(settings), signer)
		})
	})
	noError(t, nodes.AwaitHealthy(ctx))
	leader, err = nodes.Leader(ctx)
	noError(t, err)
	leader.Stop()
	u.As(nodes.Admin).OK("pause")
	evidence := u.OK("audit", "export", "--proof", "--type", "member-added", "--extends", kept).Stdout
	u.Stdin(evidence).OK("audit", "verify", "-", "--signer", signer, "--checkpoint", kept)
	if strings.Contains(nodes.Logs(), "PRIVATE+KEY") {
		t.Error("a node logged the private key")
	}
}

func TestEvidenceAndCheckpointsOutliveAnErasure(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	fillHome(t, u.Home, 30)
	signer, kept := signerOf(u), u.Write("kept.txt", u.OK("audit", "checkpoint").Stdout)
	bare := programtest.Decode[commands.Checkpoint](u.OK("audit", "checkpoint")).Checkpoint
	u.Person("audit", "erase", "--contains", "passed", "--reason", "Privacy", "--yes").Wait().OK()

	evidence := u.OK("audit", "export", "--proof", "--project", "ENG", "--extends", kept).Stdout
	if strings.Contains(evidence, "passed") || !strings.Contains(evidence, `"ledger-erased"`) {
		t.Fatalf("the evidence has the text, or lacks the erasure: %.2000s", evidence)
	}
	v := programtest.Decode[commands.Verified](u.Stdin(evidence).OK("audit", "verify", "-", "--signer", signer, "--checkpoint", kept))
	if v.Events != 91 || !slices.Contains(v.DoesNotProve, "What the erased events said.") {
		t.Errorf("%+v", v)
	}
	for checkpoint, doubts := range map[string]int{kept: 0, bare: 1} {
		if v := programtest.Decode[commands.Verified](u.OK("audit", "verify", "--checkpoint", checkpoint)); len(v.DoesNotProve) != doubts {
			t.Errorf("through %s: %+v", checkpoint, v)
		}
	}
}
