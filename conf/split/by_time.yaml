valid: 60d
test: 21d
