package planner

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"

	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/ledger/input"
)

// Source is an open file that an input names.
type Source struct {
	io.ReaderAt
	io.Closer
	Size int64
	// Name is what the file is called, without its folder. It is "" for bytes that have no name.
	Name string
}

// Opener opens what the user typed for a file. It decides which files a caller may send.
type Opener func(typed string) (Source, error)

// fileKey is the key of the draft's input that names a file, or "" if its operation has none.
func (p Planner) fileKey(d *draft) string {
	for _, driver := range p.Drivers {
		if op, found := driver.Operation(d.Operation); found && driver.Name == d.driver {
			if at := slices.IndexFunc(op.Params, func(param ledger.Param) bool { return param.File }); at >= 0 {
				return op.Params[at].Name
			}
		}
	}
	return ""
}

// takeFiles puts the hash of each file in the place of its path, so that the bytes are part of what was asked for: an
// idempotency key, a duplicate and an approval all go by them.
func (p Planner) takeFiles(ctx context.Context, o *order) error {
	var policy *ledger.Policy
	for _, d := range o.drafts {
		if d.stored || d.err != nil {
			continue
		}
		key := p.fileKey(d)
		if key == "" {
			continue
		}
		if policy == nil {
			prepared, err := p.prepare(ctx, client.Prepare{}, o.terms)
			if err != nil {
				return err
			}
			policy = &prepared.Policy
		}
		if err := p.takeFile(d, key, policy); err != nil {
			d.err = secret.MaskAll(p.Tokens.Under(nil), ledger.AsError(err))
		}
	}
	switch {
	case policy == nil:
		return nil
	case o.set:
		return problems(o.drafts)
	}
	return o.drafts[0].err
}

func (p Planner) takeFile(d *draft, key string, policy *ledger.Policy) error {
	var in map[string]ledger.JSON
	if err := ledger.Unmarshal(d.Input, &in); err != nil || in[key] == nil {
		return err
	}
	if err := ledger.Unmarshal(in[key], &d.typedFile); err != nil {
		return err
	}
	if p.Open == nil {
		return ledger.Errorf(ledger.InputInvalid, "%s: this planner reads no files", key).WithHint("Plan it with the planledger program.")
	}
	source, err := p.Open(d.typedFile)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := identify(source, policy.Files, p.Tokens.Under(policy.Secrets))
	if err != nil {
		return err
	}
	if in[key] = ledger.MustJSON(file); in[input.FileNameKey] == nil {
		if source.Name == "" {
			return ledger.Errorf(ledger.InputInvalid, "%s: is needed for a file that is given as bytes", input.FileNameKey).
				WithHint("Give the file a name, such as notes.txt.")
		}
		in[input.FileNameKey] = ledger.MustJSON(source.Name)
	}
	// With a query there is no key yet, so the steps that it stands for are parsed instead.
	if d.Input = ledger.MustJSON(in); d.Query == "" {
		d.Intent, err = d.connector.Parse(d.Intent)
	}
	return err
}

// identify hashes the very bytes that it searches for secrets. Of a log that is growing, it takes what was there when
// the file was opened.
func identify(source Source, limits *ledger.FileLimits, secrets *secret.Scanner) (ledger.File, error) {
	if source.Size == 0 {
		return "", ledger.Errorf(ledger.InputInvalid, "the file is empty").WithHint("Check that it has been written.")
	}
	if err := limits.Admit(source.Size); err != nil {
		return "", err
	}
	hash, content := sha256.New(), io.NewSectionReader(source, 0, source.Size)
	found, err := secrets.FindInStream(io.TeeReader(content, hash))
	if found != nil {
		return "", found.Refusal("the file", secret.TakeItOut)
	}
	if err == nil {
		_, err = io.Copy(hash, content)
	}
	if err != nil {
		return "", ledger.Errorf(ledger.InputInvalid, "the file cannot be read: %v", err).WithHint("Check the file, and plan again.")
	}
	return ledger.FileOf(ledger.Hash(hex.EncodeToString(hash.Sum(nil))), source.Size), nil
}

// storeFiles makes sure that the ledger has the file of each plan. It comes last, so that a mistake costs no upload.
func (p Planner) storeFiles(ctx context.Context, drafts []*draft) {
	doomed := slices.ContainsFunc(drafts, func(d *draft) bool { return !d.stored && d.err != nil && !d.unchanged() })
	for _, d := range drafts {
		if doomed || d.err != nil || d.plan.Facts.File == "" {
			continue
		}
		if d.err = p.Ledger.KeepFile(ctx, d.plan.Facts.File); ledger.CodeOf(d.err) == ledger.NotFound && d.typedFile != "" {
			d.err = p.upload(ctx, d)
		}
		if d.err != nil {
			d.plan, doomed = nil, !d.stored
		}
	}
}

func (p Planner) upload(ctx context.Context, d *draft) error {
	source, err := p.Open(d.typedFile)
	if err != nil {
		return err
	}
	defer source.Close()
	return p.Ledger.PutFile(ctx, d.plan.Facts.File, source)
}
