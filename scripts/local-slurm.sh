#!/usr/bin/env bash
# Runs a one-node Slurm on loopback, to try docs/slurm-shards.sh:
#
#     scripts/local-slurm.sh start /tmp/slurm
#     SLURM_CONF=/tmp/slurm/slurm.conf docs/slurm-shards.sh experiments/upgrade.toml 4 /tmp/study
#     scripts/local-slurm.sh stop /tmp/slurm
#
# It needs Debian's slurm-wlm and munge, and writes only in the folder that it is given.
set -euo pipefail

usage="usage: $0 start|stop FOLDER"
dir=$(realpath -m "${2:?$usage}")
export SLURM_CONF=$dir/slurm.conf PATH=$PATH:/usr/sbin

start() {
  local host user
  host=$(hostname -s) user=$(id -un)
  # The daemons listen on the address of the host's name.
  if [[ $(getent ahostsv4 "$host") != 127.* ]]; then
    echo "local-slurm: $host does not resolve to a loopback address" >&2
    exit 1
  fi
  mkdir -p "$dir/state" "$dir/spool"
  [[ -f $dir/munge.key ]] || mungekey --create --keyfile="$dir/munge.key"
  cat >"$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$user
SlurmdUser=$user
AuthInfo=socket=$dir/munge.socket
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=127.0.0.1 CPUs=4
PartitionName=local Nodes=ALL Default=YES State=UP
CONF
  munged --key-file="$dir/munge.key" --socket="$dir/munge.socket" --pid-file="$dir/munged.pid" \
    --log-file="$dir/munged.log" --seed-file="$dir/munged.seed"
  slurmctld -c
  slurmd
  for _ in {1..30}; do
    [[ $(sinfo --noheader --format=%t) == idle ]] && return
    sleep 1
  done
  echo "local-slurm: the node did not come up; see the logs in $dir" >&2
  exit 1
}

stop() {
  for daemon in slurmd slurmctld munged; do
    if [[ -f $dir/$daemon.pid ]]; then
      kill "$(<"$dir/$daemon.pid")" || true
      rm -f "$dir/$daemon.pid"
    fi
  done
}

case $1 in
  start | stop) "$1" ;;
  *) echo "$usage" >&2 && exit 2 ;;
esac
