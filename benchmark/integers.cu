#include "flat.cuh"

void bench::add_integer_rows(draws& draw) {
  add_rows_of_type<std::uint8_t>(draw);
  add_rows_of_type<std::int16_t>(draw);
  add_rows_of_type<std::int32_t>(draw);
  add_rows_of_type<std::uint64_t>(draw);
  add_operator_rows<bool>(draw, "sum", op::sum{});
  add_operator_rows<bool>(draw, "all", op::all{});
  add_operator_rows<std::int8_t>(draw, "sum", op::sum{});
  add_operator_rows<std::int8_t>(draw, "argmin", op::argmin{});
}
