// Rows that reduce one input to one value.
#pragma once

#include <gpuprim/reduce.cuh>

#include "check.cuh"

namespace bench {

inline constexpr std::size_t KiB = 1024;
inline constexpr std::size_t MiB = 1024 * KiB;

// The elements of a large shape. A small one is timed on the device, lest the launch hide it.
inline constexpr std::size_t total = 64 * MiB;
inline timing clock_for(std::size_t size) {
  return size < total / 2 ? timing::device : timing::stream;
}

inline std::int64_t signed_size(std::size_t size) { return static_cast<std::int64_t>(size); }

// Two ways to have results written.
struct in_memory {
  template <class Result>
  static gpu::span<Result> at(Result* first, std::size_t count) {
    return {first, count};
  }
};
struct through_sink {
  template <class Result>
  struct store {
    Result* first;
    __device__ void operator()(std::int64_t i, const Result& result) const { first[i] = result; }
  };
  template <class Result>
  static auto at(Result* first, std::size_t count) {
    return gpu::sink(count, store<Result>{first});
  }
};

struct flat_input {
  std::size_t size;  // elements, of each span
  std::size_t offset = 0;

  std::string name() const {
    return size_name(size) + (offset == 0 ? "" : "+" + std::to_string(offset));
  }

  template <class T, int Spans>
  auto in(window at) const {
    const gpu::span<const T> first(at.in<T>() + offset, size);
    if constexpr (Spans == 1) {
      return first;
    } else {
      return gpu::zip(first, gpu::span<const T>(second<T>(at), size));
    }
  }

  template <class T>
  const T* second(window at) const {
    return at.in<T>() + gpu::detail::round_up(size + offset, 64);
  }
};

template <class T, int Spans = 1, class Op, class Check = same_as<Op>>
row flat_row(Op which, flat_input input, timing clock = timing::stream, Check check = {}) {
  using result = gpu::result_t<T, Op>;
  row work;
  work.clock = clock;
  work.data = type_facts<T>::data;
  work.bytes_read = Spans * input.size * sizeof(T);
  work.ours = [=, on = stream()](window at) {
    gpu::reduce_into(input.in<T, Spans>(at), at.out<result>(), which, on);
  };
  work.is_right = [=](window at) {
    const T* xs = at.in<T>() + input.offset;
    return check(xs, {0, signed_size(input.size)}, fetch(at.out<result>()),
                 Spans == 2 ? input.second<T>(at) : nullptr);
  };
  return work;
}

template <class T>
void add_flat_peers(row& to, const std::string& name, algorithm which, flat_input input,
                    double target) {
  add_cccl_peers(to, name, which, type_facts<T>::in_cub, target,
                 [=](const cccl_run& run, window at) {
                   run({at.in<T>() + input.offset, at.out_bytes, signed_size(input.size)});
                 });
}

// One operator on one type: at 256 MiB or more against the limit, and at a small size against CUB.
// Where CUB has no such operator, its sum stands in, as it does the least work.
template <class T, int Spans = 1, class Op>
void add_operator_rows(draws& draw, const std::string& name, Op which,
                       algorithm in_cub = algorithm::sum) {
  const std::string prefix = "operators/" + name + "/" + type_facts<T>::name + "/";
  for (const bool large : {true, false}) {
    if (!large && (!type_facts<T>::in_cub || Spans > 1)) continue;
    const std::size_t bytes =
        large ? draw.between(256 * MiB, 400 * MiB) : draw.between(64 * KiB, MiB);
    const flat_input input{bytes / sizeof(T) / Spans, draw.below(16)};
    add_row(prefix + input.name() + "/stream", [=] {
      row work = flat_row<T, Spans>(which, input);
      if (large) work.target_share = 0.95;
      if (!large || in_cub != algorithm::sum || name == "sum") {
        add_flat_peers<T>(work, "CUB", in_cub, input, large ? 1 : 2);
      }
      return work;
    });
  }
}

// min and argmin are max and argmax with one sign changed, and count reads nothing.
template <class T>
void add_rows_of_type(draws& draw) {
  add_operator_rows<T>(draw, "sum", op::sum{});
  add_operator_rows<T>(draw, "product", op::product{});
  add_operator_rows<T>(draw, "max", op::max{}, algorithm::max);
  add_operator_rows<T>(draw, "minmax", op::minmax{});
  add_operator_rows<T>(draw, "argmax", op::argmax{}, algorithm::argmax);
  add_operator_rows<T>(draw, "any", op::any{});
  add_operator_rows<T>(draw, "all", op::all{});
  add_operator_rows<T>(draw, "mean", op::mean{});
  add_operator_rows<T>(draw, "moments", op::moments{});
  add_operator_rows<T>(draw, "norm2", op::norm2{});
  add_operator_rows<T>(draw, "logsumexp", op::logsumexp{});
  add_operator_rows<T, 2>(draw, "dot", op::dot{});
}

}  // namespace bench
