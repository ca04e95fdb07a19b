"""Prompts that come back at set times: /loop, the cron tools and ScheduleWakeup."""
