"""The queue of training jobs, its workers and their results. docs/jobs.md is the manual."""
