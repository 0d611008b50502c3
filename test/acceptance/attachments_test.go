package acceptance_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/solo"
	"github.com/planledger/planledger/test/cluster"
	"github.com/planledger/planledger/test/programtest"
)

const screenshot = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"

// bugReport is the example in docs/attachments.md.
const bugReport = `
- id: bug
  operation: issue.create
  input: {project: ENG, issueType: Bug, summary: Checkout fails, affectsVersions: ["2.3"], description: The page goes blank.}
- {id: shot, operation: attachment.add, key: "@bug", input: {file: shot.png}}
- {operation: attachment.add, key: "@bug", input: {file: logs/server.log}}
- {operation: description.update, key: "@bug", input: {append: "![](@shot)"}}
`

func TestABugIsFiledWithAScreenshotALogAndAffectsVersions(t *testing.T) {
	t.Parallel()
	for _, deployment := range []simulator.Deployment{simulator.Cloud, simulator.DataCenter} {
		t.Run(deployment.String(), func(t *testing.T) {
			t.Parallel()
			u := programtest.New(t)
			sim := u.Jira(simulator.Options{Deployment: deployment})
			u.Write("shot.png", screenshot)
			u.Write("logs/server.log", "panic: no cart\n")

			id := string(u.OK("plan", u.Write("bug.yaml", bugReport)).Result().PlanID)
			requireWrites(t, sim, 0)
			u.Write("logs/server.log", "changed after planning\n")
			noError(t, os.Remove(filepath.Join(u.Dir, "shot.png")))
			u.OK("apply", id)

			requireWrites(t, sim, 4)
			bug := sim.Issue(sim.Writes()[0].IssueKey)
			shot, log := bug.Attachments[0], bug.Attachments[1]
			if bug.Fields.One("versions") != "2.3" || string(shot.Content) != screenshot || log.Name+string(log.Content) != "server.logpanic: no cart\n" {
				t.Errorf("the bug is %+v", bug)
			}
			shown := map[simulator.Deployment]string{simulator.Cloud: shot.MediaID(), simulator.DataCenter: "!shot.png!"}
			requireText(t, bug.Fields.One("description"), "The page goes blank.", shown[deployment])

			requireText(t, u.Person("jira", "attachments", bug.Key).Wait().OK().Stdout, "shot.png", "server.log")
			u.OK("jira", "download", bug.Key, "server.log", "--confirm")
			if saved, _ := os.ReadFile(filepath.Join(u.Dir, bug.Key, "server.log")); !bytes.Equal(saved, log.Content) {
				t.Errorf("the download holds %q", saved)
			}
			requireText(t, u.Person("audit", "log").Wait().OK().Stdout, "server.log of "+bug.Key)
		})
	}
}

func TestAFileGoesThroughATeamOnceWithItsLeaderAndItsReplyLost(t *testing.T) {
	t.Parallel()
	team := programtest.NewTeam(t, 3)
	u, sim := jiraUser(t)
	planner := u.As(team.Credentials("ann", ledger.PlannerRole))
	applier := programtest.New(t).With(u.Environ()...).As(team.Credentials("bot", ledger.ApplierRole))
	const line = "a line that no node's disk holds in the clear\n"
	content := strings.Repeat(line, 60_000)
	u.Write("server.log", content)
	applier.Run(programtest.PlanArgs("attachment.add", "ENG-1", "file="+filepath.Join(u.Dir, "server.log"))...).Fails(ledger.Forbidden)
	id := planner.Plan("attachment.add", "ENG-1", "file=server.log")
	u.Write("server.log", "changed after planning")

	u.As(team.Credentials("bo", ledger.ApproverRole)).OK("show", id, "--save", "review.log")
	if saved, _ := os.ReadFile(filepath.Join(u.Dir, "review.log")); string(saved) != content {
		t.Errorf("the approver got %d bytes of %d", len(saved), len(content))
	}

	file := ledger.FileOf(ledger.HashOf([]byte(content)), int64(len(content)))
	outsider, err := cluster.Connect(team.Credentials("eve", ledger.AuditorRole), false)
	noError(t, err)
	defer outsider.Close()
	for _, err := range []error{
		outsider.GetFile(t.Context(), file, new(bytes.Buffer)), outsider.DropFile(t.Context(), file),
		outsider.PutFile(t.Context(), file, strings.NewReader(content)),
	} {
		if ledger.CodeOf(err) != ledger.Forbidden {
			t.Errorf("a member without the role got %v", err)
		}
	}

	leader, err := team.Leader(t.Context())
	noError(t, err)
	leader.Stop()
	sim.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.LoseReply})
	applied := applier.OK("apply", id).Result()
	requireWrites(t, sim, 1)
	if got := sim.Issue("ENG-1").Attachments[0].Content; string(got) != content || applied.JudgedBy != ledger.ByState {
		t.Errorf("Jira has %d bytes of %d, and the plan is %s", len(got), len(content), ledger.MustJSON(applied))
	}
	// With a node down, the other two still take files.
	applier.OK("apply", planner.Plan("attachment.add", "ENG-1", "file=server.log"))

	var held int
	noError(t, filepath.WalkDir(leader.Folder, func(path string, entry os.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		if held += len(data); bytes.Contains(data, []byte(line)) {
			t.Errorf("%s holds the file's text", path)
		}
		return err
	}))
	if held < len(content) {
		t.Errorf("the node's folder has %d bytes, so it cannot hold the file", held)
	}
}

func TestAnAgentAttachesOnlyWhatIsBelowItsWorkspace(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	u.UseHome(filepath.Join(u.Dir, "ledger"))
	u.Write("ledger/config.yaml", "{}")
	u.Write("shots/a.png", screenshot)
	u.Write("env.log", "ok\nJIRA="+simulator.Token+"\n")
	u.Write("empty.log", "")
	outside := u.Write("../private.txt", "private")
	noError(t, os.Symlink(outside, filepath.Join(u.Dir, "link.txt")))
	attach := func(input string) string { return `{"operation":"attachment.add","key":"ENG-1","input":` + input + `}` }
	c := startMCP(t, u, mcpOptions{})
	for file, why := range map[string]string{
		outside: "not below the workspace", "../private.txt": "not below the workspace", "~/private.txt": "not below the workspace",
		"link.txt": "escapes", "ledger/config.yaml": "own folder", "shots": "is a folder", "missing": "cannot be read",
		"env.log": "line 2", "empty.log": "is empty", "data:;base64,aGk=": "name: is needed", "data:hi": "not valid",
	} {
		requireText(t, c.fails(ledger.InputInvalid, "jira_write_plan", attach(`{"file":`+string(ledger.MustJSON(file))+`}`)).Message, why)
	}
	stray := newEditor("", nil).start(t, u)
	requireText(t, stray.fails(ledger.InputInvalid, "jira_write_plan", attach(`{"file":"private.txt"}`)).Message, "no project's folder")

	for _, input := range []string{`{"file":"shots/a.png"}`, `{"file":"data:text/plain;base64,aGk=","name":"hi.txt"}`} {
		c.gives(ledger.Applied, "ledger_apply", planIDArgument(c.gives(ledger.Planned, "jira_write_plan", attach(input)).PlanID))
	}
	requireWrites(t, sim, 2)
	requireText(t, c.text("jira_attachments", `{"key":"ENG-1","name":"hi.txt"}`), `"text":"hi"`)
	result, err := c.CallTool(t.Context(), &sdk.CallToolParams{Name: "jira_attachments", Arguments: json.RawMessage(`{"key":"ENG-1","name":"a.png"}`)})
	noError(t, err)
	if image, ok := result.Content[len(result.Content)-1].(*sdk.ImageContent); !ok || image.MIMEType != "image/png" || string(image.Data) != screenshot {
		t.Errorf("the tool gave %s", ledger.MustJSON(result))
	}

	for output, why := range map[string]string{"..": "not below", "ledger": "own folder"} {
		requireText(t, c.fails(ledger.InputInvalid, "jira_download", `{"key":"ENG-1","confirm":true,"output":"`+output+`"}`).Message, why)
	}
	requireText(t, c.text("jira_download", `{"key":"ENG-1","name":"a.png","confirm":true}`), `"path":"ENG-1/a.png"`)
	if saved, err := os.ReadFile(filepath.Join(u.Dir, "ENG-1", "a.png")); string(saved) != screenshot {
		t.Errorf("the workspace has %q, %v", saved, err)
	}
}

func TestABackupOmitsFiles(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	u.Write("server.log", "a line that no backup holds")
	id := u.Plan("attachment.add", "ENG-1", "file=server.log")
	u.OK("backup", "ledger.backup")
	u.OK("apply", id)

	// The restored ledger has neither the file nor the check, so it cannot tell whose upload it sees.
	u.UseHome(filepath.Join(u.Root, "restored"))
	u.Person("restore", "ledger.backup").Wait().OK()
	requireText(t, u.Run("reconcile", id).Stdout, `"uncertain"`, "Nothing shows whether this plan sent them")
	requireWrites(t, sim, 1)
	restored := solo.Connect(solo.Options{Home: u.Home})
	defer restored.Close()
	content := sim.Issue("ENG-1").Attachments[0].Content
	if err := restored.KeepFile(t.Context(), ledger.FileOf(ledger.HashOf(content), int64(len(content)))); ledger.CodeOf(err) != ledger.NotFound {
		t.Errorf("asking for the file gave %v", err)
	}
}
