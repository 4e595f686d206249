"""The two dashboards that `study ui` serves."""
