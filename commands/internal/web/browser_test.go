package web_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/planledger/planledger/test/programtest"
)

// browserVar names a Chromium or Chrome that is not on the PATH.
const browserVar = "PLANLEDGER_TEST_BROWSER"

func findBrowser(t *testing.T) string {
	t.Helper()
	if path := os.Getenv(browserVar); path != "" {
		return path
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip("no browser: put chromium on the PATH, or name one in " + browserVar)
	return ""
}

// tab is the one tab of a browser of its own, so that it always has the focus.
// An exception or a breach of the content policy fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func newTab(t *testing.T) tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(findBrowser(t)), chromedp.WindowSize(1280, 900),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, giveUp := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stop()
		giveUp()
		listening.Wait()
	})
	b := tab{t, ctx}
	b.do()
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.IsException() || strings.Contains(m.Text, "Content Security Policy") || strings.Contains(m.Text, "Trusted") {
				t.Errorf("in the console: %s", m.Text)
			}
		}
	})
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func evaluate[T any](b tab, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

func (b tab) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
	b.sees("#live", "Live")
}

// visit goes to another route of the open page.
func (b tab) visit(route string) {
	b.t.Helper()
	evaluate[bool](b, `new Promise(done => { addEventListener("hashchange", () => done(true), {once: true}); location.hash = %q })`, route)
	b.sees("#live", "Live")
}

// freeze has the page take itself to be hidden, so that it goes stale. Thawing refreshes it at once.
func (b tab) freeze(frozen bool) {
	b.t.Helper()
	evaluate[bool](b, `Object.defineProperty(document, "hidden", {value: %t, configurable: true}).dispatchEvent(new Event("visibilitychange"))`, frozen)
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.until(`document.querySelector(%q)?.matches(":not(:disabled, [aria-busy] *)")`, selector)
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b tab) fill(selector, text string) {
	b.t.Helper()
	evaluate[bool](b, `document.querySelector(%q).focus(), document.execCommand("insertText", false, %q)`, selector, text)
}

// shotsVar names a folder for screenshots.
const shotsVar = "PLANLEDGER_TEST_SCREENSHOTS"

// shoot requires the view to fit a phone. With shotsVar set, it saves a picture at that width and at a desktop's.
func (b tab) shoot(name string) {
	b.t.Helper()
	for _, width := range []int64{390, 1280} {
		b.do(chromedp.EmulateViewport(width, 900))
		if got := evaluate[int64](b, "document.documentElement.scrollWidth"); got > width {
			b.t.Errorf("%s is %d pixels wide, in a window of %d", name, got, width)
		}
		if dir := os.Getenv(shotsVar); dir != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			if err == nil {
				err = os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d.png", name, width)), picture, 0o600)
			}
			if err != nil {
				b.t.Fatal(err)
			}
		}
	}
}

// takeTurns runs tests in one browser, since starting it costs most.
func takeTurns(t *testing.T, tests map[string]func(*testing.T, tab)) {
	browser := newTab(t)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			b := tab{t, browser.ctx}
			b.do(chromedp.EmulateViewport(1280, 900))
			test(t, b)
		})
	}
}

// until waits for a JavaScript condition.
func (b tab) until(format string, args ...any) {
	b.t.Helper()
	condition, held := fmt.Sprintf(format, args...), false
	defer func() {
		if !held {
			b.t.Logf("the page shows:\n%s", b.text("body"))
		}
	}()
	// Asking without a pause would take the processor from the page.
	programtest.Eventually(b.t, condition, func() bool {
		return evaluate[bool](b, "!!(%s) || new Promise(answer => setTimeout(answer, 30, false))", condition)
	})
	held = true
}

func (b tab) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, `document.querySelector(%q)?.innerText ?? ""`, selector)
}

func (b tab) count(selector string) int {
	b.t.Helper()
	return evaluate[int](b, `document.querySelectorAll(%q).length`, selector)
}

// sees waits for each text to show in an element.
func (b tab) sees(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(`document.querySelector(%q)?.innerText.includes(%q)`, selector, text)
	}
}

func (b tab) focused(selector string) bool {
	b.t.Helper()
	return evaluate[bool](b, `document.activeElement.matches(%q)`, selector)
}

func (b tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// tabTo reaches an element with the Tab key alone.
func (b tab) tabTo(selector string) {
	b.t.Helper()
	for range 80 {
		if b.press("\t"); b.focused(selector) {
			return
		}
	}
	b.t.Fatalf("Tab never reaches %s", selector)
}
