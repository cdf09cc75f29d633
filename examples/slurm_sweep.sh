#!/bin/sh
# Runs a sweep as four Slurm jobs, and merges them. Tested with Slurm 22.05 on one node.
#
# `afterany` lets the merge run even if a point failed. Repeat a lost shard with
# `sbatch --array=3 shard.sh`; it resumes if the nodes share the cache.

cat > shard.sh <<'END'
#!/bin/sh
#SBATCH --array=1-4 --cpus-per-task=1
eusim sweep scenarios/saxpy/saxpy.toml --axis platform=skl,tgl,dg2 --axis machine.subslices=1..3 \
  --shard "$SLURM_ARRAY_TASK_ID/4" --threads "$SLURM_CPUS_PER_TASK" \
  -o "shards/$SLURM_ARRAY_TASK_ID.json"
END
job=$(sbatch --parsable shard.sh)
sbatch --dependency="afterany:$job" --wrap 'eusim sweep --merge shards/*.json -o all.json -o all.csv'
