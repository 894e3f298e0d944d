#!/usr/bin/env bash
# Runs an experiment as a Slurm array of shards, and merges them in a job that waits for the array:
#
#     ./slurm-shards.sh upgrade.toml 8 /shared/upgrade --cache "$CACHE"
#
# Flags after the folder go to `reenact run`. Every node must see the folder, the experiment and
# `reenact`. The jobs inherit your environment, with its keys and any SBATCH_PARTITION or
# SBATCH_TIMELIMIT. Submit it again to go on: finished shards do nothing, and the others resume.
set -euo pipefail

case ${1-} in
  --as-shard)
    file=$2 count=$3 out=$4
    shift 4
    # Without a shared --cache, shards would queue for the one in results/.cache.
    [[ " $* " == *" --cache"* ]] || set -- "$@" --cache "$out/cache-$SLURM_ARRAY_TASK_ID"
    # With exec, Slurm's signal reaches Reenact, which saves the calls in flight.
    exec reenact run "$file" --shard "$SLURM_ARRAY_TASK_ID/$count" --out "$out/shard-$SLURM_ARRAY_TASK_ID" "$@"
    ;;
  --as-merge)
    exec reenact merge "$2"/shard-*/ --out "$2/merged"
    ;;
esac

if (($# < 3)) || [[ ! $2 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 FILE SHARDS FOLDER [FLAG...]" >&2
  exit 2
fi
count=$2 out=$3
mkdir -p "$out/logs"
array=$(sbatch --parsable --job-name=reenact --array="0-$((count - 1))" --requeue --signal=B:TERM@120 \
  --open-mode=append --output="$out/logs/shard-%a.log" "$0" --as-shard "$@")
# However the shards end: the merge names those that are unfinished, and reports a failed pilot.
merge=$(sbatch --parsable --job-name=reenact-merge --dependency="afterany:${array%%;*}" \
  --output="$out/logs/merge.log" "$0" --as-merge "$out")
echo "Job $array runs the shards. Job $merge merges them into $out/merged, and exits as one run would."
