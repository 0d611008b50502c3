package cli

import (
	"os"

	"github.com/planledger/planledger/commands/internal/userfile"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger/audit"
)

func auditCheckpointCommand() Command {
	return Command{
		Name:    "audit checkpoint",
		Summary: "print a signed checkpoint to keep elsewhere",
		Doc: "Whoever can write the ledger's files can rewrite its history whole, and sign it. " +
			"`audit verify --checkpoint` catches that, for every event up to the checkpoint.\n\n" +
			"With `--extends` it prints JSON that also proves that the history has only grown since an earlier checkpoint. " +
			"`audit verify april.txt --checkpoint march.txt` checks that with no ledger at hand.",
		Flags:    []Flag{extendsFlag()},
		Examples: []string{"planledger audit checkpoint > march.txt", "planledger audit checkpoint --extends march.txt > april.txt"},
		Run: func(c *Call) error {
			earlier, err := c.checkpoints("extends")
			if err != nil {
				return err
			}
			head, err := c.App.History.Checkpoint(c.Ctx, earlier...)
			if err != nil {
				return err
			}
			if len(earlier) > 0 {
				return c.PrintJSON(head)
			}
			return c.Print(head, func(w *terminal.Writer) { w.Printf("%s\n", audit.FormatTreeHead(head.TreeHead)) })
		},
	}
}

func auditSignerCommand() Command {
	return Command{
		Name:    "audit signer",
		Summary: "print the public key that signs checkpoints",
		Doc: "Give it to an auditor once, apart from any evidence, for `audit verify --signer`. " +
			"A ledger gets a new key when it is restored, or moves to a team.",
		Examples: []string{"planledger audit signer > signer.txt"},
		Run: func(c *Call) error {
			head, err := c.App.History.Checkpoint(c.Ctx)
			if err != nil {
				return err
			}
			result := struct {
				Signer string `json:"signer"`
			}{head.Signer}
			return c.Print(result, func(w *terminal.Writer) { w.Printf("%s\n", head.Signer) })
		},
	}
}

func extendsFlag() Flag {
	return listFlag("extends", "add proof that the history extends this earlier `CHECKPOINT`, or the one in this file")
}

func (c *Call) checkpoints(flag string) (checkpoints []audit.Checkpoint, err error) {
	for _, typed := range c.Strings(flag) {
		checkpoint, err := parseTextOrFile(c, typed, audit.ParseCheckpoint)
		if err != nil {
			return nil, err
		}
		checkpoints = append(checkpoints, checkpoint)
	}
	return checkpoints, nil
}

// parseTextOrFile parses the file that a flag's value names or, if there is none, the value itself.
func parseTextOrFile[T any](c *Call, typed string, parse func(string) (T, error)) (none T, _ error) {
	if _, err := os.Stat(typed); err != nil {
		return parse(typed)
	}
	f, err := c.ReadFile(typed, userfile.MaxSettings)
	if err != nil {
		return none, err
	}
	return parse(f.Text)
}
