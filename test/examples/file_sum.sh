#!/usr/bin/env bash
# Gives 06_file_sum files that it must sum, and files whose fault it must name.
# Usage: file_sum.sh PROGRAM
set -u
program=$1
file=$(mktemp)
trap 'rm -f "$file"' EXIT
floats='\0\0\300\77\0\0\40\100' # 1.5 and 2.5

npy() { # TYPE SHAPE ELEMENTS
  printf "\223NUMPY\1\0v\0%-117s\n$3" "{'descr': '$1', 'fortran_order': False, 'shape': ($2), }"
}
expect() { # WORDS OPTION...; the file is standard input
  cat >"$file"
  output=$("$program" "${@:2}" "$file" 2>&1)
  [[ $output == *"$1"* ]] || { echo "Expected '$1', but got: $output"; exit 1; }
}

expect "2 floats sum to 4" < <(npy '<f4' 2, "$floats")
expect "4 floats sum to 8" < <(npy '<f4' '2, 2' "$floats$floats")
expect "1 floats sum to 1.5" < <(npy '<f4' '' '\0\0\300\77')
expect "0 floats sum to 0" < <(npy '<f4' '0, 3' '')
expect "2 floats sum to 4" --raw < <(printf "$floats")
expect "cut off" < <(npy '<f4' 3, "$floats")
expect "cut off" < <(npy '<f4' 2, "$floats" | head -c 40)
expect "a file of its own" < <(npy '<f4' 2, "$floats" && npy '<f4' 2, "$floats")
expect "not float32" < <(npy '<f8' 1, "$floats")
expect "not a whole number" --raw < <(printf abcde)
for other in '1.5 2.5 ' '[1.5, 2]' 'T in \302\260C\n21.5' '\10\0\0\0\0\0\0\0{}      ' "$floats" ''; do
  expect "not a .npy file" < <(printf "$other")
done
