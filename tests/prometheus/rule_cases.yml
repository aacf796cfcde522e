# Cases for `promtool test rules`. Each lists exactly the boards whose alert fires; its other boards are near misses.
rule_files: [../../config/prometheus/recording-rules.yml, ../../config/prometheus/alerts.yml]
group_eval_order: [jetwatt-recording, jetwatt-alerts]
evaluation_interval: 1m
tests:
  - name: JetwattWrongProduct
    interval: 1m
    input_series:
      - {series: 'jetwatt_gemm_wrong_products_total{job="jetwatt", instance="bad", device="gpu0"}', values: 0x4 1x95}
      - {series: 'jetwatt_gemm_wrong_products_total{job="jetwatt", instance="good", device="gpu0"}', values: 0x99}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="bad", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="good", simulated="false"}', values: 1x100}
    promql_expr_test:
      - eval_time: 4m
        expr: count by (instance) (ALERTS{alertname="JetwattWrongProduct", alertstate="firing"})
        exp_samples: []
      - eval_time: 6m
        expr: count by (instance) (ALERTS{alertname="JetwattWrongProduct", alertstate="firing"})
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
      - eval_time: 70m
        expr: count by (instance) (ALERTS{alertname="JetwattWrongProduct", alertstate="firing"})
        exp_samples: []

  - name: JetwattSoakFailed
    interval: 1m
    input_series:
      - {series: 'jetwatt_last_run_verdict{job="jetwatt", instance="bad", plan="nightly", verdict="fail"}', values: 1x9 0x9}
      - {series: 'jetwatt_last_run_verdict{job="jetwatt", instance="yielded", plan="nightly", verdict="fail"}', values: 0x19}
      - {series: 'jetwatt_last_run_verdict{job="jetwatt", instance="yielded", plan="nightly", verdict="aborted"}', values: 1x19}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="bad", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="yielded", simulated="false"}', values: 1x100}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (instance) (ALERTS{alertname="JetwattSoakFailed", alertstate="firing"})
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
      - eval_time: 15m
        expr: count by (instance) (ALERTS{alertname="JetwattSoakFailed", alertstate="firing"})
        exp_samples: []

  - name: JetwattSoakOverdue
    interval: 1m
    input_series:
      - {series: 'jetwatt_run_active{job="jetwatt", instance="old", plan="nightly"}', values: 0x200}
      - {series: 'jetwatt_last_run_end_timestamp_seconds{job="jetwatt", instance="old", plan="nightly"}', values: -259000x200}
      - {series: 'jetwatt_last_run_verdict{job="jetwatt", instance="old", plan="nightly", verdict="pass"}', values: 1x200}
      - {series: 'jetwatt_run_active{job="jetwatt", instance="always-skipped", plan="nightly"}', values: 0x200}
      - {series: 'jetwatt_run_active{job="jetwatt", instance="always-yields", plan="nightly"}', values: 0x200}
      - {series: 'jetwatt_last_run_end_timestamp_seconds{job="jetwatt", instance="always-yields", plan="nightly"}', values: 0x200}
      - {series: 'jetwatt_last_run_verdict{job="jetwatt", instance="always-yields", plan="nightly", verdict="pass"}', values: 0x200}
      - {series: 'jetwatt_run_active{job="jetwatt", instance="yielded-once", plan="nightly"}', values: 0x200}
      - {series: 'jetwatt_last_run_end_timestamp_seconds{job="jetwatt", instance="yielded-once", plan="nightly"}', values: 0x4 300x195}
      - {series: 'jetwatt_last_run_verdict{job="jetwatt", instance="yielded-once", plan="nightly", verdict="pass"}', values: 1x4 0x195}
      - {series: 'jetwatt_run_active{job="jetwatt", instance="failed-lately", plan="nightly"}', values: 0x200}
      - {series: 'jetwatt_last_run_end_timestamp_seconds{job="jetwatt", instance="failed-lately", plan="nightly"}', values: 0x200}
      - {series: 'jetwatt_last_run_verdict{job="jetwatt", instance="failed-lately", plan="nightly", verdict="fail"}', values: 1x200}
      - {series: 'jetwatt_run_active{job="jetwatt", instance="by-hand", plan="quick"}', values: 0x200}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="old", simulated="false"}', values: 1x200}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="always-skipped", simulated="false"}', values: 1x200}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="always-yields", simulated="false"}', values: 1x200}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="yielded-once", simulated="false"}', values: 1x200}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="failed-lately", simulated="false"}', values: 1x200}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="by-hand", simulated="false"}', values: 1x200}
    promql_expr_test:
      - eval_time: 30m
        expr: count by (instance) (ALERTS{alertname="JetwattSoakOverdue", alertstate="firing"})
        exp_samples: []
      - eval_time: 3h
        expr: count by (instance) (ALERTS{alertname="JetwattSoakOverdue", alertstate="firing"})
        exp_samples: [{labels: '{instance="old"}', value: 1}, {labels: '{instance="always-skipped"}', value: 1}, {labels: '{instance="always-yields"}', value: 1}]

  - name: JetwattRestartedUnderLoad
    interval: 1m
    input_series:
      - {series: 'jetwatt_last_run_board_restarted{job="jetwatt", instance="bad", plan="nightly"}', values: 1x9}
      - {series: 'jetwatt_last_run_board_restarted{job="jetwatt", instance="good", plan="nightly"}', values: 0x9}
      - {series: 'jetwatt_last_run_board_restarted{job="jetwatt", instance="good", plan="exec"}', values: 1x9}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="bad", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="good", simulated="false"}', values: 1x100}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (instance) (ALERTS{alertname="JetwattRestartedUnderLoad", alertstate="firing"})
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: JetwattModeNotApplied
    interval: 1m
    input_series:
      - {series: 'jetwatt_power_mode_applied{job="jetwatt", instance="bad"}', values: 0x20}
      - {series: 'jetwatt_power_mode_applied{job="jetwatt", instance="booting"}', values: 0x2 1x18}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="bad", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="booting", simulated="false"}', values: 1x100}
    promql_expr_test:
      - eval_time: 2m
        expr: count by (instance) (ALERTS{alertname="JetwattModeNotApplied", alertstate="firing"})
        exp_samples: []
      - eval_time: 15m
        expr: count by (instance) (ALERTS{alertname="JetwattModeNotApplied", alertstate="firing"})
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: JetwattThermalThrottling
    interval: 1m
    input_series:
      - {series: 'jetwatt_thermal_throttled{job="jetwatt", instance="bad"}', values: 1x20}
      - {series: 'jetwatt_thermal_throttled{job="jetwatt", instance="in-and-out"}', values: 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0}
      - {series: 'jetwatt_thermal_throttled{job="jetwatt", instance="briefly"}', values: 0x9 1 0x10}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="bad", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="in-and-out", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="briefly", simulated="false"}', values: 1x100}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (instance) (ALERTS{alertname="JetwattThermalThrottling", alertstate="firing"})
        exp_samples: []
      - eval_time: 15m
        expr: count by (instance) (ALERTS{alertname="JetwattThermalThrottling", alertstate="firing"})
        exp_samples: [{labels: '{instance="bad"}', value: 1}, {labels: '{instance="in-and-out"}', value: 1}]

  - name: JetwattOverCurrentThrottling
    interval: 1m
    input_series:
      - {series: 'jetwatt_limiter{job="jetwatt", instance="bad", cause="over_current"}', values: 1x20}
      - {series: 'jetwatt_limiter{job="jetwatt", instance="short-run", cause="over_current"}', values: 1 1 stale}
      - {series: 'jetwatt_limiter{job="jetwatt", instance="good", cause="over_current"}', values: 0x20}
      - {series: 'jetwatt_limiter{job="jetwatt", instance="good", cause="none"}', values: 1x20}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="bad", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="short-run", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="good", simulated="false"}', values: 1x100}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (instance) (ALERTS{alertname="JetwattOverCurrentThrottling", alertstate="firing"})
        exp_samples: []
      - eval_time: 11m
        expr: count by (instance) (ALERTS{alertname="JetwattOverCurrentThrottling", alertstate="firing"})
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: JetwattOverCurrentThrottling under an application
    interval: 1m
    input_series:
      - {series: 'jetwatt_throttled{job="jetwatt", instance="steady", cause="over_current"}', values: 1x20}
      - {series: 'jetwatt_throttled{job="jetwatt", instance="on-and-off", cause="over_current"}', values: 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0}
      - {series: 'jetwatt_throttled{job="jetwatt", instance="briefly", cause="over_current"}', values: 0x4 1 0x15}
      - {series: 'jetwatt_throttled{job="jetwatt", instance="also-in-a-run", cause="over_current"}', values: 1x20}
      - {series: 'jetwatt_limiter{job="jetwatt", instance="also-in-a-run", cause="over_current"}', values: 1x20}
      - {series: 'jetwatt_throttled{job="jetwatt", instance="hot", cause="over_current"}', values: 0x20}
      - {series: 'jetwatt_throttled{job="jetwatt", instance="hot", cause="thermal"}', values: 1x20}
      - {series: 'jetwatt_throttled{job="jetwatt", instance="two-a-second", cause="over_current"}', values: 0x20}
      - {series: 'jetwatt_overcurrent_events_total{job="jetwatt", instance="two-a-second", alarm="oc3"}', values: 0+120x20}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="steady", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="on-and-off", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="briefly", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="also-in-a-run", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="hot", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="two-a-second", simulated="false"}', values: 1x100}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (instance) (ALERTS{alertname="JetwattOverCurrentThrottling", alertstate="firing"})
        exp_samples: []
      - eval_time: 15m
        expr: count by (instance) (ALERTS{alertname="JetwattOverCurrentThrottling", alertstate="firing"})
        exp_samples:
          - {labels: '{instance="steady"}', value: 1}
          - {labels: '{instance="on-and-off"}', value: 1}
          - {labels: '{instance="also-in-a-run"}', value: 1}

  - name: JetwattOverCurrentThrottling where the cost of an event is unknown
    interval: 1m
    input_series:
      - {series: 'jetwatt_overcurrent_events_total{job="jetwatt", instance="many", alarm="oc3"}', values: 0+18000x20}
      - {series: 'jetwatt_overcurrent_events_total{job="jetwatt", instance="two-a-second", alarm="oc3"}', values: 0+120x20}
      - {series: 'jetwatt_overcurrent_events_total{job="jetwatt", instance="long-ago", alarm="oc3"}', values: 900000x20}
      - {series: 'jetwatt_overcurrent_events_total{job="jetwatt", instance="known-to-be-cheap", alarm="oc3"}', values: 0+6000x20}
      - {series: 'jetwatt_throttled{job="jetwatt", instance="known-to-be-cheap", cause="over_current"}', values: 0x20}
      - {series: 'jetwatt_overcurrent_events_total{job="jetwatt", instance="sagging", alarm="oc1"}', values: 0+18000x20}
      - {series: 'jetwatt_under_voltage_events_total{job="jetwatt", instance="sagging"}', values: 0+18000x20}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="many", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="two-a-second", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="long-ago", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="known-to-be-cheap", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="sagging", simulated="false"}', values: 1x100}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (instance) (ALERTS{alertname="JetwattOverCurrentThrottling", alertstate="firing"})
        exp_samples: []
      - eval_time: 15m
        expr: count by (instance) (ALERTS{alertname="JetwattOverCurrentThrottling", alertstate="firing"})
        exp_samples:
          - {labels: '{instance="many"}', value: 1}

  - name: JetwattUncleanRestart
    interval: 1m
    input_series:
      - {series: 'jetwatt_restart_unclean{job="jetwatt", instance="bad"}', values: 1x20}
      - {series: 'jetwatt_restart_age_seconds{job="jetwatt", instance="bad"}', values: 30+60x20}
      - {series: 'jetwatt_restart_unclean{job="jetwatt", instance="orderly"}', values: 0x20}
      - {series: 'jetwatt_restart_age_seconds{job="jetwatt", instance="orderly"}', values: 30+60x20}
      - {series: 'jetwatt_restart_unclean{job="jetwatt", instance="yesterday"}', values: 1x20}
      - {series: 'jetwatt_restart_age_seconds{job="jetwatt", instance="yesterday"}', values: 86000+60x20}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="bad", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="orderly", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="yesterday", simulated="false"}', values: 1x100}
    promql_expr_test:
      - eval_time: 1m
        expr: count by (instance) (ALERTS{alertname="JetwattUncleanRestart", alertstate="firing"})
        exp_samples:
          - {labels: '{instance="bad"}', value: 1}
          - {labels: '{instance="yesterday"}', value: 1}
      - eval_time: 10m
        expr: count by (instance) (ALERTS{alertname="JetwattUncleanRestart", alertstate="firing"})
        exp_samples:
          - {labels: '{instance="bad"}', value: 1}

  - name: JetwattRecorderDown
    interval: 1m
    input_series:
      - {series: 'jetwatt_recorder_up{job="jetwatt", instance="bad"}', values: 0x20}
      - {series: 'jetwatt_recorder_up{job="jetwatt", instance="mostly-down"}', values: 0 0 0 1 0 0 0 1 0 0 0 1 0 0 0 1 0 0 0 1}
      - {series: 'jetwatt_recorder_up{job="jetwatt", instance="briefly"}', values: 1x4 0 1x15}
      - {series: 'jetwatt_recorder_up{job="jetwatt", instance="mended"}', values: 0x7 1x12}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="bad", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="mostly-down", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="briefly", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="mended", simulated="false"}', values: 1x100}
    promql_expr_test:
      - eval_time: 3m
        expr: count by (instance) (ALERTS{alertname="JetwattRecorderDown", alertstate="firing"})
        exp_samples: []
      - eval_time: 7m
        expr: count by (instance) (ALERTS{alertname="JetwattRecorderDown", alertstate="firing"})
        exp_samples:
          - {labels: '{instance="bad"}', value: 1}
          - {labels: '{instance="mostly-down"}', value: 1}
          - {labels: '{instance="mended"}', value: 1}
      - eval_time: 15m
        expr: count by (instance) (ALERTS{alertname="JetwattRecorderDown", alertstate="firing"})
        exp_samples:
          - {labels: '{instance="bad"}', value: 1}
          - {labels: '{instance="mostly-down"}', value: 1}

  - name: JetwattUnderVoltage
    interval: 1m
    input_series:
      - {series: 'jetwatt_under_voltage_events_total{job="jetwatt", instance="bad"}', values: 0x4 3x30}
      - {series: 'jetwatt_under_voltage_events_total{job="jetwatt", instance="long-ago"}', values: 7x35}
      - {series: 'jetwatt_under_voltage_events_total{job="jetwatt", instance="rebooted"}', values: 7x4 0x30}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="bad", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="long-ago", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="rebooted", simulated="false"}', values: 1x100}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (instance) (ALERTS{alertname="JetwattUnderVoltage", alertstate="firing"})
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
      - eval_time: 30m
        expr: count by (instance) (ALERTS{alertname="JetwattUnderVoltage", alertstate="firing"})
        exp_samples: []

  - name: JetwattUnderVoltage, from the flight recorder
    interval: 1m
    input_series:
      - {series: 'jetwatt_sag_age_seconds{job="jetwatt", instance="dip"}', values: _x4 30+60x30}
      - {series: 'jetwatt_sag_age_seconds{job="jetwatt", instance="lasting"}', values: 0x35}
      - {series: 'jetwatt_under_voltage_events_total{job="jetwatt", instance="lasting"}', values: 0x2 9x32}
      - {series: 'jetwatt_sag_age_seconds{job="jetwatt", instance="restarted"}', values: 10 stale}
      - {series: 'jetwatt_sag_age_seconds{job="jetwatt", instance="long-ago"}', values: 5000+60x35}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="dip", simulated="false"}', values: _x4 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="lasting", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="restarted", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="long-ago", simulated="false"}', values: 1x100}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (instance) (ALERTS{alertname="JetwattUnderVoltage", alertstate="firing"})
        exp_samples:
          - {labels: '{instance="dip"}', value: 1}
          - {labels: '{instance="lasting"}', value: 1}
          - {labels: '{instance="restarted"}', value: 1}
      - eval_time: 22m
        expr: count by (instance) (ALERTS{alertname="JetwattUnderVoltage", alertstate="firing"})
        exp_samples: [{labels: '{instance="lasting"}', value: 1}]

  - name: JetwattFanWear
    interval: 1m
    input_series:
      - {series: 'jetwatt_event_ongoing{job="jetwatt", instance="bad", kind="fan_wear"}', values: 1x9 0x9}
      - {series: 'jetwatt_fan_wear_speed_rpm{job="jetwatt", instance="bad", when="before"}', values: 3000x19}
      - {series: 'jetwatt_fan_wear_speed_rpm{job="jetwatt", instance="bad", when="now"}', values: 2400x19}
      - {series: 'jetwatt_event_ongoing{job="jetwatt", instance="good", kind="fan_wear"}', values: 0x19}
      - {series: 'jetwatt_fan_wear_speed_rpm{job="jetwatt", instance="good", when="before"}', values: 2950x19}
      - {series: 'jetwatt_fan_wear_speed_rpm{job="jetwatt", instance="good", when="now"}', values: 2950x19}
      - {series: 'jetwatt_event_ongoing{job="jetwatt", instance="good", kind="under_voltage"}', values: 1x19}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="bad", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="good", simulated="false"}', values: 1x100}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (instance) (ALERTS{alertname="JetwattFanWear", alertstate="firing"})
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
      - eval_time: 15m
        expr: count by (instance) (ALERTS{alertname="JetwattFanWear", alertstate="firing"})
        exp_samples: []
    alert_rule_test:
      - eval_time: 5m
        alertname: JetwattFanWear
        exp_alerts:
          - exp_labels: {job: jetwatt, instance: bad, simulated: "false", severity: warning}
            exp_annotations:
              summary: The fan of bad has slowed from 3000 to 2400 rpm at the same drive
              action: Clean or replace the fan. After a deliberate change, run `jetwatt acknowledge --wear`.

  - name: JetwattSupplyWear
    interval: 1m
    input_series:
      - {series: 'jetwatt_event_ongoing{job="jetwatt", instance="bad", kind="supply_wear"}', values: 1x9 0x9}
      - {series: 'jetwatt_supply_wear_resistance_ohms{job="jetwatt", instance="bad", when="before"}', values: 0.05x19}
      - {series: 'jetwatt_supply_wear_resistance_ohms{job="jetwatt", instance="bad", when="now"}', values: 0.125x19}
      - {series: 'jetwatt_event_ongoing{job="jetwatt", instance="good", kind="supply_wear"}', values: 0x19}
      - {series: 'jetwatt_supply_wear_resistance_ohms{job="jetwatt", instance="good", when="before"}', values: 0.055x19}
      - {series: 'jetwatt_supply_wear_resistance_ohms{job="jetwatt", instance="good", when="now"}', values: 0.055x19}
      - {series: 'jetwatt_event_ongoing{job="jetwatt", instance="good", kind="under_voltage"}', values: 1x19}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="bad", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="good", simulated="false"}', values: 1x100}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (instance) (ALERTS{alertname="JetwattSupplyWear", alertstate="firing"})
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
      - eval_time: 15m
        expr: count by (instance) (ALERTS{alertname="JetwattSupplyWear", alertstate="firing"})
        exp_samples: []
    alert_rule_test:
      - eval_time: 5m
        alertname: JetwattSupplyWear
        exp_alerts:
          - exp_labels: {job: jetwatt, instance: bad, simulated: "false", severity: warning}
            exp_annotations:
              summary: The resistance of the supply of bad has risen from 0.050 to 0.125 Ω
              action: Check the cable, the connector and the supply. After a deliberate change, run `jetwatt acknowledge --wear`.

  - name: JetwattFanStalled
    interval: 1m
    input_series:
      - {series: 'jetwatt_fan_speed_rpm{job="jetwatt", instance="bad"}', values: 0x9}
      - {series: 'jetwatt_fan_pwm_ratio{job="jetwatt", instance="bad"}', values: 1x9}
      - {series: 'jetwatt_fan_speed_rpm{job="jetwatt", instance="cool"}', values: 0x9}
      - {series: 'jetwatt_fan_pwm_ratio{job="jetwatt", instance="cool"}', values: 0x9}
      - {series: 'jetwatt_fan_speed_rpm{job="jetwatt", instance="starting"}', values: 0 1500x8}
      - {series: 'jetwatt_fan_pwm_ratio{job="jetwatt", instance="starting"}', values: 0.3x9}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="bad", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="cool", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="starting", simulated="false"}', values: 1x100}
    promql_expr_test:
      - eval_time: 1m
        expr: count by (instance) (ALERTS{alertname="JetwattFanStalled", alertstate="firing"})
        exp_samples: []
      - eval_time: 5m
        expr: count by (instance) (ALERTS{alertname="JetwattFanStalled", alertstate="firing"})
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: JetwattSourceDown
    interval: 1m
    input_series:
      - {series: 'jetwatt_source_up{job="jetwatt", instance="lost", source="cooling"}', values: 1x4 0x60 1x30}
      - {series: 'jetwatt_source_up{job="jetwatt", instance="no-rails", source="rails"}', values: 0x99}
      - {series: 'jetwatt_source_up{job="jetwatt", instance="fanless", source="cooling"}', values: 0x99}
      - {series: 'jetwatt_source_up{job="jetwatt", instance="blip", source="thermal"}', values: 1x9 0 1x89}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="lost", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="no-rails", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="fanless", simulated="false"}', values: 1x100}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="blip", simulated="false"}', values: 1x100}
    promql_expr_test:
      - eval_time: 12m
        expr: count by (instance) (ALERTS{alertname="JetwattSourceDown", alertstate="firing"})
        exp_samples: [{labels: '{instance="lost"}', value: 1}, {labels: '{instance="no-rails"}', value: 1}]
      - eval_time: 60m
        expr: count by (instance) (ALERTS{alertname="JetwattSourceDown", alertstate="firing"})
        exp_samples: [{labels: '{instance="lost"}', value: 1}, {labels: '{instance="no-rails"}', value: 1}]
      - eval_time: 70m
        expr: count by (instance) (ALERTS{alertname="JetwattSourceDown", alertstate="firing"})
        exp_samples: [{labels: '{instance="no-rails"}', value: 1}]

  - name: JetwattDown
    interval: 1m
    input_series:
      - {series: 'up{job="jetwatt", instance="bad"}', values: 0x20}
      - {series: 'up{job="jetwatt", instance="rebooted"}', values: 0x2 1x18}
    promql_expr_test:
      - eval_time: 2m
        expr: count by (instance) (ALERTS{alertname="JetwattDown", alertstate="firing"})
        exp_samples: []
      - eval_time: 15m
        expr: count by (instance) (ALERTS{alertname="JetwattDown", alertstate="firing"})
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: JetwattDown, for boards that push
    interval: 1m
    input_series:
      - {series: 'up{job="jetwatt", instance="silent", pushed="true"}', values: 1x5}
      - {series: 'up{job="jetwatt", instance="tunnel", pushed="true"}', values: 1x5 _x8 1x11000}
      - {series: 'up{job="jetwatt", instance="taken-off-the-list"}', values: 1x5}
    promql_expr_test:
      - eval_time: 14m
        expr: count by (instance) (ALERTS{alertname="JetwattDown", alertstate="firing"})
        exp_samples: []
      - eval_time: 18m
        expr: count by (instance) (ALERTS{alertname="JetwattDown", alertstate="firing"})
        exp_samples: [{labels: '{instance="silent"}', value: 1}]
      - eval_time: 7d
        expr: count by (instance) (ALERTS{alertname="JetwattDown", alertstate="firing"})
        exp_samples: [{labels: '{instance="silent"}', value: 1}]
      - eval_time: 7d10m
        expr: count by (instance) (ALERTS{alertname="JetwattDown", alertstate="firing"})
        exp_samples: []

  - name: JetwattDown, for boards that may be off
    interval: 1m
    input_series:
      - {series: 'up{job="jetwatt", instance="scraped", may_be_off="true"}', values: 0x30}
      - {series: 'up{job="jetwatt", instance="pushing", may_be_off="true", pushed="true"}', values: 1x5}
      - {series: 'up{job="jetwatt", instance="label-added", pushed="true"}', values: 1x3}
      - {series: 'up{job="jetwatt", instance="label-added", may_be_off="true", pushed="true"}', values: _x5 1x3}
      - {series: 'up{job="jetwatt", instance="label-removed", may_be_off="true", pushed="true"}', values: 1x3}
      - {series: 'up{job="jetwatt", instance="label-removed", pushed="true"}', values: _x5 1x3}
      - {series: 'up{job="jetwatt", instance="must-be-on", may_be_off="false"}', values: 0x30}
    promql_expr_test:
      - eval_time: 30m
        expr: count by (instance) (ALERTS{alertname="JetwattDown", alertstate="firing"})
        exp_samples: [{labels: '{instance="label-removed"}', value: 1}, {labels: '{instance="must-be-on"}', value: 1}]

  - name: Peers share a module and a mode, and are all real or all simulated
    interval: 1m
    input_series:
      - {series: 'jetwatt_board_info{job="jetwatt", instance="a", module="NX", simulated="false"}', values: 1x1}
      - {series: 'jetwatt_power_mode_info{job="jetwatt", instance="a", name="25W"}', values: 1x1}
      - {series: 'jetwatt_last_run_ops_per_second{job="jetwatt", instance="a", plan="nightly"}', values: 10x1}
      - {series: 'jetwatt_temperature_celsius{job="jetwatt", instance="a", zone="tj"}', values: 50x1}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="b", module="NX", simulated="false"}', values: 1x1}
      - {series: 'jetwatt_power_mode_info{job="jetwatt", instance="b", name="25W"}', values: 1x1}
      - {series: 'jetwatt_last_run_ops_per_second{job="jetwatt", instance="b", plan="nightly"}', values: 10x1}
      - {series: 'jetwatt_temperature_celsius{job="jetwatt", instance="b", zone="tj"}', values: 50x1}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="slow", module="NX", simulated="false"}', values: 1x1}
      - {series: 'jetwatt_power_mode_info{job="jetwatt", instance="slow", name="25W"}', values: 1x1}
      - {series: 'jetwatt_last_run_ops_per_second{job="jetwatt", instance="slow", plan="nightly"}', values: 5x1}
      - {series: 'jetwatt_temperature_celsius{job="jetwatt", instance="slow", zone="tj"}', values: 70x1}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="frugal", module="NX", simulated="false"}', values: 1x1}
      - {series: 'jetwatt_power_mode_info{job="jetwatt", instance="frugal", name="10W"}', values: 1x1}
      - {series: 'jetwatt_last_run_ops_per_second{job="jetwatt", instance="frugal", plan="nightly"}', values: 2x1}
      - {series: 'jetwatt_temperature_celsius{job="jetwatt", instance="frugal", zone="tj"}', values: 40x1}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="big", module="AGX", simulated="false"}', values: 1x1}
      - {series: 'jetwatt_power_mode_info{job="jetwatt", instance="big", name="25W"}', values: 1x1}
      - {series: 'jetwatt_last_run_ops_per_second{job="jetwatt", instance="big", plan="nightly"}', values: 30x1}
      - {series: 'jetwatt_temperature_celsius{job="jetwatt", instance="big", zone="tj"}', values: 60x1}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="sim", module="NX", simulated="true"}', values: 1x1}
      - {series: 'jetwatt_power_mode_info{job="jetwatt", instance="sim", name="25W"}', values: 1x1}
      - {series: 'jetwatt_last_run_ops_per_second{job="jetwatt", instance="sim", plan="nightly"}', values: 99x1}
      - {series: 'jetwatt_temperature_celsius{job="jetwatt", instance="sim", zone="tj"}', values: 90x1}
      - {series: 'jetwatt_board_info{job="jetwatt", instance="modeless", module="NX", simulated="false"}', values: 1x1}
      - {series: 'jetwatt_last_run_ops_per_second{job="jetwatt", instance="modeless", plan="nightly"}', values: 7x1}
      - {series: 'jetwatt_temperature_celsius{job="jetwatt", instance="modeless", zone="tj"}', values: 45x1}
    promql_expr_test:
      - eval_time: 1m
        expr: count(jetwatt:last_run_to_peer_median:ratio)
        exp_samples: [{value: 7}]
      - eval_time: 1m
        expr: sum by (instance) (jetwatt:last_run_to_peer_median:ratio != 1)
        exp_samples: [{labels: '{instance="slow"}', value: 0.5}]
      - eval_time: 1m
        expr: sum by (instance) (jetwatt:hottest_zone_above_peer_median:celsius != 0)
        exp_samples: [{labels: '{instance="slow"}', value: 20}]
