package azuredevops

import (
	"fmt"
	"slices"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/internal/artifact"
)

type (
	command = connectors.Command[*Service]
	usage   = connectors.Usage
)

// commands declares each command with its tool, in the order of the help. A request's fields give the flags.
func commands() []command {
	return slices.Concat(runCommands(), logCommands(), artifactCommands(), listCommands(), writeCommands(), []command{
		connectors.Read(usage{
			Name: "doctor", Summary: "check the organization, the project and the token's scopes",
			Doc: "It writes nothing, so it cannot prove that the token may start a run. " +
				"Given a run, it checks that run's project, and reads the run.",
			Tool: "azure_devops_doctor", ToolDoc: "Check the organization, the project and the token.",
		}, (*Service).Doctor, writeHealth),
	})
}

func runCommands() []command {
	return []command{
		connectors.Read(usage{
			Name: "diagnose", Summary: "say why a run failed, with the lines that show it",
			Doc: "With no selector it finds the failures of the latest attempt, groups those that are alike, and adds " +
				"the failed tests. It says what it left out, and how to get it. " +
				"The exit status is 0 whenever the run could be read.",
			Examples: []string{
				`planledger ado diagnose "https://dev.azure.com/acme/Shop/_build/results?buildId=103"`,
				`planledger ado diagnose --build-id 103 --job-name macOS`,
			},
			Defaults: map[string]int{"max-bytes": DefaultDiagnosisBytes},
			Tool:     "azure_devops_diagnose_failure",
			ToolDoc:  "Find why a run failed: causes, log lines and tests. Start here." + connectors.Untrusted,
		}, (*Service).Diagnose, writeDiagnosis),
		connectors.Read(usage{
			Name: "status", Summary: "show a run's stages, what failed, and what it is waiting for",
			Doc: "With `--wait` it exits 0 if the run, or the selected part, succeeded at least partly, 1 if it did not, " +
				"and 5 if the time ran out first.",
			Examples: []string{"planledger ado status 103 --wait --timeout 30m"},
			Omit:     []string{"log-id"},
			Tool:     "azure_devops_get_status", ToolDoc: "Get how a run stands, and what failed.",
		}, (*Service).Wait, writeRunStatus),
		connectors.Read(usage{
			Tool: "azure_devops_get_run_status", ToolDoc: "The same as get_status; prefer that.",
			ToolLists: runArguments(),
		}, (*Service).Status, nil),
		connectors.Read(usage{
			Name: "timeline", Summary: "list a run's stages, jobs, tasks and checks",
			Doc:  "With `--json` each record has the id that a selector takes.",
			Omit: []string{"log-id"}, Defaults: map[string]int{"limit": DefaultRecords},
			Tool: "azure_devops_get_timeline", ToolDoc: "List a run's stages, jobs and tasks.",
		}, (*Service).Timeline, writeTimeline),
	}
}

func logCommands() []command {
	return []command{
		connectors.Read(usage{
			Name: "logs", Summary: "show the last lines or a range of one log, or search the logs",
			Doc: "The log is the selected task's, else the selected job's, else `--log-id`. With no selector at all it is " +
				"the first that is listed. A stage has none. Timestamps and colour codes are stripped, except with `--raw`.\n\n" +
				"`--grep` searches the selected task's log, or else those of all tasks in the job, the stage or the run.",
			Examples: []string{`planledger ado logs --build-id 103 --job-name Linux --task-name "Run tests" --tail 50`, `planledger ado logs 103 --grep "timed? ?out"`},
			Tool:     "azure_devops_get_logs",
			ToolDoc:  "Read the selected task's or job's log; else the run's first." + connectors.Untrusted,
		}, (*Service).Log, writeRunLog),
		connectors.Read(usage{
			Name: "logs list", Summary: "list a run's logs, each with the task or job that wrote it",
			Omit: []string{"log-id"}, Defaults: map[string]int{"limit": DefaultRecords},
			Tool: "azure_devops_list_logs", ToolDoc: "List a run's logs.",
		}, (*Service).LogList, writeLogList),
		connectors.Read(usage{
			Name: "logs get", Summary: "the same as ado logs",
			Examples: []string{"planledger ado logs get --build-id 103 --log-id 5 --start-line 100 --end-line 160"},
			Tool:     "azure_devops_get_log", ToolDoc: "The same as get_logs; prefer that." + connectors.Untrusted,
			ToolLists: runArguments(),
		}, (*Service).Log, writeRunLog),
	}
}

func artifactCommands() []command {
	return []command{
		connectors.Read(usage{
			Name: "artifacts", Summary: "list what a run published", Tool: connectors.NoTool,
		}, (*Service).Artifacts, writeArtifacts),
		connectors.Read(usage{
			Name: "artifacts list", Summary: "the same as ado artifacts",
			Tool: "azure_devops_list_artifacts", ToolDoc: "List a run's artifacts.",
		}, (*Service).Artifacts, writeArtifacts),
		connectors.Download(usage{
			Name: "artifacts download", Summary: "save an artifact below the working directory",
			Doc: fmt.Sprintf("Without `--confirm` it only says what it would write. It saves `DIR/NAME.zip`, or with "+
				"`--extract` the folder `DIR/NAME`, whole or not at all, and the ledger records it.\n\n"+
				"An archive is not extracted if it holds a link, a name that leads out of the folder, or over %d entries. "+
				"Nor is one that expands to over %s, or to over both %s and %d times its own size.",
				artifact.MaxFiles, byteSize(artifact.MaxBytes), byteSize(artifact.FreeBytes), artifact.MaxGrowth),
			Examples: []string{
				"planledger ado artifacts download --build-id 101 --artifact-name drop --output out --extract --confirm",
			},
			Tool: "azure_devops_download_artifact", ToolDoc: "Save an artifact below the workspace's folder.",
		}, (*Service).Download, writeDownload),
	}
}

func listCommands() []command {
	return []command{
		connectors.Read(usage{
			Name: "pipelines list", Summary: "list a project's pipelines", Defaults: map[string]int{"limit": DefaultPipelines},
			Tool: "azure_devops_list_pipelines", ToolDoc: "List pipelines.",
		}, (*Service).Pipelines, writePipelines),
		connectors.Read(usage{
			Name: "builds list", Summary: "list runs, newest first, by pipeline, branch or result",
			Examples: []string{"planledger ado builds list --pipeline shop-ci --result failed --limit 5"},
			Defaults: map[string]int{"limit": DefaultRuns},
			Tool:     "azure_devops_list_builds",
			ToolDoc:  "List runs, newest first, of any pipeline or of one. Prefer to list_runs.",
		}, (*Service).Builds, writeBuilds),
		connectors.Read(usage{
			Name: "runs list", Summary: "list one pipeline's runs, through the Pipelines API",
			Defaults: map[string]int{"limit": DefaultRuns}, Requires: []string{"kind"},
			Tool: "azure_devops_list_runs", ToolDoc: "List one pipeline's runs. Prefer list_builds, which filters.",
		}, (*Service).Runs, writeRuns),
		connectors.Read(usage{
			Name: "build get", Summary: "show a run, without its timeline", Tool: connectors.NoTool,
		}, (*Service).Build, writeBuild),
	}
}

func writeCommands() []command {
	const (
		asks = "A person at a terminal is shown the plan and asked. Anyone else gets exit 4 and the plan's id, " +
			"and nothing is sent until a person approves it."
		waits = " APPROVAL_REQUIRED means planned: once a person approves, call ledger_apply."
	)
	return []command{
		connectors.Read(usage{
			Name: "run preview", Summary: "show the YAML that a run would have, and start nothing",
			Examples: []string{"planledger ado run preview --pipeline shop-deploy --branch release/3.1 --parameter env=prod"},
			Tool:     "azure_devops_preview_run", ToolDoc: "Get the YAML that a run would have. Starts nothing.",
			Requires: []string{"kind"},
		}, (*Service).Preview, writeRunPreview),
		connectors.Plan(usage{
			Name: "run queue", Summary: "plan a run, and start it once a person approves",
			Doc: asks + "\n\nThe plan pins the commit, the pipeline's revision and the expanded YAML. " +
				"Its parameters and variables are kept in the ledger.",
			Examples: []string{"planledger ado run queue --pipeline shop-deploy --branch release/3.1 --parameter env=prod"},
			Tool:     "azure_devops_queue_run", ToolDoc: "Plan a pipeline run." + waits, Requires: []string{"kind"},
		}, (*Service).queueIntent),
		connectors.Plan(usage{
			Name: "cancel", Summary: "plan to stop a run, and stop it once a person approves", Doc: asks,
			Tool: "azure_devops_cancel_run", ToolDoc: "Plan to stop a run." + waits,
		}, (*Service).cancelIntent),
		connectors.Plan(usage{
			Name: "rerun", Summary: "plan to run failed jobs again, and do so once a person approves", Doc: asks,
			Tool: "azure_devops_rerun", ToolDoc: "Plan to rerun failed jobs." + waits,
		}, (*Service).rerunIntent),
	}
}

func runArguments() []string { return []string{"kind", "buildId", "runId", "pipelineId", "url"} }
