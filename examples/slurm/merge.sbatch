#!/usr/bin/env bash
#SBATCH --job-name=kernfit-merge
#SBATCH --time=0:15:00
#
# Joins what the array has left: merge.sbatch DIRECTORY SHARDS MODEL
set -euo pipefail

exec kernfit merge "$1"/*-of-"$2".json -o "$3"
