#!/bin/bash
# Lend Slurm allocations to a condorbox pool. Each array task is one worker, as large as these lines say:
#   sbatch --array=1-10 worker.sbatch worker.sif invitation
#SBATCH --job-name=condorbox
#SBATCH --nodes=1
#SBATCH --cpus-per-task=4
#SBATCH --mem=8G
#SBATCH --time=4:00:00
# For a Slurm before 23.02, which does not tell the worker when its time ends.
#SBATCH --signal=B:TERM@60
set -eu
image=$1 invitation=$2

# Jobs' sandboxes are in here, so it should be on the machine's own disk.
scratch=$(mktemp -d)
trap 'chmod -R u+rwX "$scratch"; rm -rf "$scratch"' EXIT
mkdir "$scratch/state"

# --containall keeps your home and your other processes from the jobs, and lets in only APPTAINERENV_ variables.
for name in SLURM_CPUS_ON_NODE SLURM_MEM_PER_NODE SLURM_MEM_PER_CPU SLURM_JOB_END_TIME CUDA_VISIBLE_DEVICES; do
    [ -z "${!name-}" ] || export "APPTAINERENV_$name=${!name}"
done
export APPTAINERENV_CONDOR_PORT=0
export APPTAINERENV_HTCONDOR_AUTO_SHUTDOWN=${IDLE:-10m}

# Without --unsquash, a helper process may serve the image. Slurm ends that with the rest when it cancels or preempts,
# and the worker could then not hand its jobs back.
export APPTAINER_TMPDIR=$scratch
apptainer run --unsquash --containall --no-mount bind-paths --bind /etc/hosts ${CUDA_VISIBLE_DEVICES:+--nv} \
    --workdir "$scratch" --bind "$scratch/state:/var/lib/htcondor" \
    --bind "$invitation:/run/secrets/invitation:ro" "$image" &

# Pass a stop on, and wait until the worker has handed its jobs back.
trap 'kill $!; wait $!; exit' TERM
wait $!
