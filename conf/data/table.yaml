# For any other table: `data=table data.time=COLUMN data.target=COLUMN`, and the rest as needed.
path: ??? # set in params.yaml, where DVC can see which file to watch
time: []
target: []
series: ""
unit: ""
numbers: []
categories: []
known: []
timezone: ""
country: ""
