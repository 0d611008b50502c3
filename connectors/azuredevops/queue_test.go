package azuredevops_test

import (
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/azuredevops/simulator"
	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/ledger"
)

func deployStage(identifier, name, environment string) simulator.Stage {
	job := simulator.Job{Name: "Ship", Environment: environment, Tasks: []simulator.Task{{Name: "Apply"}}}
	return simulator.Stage{Identifier: identifier, Name: name, Jobs: []simulator.Job{job}}
}

func addProduction(p *simulator.Pipeline) {
	p.Stages = append(p.Stages, deployStage("DeployProd", "", "production"))
}

func (d desk) state(id ledger.ID) ledger.State {
	return must(d.host.Brief(d.t.Context(), id)).Record.State
}

// retryAfterConflict wants a new plan, which waits for an approval of its own.
func (d desk) retryAfterConflict(id ledger.ID) *ledger.Plan {
	d.t.Helper()
	again := must(d.planner.Retry(d.t.Context(), id, ledger.Terms{}))
	if again.Record.State != ledger.AwaitingApproval || len(d.Writes()) > int(d.pressed.Load()) {
		d.t.Errorf("the retry is %s, after the writes %v", again.Record.State, d.Writes())
	}
	return again.Plan
}

func TestAfterAPushTheSameCommandPlansTheNewCommit(t *testing.T) {
	d := openDesk(t, simulator.Options{})
	old := must(d.plan(queue(release)))
	fix := d.Push("release/3.1")
	made := must(d.plan(queue(release)))
	if must(d.apply(made)); made.Record.ID == old.Record.ID || d.Run(d.Writes()[0].Build).Commit != fix {
		t.Fatalf("ran %+v", d.Run(d.Writes()[0].Build))
	}
	d.Push("release/3.1")
	if must(d.write(queue(release))); len(d.Writes()) != 2 {
		t.Errorf("got %v", d.Writes())
	}
}

func TestAfterAPushTheSameSetPlansTheNewCommit(t *testing.T) {
	d := openDesk(t, simulator.Options{})
	planSet := func() *ledger.Record {
		steps := []ledger.Step{{Intent: queue(release)}, {Intent: queue(`{"pipeline":"nightly"}`)}}
		return must(d.planner.PlanSet(t.Context(), steps, ledger.Terms{})).Record
	}
	old := planSet()
	if planSet().ID != old.ID {
		t.Error("the same set did not come back")
	}
	fix := d.Push("release/3.1")
	wantParts(t, text(must(d.host.Brief(t.Context(), planSet().Set.Steps[0])).Plan.Request), fix)
}

func TestAWaitingPlanWhoseYAMLHasChangedMakesWay(t *testing.T) {
	d := openDesk(t, simulator.Options{})
	old := must(d.plan(queue(release)))
	d.EditTemplate(simulator.SampleDeploy, addProduction)
	made := must(d.plan(queue(release)))
	if wantParts(t, text(made.Plan), "DeployProd"); d.state(old.Record.ID) != ledger.Cancelled {
		t.Errorf("the old plan is %s", d.state(old.Record.ID))
	}
}

func TestAnOutlineOfYAMLInEachOfItsForms(t *testing.T) {
	d := openDesk(t, simulator.Options{})
	previewOf := func(yaml string) string {
		d.Faults.Once(fault.Match{Path: "/preview"}, fault.Fault{Kind: fault.Impersonate, Body: `{"finalYaml":` + text(yaml) + `}`})
		return text(must(d.plan(queue(`{"pipeline":10}`))).Plan.Preview)
	}
	wantParts(t, previewOf(strings.ReplaceAll(`parameters:
- {name: regions, type: object, default: [north, south]}
- {name: dryRun, type: boolean, default: false}
- {name: login, type: object, default: {user: ci, password: Zq8vLw2Rt5Xn}}
stages:
- stage: Ship
  jobs:
  - {deployment: A, environment: lab}
  - {deployment: B, environment: {name: prod, resourceType: VirtualMachine}}
`, "\n", "\r\n")), `regions":"[north, south]"`, `dryRun":"false"`, `login":"***"`, "Ship [deploys to lab and prod]")
	wantParts(t, previewOf("stages: ["), "No stages could be read")
}

func TestAnUncertainRunRefusesItsRepeatHoweverThatIsTyped(t *testing.T) {
	d := openDesk(t, simulator.Options{})
	head := d.Push("main")
	d.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.DropRequest})
	wantError(t, errorOf(d.write(queue(`{"pipeline":"deploy"}`))), ledger.WriteUncertain)
	for _, input := range []string{
		`{"pipeline":20}`, `{"pipeline":"release/SHOP-deploy"}`, `{"pipeline":20,"project":"shop","branch":"main"}`,
		`{"pipeline":"` + d.URL + `/` + simulator.ProjectID + `/_build?definitionId=20"}`, `{"pipeline":20,"commit":"` + head + `"}`,
		`{"pipeline":20,"parameters":{"env":"staging"}}`, `{"pipeline":20,"variables":{"REGION":"westeurope"}}`,
	} {
		wantError(t, errorOf(d.plan(queue(input))), ledger.Duplicate, "uncertain")
	}
	d.EditPipeline(simulator.SampleDeploy, addProduction)
	wantError(t, errorOf(d.plan(queue(`{"pipeline":"deploy"}`))), ledger.Duplicate, "uncertain")
	must(d.plan(queue(`{"pipeline":20,"parameters":{"env":"prod"}}`)))
}

func TestAPlanShowsTheStagesAndTheDefaults(t *testing.T) {
	d := openDesk(t, simulator.Options{})
	d.EditTemplate(simulator.SampleDeploy, addProduction)
	wantParts(t, text(must(d.plan(queue(`{"pipeline":20}`))).Plan.Preview.After),
		`"stages":["Package","Deploy the shop (Deploy)","DeployProd [deploys to production]"]`, `"defaultParameters.env":"staging"`)
	if after := text(must(d.plan(queue(release))).Plan.Preview.After); strings.Contains(after, "defaultParameters") {
		t.Errorf("a given parameter is shown as a default: %s", after)
	}
	lone := d.AddPipeline(simulator.Pipeline{Name: "lone", Stages: []simulator.Stage{deployStage("__default", "", "lab")}})
	wantParts(t, text(must(d.plan(queue(`{"pipeline":`+text(lone)+`}`))).Plan.Preview.After), `"stages":["job Ship [deploys to lab]"]`)
}

func TestYAMLThatChangesAfterTheApprovalIsAConflict(t *testing.T) {
	for says, edit := range map[string]func(*simulator.Pipeline){
		"stage DeployProd":      addProduction,
		"defaultParameters.env": func(p *simulator.Pipeline) { p.Parameters[0].Default = "prod" },
		"yaml has other text":   func(p *simulator.Pipeline) { p.Stages[0].Jobs = oneTask(simulator.Task{Name: "Drop tables"})[0].Jobs },
		"no longer expands":     func(p *simulator.Pipeline) { p.YAMLError = "no such template" },
	} {
		t.Run(says, func(t *testing.T) {
			d := openDesk(t, simulator.Options{})
			made := must(d.plan(queue(`{"pipeline":20}`)))
			d.EditTemplate(simulator.SampleDeploy, edit)
			if wantError(t, errorOf(d.apply(made)), ledger.Conflict, says); len(d.Writes()) > 0 {
				t.Errorf("got %v", d.Writes())
			}
			if says != "no longer expands" && text(d.retryAfterConflict(made.Record.ID).Preview) == text(made.Plan.Preview) {
				t.Error("the retry shows the old YAML")
			}
		})
	}
}

func TestYAMLThatChangesBetweenTheCheckAndTheWriteIsReported(t *testing.T) {
	d := openDesk(t, simulator.Options{})
	d.before(fault.Writes(), func() { d.EditTemplate(simulator.SampleDeploy, addProduction) })
	record, _ := d.write(queue(release))
	wantParts(t, text(record.Receipt.Overtaken), "stage DeployProd")
}

func TestSecretsOfThePipelineStayOutOfTheLedger(t *testing.T) {
	d := openDesk(t, simulator.Options{})
	const secret = "Zq8vLw2Rt5Xn"
	settings := map[string]string{"dbPassword": secret, "conn": "Server=db;Password=" + secret, "link": "https://h/x?sv=1&sig=" + secret}
	pipeline := simulator.Pipeline{Name: "leaky", Stages: oneTask(simulator.Task{Name: "login " + secret})}
	for name, value := range settings {
		pipeline.Parameters = append(pipeline.Parameters, simulator.Parameter{Name: name, Default: value})
	}
	id := d.AddPipeline(pipeline)
	must(d.write(queue(`{"pipeline":"leaky"}`)))
	stages := []simulator.Stage{failedStage("Build", "Build --password="+secret), deployStage("Ship", "", "")}
	run := d.AddRun(simulator.Run{Pipeline: id, Parameters: settings, Variables: settings, Stages: stages})
	must(d.write(onRun("run.rerun", run, `{}`)))
	must(d.write(onRun("run.cancel", run, `{}`)))

	var stored strings.Builder
	for _, e := range d.host.Events() {
		stored.Write(e.Data)
	}
	if wantParts(t, stored.String(), `"defaultParameters.dbPassword":"***"`, `"variables.conn":"***"`); strings.Contains(stored.String(), secret) {
		t.Errorf("the ledger holds the secret: %s", &stored)
	}
}

func TestAPlanSaysHowItsCommitStandsToTheBranch(t *testing.T) {
	for product, options := range map[string]simulator.Options{"Services": {}, "Server 2019": {Product: simulator.Server2019}} {
		t.Run(product, func(t *testing.T) {
			d := openDesk(t, options)
			warnings := func(commit string) string {
				return text(must(d.plan(queue(`{"pipeline":"nightly","commit":"` + commit + `"}`))).Plan.Preview.Warnings)
			}
			older, newest := d.Push("main"), d.Push("main")
			wantParts(t, warnings(older), "is not the newest of main")
			wantParts(t, warnings(d.Push("feature/coupons")), "is not on main")
			wantParts(t, warnings(strings.Repeat("a", 40)), "is not on main")
			if got := warnings(newest); strings.Contains(got, "Commit") {
				t.Errorf("got %s", got)
			}
			d.Configure(func(o *simulator.Options) { o.ForbidRefs = true })
			wantParts(t, warnings(d.Push("main")), "may not be on main")
		})
	}
}

func TestARunWithAnUnknownMarkerKeepsAPlanUncertain(t *testing.T) {
	d := openDesk(t, simulator.Options{})
	known := must(d.write(queue(`{"pipeline":10}`))).ID
	for marker, want := range map[ledger.ID]ledger.State{known: ledger.Failed, ledger.NewID(d.host.Now()): ledger.Uncertain} {
		d.Push("main")
		d.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.DropRequest})
		lost, _ := d.write(queue(`{"pipeline":10}`))
		run := d.AddRun(simulator.Run{
			Pipeline: simulator.SampleCI, Status: simulator.NotStarted, TriggerInfo: map[string]string{"planledger.planId": string(marker)},
		})
		d.host.Advance(2 * (ledger.DefaultClaim + ledger.DefaultSettle))
		if got := must(d.applier.Reconcile(t.Context(), lost.ID)).State; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if want == ledger.Uncertain && must(d.applier.Resolve(t.Context(), lost.ID, true, text(run), "")).Receipt.Key != text(run) {
			t.Error("a person could not name the run")
		}
	}
}
