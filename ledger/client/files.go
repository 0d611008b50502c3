package client

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/wire"
)

// chunksAtOnce keeps an upload well within what one member may have waiting for the host.
const chunksAtOnce = 4

func (c *Client) fileCall(ctx context.Context, call wire.FileCall, data []byte) ([]byte, error) {
	return c.Query(ctx, wire.FileQuery, append(append(ledger.MustJSON(call), '\n'), data...))
}

// KeepFile says that a plan is about to need a file. Its error has the code NotFound if the ledger lacks the file.
func (c *Client) KeepFile(ctx context.Context, f ledger.File) error {
	_, err := c.fileCall(ctx, wire.FileCall{Verb: wire.KeepFile, File: f}, nil)
	return err
}

// PutFile stores a file's bytes. The host refuses them unless they have the file's hash.
func (c *Client) PutFile(ctx context.Context, f ledger.File, content io.ReaderAt) error {
	uploads, uploading := errgroup.WithContext(ctx)
	uploads.SetLimit(chunksAtOnce)
	for chunk := 0; chunk < wire.Chunks(f.Size()) && uploading.Err() == nil; chunk++ {
		uploads.Go(func() error {
			start := int64(chunk) * wire.ChunkBytes
			data := make([]byte, min(f.Size()-start, wire.ChunkBytes))
			n, err := content.ReadAt(data, start)
			if err == nil || errors.Is(err, io.EOF) {
				_, err = c.fileCall(uploading, wire.FileCall{Verb: wire.PutChunk, File: f, Chunk: chunk}, data[:n])
			}
			return err
		})
	}
	if err := uploads.Wait(); err != nil || ctx.Err() != nil {
		return cmp.Or(err, interrupted(ctx))
	}
	_, err := c.fileCall(ctx, wire.FileCall{Verb: wire.FinishFile, File: f}, nil)
	return err
}

// GetFile writes a file's bytes, which are not to be used after an error. The error has the code NotFound if the ledger
// has no bytes with the file's hash.
func (c *Client) GetFile(ctx context.Context, f ledger.File, to io.Writer) error {
	hash := sha256.New()
	for chunk := range wire.Chunks(f.Size()) {
		data, err := c.fileCall(ctx, wire.FileCall{Verb: wire.GetChunk, File: f, Chunk: chunk}, nil)
		if err == nil {
			_, err = io.MultiWriter(to, hash).Write(data)
		}
		if err != nil {
			return err
		}
	}
	if hex.EncodeToString(hash.Sum(nil)) != string(f.Hash()) {
		return ledger.FileGone()
	}
	return nil
}

// DropFile removes a file at once, even one that an open plan needs. On a team it takes an admin. It is no error if the
// ledger lacks the file.
func (c *Client) DropFile(ctx context.Context, f ledger.File) error {
	_, err := c.fileCall(ctx, wire.FileCall{Verb: wire.DropFile, File: f}, nil)
	return err
}
