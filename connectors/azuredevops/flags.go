package azuredevops

import (
	"strings"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// A tool's caller says which kind of reference it gives. On a command line, the kind follows from the flags.

// FromFlags takes the argument as the run's URL, or as its id.
func (r *RunRef) FromFlags() error {
	switch ids := r.BuildID + r.RunID + r.PipelineID; {
	case ids == "" && strings.Contains(r.URL, "/"):
		r.Kind = KindURL
	case ids == "" && r.URL != "":
		*r = RunRef{Kind: KindBuild, BuildID: input.ID(r.URL)}
	case r.URL == "" && r.BuildID != "" && r.RunID+r.PipelineID == "":
		r.Kind = KindBuild
	case r.URL == "" && r.BuildID == "" && r.RunID != "" && r.PipelineID != "":
		r.Kind = KindPipelineRun
	default:
		return ledger.Errorf(ledger.InputInvalid,
			"name the run in one way: its id, its URL, --build-id, or --run-id with --pipeline-id").
			WithHint("Run `planledger ado builds list` to see the ids of runs.")
	}
	return nil
}

// FromFlags takes either of the two flags that name a pipeline.
func (r *PipelineRef) FromFlags() error {
	switch {
	case r.Name != "" && r.PipelineID == "":
		r.Kind = KindName
	case r.Name == "" && r.PipelineID != "":
		r.Kind = KindPipeline
	default:
		return ledger.Errorf(ledger.InputInvalid, "name the pipeline with one of --pipeline and --pipeline-id")
	}
	return nil
}

// FromFlags lets the run be left out.
func (r *DoctorRequest) FromFlags() error {
	if r.Run == (RunRef{}) {
		return nil
	}
	return r.Run.FromFlags()
}

// FromFlags lets the pipeline be left out.
func (r *BuildsRequest) FromFlags() error {
	if r.PipelineRef == (PipelineRef{}) {
		return nil
	}
	return r.PipelineRef.FromFlags()
}
