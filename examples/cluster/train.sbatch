#!/bin/bash
# Trains under Slurm, for as many time limits as it takes. The arguments are those of `train`:
#
#   sbatch train.sbatch --model deepfm --data '/shared/logs/*.tsv' --out /shared/model
#
# Shortly before its limit the job saves, and goes back into the queue. It exits with 0 only when
# the model is finished. Options before the script's name override those below.
#
#SBATCH --job-name=clickmill
#SBATCH --nodes=3
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
# Seconds before the limit: allow well more than a save takes. B: signals this script alone.
#SBATCH --signal=B:USR1@300
set -u

time_is_short=false
# SIGTERM goes to the ranks through scancel. Given to srun, it would have them killed unsaved.
trap 'time_is_short=true; scancel --signal=TERM "$SLURM_JOB_ID"' USR1

# In the background, since a trap waits for a command in the foreground. A rank's CPUs also serve
# its host's server, so none is bound.
srun --mpi=pmix --kill-on-bad-exit=1 --cpu-bind=none --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
  clickmill train --resume "$@" &
step=$!
# The trap cuts a wait short. The last one gives the step's own status.
while kill -0 "$step" 2>/dev/null; do wait "$step"; done
wait "$step"
status=$?

# Any other failure would only come again.
if $time_is_short && ((status > 128)); then
  echo "The time limit is near; job $SLURM_JOB_ID goes back into the queue." >&2
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
