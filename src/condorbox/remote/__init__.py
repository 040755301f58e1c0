"""The job commands for a pool on another machine, through its API. They need no engine, and no Linux."""
