package mcp

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestABugInOneCallDoesNotStopTheGateway(t *testing.T) {
	var log strings.Builder
	faulty := func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) { panic("the cause") }
	_, err := surviving(slog.New(slog.NewTextHandler(&log, nil)), faulty)(t.Context(), nil)
	if err == nil || strings.Contains(err.Error(), "the cause") || !strings.Contains(log.String(), "the cause") {
		t.Errorf("the caller got %v, and the log %q", err, log.String())
	}
}
