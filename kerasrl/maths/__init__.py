"""Small pure pieces: losses, targets, schedules, scales."""
