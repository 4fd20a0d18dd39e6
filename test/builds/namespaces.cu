// The headers beside other things called gpu. It only has to compile.
namespace cv::gpu {
struct stream {};
namespace detail {}
}  // namespace cv::gpu
using namespace cv;

#if defined(GPUPRIM_NO_GPU_NAMESPACE)
extern int gpu;
#else
namespace gpu {
struct error {};
int reduce(int, int, int);
}  // namespace gpu
#endif

#include <gpuprim/gpuprim.cuh>

namespace app::gpu {

float total(gpuprim::span<const float> xs, gpuprim::span<const int> offsets,
            gpuprim::span<float> out) {
  gpuprim::reduce_segments(gpuprim::zip(xs, xs), offsets, out, gpuprim::op::dot{});
  return gpuprim::reduce(out);
}

}  // namespace app::gpu
