//go:build unix

package web_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

func TestAWarningStaysInViewUntilTheLedgerAnswers(t *testing.T) {
	t.Parallel()
	b, team := newTab(t), programtest.NewTeam(t, 1)
	s := startAtTerminal(t, programtest.New(t).As(team.Credentials("reader", ledger.AuditorRole)))
	b.do(chromedp.EmulateViewport(390, 400))
	b.open(s.page("/"))
	aSilentLedgerShows(t, b, team.Nodes[0].Process())
	aSilentLedgerShows(t, b, s.Cmd.Process)
}

// aSilentLedgerShows suspends a process. It runs the page's clock faster, so that the wait covers several attempts.
func aSilentLedgerShows(t *testing.T, b tab, silent *os.Process) {
	t.Helper()
	if err := silent.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = silent.Signal(syscall.SIGCONT) }()
	evaluate[bool](b, `{
		const [timeout, later] = window.clock ??= [AbortSignal.timeout, setTimeout];
		window.attempts = 0;
		AbortSignal.timeout = ms => (attempts++, timeout.call(AbortSignal, ms / 50));
		window.setTimeout = (f, ms, ...rest) => later(f, ms / 10, ...rest);
		scrollTo(0, 1e6);
		true;
	}`)
	b.sees("#outage", "out of date")
	evaluate[bool](b, `window.went = false, attempts = 0,
		new MutationObserver(() => went ||= !outage.innerText).observe(outage, {childList: true}), true`)
	b.until(`attempts >= 2`)
	b.until(`!went && live.innerText == "Offline" && scrollY > 0 && outage.getBoundingClientRect().top == 0`)
	evaluate[bool](b, `[AbortSignal.timeout, window.setTimeout] = clock, true`)
	_ = silent.Signal(syscall.SIGCONT)
	b.sees("#live", "Live")
}
