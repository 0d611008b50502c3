package cli

import (
	"io"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger/audit"
)

func backupCommand() Command {
	return Command{
		Name: "backup", Args: "FILE",
		Summary: "save the whole history, while the ledger runs",
		Doc:     "The file is gzipped JSON Lines, private to you. It is verified as it is written, and appears only once it is whole.",
		Flags:   []Flag{overwriteFlag()},
		Run: func(c *Call) error {
			result := struct {
				File   string `json:"file"`
				Events uint64 `json:"events"`
				app.Checkpoint
			}{File: c.Args[0]}
			progress, wipe := progressBar[uint64](c, "Backing up")
			err := c.createFile(result.File, func(to io.Writer) (err error) {
				result.Checkpoint, err = c.App.History.Backup(c.Ctx, to, progress)
				return err
			})
			if wipe(); err != nil {
				return err
			}
			result.Events = result.Seq
			return c.Print(result, func(w *terminal.Writer) { w.Printf("Saved %d events to %s\n", result.Events, result.File) })
		},
	}
}

func restoreCommand() Command {
	return Command{
		Name: "restore", Args: "[FILE]",
		Summary: "restore a backup into an empty home, or salvage a damaged ledger",
		Doc: "A restored ledger knows nothing of what happened after the backup. So it starts paused, and its open plans are uncertain until they are reconciled.\n\n" +
			"With `--salvage` and no file, it keeps the sound events of the damaged ledger in this home, on the same terms, and sets the old files aside. " +
			"With a file, it restores the sound part of a damaged backup.",
		Flags:    []Flag{boolFlag("salvage", "keep the undamaged part of a damaged ledger or file")},
		Examples: []string{"planledger restore monday.backup", "planledger restore --salvage"},
		Run: func(c *Call) error {
			progress, wipe := progressBar[uint64](c, "Restoring")
			done, err := restore(c, progress)
			if wipe(); err != nil {
				return err
			}
			return c.Print(done, func(w *terminal.Writer) { writeRestored(w, done) })
		},
	}
}

func restore(c *Call, progress func(done, total uint64)) (audit.Restored, error) {
	switch {
	case len(c.Args) == 0 && c.Bool("salvage"):
		return c.App.History.Salvage(c.Ctx, progress)
	case len(c.Args) == 0:
		return audit.Restored{}, c.Usage("restore takes a FILE, or --salvage")
	}
	file, err := c.openFile(c.Args[0])
	if err != nil {
		return audit.Restored{}, err
	}
	defer file.Close()
	return c.App.History.Restore(c.Ctx, file, c.Bool("salvage"), progress)
}

func writeRestored(w *terminal.Writer, done audit.Restored) {
	state := "paused"
	if done.Sealed {
		state = "sealed, as it was"
	}
	w.Printf("Restored %d events and %d plans. The ledger is %s.\n", done.Events, done.Plans, state)
	if done.Lost > 0 {
		w.Printf("%s %d later events are lost. Their writes may be on the remote.\n", terminal.Yellow.Of("Warning:"), done.Lost)
	}
	w.Field("Old files", done.Damaged)
	w.Field("New signer", done.Signer)
	if done.Uncertain > 0 && !done.Sealed {
		w.Printf("Now uncertain: %s, which may have been applied since.\n", app.Count(done.Uncertain, "open plan"))
	}
	w.Field("Next", done.Next)
}
