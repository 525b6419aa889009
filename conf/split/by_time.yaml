valid: auto
test: auto
