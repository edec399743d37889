#!/bin/bash
# Runs a Slurm cluster of one node in the folder $1, until standard input closes.
# It has no authentication, so it needs root and a network namespace with only loopback.
set -eu
[ "$(ip -oneline link | wc -l)" = 1 ] || { echo "this network has more than loopback" >&2; exit 1; }
ip link set lo up
# Without a second address, the resolver finds none configured.
ip address add 127.0.0.2/8 dev lo

cd "$1"
mkdir state spool
export SLURM_CONF=$PWD/slurm.conf PATH=$PATH:/usr/sbin
cat >slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
NodeName=node NodeAddr=127.0.0.1 NodeHostname=$(hostname -s) CPUs=2
PartitionName=cpu Nodes=node Default=YES
CONF
slurmctld -D >slurmctld.log 2>&1 &
controller=$!
slurmd -D -N node >slurmd.log 2>&1 &
# A step that is still ending waits for the controller, and slurmd for that step.
trap 'for _ in $(seq 300); do [ "$(squeue --noheader)" ] || break; sleep 0.1; done; kill $controller $!; wait' EXIT
for _ in $(seq 300); do
  [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ] && break
  sleep 0.1
done
echo ready
read -r _ || true
