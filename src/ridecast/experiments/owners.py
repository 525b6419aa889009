"""Which process a run belongs to, so that one whose process has died does not stay RUNNING."""

import socket

import psutil

OWNER = "mlflow.ridecast.owner"


def this_process() -> str:
    return _identity(psutil.Process())


def is_gone(owner: str) -> bool:
    """Only this machine can tell, and a process id may have been given out again."""
    host, _, rest = owner.partition(" ")
    if host != socket.gethostname():
        return False
    try:
        process = psutil.Process(int(rest.split()[0]))
        return _identity(process) != owner or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _identity(process: psutil.Process) -> str:
    since_boot = process.create_time() - psutil.boot_time()  # which setting the clock leaves alone
    return f"{socket.gethostname()} {process.pid} {since_boot:.1f}"
