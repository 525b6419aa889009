"""The pipeline that makes ridecast's pretrained weights from simulated demand alone."""
