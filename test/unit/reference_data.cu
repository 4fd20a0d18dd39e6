// Public data sets with known answers, read from the folder GPUPRIM_REFERENCE_DATA.
#include <gpuprim/exact.cuh>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <sstream>

#include "support/segments.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

std::ifstream open(const std::string& name) {
  const char* folder = std::getenv("GPUPRIM_REFERENCE_DATA");
  REQUIRE(folder != nullptr);
  std::ifstream file(std::string(folder) + "/" + name);
  INFO(name);
  REQUIRE(file.good());
  return file;
}

// Streams cannot read hexadecimal floats or "inf".
host_array<double> numbers(std::istream& text) {
  host_array<double> xs;
  for (std::string word; text >> word;) {
    if (word != ":") xs.push_back(std::strtod(word.c_str(), nullptr));
  }
  return xs;
}

}  // namespace

// NIST Statistical Reference Datasets; the figures are exact for the inputs read as doubles.
TEST_CASE("moments match the NIST sets", "[reference_data]") {
  const struct {
    std::string name;
    std::int64_t count;
    double mean;
    double sample_variance;
  } sets[] = {{"PiDigits", 5000, 0x1.223a29c779a6bp+2, 0x1.07179eb0bcbe5p+3},
              {"Lew", 200, -0x1.62deb851eb852p+7, 0x1.2c7121a589c05p+16},
              {"Mavro", 50, 0x1.003cd141a6938p+1, 0x1.8b73d9a6ceb50p-23},
              {"NumAcc1", 3, 0x1.312d040000000p+23, 0x1.0000000000000p+0},
              {"NumAcc2", 1001, 0x1.3333333333333p+0, 0x1.47ae147ae1478p-7},
              {"NumAcc3", 1001, 0x1.e848066666666p+19, 0x1.47ae147eb851fp-7}};
  for (const auto& set : sets) {
    INFO(set.name);
    std::ifstream file = open("nist/" + set.name + ".dat");
    std::string line;
    while (std::getline(file, line) && line.rfind("Data: Y", 0) != 0) continue;
    std::getline(file, line);  // the dashes
    const on_device<double> xs(numbers(file));
    const auto got = gpu::reduce(xs, op::moments{});
    CHECK(got.count == set.count);
    CHECK(within(got.mean, set.mean, 1e-15 * std::fabs(set.mean)));
    CHECK(within(gpu::reduce(xs, op::mean{}), set.mean, 1e-15 * std::fabs(set.mean)));
    CHECK(within(got.sample_variance(), set.sample_variance, 1e-14 * set.sample_variance));
  }
}

// The numbers of test262's Math.sumPrecise tests.
TEST_CASE("exact_sum matches every listed sum", "[reference_data]") {
  std::ifstream file = open("sums.txt");
  int cases = 0;
  for (std::string line; std::getline(file, line); ++cases) {
    INFO(line);
    std::istringstream text(line);
    const host_array<double> xs = numbers(text);
    const double got = gpu::reduce(on_device<double>(xs).view().subspan(1), op::exact_sum{});
    CHECK((std::isnan(xs[0]) ? std::isnan(got) : same_bits(got, xs[0])));
  }
  CHECK(cases == 35);
}

// From the SuiteSparse Matrix Collection.
TEST_CASE("segments with the row lengths of real sparse matrices", "[reference_data]") {
  rng random(25);
  for (const std::string name : {"adder_dcop_05", "netscience"}) {
    std::ifstream file = open("matrices/" + name + ".rowlengths");
    const std::vector<std::size_t> lengths{std::istream_iterator<std::size_t>(file), {}};
    REQUIRE(lengths.size() > 1000);
    const segmented<double, int> data(random, lengths);
    data.check(op::sum{});
    data.check(ordered_print{});
  }
}
