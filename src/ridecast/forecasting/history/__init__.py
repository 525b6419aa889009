"""The history that a forecast is made from: how much of it is needed, and whether it is sound."""
