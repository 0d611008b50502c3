package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/planledger/planledger/test/bench/lab"
	"github.com/planledger/planledger/test/cluster"
)

const checkpointFile, gatewayFile = "checkpoint.txt", "gate.creds"

func (t *trial) checkpointKeeper(ctx context.Context, args []string) (lab.Ran, error) {
	ran, err := t.home.Run(ctx, args...)
	return ran, errors.Join(err, os.WriteFile(filepath.Join(t.home.WorkDir, checkpointFile), ran.Out, 0o600))
}

func (t *trial) memberInPerson(ctx context.Context, args []string) (lab.Ran, error) {
	return t.solo.With(cluster.Env(memberFile)).RunAsPerson(ctx, lab.Reply{}, args...)
}

// untilLines times a command that does not end by itself, until it has printed so many lines. The caller stops it.
func untilLines(ctx context.Context, p lab.Program, lines int, args []string) (ran lab.Ran, stop func() error, err error) {
	var stderr bytes.Buffer
	cmd, began := p.Command(ctx, args...), time.Now()
	cmd.Stderr = &stderr
	out, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		return ran, func() error { return nil }, err
	}
	printed := bufio.NewReader(out)
	for range lines {
		line, err := printed.ReadBytes('\n')
		if ran.Bytes += len(line); err != nil {
			return ran, func() error { return nil }, errors.Join(err, cmd.Wait(), errors.New(stderr.String()))
		}
	}
	ran.Took, ran.Memory = time.Since(began), lab.PeakMemory(cmd.Process.Pid)
	return ran, func() error {
		err := cmd.Cancel()
		_, _ = io.Copy(io.Discard, printed)
		_ = cmd.Wait() // It may report the signal.
		return err
	}, nil
}

func (t *trial) follower(ctx context.Context, args []string) (lab.Ran, error) {
	ran, stop, err := untilLines(ctx, t.home.Program, t.size(history), args)
	return ran, errors.Join(err, stop())
}

func (t *trial) notifyStarter(ctx context.Context, args []string) (lab.Ran, error) {
	ran, stop, err := untilLines(ctx, t.spare.Program, 1, args)
	return ran, errors.Join(err, stop())
}

// gatewayStarter leaves the gateway running, for [trial.visitor].
func (t *trial) gatewayStarter(ctx context.Context, args []string) (lab.Ran, error) {
	port, err := cluster.FreePorts(1)
	if err != nil {
		return lab.Ran{}, err
	}
	listen := fmt.Sprint("127.0.0.1:", port)
	ran, stop, err := untilLines(ctx, t.solo.With(cluster.Env(gatewayFile)), 1, append(args, "--listen", listen))
	t.gateway, t.closers = "http://"+listen, append(t.closers, stop)
	return ran, err
}

// visitor asks the gateway for a page that needs no sign-in, or calls a tool with the agent's token.
func (t *trial) visitor(ctx context.Context, args []string) (lab.Ran, error) {
	method, path, body := args[0], args[1], ""
	if method == "MCP" {
		method, path = http.MethodPost, "/mcp"
		body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + args[1] + `","arguments":` + args[2] + `}}`
	}
	request, err := http.NewRequestWithContext(ctx, method, t.gateway+path, strings.NewReader(body))
	if err != nil {
		return lab.Ran{}, err
	}
	if body != "" {
		request.Header = http.Header{
			"Authorization": {"Bearer " + t.token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		}
	}
	began := time.Now()
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return lab.Ran{}, err
	}
	defer reply.Body.Close()
	var ran lab.Ran
	_, err = io.Copy(&ran, reply.Body)
	if ran.Took = time.Since(began); reply.StatusCode != http.StatusOK || bytes.Contains(ran.Out, []byte(`"error":`)) {
		err = fmt.Errorf("%s: %.2000s", reply.Status, ran.Out)
	}
	return ran, err
}
