// Measures the tuning table: halves and doubles each value, and prints the most that any of many
// random calls loses or gains by it, on the device clock.
//
//   tuning include/gpuprim/tuning/sm90.cuh [seed] [calls of each kind] [group.name=value ...]
//
// Given values are tried in place of those. Each effect also goes to stderr, with its call.
#include <gpuprim/gpuprim.cuh>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <regex>

#include "clocks.cuh"

namespace bench {

cudaStream_t stream() {
  static const auto* const own = new gpu::stream;
  return own->get();
}

namespace {

namespace op = gpu::op;
using gpu::detail::tuning;
using table = std::array<int, sizeof(tuning) / sizeof(int)>;

void apply(const table& values) {
  gpu::runtime::context::current("tuning").tuning = gpu::detail::from_bytes_of<tuning>(values);
}

// The table holds only ints, in the order in which its header declares them.
std::vector<std::string> names_in(const char* header) {
  const std::regex group_line(R"(^  struct for_(\w+))");
  const std::regex value_line(R"(^    int (\w+) =)");
  std::vector<std::string> names;
  std::ifstream file(header);
  std::string group;
  for (std::string line; std::getline(file, line);) {
    std::smatch match;
    if (std::regex_search(line, match, group_line)) group = match[1];
    if (std::regex_search(line, match, value_line)) names.push_back(group + "." + match[1].str());
  }
  if (names.size() != table().size()) throw std::runtime_error("that is not this build's table");
  return names;
}

struct probe {
  std::string name;
  std::size_t position;
  int value;
  double worst = 1;  // of its time over the table's
  double best = 1;
};

class sweep {
 public:
  std::vector<probe> probes;

  // Times the call under each probe of these groups.
  void measure(const std::string& name, const row& work, const std::regex& groups) {
    memory_.hold(work.data);
    row warm_up = work;
    warm_up.clock = timing::stream;  // a kernel cannot load behind a held stream
    time(warm_up, usual_, 1);
    const int calls = std::clamp(static_cast<int>(150 / time(work, usual_, 1)), 2, 20);
    const double usual = time(work, usual_, calls);
    for (probe& trial : probes) {
      if (!std::regex_search(trial.name, groups)) continue;
      table values = usual_;
      values[trial.position] = trial.value;
      time(warm_up, values, 1);
      if (std::abs(time(work, values, calls) / usual - 1) < noise) continue;
      std::array<double, 5> ratios{};
      for (double& ratio : ratios) ratio = time(work, values, calls) / time(work, usual_, calls);
      std::sort(ratios.begin(), ratios.end());
      if (ratios[1] < 1 + noise && ratios[3] > 1 - noise) continue;
      trial.worst = std::max(trial.worst, ratios[2]);
      trial.best = std::min(trial.best, ratios[2]);
      std::fprintf(stderr, "%s=%d\t%.3f\t%.1f\t%s\n", trial.name.c_str(), trial.value, ratios[2],
                   usual, name.c_str());
    }
  }

 private:
  static constexpr double noise = 0.03;

  double time(const row& work, const table& values, int calls) {
    apply(values);
    return watch_.time(work, work.ours, calls);
  }

  table usual_ = gpu::detail::from_bytes_of<table>(tuning{});
  arena memory_;
  stopwatch watch_{memory_};
};

// Segments that are even, uneven, or ever longer.
struct offset_rule {
  int kind;
  double elements;
  std::int64_t segments;

  __device__ int operator()(std::int64_t i) const {
    const bool moves = kind == 1 && i > 0 && i < segments;
    const double place = static_cast<double>(i) + (moves ? uniform{}(i) / 2 : 0);
    return static_cast<int>(elements *
                            pow(place / static_cast<double>(segments), kind == 2 ? 3 : 1));
  }
};

template <class T, class Op>
class random_calls {
 public:
  random_calls(sweep& timer, draws& draw, const std::string& op_name)
      : timer_(timer), draw_(draw), name_(op_name + " of " + type_facts<T>::name + " ") {}

  void flat() const {
    const std::size_t size = draw_size();
    measure("flat", std::to_string(size), size, 1, [=](window at) {
      gpu::reduce_into(gpu::span<const T>{at.in<T>(), size}, at.out<result>(), Op{}, stream());
    });
  }

  void axes() const {
    // Every other axis is reduced, and one takes what the others leave of the size.
    const std::size_t rank = 2 + draw_.below(2);
    const std::size_t first_axis = draw_.below(2);
    const std::size_t filler = draw_.below(rank);
    cuda::std::array<std::size_t, 3> extents{1, 1, 1};
    std::size_t left = draw_size();
    for (std::size_t d = 0; d < rank; ++d) {
      if (d == filler) continue;
      const double most = std::min(static_cast<double>(left), draw_.below(2) == 0 ? 300.0 : 3e4);
      extents[d] = draw_.between(2, std::max(most, 2.0));
      if (draw_.below(2) == 0) extents[d] = gpu::detail::round_up(extents[d], 4);
      left = std::max(left / extents[d], std::size_t{1});
    }
    extents[filler] = left;
    const std::vector<int> reduced = first_axis == 0 ? std::vector{0, 2} : std::vector{1};
    const std::size_t results = first_axis == 0 ? extents[1] : extents[0] * extents[2];
    std::string shape;
    for (std::size_t d = 0; d < 3; ++d) {
      shape += std::to_string(extents[d]) + (d % 2 == first_axis ? "r " : " ");
    }
    measure("axes|thin|rows|columns|boxes", shape, extents[0] * extents[1] * extents[2], results,
            [=](window at) {
              const cuda::std::mdspan<const T, cuda::std::dextents<std::size_t, 3>> array(
                  at.in<T>(), extents);
              gpu::reduce_axes(array, reduced, gpu::span<result>{at.out<result>(), results}, Op{},
                               stream());
            });
  }

  void segments() const {
    const std::size_t size = draw_size();
    const double longest = std::min(static_cast<double>(size), draw_.below(2) == 0 ? 3e3 : 1e6);
    const std::size_t count = size / draw_.between(4, longest);
    const offset_rule rule{static_cast<int>(draw_.below(3)), static_cast<double>(size),
                           static_cast<std::int64_t>(count)};
    gpu::device_buffer<int> offsets(count + 1);
    gpu::transform(gpu::generate(count + 1, rule), offsets, unchanged{}, stream());
    const std::string shape = std::to_string(count) + " x " + std::to_string(size / count) +
                              " of kind " + std::to_string(rule.kind);
    measure("segments", shape, size, count, [&](window at) {
      gpu::reduce_segments(gpu::span<const T>{at.in<T>(), size}, offsets,
                           gpu::span<result>{at.out<result>(), count}, Op{}, stream());
    });
  }

  void batch() const {
    std::vector<std::size_t> sizes(draw_.between(2, 500));
    const double most = static_cast<double>(draw_size()) / static_cast<double>(sizes.size()) + 2;
    std::size_t total = 0;
    for (std::size_t& size : sizes) total += size = draw_.between(most / 2, 2 * most);
    measure("batch", std::to_string(sizes.size()) + " in " + std::to_string(total), total,
            sizes.size(), [&](window at) {
              std::vector<gpu::span<const T>> arrays;
              arrays.reserve(sizes.size());
              for (const std::size_t size : sizes) {
                arrays.emplace_back(
                    arrays.empty() ? at.in<T>() : arrays.back().data() + arrays.back().size(),
                    size);
              }
              gpu::reduce_batch(arrays, gpu::span<result>{at.out<result>(), sizes.size()}, Op{},
                                stream());
            });
  }

 private:
  using result = gpu::result_t<T, Op>;

  std::size_t draw_size() const { return draw_.between(0x1p15, 0x1p28) / sizeof(T); }

  void measure(const std::string& groups, const std::string& shape, std::size_t elements,
               std::size_t results, const call& ours) const {
    row work;
    work.clock = timing::device;
    work.data = type_facts<T>::data;
    work.bytes_read = elements * sizeof(T);
    work.bytes_written = results * sizeof(result);
    work.ours = ours;
    timer_.measure(name_ + shape, work, std::regex("^(" + groups + ")\\."));
  }

  sweep& timer_;
  draws& draw_;
  std::string name_;
};

template <class T, class Op>
void measure_shapes(sweep& timer, draws& draw, const char* op_name, int count) {
  const random_calls<T, Op> calls(timer, draw, op_name);
  for (int k = 0; k < count; ++k) {
    if (k % 4 == 0) calls.flat();
    calls.axes();
    calls.axes();
    calls.segments();
  }
}

std::vector<probe> probes_for(const std::vector<std::string>& names,
                              const std::vector<std::string>& given) {
  const auto usual = gpu::detail::from_bytes_of<table>(tuning{});
  std::vector<probe> probes;
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (given.empty()) probes.push_back({names[k], k, std::max(usual[k] / 2, 1)});
    if (given.empty()) probes.push_back({names[k], k, 2 * usual[k]});
    for (const std::string& setting : given) {
      if (setting.rfind(names[k] + "=", 0) != 0) continue;
      probes.push_back({names[k], k, std::stoi(setting.substr(names[k].size() + 1))});
    }
  }
  if (probes.size() < given.size()) throw std::runtime_error("a given name is not in the table");
  return probes;
}

}  // namespace
}  // namespace bench

int main(int count, char** arguments) try {
  using namespace bench;
  if (count < 2) throw std::runtime_error("name the table's header");
  draws draw(count > 2 ? static_cast<unsigned>(std::stoul(arguments[2])) : 1);
  const int calls = count > 3 ? std::stoi(arguments[3]) : 100;
  sweep timer;
  timer.probes =
      probes_for(names_in(arguments[1]), {arguments + std::min(count, 4), arguments + count});

  measure_shapes<std::uint8_t, op::sum>(timer, draw, "sum", calls);
  measure_shapes<__nv_bfloat16, op::sum>(timer, draw, "sum", calls);
  measure_shapes<float, op::sum>(timer, draw, "sum", calls);
  measure_shapes<float, op::moments>(timer, draw, "moments", calls);
  measure_shapes<float, op::argmax>(timer, draw, "argmax", calls);
  measure_shapes<double, op::sum>(timer, draw, "sum", calls);
  for (int k = 0; k < calls / 2; ++k) {
    random_calls<double, op::exact_sum>(timer, draw, "exact_sum").flat();
    random_calls<float, op::sum>(timer, draw, "sum").batch();
  }

  for (const probe& trial : timer.probes) {
    std::printf("%-40s %9d   loses %3.0f%%   gains %3.0f%%\n", trial.name.c_str(), trial.value,
                100 * (trial.worst - 1), 100 * (1 - trial.best));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
