// Exact sums, whose states are the largest of the built-in operators'.
#include <cuda/std/complex>

#include "hunt.cuh"

namespace bench {

GPUPRIM_BENCH_TYPE(cuda::std::complex<float>, "complex f32", f32, std::nullopt);
GPUPRIM_BENCH_TYPE(cuda::std::complex<double>, "complex f64", f64, std::nullopt);

namespace {

struct check_real_part {
  template <class Real>
  bool operator()(const cuda::std::complex<Real>* zs, elements all, cuda::std::complex<Real> got,
                  const void*) const {
    all.loops[0].stride = 2;
    return same_as<op::exact_sum>{}(reinterpret_cast<const Real*>(zs), all, got.real());
  }
};

template <class T, class Op, class Check>
void add_whole_input(const std::string& name, Op which, Check check) {
  add_row("cliffs/" + name + "/" + type_facts<T>::name + "/a whole input/device", [=] {
    row work = flat_row<T>(which, {256 * MiB / sizeof(T)}, timing::device, check);
    work.target_share = 0.75;
    return work;
  });
}

template <class T>
void hunt_exact_sums(draws& draw) {
  const hunt<T, op::exact_sum> exact{"exact_sum", {}, 0.4, false};
  constexpr std::size_t size = 256 * MiB / sizeof(T);
  for (const std::size_t length :
       {std::size_t{8}, draw.between(9, 64), draw.between(64, 256), std::size_t{256},
        draw.between(256, 4e3), draw.between(4e3, 1e5), draw.between(1e5, 1e7)}) {
    const double share = length >= 256 ? 0.75 : 0.4;
    exact.add_array(rows_of(length, size), share);
    exact.add_array(columns_of(size / length, size), share);
    exact.add_segments(even(length), share);
  }
  add_whole_input<T>("exact_sum and max", op::fuse(op::exact_sum{}, op::max{}),
                     same_as<sum_and_max>{});
  add_whole_input<cuda::std::complex<T>>("exact_sum", op::exact_sum{}, check_real_part{});
  exact.draw_arrays(draw, 16);
  exact.draw_segments(draw);
}

}  // namespace

void add_exact_cliffs(draws& draw) {
  hunt_exact_sums<float>(draw);
  hunt_exact_sums<double>(draw);
}

}  // namespace bench
