// Whole inputs with wide states or wide elements, and very many small arrays.
#include <gpuprim/batch.cuh>

#include <memory>

#include "../flat.cuh"
#include "wide_workloads.cuh"

namespace bench {
namespace {

constexpr std::size_t rows = 32 * MiB;

template <class Sums>
struct plain_total {
  Sums sums{};
  __host__ __device__ void append(const plain_total& later) { sums = sums + later.sums; }
};

template <int N>
struct sum_powers {
  using state = power_sums<N>;
  static constexpr bool commutative = true;

  __device__ state identity() const { return {}; }
  __device__ void absorb(state& s, float x, std::int64_t) const { s = s + state::of_one(x); }
  __device__ state merge(const state& left, const state& right) const { return left + right; }
  __device__ state finish(const state& s) const { return s; }
};

template <int N>
void add_power_sums() {
  add_row("cliffs/a state of " + std::to_string(4 * N) + " bytes/f32/2^25/device", [] {
    const auto check = [](const float* xs, elements all, const power_sums<N>& got, const float*) {
      const double squares = summary_of(xs, all).squares;
      return std::fabs(got.of[1] - squares) < 1e-4 * squares;
    };
    row work = flat_row<float>(sum_powers<N>{}, {rows}, timing::device, check);
    work.bytes_written = sizeof(power_sums<N>);
    add_cccl_peers(work, "CUB", algorithm::power_sums, element::f32, 1,
                   [](const cccl_run& run, window at) {
                     run({at.in_bytes, at.out_bytes, signed_size(rows), nullptr, N});
                   });
    return work;
  });
}

struct is_in_group {
  int group;
  __device__ bool operator()(double, double, double, double, std::uint32_t flags,
                             std::uint32_t date) const {
    return line_items::group_of(flags, date) == group;
  }
};
template <int Aggregate>
struct term_of {
  __device__ double operator()(double quantity, double price, double discount, double tax,
                               std::uint32_t, std::uint32_t) const {
    return line_items::term(Aggregate, quantity, price, discount, tax);
  }
};
auto aggregates_of(int group) {
  return op::filter(is_in_group{group},
                    op::fuse(op::map(term_of<0>{}), op::map(term_of<1>{}), op::map(term_of<2>{}),
                             op::map(term_of<3>{}), op::map(term_of<4>{}), op::count{}));
}

struct add_line_item {
  line_items table;
  __device__ void operator()(plain_total<pricing_summary>& all, std::int64_t i,
                             std::int64_t) const {
    all.append({pricing_summary::of_one(table, i)});
  }
};

row pricing_summary_row() {
  const auto query = op::fuse(aggregates_of(0), aggregates_of(1), aggregates_of(2),
                              aggregates_of(3), aggregates_of(4), aggregates_of(5));
  const auto columns = [](window at) {
    const line_items table(at.in_bytes, rows);
    return gpu::zip(gpu::span(table.quantity, rows), gpu::span(table.price, rows),
                    gpu::span(table.discount, rows), gpu::span(table.tax, rows),
                    gpu::span(table.flags, rows), gpu::span(table.date, rows));
  };
  using result = gpu::result_t<gpu::detail::element_t<decltype(columns({}))>, decltype(query)>;
  row work;
  work.clock = timing::device;
  work.data = contents::f64;
  work.bytes_read = rows * line_items::row_bytes;
  work.bytes_written = sizeof(result);
  work.ours = [=](window at) { gpu::reduce_into(columns(at), at.out<result>(), query, stream()); };
  work.is_right = [](window at) {
    const auto expected = facts_about<plain_total<pricing_summary>>(
        {0, signed_size(rows)}, add_line_item{{at.in_bytes, rows}});
    const auto last = gpu::get<5>(fetch(at.out<result>()));
    return std::fabs(gpu::get<3>(last) - expected.sums.of[5][3]) < 1e-6 &&
           static_cast<double>(gpu::get<5>(last)) == expected.sums.of[5][5];
  };
  add_cccl_peers(
      work, "CUB", algorithm::pricing_summary, element::f64, 1,
      [](const cccl_run& run, window at) { run({at.in_bytes, at.out_bytes, signed_size(rows)}); });
  return work;
}

struct largest_member {
  template <class... Floats>
  __device__ float operator()(float x, Floats... others) const {
    ((x = fmaxf(x, others)), ...);
    return x;
  }
};

template <std::size_t... Member>
row zip_row(std::size_t size, std::index_sequence<Member...>) {
  row work;
  work.clock = timing::device;
  work.bytes_read = sizeof...(Member) * size * sizeof(float);
  work.target_share = 0.8;
  work.ours = [=](window at) {
    gpu::reduce_into(gpu::zip(gpu::span(at.in<float>() + Member * size, size)...), at.out<float>(),
                     op::map(largest_member{}, op::max{}), stream());
  };
  work.is_right = [=](window at) {
    return same_as<op::max>{}(at.in<float>(), {0, signed_size(sizeof...(Member) * size)},
                              fetch(at.out<float>()));
  };
  return work;
}

template <std::size_t Members>
void add_zip(draws& draw) {
  const std::size_t size = draw.between(64 * MiB, 80 * MiB) / Members;
  add_row("cliffs/a zip of " + std::to_string(Members) + "/f32/" + size_name(size) + "/device",
          [=] { return zip_row(size, std::make_index_sequence<Members>{}); });
}

row many_arrays_row() {
  constexpr std::size_t count = 100000;
  constexpr std::size_t size = 50;
  const auto arrays = std::make_shared<std::vector<gpu::span<const float>>>(count);
  row work;
  work.bytes_read = count * size * sizeof(float);
  work.bytes_written = count * sizeof(float);
  work.most_microseconds = 0.02 * count;
  work.ours = [=](window at) {
    for (std::size_t k = 0; k < count; ++k) (*arrays)[k] = {at.in<float>() + k * size, size};
    gpu::reduce_batch(*arrays, gpu::span(at.out<float>(), count), stream());
  };
  work.is_right = [](window at) {
    const auto array = [](std::int64_t k) { return elements{k * signed_size(size), size}; };
    return pass_samples(same_as<op::sum>{}, at.in<float>(), array, at.out<float>(), count);
  };
  return work;
}

}  // namespace

void add_wide_cliffs(draws& draw) {
  add_power_sums<48>();
  add_power_sums<72>();
  add_power_sums<128>();
  add_power_sums<256>();
  add_row("cliffs/TPC-H Q1/f64/2^25/device", pricing_summary_row);
  add_zip<6>(draw);
  add_zip<16>(draw);
  add_row("cliffs/a batch of 100000 arrays/f32/50/stream", many_arrays_row);
}

}  // namespace bench
