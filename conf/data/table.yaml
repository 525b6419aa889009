# Every key, for the other files to start from. By itself: `data=table data.time=COL data.target=COL`.
path: ??? # set in params.yaml, where DVC can see which file to watch
time: []
step: ""
target: []
series: []
unit: ""
timezone: ""
country: ""
numbers: []
categories: []
known: []
attributes: []
ceiling: null
count_rows: false
duplicates: agree
absent: ""
missing: []
dates: ""
decimal: ""
encoding: ""
