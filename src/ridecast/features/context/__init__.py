"""Context windows: a series' latest values before a cut-off, and the inputs made from them.

A window's last axis is age: index 0 is the newest value, and a gap is NaN. A lead counts the steps
after the cut-off from 0. Nothing here knows dates, so the same code serves simulated demand.
"""
