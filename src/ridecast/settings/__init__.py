"""The typed and frozen settings of a run, and the errors that users see."""
