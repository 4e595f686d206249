"""The processes of a tracked study: its drivers, and the Projects and Ray launchers."""
