// Statistics against PyTorch and cuBLAS, fused and ordered operators, and exact sums.
#include <cublas_v2.h>

#include <gpuprim/exact.cuh>

#include "chain.cuh"
#include "flat.cuh"

namespace bench {

struct bounding_box {
  float3 low;
  float3 high;
};
GPUPRIM_BENCH_TYPE(bounding_box, "box", f32, std::nullopt);
GPUPRIM_BENCH_TYPE(float3, "float3", f32, std::nullopt);

namespace {

struct doubled {
  __host__ __device__ float operator()(float x) const { return 2 * x; }
};
struct girth {
  __host__ __device__ float operator()(const bounding_box& b) const {
    return (b.high.x - b.low.x) + (b.high.y - b.low.y) + (b.high.z - b.low.z);
  }
};
struct length_squared {
  __host__ __device__ float operator()(float3 p) const { return p.x * p.x + p.y * p.y + p.z * p.z; }
};

struct check_four {
  template <class Results>
  bool operator()(const float* xs, elements which, const Results& got, const float*) const {
    const auto [sum, lowest, highest, best] = got;
    const auto all = summary_of(xs, which);
    return agrees(op::sum{}, all, sum) && agrees(op::min{}, all, lowest) &&
           agrees(op::max{}, all, highest) && agrees(op::argmax{}, all, best);
  }
};

cublasHandle_t cublas() {
  static auto* const handle = [] {
    cublasHandle_t made = nullptr;
    if (cublasCreate(&made) != CUBLAS_STATUS_SUCCESS) {
      throw std::runtime_error("cuBLAS did not start");
    }
    cublasSetStream(made, stream());
    cublasSetPointerMode(made, CUBLAS_POINTER_MODE_DEVICE);
    return made;
  }();
  return handle;
}

void add_blas_rows(std::size_t size) {
  const double target = size * sizeof(float) <= MiB ? 2 : 1;
  const auto n = static_cast<int>(size);
  add_row("statistics/norm2/" + size_name(size) + "/stream", [=] {
    row work = flat_row<float>(op::norm2{}, {size});
    work.peers.push_back(
        {"cuBLAS", [=](window at) { cublasSnrm2(cublas(), n, at.in<float>(), 1, at.out<float>()); },
         target});
    return work;
  });
  add_row("statistics/dot/" + size_name(size) + "/stream", [=] {
    row work = flat_row<float, 2>(op::dot{}, {size});
    work.peers.push_back({"cuBLAS",
                          [=](window at) {
                            cublasSdot(cublas(), n, at.in<float>(), 1, at.in<float>() + n, 1,
                                       at.out<float>());
                          },
                          target});
    return work;
  });
}

template <class Op>
void add_torch_row(const std::string& name, Op which, std::size_t size, timing clock) {
  add_row("statistics/" + name + "/" + size_name(size) + "/" + name_of(clock), [=] {
    row work = flat_row<float>(which, {size}, clock);
    work.torch = name + " f32 " + std::to_string(size) + " 1 0 6";
    return work;
  });
}

template <class T, int Spans = 1, class Op, class Check = same_as<Op>>
void add_share_row(const std::string& name, Op which, flat_input input, double share,
                   Check check = {}, contents data = type_facts<T>::data) {
  add_row(name + "/" + type_facts<T>::name + "/" + input.name() + "/stream", [=] {
    row work = flat_row<T, Spans>(which, input, timing::stream, check);
    work.data = data;
    work.target_share = share;
    return work;
  });
}

template <class T>
void add_exact_rows(draws& draw, contents wide) {
  const auto add = [](flat_input input, double target) {
    const timing clock = input.size < 64 * MiB ? timing::device : timing::stream;
    add_row(
        std::string("exact/sum/") + type_facts<T>::name + "/" + input.name() + "/" + name_of(clock),
        [=] {
          row work = flat_row<T>(op::exact_sum{}, input, clock);
          if (input.size >= 256 * MiB) work.target_share = 0.9;
          add_flat_peers<T>(work, "CUB reproducible", algorithm::reproducible_sum, input, target);
          // An older CUB has only its plain sum, which does less.
          if (work.peers.empty()) add_flat_peers<T>(work, "CUB inexact", algorithm::sum, input, 1);
          return work;
        });
  };
  add({64 * KiB}, 2);
  add({MiB}, 2);
  add({16 * MiB}, 1.7);
  add({256 * MiB}, 1);
  add({draw.between(16 * KiB, MiB), draw.below(4)}, 2);
  add_share_row<T>("exact/sum of any exponents", op::exact_sum{}, {256 * MiB}, 0.5, {}, wide);
  add_share_row<T, 2>("exact/dot", op::exact_dot{}, {64 * MiB}, 0.9);
}

}  // namespace

void add_composed_rows(draws& draw) {
  add_blas_rows(64 * KiB);
  add_blas_rows(64 * MiB);
  add_torch_row("logsumexp", op::logsumexp{}, 256 * MiB, timing::stream);
  add_torch_row("moments", op::moments{}, 64 * KiB, timing::device);

  add_row("composed/four fused/f32/2^28/stream", [] {
    row work = flat_row<float>(op::fuse(op::sum{}, op::min{}, op::max{}, op::argmax{}), {256 * MiB},
                               timing::stream, check_four{});
    row passes;
    for (const algorithm pass :
         {algorithm::sum, algorithm::min, algorithm::max, algorithm::argmax}) {
      add_flat_peers<float>(passes, "four passes of CUB", pass, {256 * MiB}, 3.5);
    }
    const std::size_t versions = passes.peers.size() / 4;
    for (std::size_t v = 0; v < versions; ++v) {
      work.peers.push_back(passes.peers[v]);
      work.peers.back().run = [=](window at) {
        for (std::size_t pass = 0; pass < 4; ++pass) passes.peers[pass * versions + v].run(at);
      };
    }
    return work;
  });
  const auto chain = op::fold(affine{1, 0}, compose{});
  add_share_row<affine>("composed/ordered fold", chain, {256 * MiB}, 0.85, check_chain<>{});
  add_share_row<affine>("composed/ordered fold", chain, {draw.between(32 * MiB, 256 * MiB), 1},
                        0.85, check_chain<>{});
  add_share_row<float3>("composed/map and max", op::map(length_squared{}, op::max{}),
                        {draw.between(32 * MiB, 64 * MiB), 1}, 0.95,
                        same_as<op::max, length_squared>{});
  add_share_row<bounding_box>("composed/map and max", op::map(girth{}, op::max{}),
                              {draw.between(16 * MiB, 32 * MiB), 1}, 0.95,
                              same_as<op::max, girth>{});
  add_share_row<float>("composed/skip_nan moments", op::skip_nan(op::moments{}), {128 * MiB}, 0.95,
                       same_as<op::moments>{});

  // Such a launch cannot overlap the one before it.
  for (const timing clock : {timing::stream, timing::device}) {
    add_row(std::string("composed/map of yours/f32/2^12/") + name_of(clock), [=] {
      row work = flat_row<float>(op::map(doubled{}, op::sum{}), {4 * KiB}, clock,
                                 same_as<op::sum, doubled>{});
      add_flat_peers<float>(work, "CUB", algorithm::sum, {4 * KiB}, 1);
      return work;
    });
  }

  add_exact_rows<float>(draw, contents::wide_f32);
  add_exact_rows<double>(draw, contents::wide_f64);
  add_share_row<__half>("exact/sum", op::exact_sum{}, {256 * MiB}, 0.9);
  add_share_row<__nv_bfloat16>("exact/sum", op::exact_sum{}, {256 * MiB}, 0.9);
}

}  // namespace bench
