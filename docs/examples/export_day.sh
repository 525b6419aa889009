# A stand-in for your own morning export, in docs/walkthrough-daily.md: sh export_day.sh 2012-12-19
# It writes the rides before that day to the project's table, and that day's weather to weather.csv.
set -e
all="$(dirname "$0")/bike_hourly.csv"
awk -F, -v day="$1" 'NR == 1 || $1 < day' "$all" > data/raw/rides.csv
awk -F, -v day="$1" 'NR == 1 || $1 == day' "$all" | cut -d, -f1,5,9,10,12,13 > weather.csv
