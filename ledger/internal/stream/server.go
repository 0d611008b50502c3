package stream

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// ServerOptions are the settings that any server under a ledger must have.
func ServerOptions(storeDir string) *server.Options {
	return &server.Options{
		JetStream: true,
		StoreDir:  storeDir,
		// The default syncs every two minutes, long after it has acknowledged.
		SyncAlways:         true,
		JetStreamMaxStore:  ServerMaxStore,
		JetStreamMaxMemory: 256 << 20,
		MaxPayload:         MaxPayload,
		NoSigs:             true,
		// A client that is stopped for a while must not hold up the others.
		WriteDeadline: 10 * time.Second,
	}
}

// StartServer starts an embedded server that logs its faults to log.
func StartServer(options *server.Options, log *slog.Logger) (*server.Server, error) {
	if err := finishRewrite(options.StoreDir); err != nil {
		return nil, err
	}
	if err := expandLastBlock(options.StoreDir); err != nil {
		return nil, err
	}
	s, err := server.NewServer(options)
	if err != nil {
		return nil, err
	}
	logger := &serverLog{log: log, fatal: make(chan error, 1)}
	s.SetLogger(logger, false, false)
	s.Start()
	select {
	case err := <-logger.fatal:
		s.Shutdown()
		return nil, err
	default:
		return s, nil
	}
}

// ErrUnwritable is a server whose store has failed a write, as on a full disk.
// It takes no other until it is started again, however much room there is by then.
var ErrUnwritable = errors.New("the store has failed a write")

// Writable fails with [ErrUnwritable] once the server must be started again.
func Writable(s *server.Server) error {
	// Out of space, the server may turn JetStream off altogether.
	if health := s.Healthz(&server.HealthzOptions{}); strings.Contains(health.Error, "write error") || !s.JetStreamEnabled() {
		return fmt.Errorf("%w: %s", ErrUnwritable, health.Error)
	}
	return nil
}

// serverLog meets nats-server's logger interface. A fatal error becomes the
// error of the start, where the server's own logger would end the process.
type serverLog struct {
	log   *slog.Logger
	fatal chan error
}

func (l *serverLog) Fatalf(format string, v ...any) {
	l.Errorf(format, v...)
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
	}
}

func (l *serverLog) Errorf(format string, v ...any) {
	l.log.Error("nats", "detail", fmt.Sprintf(format, v...))
}
func (l *serverLog) Warnf(format string, v ...any) {
	l.log.Warn("nats", "detail", fmt.Sprintf(format, v...))
}
func (l *serverLog) Noticef(string, ...any) {}
func (l *serverLog) Debugf(string, ...any)  {}
func (l *serverLog) Tracef(string, ...any)  {}
