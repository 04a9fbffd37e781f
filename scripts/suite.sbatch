#!/bin/sh
# Records one shard of a suite in each task of a Slurm job array.
#
#   sbatch --array=0-7 suite.sbatch SUITE.json FOLDER [OPTIONS OF ASSAY SUITE]
#   assay merge --strict -o all.assay FOLDER
#
# FOLDER must be shared by the nodes, and assay on their PATH or named by $ASSAY. A task that is requeued
# goes on where it stopped. To finish an array that ran out of time, submit all of it again.
#
#SBATCH --job-name=assay-suite
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --exclusive
#SBATCH --requeue
#SBATCH --open-mode=append
set -eu
if [ $# -lt 2 ] || [ -z "${SLURM_ARRAY_TASK_ID:-}" ]; then
    echo "usage: sbatch --array=0-N suite.sbatch SUITE.json FOLDER [OPTIONS]" >&2
    exit 2
fi
suite=$1
folder=$2
shift 2
mkdir -p "$folder"
exec "${ASSAY:-assay}" suite --shard slurm --resume --verbose \
    -o "$folder/shard-$SLURM_ARRAY_TASK_ID.assay" "$@" -- "$suite"
