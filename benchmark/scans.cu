// Scans, against CUB, PyTorch and the limit.
#include "scans.cuh"

#include "chain.cuh"

namespace bench {
namespace {

template <class T>
void add_sum(flat_input input, timing clock, double target, double share = 0) {
  add_row(
      std::string("scan/sum/") + type_facts<T>::name + "/" + input.name() + "/" + name_of(clock),
      [=] {
        row work = scan_row<T>(op::sum{}, input);
        work.clock = clock;
        work.target_share = share;
        add_flat_peers<T>(work, "CUB", algorithm::scan, input, target);
        return work;
      });
}

template <class T, class Op, class Check = same_as<Op>>
void add_operator(draws& draw, const std::string& name, Op which, double share = 0.75) {
  const std::size_t bytes = draw.between(512 * MiB, 1024 * MiB);
  const flat_input input{bytes / (sizeof(T) + sizeof(gpu::result_t<T, Op>)),
                         draw.one_in(2) ? 0 : draw.below(16)};
  add_row("scan/" + name + "/" + type_facts<T>::name + "/" + input.name() + "/stream", [=] {
    row work = scan_row<T, Op, Check>(which, input);
    work.target_share = share;
    return work;
  });
}

void add_segments(const std::string& name, const lengths& length) {
  add_row("scan/segments/" + name + "/stream", [=] {
    row work = segment_scan_row<float>(op::sum{}, {total, length});
    work.target_share = 0.8;
    return work;
  });
}

void add_matrix(std::size_t width, bool along_rows) {
  const auto shape = array_shape::dense({{total / width, !along_rows}, {width, along_rows}});
  add_row("scan/axis/" + shape.name() + "/stream", [=] {
    row work = axis_scan_row<float>(op::sum{}, shape);
    work.target_share = 0.8;
    work.torch = shape.for_torch<float>("cumsum", 1);
    return work;
  });
}

}  // namespace

void add_scan_rows(draws& draw) {
  for (const unsigned bits : {10U, 12U, 13U, 14U, 16U}) {
    add_sum<float>({1U << bits}, timing::stream, 2.3);
  }
  for (const unsigned bits : {12U, 13U, 14U, 16U, 20U}) {
    add_sum<float>({1U << bits}, timing::device, 1);
  }
  add_sum<float>({1U << 18U}, timing::stream, 1.7);
  for (const unsigned bits : {20U, 22U, 24U}) add_sum<float>({1U << bits}, timing::stream, 1.2);
  add_sum<float>({1U << 28U}, timing::stream, 1, 0.92 * copy_share);
  for (int k = 0; k < 3; ++k) {
    add_sum<float>({draw.between(1e4, 1e8), draw.below(16)}, timing::device, 1);
    add_sum<std::int32_t>({draw.between(1e4, 1e8)}, timing::device, 1);
  }

  add_operator<std::uint8_t>(draw, "sum", op::sum{});
  add_operator<std::int32_t>(draw, "sum", op::sum{});
  add_operator<__nv_bfloat16>(draw, "sum", op::sum{});
  add_operator<double>(draw, "sum", op::sum{});
  add_operator<std::uint8_t>(draw, "max", op::max{});
  add_operator<__half>(draw, "max", op::max{});
  add_operator<float>(draw, "max", op::max{});
  add_operator<float>(draw, "argmax", op::argmax{});
  add_operator<float>(draw, "product", op::product{});
  add_operator<float>(draw, "mean", op::mean{});
  add_operator<float>(draw, "norm2", op::norm2{});
  add_operator<float>(draw, "moments", op::moments{});
  add_operator<double>(draw, "moments", op::moments{});
  add_operator<float>(draw, "logsumexp", op::logsumexp{});
  add_operator<double>(draw, "logsumexp", op::logsumexp{});
  add_operator<float>(draw, "exact_sum", op::exact_sum{}, 0.25);
  add_operator<std::int32_t, decltype(ordered_hash()), check_chain<hash_step>>(draw, "fold",
                                                                               ordered_hash());

  for (const std::size_t length : {4U, 100U, 100000U}) {
    add_segments("even " + std::to_string(length), [=] { return length; });
  }
  add_segments("power law 1.0", power_law(1, draw));
  for (const std::size_t width : {32U, 1000U, 1U << 17U}) add_matrix(width, true);
  for (const std::size_t width : {3U, 32U, 1024U, 1U << 17U, 1U << 24U}) add_matrix(width, false);
}

}  // namespace bench
