package lab

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
)

// MCP is a session that speaks bare JSON-RPC, so that no client library's time is counted.
type MCP struct {
	server *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	calls  int
}

// StartMCP returns once the program's MCP server has answered `initialize`.
func (p Program) StartMCP(ctx context.Context, args ...string) (*MCP, error) {
	s := &MCP{server: p.Command(ctx, append([]string{"mcp"}, args...)...)}
	in, noIn := s.server.StdinPipe()
	out, noOut := s.server.StdoutPipe()
	if err := errors.Join(noIn, noOut, s.server.Start()); err != nil {
		return nil, err
	}
	s.in, s.out = in, bufio.NewReaderSize(out, 64<<10)
	if _, err := s.call("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	_, err := io.WriteString(s.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n")
	return s, err
}

// Tool calls a tool, which must succeed, and gives the whole JSON-RPC answer.
func (s *MCP) Tool(name, arguments string) ([]byte, error) {
	return s.call("tools/call", `{"name":"`+name+`","arguments":`+arguments+`}`)
}

func (s *MCP) call(method, params string) ([]byte, error) {
	s.calls++
	if _, err := fmt.Fprintf(s.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", s.calls, method, params); err != nil {
		return nil, err
	}
	answer, err := s.out.ReadBytes('\n')
	if err == nil && bytes.Contains(answer, []byte(`"error":`)) {
		err = fmt.Errorf("%s failed: %.2000s", method, answer)
	}
	return answer, err
}

// PID is the server's process id.
func (s *MCP) PID() int { return s.server.Process.Pid }

// Close ends the session, and waits for the server to leave.
func (s *MCP) Close() error { return errors.Join(s.in.Close(), s.server.Wait()) }
