"""Users' own models, written on plain DataFrames, as rivals in a backtest."""
