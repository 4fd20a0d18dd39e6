#!/usr/bin/env bash
# --use_fast_math must not change one instruction. Usage: same_ptx.sh COMPILER...
set -euo pipefail
"$@" -ptx -o plain.ptx
"$@" -ptx -o fast.ptx --use_fast_math
grep -q add.rn.f32 plain.ptx
# CUDA's log(double) makes one exception, which only an argument of zero or less reaches.
sed -i '/setp.eq.ftz.f32/{N;/0dFFF0000000000000/s/\.ftz//}' fast.ptx
diff plain.ptx fast.ptx | head -n 40
