package acceptance_test

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/planledger/planledger/commands"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/audit"
	"github.com/planledger/planledger/test/programtest"
)

// fixture is a ledger that a released version wrote, and what it holds.
type fixture struct {
	folder, checkpoint                             string
	events, plans, applied, failed, rejected, sets int
	sealed                                         bool
	policy                                         string
}

// The fixtures are never made again: a version that cannot open one is at fault.
func TestALedgerOfEachFormatOpens(t *testing.T) {
	t.Parallel()
	for _, f := range []fixture{{
		folder: "format-1", checkpoint: "101:a0f647d4e3b3c1b9733bb07c71a3a350764564f76f94df5bfddcaafdc828001e",
		events: 101, plans: 33, applied: 14, failed: 2, rejected: 3, sets: 3, sealed: true, policy: "{}",
	}, {
		// It is the one above with every plan erased, so it passes through the same checkpoint.
		folder: "format-2", checkpoint: "101:a0f647d4e3b3c1b9733bb07c71a3a350764564f76f94df5bfddcaafdc828001e",
		events: 102, plans: 33, applied: 14, failed: 2, rejected: 3, sets: 3, sealed: true, policy: "{}",
	}, {
		folder: "format-1-policy", checkpoint: "3:d99de15150d55bb8286d3e468d70a245f6be60304c0a8ecba9211ffdb0f9c8df", events: 3,
		policy: `{"fields":["Story Points","customfield_10020"],"requireReason":true,"elicitation":true,"watch":"own","claim":"1m30s","settle":"10m",` +
			`"rules":[{"name":"no ops","project":["OPS"],"effect":"deny"},` +
			`{"name":"closing","operation":["status.transition"],"status":["Done","Closed"],"effect":"approve"},` +
			`{"field":["summary"],"actor":["bot-*"],"effect":"allow"},{"name":"bulk","stepsOver":20,"effect":"approve"}],` +
			`"caps":[{"actor":["*"],"writes":200,"per":"1h"},{"writes":1000,"per":"168h"}]}`,
	}} {
		t.Run(f.folder, f.opens)
	}
}

func (f fixture) opens(t *testing.T) {
	export, err := os.ReadFile(filepath.Join("testdata", f.folder, "export.jsonl"))
	noError(t, err)
	home, err := zip.OpenReader(filepath.Join("testdata", f.folder, "home.zip"))
	noError(t, err)
	defer home.Close()
	u := programtest.New(t)
	noError(t, os.CopyFS(u.Home, home))
	for _, what := range [][]string{{u.Write("export.jsonl", string(export))}, {u.Home}, nil} {
		args := append([]string{"audit", "verify", "--checkpoint", f.checkpoint}, what...)
		if v := programtest.Decode[commands.Verified](u.OK(args...)); v.Plans != f.plans {
			t.Errorf("%+v", v)
		}
	}
	if !strings.HasPrefix(u.OK("audit", "export").Stdout, string(export)) {
		t.Error("the store gives other bytes than the export")
	}
	status := programtest.Decode[commands.Status](u.OK("status"))
	if c := status.Counts; c[ledger.Applied] != f.applied || c[ledger.Failed] != f.failed || c[ledger.Rejected] != f.rejected ||
		status.Sets != f.sets || status.Sealed != f.sealed {
		t.Errorf("%+v", status)
	}
	if policy := strings.TrimSpace(u.OK("policy", "show").Stdout); policy != f.policy {
		t.Errorf("the policy is %s", policy)
	}
	for _, p := range u.OK("list").Result().Plans {
		u.OK("show", string(p.PlanID), "--text")
	}
	u.OK("audit", "log", "--text")
	u.UseHome(filepath.Join(u.Root, "new"))
	if done := programtest.Decode[audit.Restored](u.OK("restore", "export.jsonl")); done.Sealed != f.sealed || int(done.Events) != f.events {
		t.Errorf("%+v", done)
	}
}
