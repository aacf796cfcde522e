# Needs recording-rules.yml. Multiplying by jetwatt_board_info gives each alert the label `simulated`.
groups:
  - name: jetwatt-alerts
    rules:
      - alert: JetwattWrongProduct
        expr: |
          (sum by (job, instance, device) (increase(jetwatt_gemm_wrong_products_total[1h])) > 0)
            * on (job, instance) group_left (simulated) jetwatt_board_info
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} computed a wrong product on {{ $labels.device }}"
          action: "Take the board out of service. Run `jetwatt check` on a known good supply, and replace the module if it recurs."

      - alert: JetwattSoakFailed
        expr: |
          (jetwatt_last_run_verdict{verdict="fail"} == 1)
            * on (job, instance) group_left (simulated) jetwatt_board_info
        labels: {severity: critical}
        annotations:
          summary: "The last {{ $labels.plan }} run on {{ $labels.instance }} failed"
          action: "`jetwatt runs` finds the run, and `jetwatt show RUN` gives the reason. Mend that, and run the plan again."

      # Name your timer's plan here. run_active exists once the daemon has been asked to run it.
      - alert: JetwattSoakOverdue
        expr: |
          (jetwatt_run_active{plan="nightly"} unless time() - jetwatt:last_valid_run_end:timestamp_seconds < 3 * 86400)
            * on (job, instance) group_left (simulated) jetwatt_board_info
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "No {{ $labels.plan }} run on {{ $labels.instance }} has passed or failed in three days"
          action: "`jetwatt runs` shows whether runs are skipped or yield. If there are none, check the timer."

      # These three only watch a program or read a log. JetwattUncleanRestart covers a restart during them.
      - alert: JetwattRestartedUnderLoad
        expr: |
          (jetwatt_last_run_board_restarted{plan!~"exec|profile|import"} == 1)
            * on (job, instance) group_left (simulated) jetwatt_board_info
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} restarted during a {{ $labels.plan }} run"
          action: "`jetwatt show last` has the last volts and amperes. Check the supply, run `jetwatt acknowledge`, then the plan."

      # It lasts a day, so that a restart in the night is seen. Remove it if your boards are switched off at the plug.
      - alert: JetwattUncleanRestart
        expr: |
          (jetwatt_restart_unclean == 1 and jetwatt_restart_age_seconds < 86400)
            * on (job, instance) group_left (simulated) jetwatt_board_info
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} restarted without an orderly shutdown"
          action: "`jetwatt events` has the reset reason and the last volts, amperes and temperatures. A pulled plug raises this too."

      - alert: JetwattRecorderDown
        expr: |
          (avg_over_time(jetwatt_recorder_up[5m]) < 0.5)
            * on (job, instance) group_left (simulated) jetwatt_board_info
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The flight recorder of {{ $labels.instance }} cannot write"
          action: "`journalctl -u jetwatt` names the error. Free or repair the disk: until then, a brown-out leaves no trace."

      - alert: JetwattModeNotApplied
        expr: |
          (jetwatt_power_mode_applied == 0)
            * on (job, instance) group_left (simulated) jetwatt_board_info
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The clocks or cores of {{ $labels.instance }} are not those of its power mode"
          action: "`jetwatt status` names the difference, and the nvpmodel command that mends it."

      # A board at its trip goes in and out of throttling, which would keep resetting `for`.
      - alert: JetwattThermalThrottling
        expr: |
          (avg_over_time(jetwatt_thermal_throttled[5m]) > 0.25)
            * on (job, instance) group_left (simulated) jetwatt_board_info
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Heat is slowing {{ $labels.instance }}"
          action: "Check the fan, the vents and the heat sink, or choose a lower power mode."

      # Healthy boards count over-current events too, so this goes by their estimated cost, or by the limiter of a run.
      # Where the cost is unknown it goes by their rate: 50 a second take 1 % at the lowest cost known of any board.
      - alert: JetwattOverCurrentThrottling
        expr: |
          (avg_over_time(jetwatt_throttled{cause="over_current"}[5m]) > 0.25
            or avg_over_time(jetwatt_limiter{cause="over_current"}[5m]) > 0.5
            or label_replace(jetwatt:over_current_events:rate5m > 50, "cause", "over_current", "", "")
              unless jetwatt_throttled{cause="over_current"})
            * on (job, instance) group_left (simulated) jetwatt_board_info
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The current limit is slowing {{ $labels.instance }} under load"
          action: "Choose a lower power mode; `jetwatt curve` shows what each costs. A larger supply does not raise the limit."

      # The flight recorder finds a sag on any module. The hardware's alarm, where there is one, needs no recorder.
      # The age also shows a sag from before the first scrape, and min_over_time keeps one that a restart followed.
      - alert: JetwattUnderVoltage
        expr: |
          max by (job, instance) (
              increase(jetwatt_under_voltage_events_total[15m]) > 0
              or min_over_time(jetwatt_sag_age_seconds[15m]) < 900 unless jetwatt_sag_age_seconds >= 900)
            * on (job, instance) group_left (simulated) jetwatt_board_info
        labels: {severity: critical}
        annotations:
          summary: "The input voltage of {{ $labels.instance }} sagged"
          action: "`jetwatt events` has the volts. Check the supply, the cable and the connector: the `supply` plan measures their resistance."

      # The daemon has watched wear for days before it says so, so these two need no `for`. $value is the figure now.
      - alert: JetwattSupplyWear
        expr: |
          max by (job, instance) (jetwatt_supply_wear_resistance_ohms{when="now"}
              and on (job, instance) jetwatt_event_ongoing{kind="supply_wear"} == 1)
            * on (job, instance) group_left (simulated) jetwatt_board_info
        labels: {severity: warning}
        annotations:
          summary: >-
            The resistance of the supply of {{ $labels.instance }} has risen
            {{ with printf "jetwatt_supply_wear_resistance_ohms{job=%q, instance=%q, when='before'}" $labels.job $labels.instance | query -}}
            from {{ . | first | value | printf "%.3f" }} {{ end }}to {{ $value | printf "%.3f" }} Ω
          action: "Check the cable, the connector and the supply. After a deliberate change, run `jetwatt acknowledge --wear`."

      - alert: JetwattFanWear
        expr: |
          max by (job, instance) (jetwatt_fan_wear_speed_rpm{when="now"}
              and on (job, instance) jetwatt_event_ongoing{kind="fan_wear"} == 1)
            * on (job, instance) group_left (simulated) jetwatt_board_info
        labels: {severity: warning}
        annotations:
          summary: >-
            The fan of {{ $labels.instance }} has slowed
            {{ with printf "jetwatt_fan_wear_speed_rpm{job=%q, instance=%q, when='before'}" $labels.job $labels.instance | query -}}
            from {{ . | first | value | printf "%.0f" }} {{ end }}to {{ $value | printf "%.0f" }} rpm at the same drive
          action: "Clean or replace the fan. After a deliberate change, run `jetwatt acknowledge --wear`."

      # A fan may stand still at a low drive.
      - alert: JetwattFanStalled
        expr: |
          (jetwatt_fan_speed_rpm == 0 and jetwatt_fan_pwm_ratio > 0.25)
            * on (job, instance) group_left (simulated) jetwatt_board_info
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The fan of {{ $labels.instance }} is driven but does not turn"
          action: "Free, reconnect or replace the fan. Silence this for boards with no fan or no tachometer wire."

      # Some boards never have some sources. The ALERTS term keeps this firing after the last good sample has aged out.
      - alert: JetwattSourceDown
        expr: |
          (jetwatt_source_up == 0 and on (job, instance, source) (
              jetwatt_source_up{source=~"rails|thermal"}
              or max_over_time(jetwatt_source_up[15m]) == 1
              or ALERTS{alertname="JetwattSourceDown"}))
            * on (job, instance) group_left (simulated) jetwatt_board_info
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot read its {{ $labels.source }} sensors"
          action: "`jetwatt status` names the file and the error. Alerts that need these sensors are blind meanwhile."

      # Give a board that is switched off as a matter of course the target label may_be_off="true".
      # Of a board that pushes, only the labels of its latest push count.
      - alert: JetwattDown
        expr: |
          up{job="jetwatt", may_be_off!="true"} == 0
            or time() - (jetwatt:last_push:timestamp_seconds{may_be_off!="true"}
              == on (job, instance) group_left () max by (job, instance) (jetwatt:last_push:timestamp_seconds)) > 120
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes, or has stopped pushing"
          action: "Check the board's power and network, `systemctl status jetwatt`, and `listen` in its configuration."
