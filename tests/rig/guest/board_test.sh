#!/bin/bash
# Runs in the guest, as root, against the package. The cases build on each other, in order.
set -u
# shellcheck source=tests/rig/guest/board.sh
source /rig/board.sh
# shellcheck source=tests/rig/guest/assertions.sh
source /rig/assertions.sh

readonly driver=/sys/bus/i2c/drivers/ina3221
readonly cpu_soak=(jetwatt soak --device cpu --size 128)

# Returns once the marker line shows that the load is being measured.
start_long_soak() {
  as member "${cpu_soak[@]}" --duration 2m > /tmp/soak 2>&1 &
  soak=$!
  eventually line_is "$marker" 1 || fail "$(< /tmp/soak)"
}

soak_result() {
  local status=0
  wait "$soak" || status=$?
  cat /tmp/soak
  return "$status"
}

# dpkg checks the package's dependencies against the root's record, and keeps the test's configuration.
dpkg_installs_the_package_and_starts_the_daemon() {
  exits 0 dpkg --force-confold --install /job/jetwatt.deb
  systemd-sysusers --inline 'm member jetwatt'
  eventually metrics_are module_power_watts 6.096
  [[ $(systemctl is-enabled jetwatt) == enabled ]]
}

root_only_rails_are_opened_to_the_group_for_reading() {
  local monitor=("$driver"/1-0040/hwmon/*)
  exits 0 as member cat "${monitor[0]}"/{in1_label,in1_input,curr1_input,curr1_crit}
  exits 1 as member tee "${monitor[0]}/curr1_crit" <<< 100
  said 'Permission denied'
  exits 1 as outsider cat "${monitor[0]}/in1_input"
}

# It creates the history and the locks, which the daemon must then be able to write. The default configuration has no
# GPIO lines, for which the member would need the group gpio.
a_member_runs_before_the_daemons_first_start() {
  systemctl stop jetwatt
  rm -r /var/lib/jetwatt/* /run/jetwatt/*
  exits 0 as member "${cpu_soak[@]}" --duration 1s --config /usr/share/jetwatt/jetwatt.yaml
  [[ $(stat -c %U /var/lib/jetwatt/history.db) == member ]]
}

the_daemon_starts_as_its_own_user() {
  systemctl start jetwatt
  [[ $(stat -c %U "/proc/$(systemctl show --value --property MainPID jetwatt)") == jetwatt ]]
  wget -qO /dev/null http://127.0.0.1:9755/healthz
  systemctl reload jetwatt
}

# 6 mV across 5 mOhm is 1.2 A. The other two rails of the module are inside VDD_IN.
registers_arrive_as_watts() {
  eventually metrics_are 'rail_voltage_volts{rail="VDD_IN"}' 5.08 'rail_current_amperes{rail="VDD_IN"}' 1.2 \
    'rail_power_watts{rail="VDD_IN"}' 6.096 'rail_power_watts{rail="VDD_CPU_GPU_CV"}' 2 \
    'rail_power_watts{rail="VDD_SOC"}' 1 module_power_watts 6.096 unmetered_power_watts 3.096 \
    'rail_power_watts{rail="CAMERA"}' 6 'rail_power_watts{rail="1-0041.3"}' -0.16 \
    'rail_power_watts{rail="1-0041.1"}' absent 'temperature_celsius{zone="cpu"}' 45
}

# Binding the two chips in the other order swaps their hwmon numbers.
unbind_and_rebind_recover() {
  local before=("$driver"/1-0040/hwmon/*)
  echo 1-0040 > "$driver/unbind"
  echo 1-0041 > "$driver/unbind"
  eventually metrics_are 'source_up{source="rails"}' 0 module_power_watts absent 'rail_power_watts{rail="VDD_IN"}' absent
  set_rail 0x40 1 5000 5000
  echo 1-0041 > "$driver/bind"
  echo 1-0040 > "$driver/bind"
  [[ ! -e ${before[0]} ]]
  eventually metrics_are 'source_up{source="rails"}' 1 module_power_watts 5 'rail_power_watts{rail="CAMERA"}' 6
  unit_has jetwatt NRestarts 0
}

# A skipped run is a success to systemd too, so the verdict comes from the daemon.
the_timers_soak_passes() {
  date --set 'tomorrow 02:00' > /dev/null
  systemctl start jetwatt-soak@short.timer
  date --set 02:59:59 > /dev/null
  eventually metrics_are 'last_run_verdict{plan="short",verdict="pass"}' 1
  eventually unit_has jetwatt-soak@short SubState dead
  unit_has jetwatt-soak@short ExecMainStatus 0
}

a_member_runs_the_commands() {
  exits 0 as member jetwatt status
  said VDD_IN
  exits 0 as member jetwatt runs
  said short
  exits 0 as member jetwatt baseline last
  exits 0 as member jetwatt report last -o /tmp/report.html
  exits 0 as member jetwatt exec -- sleep 1
  exits 0 as member jetwatt show --since 5m
  exits 0 as member "${cpu_soak[@]}" --duration 1s
  eventually metrics_are 'runs_total{plan="soak",verdict="pass"}' 1
}

an_outsider_is_told_to_join_the_group() {
  local command
  exits 1 as outsider "${cpu_soak[@]}" --duration 1s
  said 'join its group'
  for command in stop runs acknowledge; do
    exits 1 as outsider jetwatt "$command"
    said 'join its group'
  done
  # It needs neither the daemon nor its history.
  exits 7 as outsider jetwatt exec -- sh -c 'exit 7'
  said 'Exit status 7'
}

the_marker_rises_and_the_inhibit_line_stops_the_load() {
  line_is "$marker" 0
  start_long_soak
  pull "$inhibit" up
  exits 5 soak_result
  said '"PQ.06" is active'
  line_is "$marker" 0
  eventually no_worker_runs
  systemctl start jetwatt-soak@short
  eventually metrics_are 'runs_total{plan="short",verdict="skipped"}' 1
}

# The critical trip is at 105 C.
a_hot_zone_trips_the_guard() {
  line_is "$fault" 0
  start_long_soak
  set_celsius 103
  exits 1 soak_result
  said 'zone cpu reached 103.0'
  eventually line_is "$fault" 1
  eventually no_worker_runs
}

the_watchdog_restarts_a_frozen_daemon() {
  unit_has jetwatt NRestarts 0
  systemctl kill --kill-who main --signal STOP jetwatt
  eventually unit_has jetwatt NRestarts 1
  eventually metrics_are module_power_watts 5
  logged jetwatt "Failed with result 'watchdog'"
  line_is "$fault" 1
}

the_soak_service_passes_without_the_daemon() {
  systemctl stop jetwatt
  unit_has jetwatt Result success
  systemctl start jetwatt-soak@short
  exits 0 as member jetwatt show last
  said ': short,'
  said PASS
}

a_clock_that_jumps_over_the_night_starts_no_soak() {
  date --set 'tomorrow 12:00' > /dev/null
  eventually logged jetwatt-soak@short 'fired outside its schedule'
  eventually unit_has jetwatt-soak@short ActiveState inactive
  no_worker_runs
}

the_units_are_valid_and_hardened() {
  exits 0 systemd-analyze verify --man=no /lib/systemd/system/jetwatt*.{service,timer}
  [[ ! -s /tmp/said ]] || fail "$(< /tmp/said)"
  exits 0 systemd-analyze security jetwatt.service
  tail -n 1 /tmp/said | grep -E 'exposure level for jetwatt.service: ([0-2]\.[0-9]|3\.0) '
}

a_members_command_is_the_load_of_a_plan() {
  systemctl start jetwatt
  exits 0 as member jetwatt soak --duration 3s --check max_mean_power=15W -- sh -c 'while :; do :; done'
  eventually has_journal_entry JETWATT_EVENT_KIND=run JETWATT_EVENT_STATE=ended
}

# Nothing asks the daemon to commit, and nothing syncs its disk.
the_supply_sags() {
  systemctl start jetwatt
  eventually metrics_are module_power_watts 5 recorder_up 1
  sleep 3
  set_rail 0x40 1 4400 15000
  eventually metrics_are 'rail_voltage_volts{rail="VDD_IN"}' 4.4
  eventually has_journal_entry JETWATT_EVENT_KIND=under_voltage JETWATT_LOWEST_INPUT_VOLTS=4.4
  sleep 2
}

# This boot's clock is days behind the last one's, which the cases had set ahead.
the_sag_and_the_restart_are_listed() {
  eventually metrics_are restart_unclean 1
  exits 0 as member jetwatt events --since 30m
  tail -n 8 /tmp/said
  said under_voltage
  exits 0 as member jetwatt events --since 30m --json
  said 'the supply sagged from 5.00 V; input down to 4.40 V; up to 3.00 A'
  said 'a brown-out is likely'
  said '"orderly": false'
}

# `set -e` has no effect inside a condition, so the status is looked at afterwards.
run_case() {
  local start status verdict=ok
  start=$(uptime_seconds)
  (
    set -eE
    trap 'echo "  at line $LINENO: $BASH_COMMAND"' ERR
    "$1"
  )
  status=$?
  if ((status != 0)); then
    verdict=FAILED failed=yes
    journalctl --unit 'jetwatt*' --lines 15 --output short-monotonic
  fi
  echo "$verdict: ${1//_/ } ($(($(uptime_seconds) - start)) s)"
  set_celsius 45
  pull "$inhibit" down
}

echo "$(uname -rm), $(systemctl --version | head -n 1), booted in $(uptime_seconds) s"
start_sensors
start_gpio
set_rail 0x40 1 5080 6000
set_rail 0x40 2 5000 2000
set_rail 0x40 3 5000 1000
set_rail 0x41 2 12000 1000
set_rail 0x41 3 1600 -1000
udevadm settle

failed=
run_case dpkg_installs_the_package_and_starts_the_daemon
[[ -z $failed ]] || exit 1
if [[ -e /job/cut-the-power ]]; then
  run_case the_sag_and_the_restart_are_listed
  [[ -z $failed ]] && touch /job/passed
  exit
fi
run_case root_only_rails_are_opened_to_the_group_for_reading
run_case a_member_runs_before_the_daemons_first_start
run_case the_daemon_starts_as_its_own_user
systemctl --quiet is-active jetwatt || exit 1
run_case registers_arrive_as_watts
run_case unbind_and_rebind_recover
run_case the_timers_soak_passes
run_case a_member_runs_the_commands
run_case an_outsider_is_told_to_join_the_group
run_case the_marker_rises_and_the_inhibit_line_stops_the_load
run_case a_hot_zone_trips_the_guard
run_case the_watchdog_restarts_a_frozen_daemon
run_case the_soak_service_passes_without_the_daemon
run_case a_clock_that_jumps_over_the_night_starts_no_soak
run_case the_units_are_valid_and_hardened
run_case a_members_command_is_the_load_of_a_plan
run_case the_supply_sags
[[ -z $failed ]] || exit 1
touch /job/cut-the-power
sleep infinity
