#!/usr/bin/env bash
# Compiles a group of misuse.cu at once, and matches the errors to its statements by their lines.
# Usage: expect_misuse.sh SOURCE GROUP COMPILER...
source=$1
group=$2
shift 2
output=$("$@" "-D$group" -c "$source" -o "$group.o" 2>&1)
echo "$output"
# For each error, the last line of the source that it names, and its text.
errors=$(awk '/: error/ { if (text) print line, text; text = $0; line = 0 }
              /at line [0-9]+ of .*misuse\.cu/ { line = $(NF - 2) }
              END { print line, text }' <<<"$output")
cases=$(grep -n '' "$source" | sed -n "/defined($group)/,/:#e/p" | grep ':  // "')
[[ $(wc -l <<<"$errors") == $(wc -l <<<"$cases") ]] || { echo "There is not one error each."; exit 1; }
while IFS='"' read -r place words _; do
  line=$((${place%%:*} + 1))
  [[ $(grep "^$line " <<<"$errors") == *"gpuprim: "*"$words"* ]] || { echo "Line $line lacks: $words"; exit 1; }
done <<<"$cases"
