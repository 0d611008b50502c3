package solo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"runtime/debug"
	"sync"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/host"
	"github.com/planledger/planledger/ledger/internal/stream"
)

// Config is what a solo host needs.
type Config struct {
	Home            string
	OpenProjections func(dir string) (ledger.Projections, error)
	// Idle is how long the host stays with no client. The default is ten minutes.
	Idle time.Duration
	// Now and Uptime replace the machine's clocks, and Ready is called once clients can connect.
	Now    func() time.Time
	Uptime func() time.Duration
	Ready  func()
	// Progress is told how far a long replay is.
	Progress func(done, total uint64)
}

const (
	defaultIdle = 10 * time.Minute
	orphanIdle  = 2 * time.Second
	watchEvery  = 250 * time.Millisecond
	// lockWait is how long a new host waits for the last one to let go.
	lockWait = 10 * time.Second
	// maxLogBytes is the size at which a starting host sets the log aside.
	maxLogBytes = 1 << 20
)

// Serve runs the host until ctx ends, a client stops it, or it is idle. The
// process should exit when it returns.
func Serve(ctx context.Context, cfg Config) error {
	home := Home(cfg.Home)
	if err := home.prepare(); err != nil {
		return err
	}
	err := home.explain(serveLogged(ctx, home, cfg))
	if err != nil {
		_ = os.WriteFile(home.run(failureName), ledger.MustJSON(ledger.AsError(err)), 0o600) // Only its starter reads it.
	}
	return err
}

func serveLogged(ctx context.Context, home Home, cfg Config) error {
	logFile, err := openLog(home)
	if err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(logFile, nil))
	if err = serveThroughErasures(ctx, home, cfg, log); err != nil {
		log.Error("the host stopped", "error", err)
	}
	return errors.Join(err, logFile.Close())
}

func openLog(home Home) (*os.File, error) {
	if info, err := os.Stat(home.LogFile()); err == nil && info.Size() > maxLogBytes {
		_ = os.Rename(home.LogFile(), home.LogFile()+".old") // If it fails, the log merely grows.
	}
	return os.OpenFile(home.LogFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

func serve(ctx context.Context, home Home, cfg Config, log *slog.Logger, again *restart) (err error) {
	locking, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	store, err := OpenStore(locking, home, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	events, err := store.Stream(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(home.Projections(), 0o700); err != nil {
		return err
	}
	projections, err := cfg.OpenProjections(home.Projections())
	if err != nil {
		return err
	}
	defer func() {
		if store.Intact() == nil {
			err = errors.Join(err, projections.Close())
		}
	}()

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	caller := ledger.Caller{Name: UserName()}
	h, err := host.Open(ctx, host.Config{
		Conn: store.Conn, Stream: events, Head: store.Head, Projections: projections, Log: log, Dir: string(home), Now: cfg.Now, Uptime: cfg.Uptime,
		Identify: func(string, map[string]ledger.Member) (ledger.Caller, error) { return caller, nil },
		Guard:    store.Intact, SigningKey: home.signingKey,
		Stop:     func() { stop(nil) },
		Progress: again.progress, Store: home.Store(),
	})
	_ = os.Remove(home.run(progressName)) // There is seldom one.
	if err != nil {
		return err
	}

	var proxy *socketProxy
	var proxyErr error
	var watching sync.WaitGroup
	err = h.Serve(ctx, func() {
		// The socket appears last, so whoever can connect is answered.
		if proxy, proxyErr = openSocketProxy(home, store); proxyErr != nil {
			stop(nil)
			return
		}
		again.serving()
		log.Info("the host started", "pid", os.Getpid())
		watching.Go(func() { stop(watch(ctx, store, proxy, cfg.Idle)) })
		if cfg.Ready != nil {
			cfg.Ready()
		}
	})
	if errors.Is(err, host.ErrErasing) {
		again.keepClientsWaiting()
	}
	stop(nil)
	watching.Wait()
	if proxy != nil {
		_ = store.Conn.FlushTimeout(time.Second) // The last answers go out if they can; clients repeat the rest.
		proxy.close()
	}
	if cause := context.Cause(ctx); errors.Is(cause, stream.ErrUnwritable) {
		return cause
	}
	return errors.Join(err, proxyErr)
}

// watch returns when the host should leave: it is idle, its folder has gone, its
// store takes no more writes, or its program has been replaced by another.
func watch(ctx context.Context, store *Store, proxy *socketProxy, idle time.Duration) error {
	if idle == 0 {
		idle = defaultIdle
	}
	program, _ := os.Executable()
	started, _ := os.Stat(program)
	if started == nil {
		// The program is gone, so this host serves only the commands that an upgrade found running.
		idle = min(idle, orphanIdle)
	}
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	trimmed := false
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if now, err := os.Stat(program); started != nil && (err != nil || !now.ModTime().Equal(started.ModTime())) {
			return errors.New("the program was replaced")
		}
		if err := errors.Join(store.Intact(), proxy.intact(), stream.Writable(store.Server)); err != nil {
			return err
		}
		switch alone := proxy.idleFor(); {
		case alone >= idle:
			return nil
		case alone < 2*time.Second:
			trimmed = false
		case !trimmed:
			trimmed = true
			debug.FreeOSMemory()
		}
	}
}

// UserName is the identity of a solo ledger's every caller. It is the host's own
// account, so no client can pass for another.
func UserName() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return fmt.Sprintf("uid-%d", os.Getuid())
}
