# A Prometheus that can reach its boards. Each board needs `listen: 0.0.0.0:9755` in its jetwatt.yaml.
global:
  scrape_interval: 15s
  evaluation_interval: 1m

rule_files:
  - recording-rules.yml
  - alerts.yml

# Without an Alertmanager, alerts show only on Prometheus's own page and on the Fleet dashboard.
# alerting:
#   alertmanagers:
#     - static_configs:
#         - targets: [127.0.0.1:9093]

scrape_configs:
  - job_name: jetwatt  # The alert JetwattDown relies on this name.
    static_configs:
      - targets:
          - robot-001.example:9755
          - robot-002.example:9755
      # These are switched off at night, and raise no JetwattDown.
      # - targets: [robot-003.example:9755]
      #   labels: {may_be_off: "true"}
    relabel_configs:
      # Name each board by its host. A port other than 9755 is kept, since two boards may share a host name.
      - source_labels: [__address__]
        regex: (.+):9755
        target_label: instance
