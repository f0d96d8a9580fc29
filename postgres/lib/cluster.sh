# Throwaway clusters. Cluster NAME lives in $SCRATCH/NAME: its data/, its log and its only socket.
# shellcheck shell=bash

# shellcheck source=postgres/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Nothing in the caller's environment may send a client to some other server.
for name in $(compgen -e -X '!PG[A-Z]*'); do
  [[ $name == PGLZX_* ]] || unset "$name"
done
export PGUSER=postgres PGDATABASE=postgres PGPORT=5432 PGCTLTIMEOUT=1800 LC_ALL=C
export PGHOST=/nonexistent

# PostgreSQL refuses to run as root, so root runs it as PGLZX_USER.
SERVER_USER=$(id -un)
if ((EUID == 0)); then
  need setpriv
  SERVER_USER=${PGLZX_USER:-$(id -un postgres 2>/dev/null || echo nobody)}
fi

# as_server COMMAND...: runs a command as the owner of the clusters.
as_server() {
  if ((EUID == 0)); then
    HOME=$SCRATCH setpriv --reuid="$SERVER_USER" --regid="$(id -g "$SERVER_USER")" \
      --clear-groups -- "$@"
  else
    "$@"
  fi
}

# give_to_server PATH...: lets the owner of the clusters write there.
give_to_server() {
  chmod -R u+w "$@"
  ((EUID != 0)) || chown -R "$SERVER_USER" "$@"
}

# client NAME PROGRAM ARGUMENT...: runs a program of the cluster's current server, aimed at it.
client() {
  PGHOST=$SCRATCH/$1 as_server "$SCRATCH/$1/prefix/bin/$2" "${@:3}"
}

# sql NAME [SCRIPT]: runs SCRIPT, or standard input, in one session and prints the bare rows.
sql() {
  if (($# > 1)); then
    sql "$1" <<<"$2"
  else
    client "$1" psql --no-psqlrc --quiet --no-align --tuples-only --set=ON_ERROR_STOP=1
  fi
}

# cluster_init NAME PREFIX [SETTING...]: creates a cluster with PREFIX's initdb.
cluster_init() {
  as_server mkdir -m 700 "$SCRATCH/$1"
  logged "$SCRATCH/$1/initdb.log" as_server "$2/bin/initdb" --pgdata="$SCRATCH/$1/data" \
    --username=postgres --auth=trust --no-sync --no-locale --encoding=UTF8
  # Killing processes loses nothing that was written, so fsync would only add time.
  cluster_conf "$1" "listen_addresses = ''" "unix_socket_directories = '$SCRATCH/$1'" \
    "fsync = off" "wal_compression = pglz" "wal_keep_size = 1GB" "${@:3}"
}

# cluster_conf NAME SETTING...: appends lines to postgresql.conf.
cluster_conf() {
  printf '%s\n' "${@:2}" >>"$SCRATCH/$1/data/postgresql.conf"
}

# cluster_try_start NAME PREFIX: starts PREFIX's server on the cluster; fails if it does not open.
cluster_try_start() {
  ln -sfn "$2" "$SCRATCH/$1/prefix"
  as_server "$2/bin/pg_ctl" start --pgdata="$SCRATCH/$1/data" --log="$SCRATCH/$1/log" --silent
}

# cluster_start NAME PREFIX
cluster_start() {
  cluster_try_start "$@" || die "$1 did not start on $2"
}

# cluster_stop NAME [smart|fast|immediate]
cluster_stop() {
  client "$1" pg_ctl stop --pgdata="$SCRATCH/$1/data" --mode="${2:-fast}" --silent
}

# cluster_kill NAME: kill -9 for every process of the server.
cluster_kill() {
  local postmaster pids pid
  read -r postmaster <"$SCRATCH/$1/data/postmaster.pid"
  # Once stopped it cannot fork, so the list of its children is complete.
  kill -STOP "$postmaster"
  mapfile -t pids < <(ps -o pid= --ppid "$postmaster" | tr -d ' ')
  kill -KILL "${pids[@]}" "$postmaster"
  for pid in "${pids[@]}" "$postmaster"; do
    wait_until "process $pid is gone" is_dead "$pid"
  done
  # Where nothing reaps orphans, the next server would take the zombie for a live owner.
  if [[ -e /proc/$postmaster ]]; then
    rm "$SCRATCH/$1/data/postmaster.pid" "$SCRATCH/$1"/.s.PGSQL.*.lock
  fi
}

is_dead() {
  [[ $(ps -o state= -p "$1") != [!Z] ]]
}

# cluster_standby NAME PRIMARY [SETTING...]: makes a streaming standby from a base backup.
cluster_standby() {
  as_server mkdir -m 700 "$SCRATCH/$1"
  client "$2" pg_basebackup --pgdata="$SCRATCH/$1/data" --checkpoint=fast --no-sync \
    --write-recovery-conf --create-slot --slot="${1//[^a-z0-9]/_}"
  cluster_conf "$1" "unix_socket_directories = '$SCRATCH/$1'" "${@:3}"
}

# cluster_catch_up PRIMARY STANDBY: waits until STANDBY has replayed all that PRIMARY has written.
cluster_catch_up() {
  local lsn
  # A commit flushes everything before it.
  sql "$1" "SELECT FROM pg_logical_emit_message(true, 'flush', '')" >/dev/null
  lsn=$(sql "$1" "SELECT pg_current_wal_flush_lsn()")
  wait_for_sql "$2" "SELECT pg_last_wal_replay_lsn() >= '$lsn'"
}

# wait_for_sql NAME QUERY: waits until QUERY is true. An error, or a server that is gone, is fatal.
wait_for_sql() {
  wait_until "$2" sql_is_true "$@"
}

sql_is_true() {
  local answer
  answer=$(sql "$1" "$2") || die "$1 did not answer: $2"
  [[ $answer == t ]]
}

# wait_until WHAT COMMAND...: repeats a command until it succeeds.
wait_until() {
  local deadline=$((SECONDS + PGCTLTIMEOUT))
  until "${@:2}"; do
    ((SECONDS < deadline)) || die "gave up waiting until $1"
    sleep 0.25
  done
}

# Stops whatever still runs under $SCRATCH.
stop_all_clusters() {
  local file name
  for file in "$SCRATCH"/*/data/postmaster.pid; do
    [[ -e $file ]] || continue
    name=${file#"$SCRATCH"/}
    cluster_stop "${name%%/*}" immediate 2>/dev/null || true
  done
}
