// Package httpserver serves HTTP beside a command's own work: the page, or a
// long-running process's metrics and health.
package httpserver

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"
)

// Server serves until it is closed.
type Server struct {
	// Address has the real port, where port 0 was asked for.
	Address string

	http    *http.Server
	serving sync.WaitGroup
}

// Start takes over the listener.
func Start(listener net.Listener, server *http.Server) *Server {
	s := &Server{Address: listener.Addr().String(), http: server}
	s.serving.Go(func() { _ = server.Serve(listener) })
	return s
}

// Drain takes no more requests, and gives those under way some time to be answered. Call Close after it.
func (s *Server) Drain(within time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), within)
	defer cancel()
	_ = s.http.Shutdown(ctx) // Close ends what is left.
}

// Close stops serving, and returns once the listener is free.
func (s *Server) Close() {
	_ = s.http.Close()
	s.serving.Wait()
}
