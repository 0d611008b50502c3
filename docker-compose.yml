# A team on one machine: three nodes, two appliers and a gateway. See docs/team.md.
# Keys are made at the first start, and stay in the volumes.
name: planledger

x-program: &program
  build: .
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-health: &health
  test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9464/healthz"]
  interval: 5s
  timeout: 3s
  retries: 6
  start_period: 1m

x-node: &node
  <<: *program
  command: [serve, /data, --listen, "0.0.0.0:9464"]
  depends_on:
    init: {condition: service_completed_successfully}
  healthcheck: *health
  restart: unless-stopped
  stop_grace_period: 30s

x-enrol: &enrol
  <<: *program
  environment:
    PLANLEDGER_TEAM: /team/admin.creds
  depends_on:
    node-1: {condition: service_healthy}
    node-2: {condition: service_healthy}
    node-3: {condition: service_healthy}

x-site: &site
  JIRA_BASE_URL: ${JIRA_BASE_URL:-}
  JIRA_EMAIL: ${JIRA_EMAIL:-}
  JIRA_PROJECTS: ${JIRA_PROJECTS:-}
  ADO_ORGANIZATION: ${ADO_ORGANIZATION:-}
  ADO_PROJECT: ${ADO_PROJECT:-}

x-applier: &applier
  <<: *program
  command: [applier, --listen, "0.0.0.0:9464"]
  environment:
    <<: *site
    PLANLEDGER_TEAM: /credentials/applier.creds
    JIRA_API_TOKEN: ${JIRA_API_TOKEN:-}
    AZURE_DEVOPS_EXT_PAT: ${AZURE_DEVOPS_EXT_PAT:-}
  configs: [{source: settings, target: /data/config.yaml}]
  healthcheck: *health
  restart: unless-stopped
  # An applier finishes what it has claimed, and a claim lasts a minute.
  stop_grace_period: 90s

services:
  init:
    <<: *program
    command: [team, init, /team, --keep, --node, "node-1:4222", --node, "node-2:4224", --node, "node-3:4226"]
    volumes: ["admin:/team", "node-1:/team/node-1", "node-2:/team/node-2", "node-3:/team/node-3"]

  node-1:
    <<: *node
    volumes: ["node-1:/data"]
    ports: ["${PLANLEDGER_PUBLISH:-127.0.0.1}:4222:4222"]
  node-2:
    <<: *node
    volumes: ["node-2:/data"]
    ports: ["${PLANLEDGER_PUBLISH:-127.0.0.1}:4224:4224"]
  node-3:
    <<: *node
    volumes: ["node-3:/data"]
    ports: ["${PLANLEDGER_PUBLISH:-127.0.0.1}:4226:4226"]

  enrol-1:
    <<: *enrol
    command: [team, add, applier-1, --role, applier, --output, /credentials/applier.creds, --keep]
    volumes: ["admin:/team:ro", "applier-1-credentials:/credentials"]
  enrol-2:
    <<: *enrol
    command: [team, add, applier-2, --role, applier, --output, /credentials/applier.creds, --keep]
    volumes: ["admin:/team:ro", "applier-2-credentials:/credentials"]
  enrol-gateway:
    <<: *enrol
    command: [team, add, gateway, --role, gateway, --output, /credentials/gateway.creds, --keep]
    volumes: ["admin:/team:ro", "gateway-credentials:/credentials"]

  # /data keeps the locks by which an applier knows that its forerunner is dead.
  applier-1:
    <<: *applier
    volumes: ["applier-1:/data", "applier-1-credentials:/credentials:ro"]
    depends_on:
      enrol-1: {condition: service_completed_successfully}
  applier-2:
    <<: *applier
    volumes: ["applier-2:/data", "applier-2-credentials:/credentials:ro"]
    depends_on:
      enrol-2: {condition: service_completed_successfully}

  # It speaks plain HTTP, so its port is only ever on loopback, for a browser or a proxy on this machine. The engine
  # forwards that port from an address in one of the private networks.
  gateway:
    <<: *program
    command: [
      gateway, --listen, "0.0.0.0:8000", --url, "${PLANLEDGER_URL:-http://localhost:8000}", --metrics, "0.0.0.0:9464",
      --proxy, 10.0.0.0/8, --proxy, 172.16.0.0/12, --proxy, 192.168.0.0/16,
      --oidc-issuer, "${PLANLEDGER_OIDC_ISSUER:-}", --oidc-client, "${PLANLEDGER_OIDC_CLIENT:-}",
    ]
    environment:
      <<: *site
      PLANLEDGER_TEAM: /credentials/gateway.creds
      PLANLEDGER_OIDC_SECRET: ${PLANLEDGER_OIDC_SECRET:-}
      JIRA_API_TOKEN: ${JIRA_READ_TOKEN:-}
      AZURE_DEVOPS_EXT_PAT: ${ADO_READ_TOKEN:-}
    configs: [{source: settings, target: /data/config.yaml}]
    volumes: ["gateway:/data", "gateway-credentials:/credentials:ro"]
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      enrol-gateway: {condition: service_completed_successfully}
    healthcheck: *health
    restart: unless-stopped

  # Any command, as the admin: docker compose run --rm cli team list
  cli:
    <<: *program
    profiles: [cli]
    command: [status]
    environment:
      <<: *site
      PLANLEDGER_TEAM: /team/admin.creds
      JIRA_API_TOKEN: ${JIRA_READ_TOKEN:-}
    configs: [{source: settings, target: /data/config.yaml}]
    volumes: ["admin:/team", "cli:/data"]

  sandbox-jira:
    <<: *program
    profiles: [sandbox]
    command: [sandbox, --listen, "0.0.0.0:8080"]

configs:
  settings:
    # The simulator has no TLS. Any other site must have it.
    content: "allowHttp: [sandbox-jira]"

volumes:
  admin:
  cli:
  node-1:
  node-2:
  node-3:
  applier-1:
  applier-2:
  applier-1-credentials:
  applier-2-credentials:
  gateway:
  gateway-credentials:
