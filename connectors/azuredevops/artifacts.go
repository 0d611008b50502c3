package azuredevops

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/azuredevops/internal/rest"
	"github.com/planledger/planledger/connectors/internal/artifact"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// Artifact is a folder that a run published.
type Artifact struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Bytes is the size of its files, where the server gives it.
	Bytes        int64 `json:"bytes,omitempty"`
	Downloadable bool  `json:"downloadable"`
}

func artifactOf(a rest.Artifact) Artifact {
	size, _ := strconv.ParseInt(string(a.Resource.Properties.Size), 10, 64)
	kind := a.Resource.Type
	return Artifact{Name: a.Name, Type: kind, Bytes: size, Downloadable: kind == rest.ContainerArtifact || kind == rest.PipelineArtifact}
}

// Artifacts are all that a run published.
type Artifacts struct {
	Run       Run        `json:"run"`
	Artifacts []Artifact `json:"artifacts"`
	Details   Details    `json:"details"`
}

// Artifacts lists a run's artifacts.
func (s *Service) Artifacts(ctx context.Context, r BuildRequest) (*Artifacts, error) {
	h, b, err := s.readBuild(ctx, r)
	if err != nil {
		return nil, err
	}
	published, err := h.Artifacts(ctx, h.id)
	if err != nil {
		return nil, err
	}
	list := &Artifacts{Run: runOf(h.Project, b), Artifacts: make([]Artifact, len(published)), Details: h.details()}
	for i, a := range published {
		list.Artifacts[i] = artifactOf(a)
	}
	return secret.MaskAll(s.scanner, list), nil
}

// DownloadRequest asks to save an artifact, or without Confirm, what that would do.
type DownloadRequest struct {
	BuildRequest
	ArtifactName string `json:"artifactName" help:"the artifact's NAME"`
	Output       string `json:"output" doc:"A folder below the working directory." help:"the DIR to save in, below the working directory"`
	Extract      bool   `json:"extract,omitempty" doc:"Save the files, not the zip." help:"save the files, and not the zip"`
	Overwrite    bool   `json:"overwrite,omitempty" help:"replace files of the same name"`
	Confirm      bool   `json:"confirm,omitempty" doc:"Without it, nothing is written." help:"save the files; without this, only list them"`
}

// Destination is where the artifact would be saved.
func (r DownloadRequest) Destination() connectors.Destination {
	path := filepath.Join(r.Output, strings.TrimSpace(r.ArtifactName))
	return connectors.Destination{Path: path, Folder: r.Extract, Confirmed: r.Confirm}
}

// The states of a download.
const (
	Previewed  = "preview"
	Downloaded = "downloaded"
)

// Download is an artifact that was saved, or would be.
type Download struct {
	Status   string   `json:"status"`
	Site     string   `json:"site"`
	Project  string   `json:"project"`
	BuildID  int      `json:"buildId"`
	Artifact Artifact `json:"artifact"`
	// Path is below the working directory, and Exists says that something was there before.
	Path    string          `json:"path"`
	Exists  bool            `json:"exists"`
	Extract bool            `json:"extract"`
	Saved   *artifact.Saved `json:"saved,omitempty"`
	Note    string          `json:"note,omitempty"`
	Details Details         `json:"details"`
}

// Record is what the ledger keeps of a download that was saved.
func (d *Download) Record() *ledger.Download {
	return &ledger.Download{
		Site: d.Site, Project: d.Project, BuildID: d.BuildID, Artifact: d.Artifact.Name,
		Path: d.Path, Bytes: d.Saved.Bytes, SHA256: d.Saved.SHA256,
	}
}

// Download saves an artifact, whole or not at all.
func (s *Service) Download(ctx context.Context, r DownloadRequest, w connectors.Workspace) (*Download, error) {
	h, b, err := s.readBuild(ctx, r.BuildRequest)
	if err != nil {
		return nil, err
	}
	found, err := h.artifact(ctx, r.ArtifactName)
	if err != nil {
		return nil, err
	}
	to, err := artifact.Open(artifact.Options{Root: w.Dir, Output: r.Output, Name: found.Name, Extract: r.Extract, Overwrite: r.Overwrite})
	if err != nil {
		return nil, err
	}
	defer to.Close()
	d := &Download{
		Status: Previewed, Site: h.Base(), Project: cmp.Or(b.Project.Name, h.Name), BuildID: h.id,
		Artifact: artifactOf(found), Path: filepath.ToSlash(to.Path), Exists: to.Exists, Extract: r.Extract,
	}
	if r.Confirm {
		d.Status = Downloaded
		if d.Saved, err = h.save(ctx, b, found, to, w); err != nil {
			return nil, secret.MaskAll(s.scanner, ledger.AsError(err))
		}
	} else {
		d.Note = artifact.PreviewNote(to.Exists, r.Overwrite)
	}
	d.Details = h.details()
	return secret.MaskAll(s.scanner, d), nil
}

func (h *runHandle) artifact(ctx context.Context, name string) (rest.Artifact, error) {
	published, err := h.Artifacts(ctx, h.id)
	if err != nil {
		return rest.Artifact{}, err
	}
	found, problem := input.Match("artifactName", name, published, func(a rest.Artifact) []string { return []string{a.Name} })
	if problem != nil {
		return found, ledger.Problems{*problem}.Err("Run `" + h.command("artifacts") + "` to see them.")
	}
	if !artifactOf(found).Downloadable {
		return found, ledger.Errorf(ledger.InputInvalid, "the artifact %q is of type %s, which the server does not hold", found.Name, found.Resource.Type).
			WithHint("The run's page says where it is, such as on a file share.")
	}
	return found, nil
}

// save makes a second, whole try when the first body breaks off.
func (h *runHandle) save(ctx context.Context, b *rest.Build, a rest.Artifact, to *artifact.Destination, w connectors.Workspace) (*artifact.Saved, error) {
	if err := to.Blocked(); err != nil {
		return nil, err
	}
	for range 2 {
		body, err := h.OpenArtifact(ctx, b, a)
		if err != nil {
			return nil, err
		}
		saved, err := to.Save(ctx, &artifact.Meter{In: body, Total: artifactOf(a).Bytes, Report: w.Progress})
		_ = body.Close()
		if err != nil && ctx.Err() != nil && ledger.CodeOf(err) != ledger.WritePartial {
			return nil, ledger.Errorf(ledger.RemoteUnavailable, "the download of %q was interrupted", a.Name).WithHint("Nothing was written.")
		}
		if !errors.Is(err, artifact.ErrIncomplete) {
			return &saved, err
		}
	}
	return nil, ledger.Errorf(ledger.RemoteUnavailable, "the download of %q broke off or was not a zip, twice", a.Name).
		WithHint("Nothing was written. Try again later.")
}
