# Looking at the daemon, and failing with a reason.

fail() {
  echo "  $*"
  return 1
}

# Unlike SECONDS, it does not follow the clock, which the cases set.
uptime_seconds() {
  local seconds
  read -rd . seconds < /proc/uptime
  echo "$seconds"
}

# eventually COMMAND...: succeeds within a minute, which allows for emulation on a busy host.
eventually() {
  local deadline=$(($(uptime_seconds) + 60))
  until "$@" > /tmp/attempt 2>&1; do
    (($(uptime_seconds) < deadline)) || fail "never held: $* $(< /tmp/attempt)" || return
    sleep 0.2
  done
}

# exits STATUS COMMAND...: leaves what the command printed for `said`.
exits() {
  local status=0
  "${@:2}" > /tmp/said 2>&1 || status=$?
  ((status == $1)) || fail "status $status, not $1, from ${*:2}: $(< /tmp/said)"
}

said() {
  grep -qF -- "$1" /tmp/said || fail "no '$1' in: $(< /tmp/said)"
}

# as USER COMMAND...
as() {
  setpriv --reuid "$1" --regid "$1" --init-groups --reset-env "${@:2}"
}

# metrics_are SERIES VALUE [SERIES VALUE]...: in one scrape, and without the `jetwatt_`. A value may be `absent`.
metrics_are() {
  wget -qO /tmp/scrape http://127.0.0.1:9755/metrics || return
  while (($#)); do
    awk -v series="jetwatt_$1" -v wanted="$2" '
      $1 == series { found = $2 }
      END {
        if (found == "" ? wanted == "absent" : wanted != "absent" && found - wanted < 1e-6 && wanted - found < 1e-6) exit 0
        print "  " series " is " (found == "" ? "absent" : found) ", not " wanted
        exit 1
      }' /tmp/scrape || return
    shift 2
  done
}

# unit_has UNIT PROPERTY VALUE
unit_has() {
  local value
  value=$(systemctl show --value --property "$2" "$1")
  [[ $value == "$3" ]] || fail "$2 of $1 is '$value', not '$3'"
}

# logged UNIT TEXT
logged() {
  exits 0 journalctl --unit "$1" && said "$2"
}

# has_journal_entry FIELD=VALUE...
has_journal_entry() {
  [[ -n $(journalctl --quiet _SYSTEMD_UNIT=jetwatt.service "$@") ]]
}

no_worker_runs() {
  ! pidof jetwatt-worker
}
