// A PyTorch operator built on gpuprim: each row's mean and variance, on PyTorch's current stream
// and with scratch from PyTorch's allocator.
#include <ATen/ATen.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include <gpuprim/axes.cuh>

struct split_statistics {
  float* mean;
  float* variance;

  __device__ void operator()(std::int64_t row, gpu::statistics<float> stats) const {
    mean[row] = stats.mean;
    variance[row] = stats.variance;
  }
};

std::tuple<at::Tensor, at::Tensor> row_statistics(const at::Tensor& x) {
  TORCH_CHECK(x.is_cuda() && x.dim() == 2 && x.scalar_type() == at::kHalf,
              "x must be a float16 matrix on a GPU");
  const c10::cuda::CUDAGuard on_its_device(x.device());
  const cudaStream_t stream = c10::cuda::getCurrentCUDAStream();

  using extents = cuda::std::dextents<std::int64_t, 2>;
  const cuda::std::array<std::int64_t, 2> strides{x.stride(0), x.stride(1)};
  const cuda::std::mdspan<const __half, extents, cuda::std::layout_stride> matrix(
      static_cast<const __half*>(x.const_data_ptr()), {extents(x.size(0), x.size(1)), strides});
  const at::Tensor mean = at::empty({x.size(0)}, x.options().dtype(at::kFloat));
  const at::Tensor variance = at::empty_like(mean);
  const at::Tensor scratch =
      at::empty({gpu::workspace::default_bytes}, x.options().dtype(at::kByte));

  gpu::reduce_rows(
      matrix,
      gpu::sink(x.size(0), split_statistics{mean.data_ptr<float>(), variance.data_ptr<float>()}),
      gpu::op::moments{}, stream, gpu::workspace(scratch.data_ptr(), scratch.nbytes(), stream));
  return {mean, variance};
}

TORCH_LIBRARY(gpuprim_example, library) { library.def("row_statistics", row_statistics); }
