valid: 1440
test: 504
