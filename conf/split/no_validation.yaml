valid: 0
test: 504
