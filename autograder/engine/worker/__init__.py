"""The code of the processes that the coordinator starts: servers, runners, snapshots, judges."""
