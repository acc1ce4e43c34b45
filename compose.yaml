# A class:         docker compose up --build         (port 8501)
# A lecture hall:  docker compose up --build hall    (port 8080)
name: sgdlab

x-locked-down: &locked-down
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-dashboard: &dashboard
  <<: *locked-down
  build: .
  # Limits and the sub-path go in this file; see docs/classroom.md.
  env_file:
    - path: .env
      required: false
  volumes:
    - cache:/cache
    - ${LESSONS:-lessons}:/lessons:ro

services:
  sgdlab:
    <<: *dashboard
    ports: ["${PUBLISH:-8501}:8501"]

  replica:
    <<: *dashboard
    profiles: [hall]
    deploy:
      replicas: ${REPLICAS:-2}

  hall:
    <<: *locked-down
    profiles: [hall]
    image: nginx:1.30-alpine
    user: nginx
    entrypoint: [nginx, -p, /tmp/, -e, stderr, -c, /etc/nginx/nginx.conf]
    stop_signal: SIGTERM  # the default would wait for every websocket to close
    tmpfs: [/tmp]
    volumes: ["./deploy/nginx.conf:/etc/nginx/nginx.conf:ro"]
    ports: ["${PUBLISH:-8080}:8080"]
    depends_on:
      replica:
        condition: service_healthy

volumes:
  cache:
  lessons:  # stays empty; LESSONS names a folder to mount in its place
