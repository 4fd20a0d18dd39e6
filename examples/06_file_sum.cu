// Sums a file of little-endian 32-bit floats, which may be larger than the GPU.
// Usage: 06_file_sum ARRAY.npy, or 06_file_sum --raw FILE. Without either, it sums a file of its
// own.
#include <gpuprim/exact.cuh>
#include <gpuprim/multi_stream.cuh>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <sstream>
#include <string>
#include <system_error>

// The mapping lasts until the program ends.
std::string_view map_file(int file) {
  struct stat facts{};
  if (file < 0 || fstat(file, &facts) != 0) throw std::system_error(errno, std::generic_category());
  if (!S_ISREG(facts.st_mode)) throw std::runtime_error("this is not a regular file");
  const auto size = static_cast<std::size_t>(facts.st_size);
  if (size == 0) return {};
  const void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (bytes == MAP_FAILED) throw std::system_error(errno, std::generic_category());
  return {static_cast<const char*>(bytes), size};
}

gpu::span<const float> raw_floats(std::string_view bytes) {
  if (bytes.size() % sizeof(float) != 0) {
    throw std::runtime_error(std::to_string(bytes.size()) +
                             " bytes are not a whole number of floats");
  }
  return {reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float)};
}

// A .npy file is a magic string, a version, a line that describes the array, and the elements.
gpu::span<const float> npy_floats(std::string_view file) {
  if (file.substr(0, 6) != "\x93NUMPY") {
    throw std::runtime_error(
        "this is not a .npy file; save one with numpy.save, or pass --raw if it holds nothing but "
        "float32");
  }
  const std::size_t header_end = file.find('\n', file.find('{', 10));
  if (header_end == std::string_view::npos) throw std::runtime_error("the header is cut off");
  const std::string_view header = file.substr(0, header_end);
  if (header.find("'descr': '<f4'") == std::string_view::npos) {
    throw std::runtime_error("this array is not float32; save array.astype('<f4')");
  }

  const std::size_t shape_begin = header.find('(', header.find("'shape'"));
  if (shape_begin == std::string_view::npos) throw std::runtime_error("the header has no shape");
  const std::string shape(
      header.substr(shape_begin + 1, header.find(')', shape_begin) - shape_begin - 1));
  std::istringstream extents(shape);
  std::size_t bytes = sizeof(float);
  for (std::string extent; std::getline(extents, extent, ',');) bytes *= std::stoull(extent);
  const std::string_view elements = file.substr(header_end + 1);
  if (elements.size() != bytes) {
    throw std::runtime_error(
        "the shape (" + shape + ") needs " + std::to_string(bytes) + " bytes but " +
        std::to_string(elements.size()) + " follow; " +
        (elements.size() < bytes ? "the file is cut off" : "save each array in a file of its own"));
  }
  return raw_floats(elements);
}

void show_progress(std::size_t done, std::size_t total) {
  if (isatty(STDERR_FILENO) == 0) return;
  std::fprintf(stderr, "\r[%-40s] %3zu%%%s", std::string(40 * done / total, '#').c_str(),
               100 * done / total, done == total ? "\n" : "");
}

// Each step leaves an unfinished state, so the total is rounded only once.
float sum_with_progress(gpu::span<const float> xs) {
  constexpr std::size_t step = std::size_t{1} << 26U;
  gpu::stream_pool pool(4);
  std::vector<gpu::state_t<float, gpu::op::exact_sum>> states;
  for (std::size_t done = 0; done < xs.size();) {
    const gpu::span<const float> part = xs.subspan(done, std::min(step, xs.size() - done));
    states.push_back(gpu::reduce(part, gpu::op::partial(gpu::op::exact_sum{}), pool));
    show_progress(done += part.size(), xs.size());
  }
  return gpu::reduce(states, gpu::op::merge<float>(gpu::op::exact_sum{}), pool);
}

int own_file() {
  const std::vector<float> quarters(400000, 0.25F);
  std::FILE* file = std::tmpfile();
  if (file == nullptr) return -1;
  std::fwrite(quarters.data(), sizeof(float), quarters.size(), file);
  std::fflush(file);
  return fileno(file);
}

int main(int argc, char** argv) try {
  const bool is_raw = argc == 1 || std::string_view(argv[1]) == "--raw";
  if (argc > 1 && argc != (is_raw ? 3 : 2)) {
    std::fprintf(stderr, "usage: %s ARRAY.npy, or %s --raw FILE\n", argv[0], argv[0]);
    return 2;
  }
  const std::string_view file = map_file(argc > 1 ? open(argv[argc - 1], O_RDONLY) : own_file());
  const gpu::span<const float> xs = is_raw ? raw_floats(file) : npy_floats(file);
  const float sum = sum_with_progress(xs);
  std::printf("%zu floats sum to %.9g\n", xs.size(), sum);
  return argc > 1 || sum == 100000 ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s: %s\n", argv[argc - 1], failure.what());
  return 1;
}
