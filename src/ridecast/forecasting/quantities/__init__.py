"""Quantities to plan with: whole numbers, sums over steps and series, and joint paths.

docs/planning.md explains the methods.
"""
