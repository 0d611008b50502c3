package acceptance_test

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/cluster"
	"github.com/planledger/planledger/test/programtest"
)

const composeFile = "../../docker-compose.yml"

func TestDockerComposeAcceptsTheFile(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("docker-compose"); err != nil {
		t.Skip("docker-compose is not on PATH")
	}
	u := programtest.New(t)
	services := func(flags ...string) []string {
		cmd := exec.Command("docker-compose", slices.Concat([]string{"-f", composeFile}, flags, []string{"config", "--services"})...)
		cmd.Env = u.Environ()
		out := u.StartCommand(cmd).Wait().OK()
		if out.Stderr != "" {
			t.Errorf("docker-compose warns: %s", out.Stderr)
		}
		return strings.Fields(out.Stdout)
	}
	if slices.Contains(services(), "sandbox-jira") || !slices.Contains(services("--profile", "sandbox"), "sandbox-jira") {
		t.Error("the simulated Jira does not come with its profile alone")
	}
}

// composition runs the services of the compose file as processes. A volume is a folder, linked
// into its service's own root, and each container's address is a port on loopback.
type composition struct {
	Services map[string]struct {
		Command     []string
		Environment map[string]string
		Volumes     []string
		Configs     []struct{ Source, Target string }
		DependsOn   map[string]struct{ Condition string } `yaml:"depends_on"`
		Healthcheck struct{ Test []string }
	}
	Configs map[string]struct{ Content string }

	t         *testing.T
	user      *programtest.User
	variables map[string]string
	nextPort  int
	addresses []string
	started   map[string]*container
}

type container struct {
	*programtest.Process
	health string
}

func (c *composition) freeAddress() string {
	c.nextPort += 2
	return "127.0.0.1:" + strconv.Itoa(c.nextPort-2)
}

// translator turns a word of a service into what it is outside a container.
func (c *composition) translator(name string) func(string) string {
	monitor := c.freeAddress()
	addresses := strings.NewReplacer(append([]string{"0.0.0.0:9464", monitor, "127.0.0.1:9464", monitor}, c.addresses...)...)
	return func(word string) string {
		if strings.HasPrefix(word, "/") {
			return filepath.Join(c.user.Root, "roots", name, word)
		}
		return addresses.Replace(os.Expand(word, func(variable string) string {
			name, fallback, _ := strings.Cut(variable, ":-")
			return cmp.Or(c.variables[name], fallback)
		}))
	}
}

// enter is the user inside a service's container.
func (c *composition) enter(name string, outside func(string) string) *programtest.User {
	service := c.Services[name]
	for _, mount := range service.Volumes {
		parts := strings.Split(mount, ":")
		volume, target := filepath.Join(c.user.Root, "volumes", parts[0]), outside(parts[1])
		noError(c.t, os.MkdirAll(volume, 0o700))
		noError(c.t, os.MkdirAll(filepath.Dir(target), 0o700))
		if err := os.Symlink(volume, target); err != nil && !os.IsExist(err) {
			c.t.Skipf("this system gives no symbolic link: %v", err)
		}
	}
	for _, config := range service.Configs {
		noError(c.t, os.WriteFile(outside(config.Target), []byte(c.Configs[config.Source].Content), 0o600))
	}
	u := c.user.With("PLANLEDGER_HOME=" + outside("/data"))
	for variable, value := range service.Environment {
		u.Setenv(variable + "=" + outside(value))
	}
	return u
}

func (c *composition) up(name string) *container {
	if running := c.started[name]; running != nil {
		return running
	}
	service := c.Services[name]
	for other := range service.DependsOn {
		c.up(other)
	}
	for other, needs := range service.DependsOn {
		if needs.Condition == "service_healthy" {
			c.awaitHealth(other)
		} else {
			c.started[other].Wait().OK()
		}
	}
	outside := c.translator(name)
	args := make([]string, len(service.Command))
	for i, word := range service.Command {
		args[i] = outside(word)
	}
	started := &container{Process: c.enter(name, outside).Start(args...)}
	if check := service.Healthcheck.Test; check != nil {
		started.health = outside(check[len(check)-1])
	}
	c.started[name] = started
	return started
}

func (c *composition) awaitHealth(name string) {
	running := c.started[name]
	programtest.Eventually(c.t, name+" to be healthy", func() bool {
		if running.Ended() {
			c.t.Fatalf("%s has left: %s", name, running.Wait())
		}
		reply, err := http.Get(running.health)
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
	})
}

func TestTheCommandsOfTheComposeFileMakeAWorkingTeam(t *testing.T) {
	t.Parallel()
	c := &composition{t: t, user: programtest.New(t), started: map[string]*container{}}
	text, err := os.ReadFile(composeFile)
	noError(t, err)
	noError(t, yaml.Unmarshal(text, c))
	c.nextPort, err = cluster.FreePorts(56)
	noError(t, err)
	jira := c.freeAddress()
	c.addresses = []string{"0.0.0.0:8080", jira, "sandbox-jira:8080", jira, "0.0.0.0:8000", c.freeAddress()}
	for i := range 3 {
		c.addresses = append(c.addresses, fmt.Sprintf("node-%d:%d", i+1, 4222+2*i), c.freeAddress())
	}
	c.variables = map[string]string{
		"JIRA_BASE_URL": "http://sandbox-jira:8080", "JIRA_EMAIL": jirasim.Email, "JIRA_PROJECTS": "ENG",
		"JIRA_API_TOKEN": jirasim.Token, "JIRA_READ_TOKEN": jirasim.ReadOnlyToken,
	}
	page, err := os.ReadFile("../../docs/team.md")
	noError(t, err)
	for variable, value := range c.variables {
		requireText(t, string(page), variable+"="+value)
	}

	sandbox := c.up("sandbox-jira").Expect("env")
	defer func() { sandbox.Signal(os.Interrupt).Wait() }()
	c.up("applier-1")
	c.up("applier-2")
	c.up("gateway")
	c.awaitHealth("gateway")
	c.awaitHealth("applier-1")
	c.awaitHealth("applier-2")
	// A second `up` runs the one-off services again.
	for _, name := range []string{"init", "enrol-1", "enrol-gateway"} {
		delete(c.started, name)
		c.up(name).Wait().OK()
	}

	outside := c.translator("cli")
	cli := c.enter("cli", outside)
	cli.OK("team", "add", "ada", "--role", "planner", "--output", outside("/team/ada.creds"))
	ada := cli.As(outside("/team/ada.creds"))
	if done := ada.OK("apply", ada.Plan("comment.add", "ENG-1", "text=Hi")).Result(); done.Status != ledger.Applied {
		t.Fatalf("the plan is %s", done.Status)
	}
}
