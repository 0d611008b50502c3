package acceptance_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/test/cluster"
	"github.com/planledger/planledger/test/programtest"
)

const everyRole = "planner approver applier auditor admin gateway"

// TestEveryRoleAgainstEveryCommand asks the host itself, since a member need not use our program.
func TestEveryRoleAgainstEveryCommand(t *testing.T) {
	t.Parallel()
	allowed := map[string]string{
		"Create": "planner", "CloseSet": "planner",
		"Approve": "approver", "Reject": "approver",
		"Cancel": "planner approver applier admin", "Queue": "planner approver applier admin",
		"Claim": "applier", "Refuse": "applier", "Outcome": "applier", "Look": "applier",
		"Resolve": "approver admin", "Resume": "approver admin",
		"Pause": everyRole, "Download": everyRole,
		"SetPolicy": "admin", "Restored": "admin", "AddMember": "admin", "RevokeMember": "admin",
		"ChangeMember": "admin", "Erase": "admin",
		"Seal": "", "SignIn": "",
	}
	ctx, nodes := t.Context(), programtest.NewTeam(t, 1)
	for _, role := range ledger.Roles() {
		c, err := cluster.Connect(nodes.Credentials("the-"+string(role), role), true)
		noError(t, err)
		defer c.Close()
		judge := func(what, roles string, err error) {
			if may := slices.Contains(strings.Fields(roles), string(role)); may == (ledger.CodeOf(err) == ledger.Forbidden) {
				t.Errorf("%s is for [%s], and gave the %s: %v", what, roles, role, err)
			}
		}
		for field := range reflect.TypeFor[ledger.Command]().Fields() {
			if field.Type.Kind() != reflect.Pointer {
				continue
			}
			roles, listed := allowed[field.Name]
			if !listed {
				t.Errorf("the table lacks %s", field.Name)
			}
			var cmd ledger.Command
			reflect.ValueOf(&cmd).Elem().FieldByIndex(field.Index).Set(reflect.New(field.Type.Elem()))
			_, err := c.Do(ctx, cmd)
			judge(field.Name, roles, err)
		}
		_, _, err = c.Take(ctx, client.Take{Site: "https://example.com"})
		judge("Take", "applier", err)
		_, err = c.Read(ctx, 1, 1)
		judge("Read", "auditor admin", err)
		judge("Import", "admin", c.Import(ctx, client.Import{}))
		if err := c.Stop(ctx); ledger.CodeOf(err) != ledger.InputInvalid {
			t.Errorf("the %s's request to stop the node gave: %v", role, err)
		}
	}
}

func TestEveryRoleOnTheCommandLine(t *testing.T) {
	t.Parallel()
	nodes, u := programtest.NewTeam(t, 1), programtest.New(t)
	u.Jira(jirasim.Options{})
	policy := "rules: [{project: OPS, effect: approve}]\n"
	u.As(nodes.Admin).SetPolicy(policy)
	u.As(nodes.Credentials("bot", ledger.ApplierRole)).Start("applier")
	owner := u.As(nodes.Credentials("owner", ledger.PlannerRole))
	count := 0
	unique := func() string { count++; return fmt.Sprint("n", count) }
	theirs := func(command, key string) func() []string {
		return func() []string { return []string{command, owner.Plan("comment.add", key, "text="+unique())} }
	}
	fixed := func(args ...string) func() []string { return func() []string { return args } }
	known := owner.Plan("comment.add", "ENG-1", "text=Known")

	for _, role := range ledger.Roles() {
		member := u.As(nodes.Credentials("the-"+string(role), role))
		for _, row := range []struct {
			roles  string
			person bool
			args   func() []string
		}{
			{"planner", false, func() []string { return programtest.PlanArgs("comment.add", "ENG-2", "text="+unique()) }},
			{"approver applier admin", false, theirs("apply", "ENG-3")},
			{"approver applier admin", false, theirs("cancel", "ENG-4")},
			{"approver", true, theirs("reject", "OPS-1")},
			{"applier", false, fixed("applier", "--drain")},
			{everyRole, false, fixed("show", known)},
			{everyRole, false, fixed("list")},
			{everyRole, false, fixed("audit", "log")},
			{everyRole, false, fixed("team", "list")},
			{everyRole, false, func() []string { return []string{"backup", unique()} }},
			{"auditor admin", false, fixed("audit", "verify")},
			{"admin", true, fixed("policy", "set", u.Write("same.yaml", policy))},
			{"admin", false, func() []string { return []string{"team", "add", unique(), "--role", "admin", "--output", unique()} }},
			{"approver admin", true, fixed("resume")},
		} {
			start := member.Start
			if row.person {
				start = member.Person
			}
			out := start(row.args()...).Wait()
			if may := slices.Contains(strings.Fields(row.roles), string(role)); may != (out.Exit == 0) || !may && !strings.Contains(out.Stdout, string(ledger.Forbidden)) {
				t.Errorf("it is for [%s], and the %s got exit %d from %s", row.roles, role, out.Exit, out)
			}
		}
	}
}

func TestAPlannerCanNeitherApproveNorForgeTheirWayToAWrite(t *testing.T) {
	t.Parallel()
	ctx, nodes, u := t.Context(), programtest.NewTeam(t, 1), programtest.New(t)
	sim := u.Jira(jirasim.Options{})
	u.As(nodes.Admin).SetPolicy("rules: [{project: OPS, effect: approve}]\n")
	u.As(nodes.Credentials("bot", ledger.ApplierRole)).Start("applier")
	file := nodes.Credentials("ada", ledger.PlannerRole, ledger.ApproverRole)
	ada := u.As(file).With("JIRA_API_TOKEN=" + jirasim.ReadOnlyToken)
	c, err := cluster.Connect(file, true)
	noError(t, err)
	defer c.Close()

	id := ada.Run(programtest.PlanArgs("comment.add", "OPS-1", "text=Mine")...).Result().PlanID
	brief, err := c.Brief(ctx, id)
	noError(t, err)
	approval := ledger.Command{Approve: &ledger.Review{PlanID: id, Digest: brief.Record.Digest}}
	if _, err := c.Do(ctx, approval); ledger.CodeOf(err) != ledger.Forbidden {
		t.Fatalf("approving her own plan gave: %v", err)
	}
	ada.Run("apply", string(id)).Fails(ledger.ApprovalRequired)

	// The same write, with facts that policy lets through.
	harmless, err := c.Brief(ctx, ledger.ID(ada.Plan("comment.add", "ENG-1", "text=Mine")))
	noError(t, err)
	forged := *brief.Plan
	forged.Facts = harmless.Plan.Facts
	record, err := c.Do(ctx, ledger.Command{Create: &ledger.Create{
		PlanID: ledger.NewID(brief.Time), Plan: &forged, Since: brief.Position, Terms: ledger.Terms{AllowDuplicate: true},
	}})
	noError(t, err)
	ada.Run("apply", string(record.ID)).Fails(ledger.PlanTampered)
	if len(sim.Writes()) != 0 {
		t.Fatalf("Jira has writes: %v", sim.Writes())
	}

	bob, err := cluster.Connect(nodes.Credentials("bob", ledger.ApproverRole), true)
	noError(t, err)
	defer bob.Close()
	_, err = bob.Do(ctx, approval)
	noError(t, err)
	if done := ada.OK("apply", string(id)).Result(); done.Status != ledger.Applied || len(sim.Writes()) != 1 {
		t.Fatalf("the approved plan is %s, with %d writes", done.Status, len(sim.Writes()))
	}
}
