"""Training and distillation: requests, data, losses, schedules and the trainer."""
