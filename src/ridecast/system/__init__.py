"""What ridecast needs of the machine: safe writes, a project's paths, processes and threads."""
