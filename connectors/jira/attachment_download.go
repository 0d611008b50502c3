package jira

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/internal/artifact"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

func downloadCommand() connectors.Command[*Connector] {
	return connectors.Download(connectors.Usage{
		Name: "download", Summary: "save an issue's attachments, or one of them",
		Doc: "Without `--confirm` it says what it would write. The files go below the working directory, all of them or none, " +
			"and the ledger records each one's path, size and SHA-256.",
		Examples: []string{"planledger jira download ENG-4 --confirm", "planledger jira download ENG-4 server.log --output logs --confirm"},
		ToolDoc:  "Save attachments.", ToolLists: []string{"key", "name", "confirm"},
	}, (*Connector).Download, writeDownload)
}

// DownloadRequest asks to save attachments or, without Confirm, what that would do.
type DownloadRequest struct {
	// Words are a command line's Key and Name.
	Words     []string `json:"-" arg:"KEY [NAME|ID]"`
	Key       string   `json:"key" flag:"-" site:"url"`
	Name      input.ID `json:"name,omitempty" flag:"-"`
	Output    string   `json:"output,omitempty" flag:",nonempty" help:"the DIR to save in, below the working directory; by default the issue's key"`
	Overwrite bool     `json:"overwrite,omitempty" help:"replace files of the same name"`
	Confirm   bool     `json:"confirm,omitempty" help:"save the files; without this, only list them"`
}

// FromFlags meets [connectors.FromFlags].
func (r *DownloadRequest) FromFlags() error {
	if r.Key = r.Words[0]; len(r.Words) == 1 {
		return nil
	}
	// An unset shell variable must not stand for all the attachments.
	if r.Name = input.ID(r.Words[1]); r.Name == "" {
		return ledger.Errorf(ledger.InputInvalid, "the attachment's name is empty")
	}
	return nil
}

// Destination is a file in the folder where the attachments would be saved.
func (r DownloadRequest) Destination() connectors.Destination {
	return connectors.Destination{Path: filepath.Join(cmp.Or(r.Output, "issue"), "attachment"), Confirmed: r.Confirm}
}

// Download is the attachments that were saved, or would be.
type Download struct {
	// Status is "preview" or "downloaded".
	Status string      `json:"status"`
	Site   string      `json:"site"`
	Key    string      `json:"key"`
	Files  []SavedFile `json:"files"`
	Note   string      `json:"note,omitempty"`
}

// SavedFile is one attachment of a [Download].
type SavedFile struct {
	Attachment
	// Path is below the working directory, and Exists says that something was there before.
	Path   string      `json:"path"`
	Exists bool        `json:"exists"`
	SHA256 ledger.Hash `json:"sha256,omitempty"`
}

// Record meets [connectors.Downloaded].
func (d *Download) Record() *ledger.Download { return d.Records()[0] }

// Records meets [connectors.DownloadedSeveral].
func (d *Download) Records() (records []*ledger.Download) {
	for _, f := range d.Files {
		records = append(records, &ledger.Download{
			Site: d.Site, Project: rest.ProjectOf(d.Key), Issue: d.Key, Artifact: f.Name, Path: f.Path, Bytes: f.Bytes, SHA256: f.SHA256,
		})
	}
	return records
}

// Download saves attachments: all of them, or none.
func (c *Connector) Download(ctx context.Context, r DownloadRequest, w connectors.Workspace) (*Download, error) {
	key, all, err := c.attachmentsOf(ctx, r.Key, string(r.Name))
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, ledger.Errorf(ledger.NotFound, "%s has no attachments", key).WithHint("There is nothing to save.")
	}
	d := &Download{Status: "preview", Site: c.Site(), Key: key}
	var destinations []*artifact.Destination
	var total int64
	replaces := false
	for i, name := range fileNames(all) {
		to, err := artifact.Open(artifact.Options{
			Root: w.Dir, Output: cmp.Or(r.Output, artifact.SafeName(key)), Name: name, Plain: true, Overwrite: r.Overwrite,
		})
		if err != nil {
			return nil, err
		}
		defer to.Close()
		destinations, total, replaces = append(destinations, to), total+all[i].Size, replaces || to.Exists
		d.Files = append(d.Files, SavedFile{Attachment: listedAttachment(all[i]), Path: filepath.ToSlash(to.Path), Exists: to.Exists})
	}
	if !r.Confirm {
		d.Note = artifact.PreviewNote(replaces, r.Overwrite)
		return d, nil
	}
	meter := &artifact.Meter{Total: total, Report: w.Progress}
	saved, err := artifact.SaveFiles(destinations, func(i int) (io.ReadCloser, error) {
		body, err := c.client.OpenAttachment(ctx, all[i])
		meter.In = body
		return struct {
			io.Reader
			io.Closer
		}{meter, body}, err
	})
	if err != nil {
		return nil, err
	}
	for i := range saved {
		d.Files[i].SHA256 = saved[i].SHA256
	}
	d.Status = "downloaded"
	return d, nil
}

// fileNames gives each attachment a name of its own, also on a disk that ignores case. The oldest keeps its name.
func fileNames(all []rest.Attachment) []string {
	names, taken := make([]string, len(all)), map[string]bool{}
	for i, a := range all {
		for names[i] = artifact.SafeName(a.Name); taken[strings.ToLower(names[i])]; {
			names[i] = artifact.SafeName(string(a.ID)) + "-" + names[i]
		}
		taken[strings.ToLower(names[i])] = true
	}
	return names
}

func writeDownload(w *connectors.Writer, d *Download) {
	verb := "Saved"
	if d.Note != "" {
		verb = "Would save"
	}
	for _, f := range d.Files {
		w.Printf("%s %s (%s)\n", verb, f.Path, humanize.Bytes(uint64(max(f.Bytes, 0))))
	}
	if d.Note != "" {
		w.Printf("\n%s\n", d.Note)
	}
}
