// Sums a file of little-endian 32-bit floats, raw or .npy, which may be larger than the GPU.
// Without an argument, it sums a file of its own.
#include <gpuprim/exact.cuh>
#include <gpuprim/multi_stream.cuh>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <system_error>

// The mapping lasts until the program ends.
std::string_view map_file(int file) {
  struct stat facts {};
  if (file < 0 || fstat(file, &facts) != 0) throw std::system_error(errno, std::generic_category());
  if (!S_ISREG(facts.st_mode)) throw std::runtime_error("this is not a regular file");
  const auto size = static_cast<std::size_t>(facts.st_size);
  if (size == 0) return {};
  const void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (bytes == MAP_FAILED) throw std::system_error(errno, std::generic_category());
  return {static_cast<const char*>(bytes), size};
}

// Any bytes can be read as floats, so files that are plainly something else are named.
gpu::span<const float> floats_in(std::string_view file) {
  const auto starts_with = [&](std::string_view magic) {
    return file.substr(0, magic.size()) == magic;
  };
  const auto is_text = [](char c) {
    return c == '\n' || c == '\r' || c == '\t' || (c >= ' ' && c <= '~');
  };
  const std::string_view start = file.substr(0, 4096);
  if (starts_with("\x93NUMPY")) {
    const std::size_t header_end = file.find('\n', file.find('{', 10));
    if (header_end == std::string_view::npos ||
        file.substr(0, header_end).find("'descr': '<f4'") == std::string_view::npos) {
      throw std::runtime_error("this array is not float32; save array.astype('<f4')");
    }
    file.remove_prefix(header_end + 1);
  } else if (starts_with("PK\x03\x04") || starts_with("\x1f\x8b\x08")) {
    throw std::runtime_error("this is an archive; unpack it first");
  } else if (start.find('\n') != std::string_view::npos &&
             (starts_with("\xef\xbb\xbf") || starts_with("\xff\xfe") ||
              std::all_of(start.begin(), start.end(), is_text))) {
    throw std::runtime_error("this is text; save the numbers as binary float32");
  }
  if (file.size() % sizeof(float) != 0) {
    throw std::runtime_error(std::to_string(file.size()) +
                             " bytes are not a whole number of floats");
  }
  return {reinterpret_cast<const float*>(file.data()), file.size() / sizeof(float)};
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
  const gpu::span<const float> xs =
      floats_in(map_file(argc > 1 ? open(argv[1], O_RDONLY) : own_file()));
  const float sum = sum_with_progress(xs);
  std::printf("%zu floats sum to %.9g\n", xs.size(), sum);
  return argc > 1 || sum == 100000 ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s: %s\n", argv[argc > 1 ? 1 : 0], failure.what());
  return 1;
}
