# In this folder: docker compose up -d, then docker compose exec teachbox teachbox link

name: teachbox

services:
  teachbox:
    build:
      context: ../..
      dockerfile: firmware_config/container/Containerfile
    restart: unless-stopped
    ports: ["8750:8750"]
    environment:
      TZ: ${TZ:-UTC}  # history counts by local hours and days
    volumes:
      - data:/var/lib/teachbox
      - ./config.toml:/etc/teachbox/config.toml:ro
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 1m

volumes:
  data:
