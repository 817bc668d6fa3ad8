"""The benchmark harness: `command` drives it, and each other module has one job."""
