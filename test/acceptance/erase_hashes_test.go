package acceptance_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
	"github.com/planledger/planledger/test/residue"
)

// watchedHash is the hash that a plan keeps of a field.
func watchedHash(u *programtest.User, id, field string) string {
	return string(u.Show(id).Events[0].Plan.Watched[field])
}

func TestAnErasureTakesEachHashOfADescriptionThatHadTheText(t *testing.T) {
	t.Parallel()
	for _, by := range []string{"id", "text"} {
		t.Run(by, func(t *testing.T) {
			t.Parallel()
			u, text := programtest.New(t), residue.NewText()
			u.Jira(jirasim.Options{})
			before := appliedPlan(u, "comment.add", "ENG-1", "text=An earlier comment")
			private := appliedPlan(u, "description.update", "ENG-1", "append=Call "+text)
			var hashes []string
			for _, line := range []string{"One more line", "And another one", "And the last one"} {
				appliedPlan(u, "description.update", "ENG-1", "append="+line)
				hashes = append(hashes, watchedHash(u, appliedPlan(u, "comment.add", "ENG-1", "text=After: "+line), "description"))
			}
			appliedPlan(u, "description.update", "ENG-1", "replace=Nothing private")
			after := appliedPlan(u, "comment.add", "ENG-1", "text=A later comment")
			requireIn(t, u.Home, hashes[2], "/store/")

			erase(u, map[string]string{"id": private, "text": "--contains=" + text}[by])
			requireGone(t, u.Home, append(hashes, text)...)
			// By text, the plan that replaced the description is chosen too, and the next one has a hash of what it wrote.
			for _, id := range map[string][]string{"id": {before, after}, "text": {before}}[by] {
				if p := u.Show(id); !p.ErasedAt.IsZero() {
					t.Errorf("%+v", p)
				}
			}
			u.OK("audit", "verify")
		})
	}
}

func TestAnErasureTakesEarlierHashesOfATextThatAPlanRemoved(t *testing.T) {
	t.Parallel()
	u, colleague, text := programtest.New(t), programtest.New(t), residue.NewText()
	u.Jira(jirasim.Options{})
	home := u.Home
	u.UseHome(colleague.Home)
	appliedPlan(u, "field.update", "ENG-1", "summary="+text)
	u.UseHome(home)
	appliedPlan(u, "comment.add", "ENG-1", "text=This only watches the summary")
	appliedPlan(u, "field.update", "ENG-1", "summary=Nothing private")
	after := appliedPlan(u, "comment.add", "ENG-1", "text=A later comment")
	guess := string(ledger.Hashed(ledger.MustJSON(text)))
	requireIn(t, u.Home, guess, "/store/")

	erase(u, "--contains", text)
	requireGone(t, u.Home, text, guess)
	if p := u.Show(after); !p.ErasedAt.IsZero() {
		t.Errorf("%+v", p)
	}
}

func TestAnErasedFilesBytesAreNowhere(t *testing.T) {
	t.Parallel()
	for _, size := range []int{0, 3} {
		t.Run(fmt.Sprint(size, " nodes"), func(t *testing.T) {
			t.Parallel()
			u, text := programtest.New(t), residue.NewText()
			u.Jira(jirasim.Options{})
			admin, dir := u, u.Home
			if size > 0 {
				nodes := programtest.NewTeam(t, size)
				admin, dir = u.As(nodes.Admin), filepath.Dir(nodes.Nodes[0].Folder)
				u = u.As(nodes.Credentials("ada", ledger.PlannerRole, ledger.ApplierRole))
			}
			appliedPlan(u, "attachment.add", "ENG-2", "file="+u.Write("other.txt", "Nothing private"))
			id := appliedPlan(u, "attachment.add", "ENG-1", "file="+u.Write("card.txt", "Call "+text))
			hash := string(u.Show(id).Events[0].Plan.Facts.File.Hash())
			if out := erase(admin, id); strings.Contains(out, "is down") || !strings.Contains(out, "could recognise") {
				t.Error(out)
			}
			requireGone(t, dir, text, hash)
		})
	}
}
