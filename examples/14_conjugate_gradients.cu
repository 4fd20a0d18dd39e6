// Solves a sparse system by conjugate gradients. The matrix-vector product is a segmented
// reduction, the scalars stay on the device, and one graph holds a whole iteration.
#include <gpuprim/elementwise.cuh>
#include <gpuprim/segments.cuh>

#include <cstdio>
#include <vector>

namespace op = gpu::op;

// A periodic chain with 3 on the diagonal and -1 beside it, in CSR form.
struct sparse_matrix {
  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<double> values;

  explicit sparse_matrix(int n) {
    for (int row = 0; row < n; ++row) {
      columns.insert(columns.end(), {(row + n - 1) % n, row, (row + 1) % n});
      values.insert(values.end(), {-1, 3, -1});
      offsets.push_back(3 * (row + 1));
    }
  }
};

struct scalars {
  double residual_squared;
  double alpha;
  double beta;
};

struct solver {
  gpu::device_buffer<int> offsets;
  gpu::device_buffer<int> columns;
  gpu::device_buffer<double> values;
  gpu::device_buffer<double> x, r, p, ap;
  gpu::device_buffer<scalars> step;

  solver(const sparse_matrix& a, const std::vector<double>& b)
      : offsets(a.offsets),
        columns(a.columns),
        values(a.values),
        x(std::vector<double>(b.size())),
        r(b),
        p(b),
        ap(b.size()),
        step(std::vector<scalars>{{gpu::reduce(gpu::zip(r, r), op::dot{}), 0, 0}}) {}

  void enqueue_iteration(cudaStream_t stream) {
    scalars* s = step.data();
    const double* direction = p.data();
    const auto product = [direction] __device__(double value, int column) -> double {
      return value * direction[column];
    };
    const auto set_alpha = [s] __device__(std::int64_t, double pap) {
      s->alpha = s->residual_squared / pap;
    };
    const auto set_beta = [s] __device__(std::int64_t, double rr) {
      s->beta = rr / s->residual_squared;
      s->residual_squared = rr;
    };

    gpu::reduce_segments(gpu::zip(values, columns), offsets, ap, op::map(product), stream);
    gpu::reduce_into(gpu::zip(p, ap), gpu::sink(1, set_alpha), op::dot{}, stream);
    gpu::transform(
        gpu::zip(x, p), x, [s] __device__(double u, double v) { return u + s->alpha * v; }, stream);
    gpu::transform(
        gpu::zip(r, ap), r, [s] __device__(double u, double v) { return u - s->alpha * v; },
        stream);
    gpu::reduce_into(gpu::zip(r, r), gpu::sink(1, set_beta), op::dot{}, stream);
    gpu::transform(
        gpu::zip(r, p), p, [s] __device__(double u, double v) { return u + s->beta * v; }, stream);
  }
};

int main() {
  constexpr int n = 5000;
  std::vector<double> b(n, 0);
  b[100] = 1;
  solver cg(sparse_matrix(n), b);
  const gpu::stream stream;

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t iteration = nullptr;
  gpu::throw_on_error(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "capture");
  cg.enqueue_iteration(stream);
  gpu::throw_on_error(cudaStreamEndCapture(stream, &graph), "capture");
  gpu::throw_on_error(cudaGraphInstantiate(&iteration, graph), "instantiate");
  for (int k = 0; k < 30; ++k) gpu::throw_on_error(cudaGraphLaunch(iteration, stream), "replay");

  const double residual = gpu::reduce(cg.r, op::norm2{}, stream);
  const auto [peak, where] = gpu::reduce(cg.x, op::argmax{}, stream);
  cudaGraphExecDestroy(iteration);
  cudaGraphDestroy(graph);

  // The response to an impulse peaks at 1 / sqrt(5).
  std::printf("residual %.1e; x peaks at %.12f\n", residual, peak);
  return residual < 1e-10 && where == 100 && std::fabs(peak - 1 / std::sqrt(5.0)) < 1e-10 ? 0 : 1;
}
