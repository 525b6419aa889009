"""A new project, from the files that ridecast's own repository has."""
