# Run `make secrets` once, then `docker compose up --build`. See docs/operations.md.
name: tieout

x-tieout: &tieout
  build: .
  restart: unless-stopped
  stop_grace_period: 45s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  secrets: [keys, postgres_password]
  volumes: ["./sources:/sources:ro"]
  environment:
    TIEOUT_DATABASE_URL: postgresql://tieout@postgres/tieout
    TIEOUT_DATABASE_PASSWORD_FILE: /run/secrets/postgres_password
    TIEOUT_KEYS_FILE: /run/secrets/keys
    TIEOUT_KAFKA_BOOTSTRAP_SERVERS: kafka:19092
    TIEOUT_FOLDER_ROOTS: /sources
    TIEOUT_PUBLIC_URL: ${TIEOUT_PUBLIC_URL:-http://127.0.0.1:8000}
    # These are passed on from the shell, where it has them.
    TIEOUT_PRIVATE_HOSTS:
    TIEOUT_MODEL:
    TIEOUT_MODEL_EFFORT:
    TIEOUT_EACH_MODEL:
    TIEOUT_EACH_EFFORT:
    TIEOUT_EACH_CONCURRENCY:
    TIEOUT_EACH_MAX_CHARACTERS:
    ANTHROPIC_API_KEY:
    ANTHROPIC_WORKSPACE_ID:
    ANTHROPIC_BASE_URL:
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=8)"]
    interval: 10s
    timeout: 10s
    start_period: 30s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    secrets: [postgres_password]
    environment:
      POSTGRES_USER: tieout
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres_password
    command: [postgres, -c, max_connections=200]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets the database up answers on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tieout]
      interval: 5s
      retries: 12

  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 15s
      timeout: 15s
      start_period: 45s

  api:
    <<: *tieout
    command: [serve, --no-workers, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      postgres: {condition: service_healthy}

  worker:
    <<: *tieout
    command: [worker, --host, 0.0.0.0, --port, "8000"]
    deploy: {replicas: 2}
    depends_on:
      postgres: {condition: service_healthy}
      kafka: {condition: service_healthy}

secrets:
  keys: {file: .secrets/keys.json}
  postgres_password: {file: .secrets/postgres_password}

volumes:
  postgres:
  kafka:
