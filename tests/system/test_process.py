import signal

import pytest

from ridecast.system.process import uninterrupted


@pytest.mark.parametrize(("presses", "block_ends"), [(1, True), (2, False)])
def test_ctrl_c_waits_for_the_block_unless_pressed_twice(presses, block_ends):
    ended = []

    @uninterrupted()
    def work():
        for _ in range(presses):
            signal.raise_signal(signal.SIGINT)
        ended.append(True)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            work()
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert bool(ended) == block_ends
