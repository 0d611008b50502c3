package acceptance_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

// hasExited is true of a process that is gone, or only waits to be reaped.
func hasExited(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err != nil || strings.Contains(string(stat), ") Z ")
}

// cutReplies stands in for the host's socket. It passes a request that holds
// text on to the host, and from then on no reply.
func cutReplies(t *testing.T, u *programtest.User, text string) (cut <-chan struct{}) {
	t.Helper()
	socket := filepath.Join(u.Home, "run", "host.sock")
	if err := os.Link(socket, socket+"2"); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("unix", socket+"3")
	if err == nil {
		err = os.Rename(socket+"3", socket)
	}
	if err != nil {
		t.Fatal(err)
	}
	seen := make(chan struct{})
	var passing sync.WaitGroup
	t.Cleanup(func() {
		_ = listener.Close()
		passing.Wait()
	})
	passing.Go(func() {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		defer client.Close()
		host, err := net.Dial("unix", socket+"2")
		if err = errors.Join(err, os.Rename(socket+"2", socket)); err != nil {
			t.Error(err)
			return
		}
		defer host.Close()
		replies := make(chan struct{})
		go func() {
			defer close(replies)
			_, _ = io.Copy(client, host)
		}()
		for lines := bufio.NewScanner(client); lines.Scan(); {
			if strings.Contains(lines.Text(), text) {
				_ = host.SetReadDeadline(time.Now())
				<-replies
				close(seen)
			}
			_, _ = fmt.Fprintf(host, "%s\r\n", lines.Text())
		}
	})
	return seen
}

func TestAQueueThatIsNeverAcknowledgedMayYetHappen(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	// A home with a long path keeps its socket elsewhere.
	short, err := os.MkdirTemp("", "home")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(short) })
	u.UseHome(short)
	u.OK("status")

	cut := cutReplies(t, u, `"create"`)
	planning := u.Start(programtest.PlanArgs("comment.add", "ENG-1", "text=Once.", "--queue")...)
	<-cut
	programtest.Eventually(t, "the plan to be stored", func() bool { return len(u.OK("list").Result().Plans) == 1 })
	id := string(planning.Signal(os.Interrupt).Wait().Fails(ledger.WriteUncertain).Details.PlanID)
	u.OK("applier", "--drain")
	u.OK("wait", id)
	requireWrites(t, sim, 1)
}

// confined runs a command that the permissions of files bind, even for root.
func confined(t *testing.T, u *programtest.User, args ...string) programtest.Output {
	t.Helper()
	cmd := u.Command(args...)
	if os.Getuid() == 0 {
		// Root is refused a file only once it has given up the right to any.
		setpriv, err := exec.LookPath("setpriv")
		if err != nil {
			t.Skip("root needs setpriv to be refused a file")
		}
		cmd.Path, cmd.Args = setpriv, append([]string{setpriv, "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"}, cmd.Args...)
	}
	return u.StartCommand(cmd).Wait()
}

func TestAForbiddenHomeSaysWhatToAllow(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	id := u.Plan("comment.add", "ENG-1", "text=Once.")
	for _, running := range []bool{true, false} {
		if !running {
			u.OK("stop")
		}
		if err := os.Chmod(u.Home, 0); err != nil {
			t.Fatal(err)
		}
		out := confined(t, u, "apply", id)
		if err := os.Chmod(u.Home, 0o700); err != nil {
			t.Fatal(err)
		}
		requireText(t, out.Fails(ledger.SandboxBlocked).Hint, u.Home, "Unix socket", "MCP tools", "Do not use another home")
	}
	requireWrites(t, sim, 0)
	u.OK("apply", id)
}

func TestAHomeThatIsDeletedUnderItsHost(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	id, gate := u.Plan("comment.add", "ENG-1", "text=Once."), holdWrite(sim)
	old := hostProcess(t, u)
	applying := u.Start("apply", id)
	<-gate.Reached()
	programtest.Eventually(t, "the home to go", func() bool { return os.RemoveAll(u.Home) == nil })
	gate.Release()
	if refusal := applying.Wait().Fails(ledger.WriteUncertain); refusal.Details.Receipt == nil {
		t.Errorf("%v lacks the receipt", refusal)
	}
	programtest.Eventually(t, "the old host to leave", func() bool { return hasExited(old.Pid) })
	requireNoLedger(t, u)

	u.Run("apply", id).Fails(ledger.PlanNotFound)
	u.OK("apply", u.Plan("comment.add", "ENG-2", "text=Afresh."))
	u.OK("audit", "verify")
	requireWrites(t, sim, 2)
}

func TestAFullDiskRefusesNewWorkAndRecordsWhatIsOut(t *testing.T) {
	t.Parallel()
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=64m,mode=0700"); err != nil {
		t.Skipf("a small disk cannot be mounted: %v", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(disk, syscall.MNT_DETACH) })
	u, sim := jiraUser(t)
	u.UseHome(filepath.Join(disk, "home"))
	out, waiting := u.Plan("comment.add", "ENG-1", "text=Out."), u.Plan("comment.add", "ENG-2", "text=Waiting.")
	queued, gate := u.Plan("comment.add", "ENG-3", "text=Queued.", "--queue"), holdWrite(sim)
	applying := u.Start("apply", out)
	<-gate.Reached()

	ballast := filepath.Join(disk, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 40<<20), 0o600); err != nil {
		t.Fatal(err)
	}
	again := programtest.PlanArgs("comment.add", "ENG-2", "text=Waiting.")
	programtest.Eventually(t, "planning to be refused", func() bool { return u.Run(again...).Exit != 0 })
	u.Run(again...).Fails(ledger.LedgerFull)
	u.Run("apply", waiting).Fails(ledger.LedgerFull)
	gate.Release()
	applying.Wait().OK()
	u.Run("applier", "--drain").Fails(ledger.LedgerFull)
	requireWrites(t, sim, 1)

	if err := os.Remove(ballast); err != nil {
		t.Fatal(err)
	}
	programtest.Eventually(t, "the plan to be applied", func() bool { return u.Run("apply", waiting).Exit == 0 })
	u.OK("applier", "--drain")
	u.OK("wait", out, waiting, queued)
	requireWrites(t, sim, 3)
}
