#include "flat.cuh"

void bench::add_float_rows(draws& draw) {
  add_rows_of_type<__half>(draw);
  add_rows_of_type<__nv_bfloat16>(draw);
  add_rows_of_type<float>(draw);
  add_rows_of_type<double>(draw);
  add_operator_rows<float>(draw, "min", op::min{}, algorithm::min);
  add_operator_rows<__half>(draw, "argmin", op::argmin{});
}
