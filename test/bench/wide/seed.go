package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	adosim "github.com/planledger/planledger/connectors/azuredevops/simulator"
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/bench/lab"
)

// seed fills the sites and the ledger, and makes the script's files and variables.
func (t *trial) seed(ctx context.Context) error {
	added := t.seedJira()
	epic, sheet := t.seedProject()
	t.seedADO()
	set := func(operation, input string) string {
		list := make([]string, t.size(steps))
		for i := range list {
			list[i] = fmt.Sprintf(`{"operation":%q,"key":%q,"input":%s}`, operation, added[i], input)
		}
		return "[" + strings.Join(list, ",") + "]"
	}
	const sentence = "The pricing call is made once per item. "
	some := added[:t.size(keys)]
	t.variables = []string{
		"$ISSUES", strconv.Itoa(len(added)), "$KEYS", strings.Join(some, " "), "$KEY_LIST", string(ledger.MustJSON(some)),
		"$TEXT", strings.Repeat(sentence, t.size(text)/len(sentence)), "$STEPS", set("field.update", `{"labels":{"add":["triaged"]}}`),
		"$EPIC", epic, "$PERIODS", strconv.Itoa(t.size(periods)),
		"$JIRA", t.jira.URL, "$EMAIL", t.jira.Email, "$ADO", t.ado.URL, "$PROJECT", adosim.DefaultProject,
	}
	policy := ledger.Policy{Rules: []ledger.Rule{{Name: "closing", Status: ledger.Names{"Done"}, Effect: ledger.Approve}}}
	var err error
	for _, home := range []lab.Home{t.home, t.solo} {
		_, failure := home.Fill(ctx, t.size(history))
		err = errors.Join(err, failure)
	}
	for name, content := range map[string]string{
		"comments.json": set("comment.add", `{"text":"Triaged."}`),
		"held.json":     set("status.transition", `{"status":"Done"}`),
		"later.json":    set("field.update", `{"labels":{"add":["later"]}}`),
		"sheet.csv":     sheet,
		"upload.log":    t.logFile(),
		"policy.json":   string(ledger.MustJSON(policy)),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(t.home.WorkDir, name), []byte(content), 0o600))
	}
	return errors.Join(err, t.home.SetPolicy(ctx, policy))
}

func (t *trial) seedJira() (added []string) {
	for range t.size(issues) {
		added = append(added, t.jira.Add(jirasim.Seed{Project: "ENG", Summary: "Checkout fails for some cards", Description: "It began with the last release."}))
	}
	for i := range t.size(comments) {
		t.jira.Comment("ENG-2", fmt.Sprint("Seen again, on order ", i))
	}
	t.jira.Reindex()
	return added
}

// seedProject adds files, past sprints and versions, and an epic whose children are in the active sprint and the next
// version. The sheet edits each child.
func (t *trial) seedProject() (epic, sheet string) {
	epic = t.jira.Add(jirasim.Seed{Project: "ENG", Type: "Epic", Summary: "A new checkout"})
	rows := []string{"Key,Priority"}
	for i := range t.size(members) {
		rows = append(rows, t.jira.Add(jirasim.Seed{
			Project: "ENG", Type: "Task", Summary: fmt.Sprint("Part ", i), Parent: epic, Labels: []string{"batch"},
			Fields: jirasim.Fields{"Sprint": {"12"}, "fixVersions": {"2.4"}},
		})+",Low")
	}
	for i := range t.size(periods) {
		t.jira.AddSprint(1, "closed")
		t.jira.PutVersion("ENG", jirasim.Version{Name: fmt.Sprint("0.", i), Released: true})
	}
	for i := range t.size(edits) {
		t.jira.Edit(epic, "summary", fmt.Sprint("A new checkout, take ", i))
	}
	for i := range t.size(files) {
		t.jira.Attach(epic, fmt.Sprintf("trace-%d.txt", i), 1000)
	}
	t.jira.AttachAs("dana", "ENG-6", "big.log", []byte(t.logFile()))
	t.jira.Reindex()
	return epic, strings.Join(rows, "\n")
}

func (t *trial) logFile() string {
	const line = "12:00:01 INFO the pricing call for one item took 41 ms\n"
	return strings.Repeat(line, t.size(attached)*1000/len(line))
}

// seedADO adds run 200, with the log and the artifact, and run 201, with the tasks.
func (t *trial) seedADO() {
	t.ado.SeedSample()
	stages := func(tasks ...adosim.Task) []adosim.Stage {
		return []adosim.Stage{{Identifier: "build", Name: "Build", Jobs: []adosim.Job{{Name: "Linux", Tasks: tasks}}}}
	}
	log := adosim.NoisyLog("Compile", t.size(logged)*1000/adosim.NoiseLineBytes, "coupon.go:41:18: undefined: discountFor", "##[error]Bash exited with code '1'.")
	t.ado.AddRun(adosim.Run{
		ID: 200, Pipeline: adosim.SampleCI, Stages: stages(adosim.Task{Name: "Compile", Result: adosim.Failed, Log: log}),
		Artifacts: []adosim.Artifact{{Name: "drop", Generated: int64(t.size(artifact)) * 1000}},
	})
	many := make([]adosim.Task, t.size(tasks))
	for i := range many {
		many[i].Name = fmt.Sprint("Task ", i)
	}
	t.ado.AddRun(adosim.Run{ID: 201, Pipeline: adosim.SampleCI, Stages: stages(many...)})
}
