#!/usr/bin/env bash
# Usage: expect_one_error.sh WORDS COMPILER...
words=$1
shift
output=$("$@" 2>&1)
echo "$output"
errors=$(grep ': error' <<<"$output")
[[ $(wc -l <<<"$errors") == 1 && $errors == *"gpuprim: "*"$words"* ]]
