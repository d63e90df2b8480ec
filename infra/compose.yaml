# Kafka, an S3 server and pagecover workers on one machine. See docs/deployment.md.
name: pagecover

services:
  worker:
    build: ..
    restart: unless-stopped
    # The shell gives each replica its own address, for the others to reach it at.
    entrypoint:
      - sh
      - -c
      - PAGECOVER_WEB__ADVERTISEDURL="http://$$(hostname):6066" exec pagecover "$$@"
      - pagecover
    command: [worker, --work-dir, /var/lib/pagecover]
    environment:
      PAGECOVER_KAFKA__BROKERS: '["kafka:19092"]'
      PAGECOVER_OBJECTSTORE__ENDPOINT: http://minio:9000
      PAGECOVER_OBJECTSTORE__PUBLICURL: http://127.0.0.1:9000/featured-images
      PAGECOVER_OBJECTSTORE__PUBLICREAD: "true"
      PAGECOVER_OBJECTSTORE__BUCKET: featured-images
      PAGECOVER_OBJECTSTORE__ACCESSKEY: pagecover
      PAGECOVER_OBJECTSTORE__SECRETKEY: &secret-key ${STORE_SECRET_KEY:?choose a secret of 8 or more characters}
      PAGECOVER_WEB__HOST: 0.0.0.0
      PAGECOVER_WEB__TOKEN: ${WEB_TOKEN:?choose a token for the workers' HTTP endpoints}
    ports:
      - 127.0.0.1::6066 # a free port for each replica
    volumes:
      - /var/lib/pagecover # unnamed, so that each replica has its own
    tmpfs: [/tmp]
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    init: true
    mem_limit: 1g
    cpus: 2
    stop_grace_period: 45s # a worker drains for at most 20 s and exits within 40 s
    depends_on:
      kafka: {condition: service_healthy}
      minio: {condition: service_healthy}

  kafka:
    image: ${KAFKA_IMAGE:-apache/kafka:4.4.0}
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    ports:
      - 127.0.0.1:9092:9092
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 15s
      start_period: 60s

  minio:
    # Silo is a maintained fork of MinIO, whose own images have been withdrawn.
    image: ${MINIO_IMAGE:-pgsty/silo:RELEASE.2026-09-16T00-00-00Z}
    restart: unless-stopped
    command: [server, /data]
    environment:
      MINIO_ROOT_USER: pagecover
      MINIO_ROOT_PASSWORD: *secret-key
      MINIO_UPDATE: "off"
    ports:
      - 127.0.0.1:9000:9000
    volumes:
      - minio:/data
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9000/minio/health/cluster"]
      interval: 5s
      start_period: 30s

volumes:
  kafka:
  minio:
