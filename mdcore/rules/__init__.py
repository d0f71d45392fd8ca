"""Update rules, with their step sizes, schedules and batches."""
