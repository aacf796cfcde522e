# For a board behind NAT: a Prometheus on the board scrapes the daemon on loopback, and pushes to the fleet's server.
# The rules run on that server, which needs --web.enable-remote-write-receiver.
global:
  scrape_interval: 15s

scrape_configs:
  - job_name: jetwatt
    static_configs:
      - targets: [127.0.0.1:9755]
        labels:
          instance: robot-001  # Give each board its own, or their series collide.
          # may_be_off: "true"  # For a board that is switched off at night: it then raises no JetwattDown.

remote_write:
  - url: https://prometheus.example/api/v1/write
    # basic_auth: {username: robot-001, password_file: /etc/prometheus/password}
    # Tells the server to expect this board, so that JetwattDown fires when it falls silent.
    write_relabel_configs:
      - {source_labels: [__name__], regex: up, target_label: pushed, replacement: "true"}
    queue_config:
      max_shards: 1
      batch_send_deadline: 15s
      max_backoff: 1m
