// A host list of arrays, as the batch and multi-stream calls take.
#pragma once

#include <gpuprim/core/input.cuh>

#include <initializer_list>
#include <iterator>
#include <vector>

namespace gpuprim::detail {

template <class List>
using member_t = std::remove_reference_t<decltype(*std::begin(std::declval<List&>()))>;
template <class List>
using listed_element_t = element_t<std::remove_cv_t<member_t<const List>>>;

template <class Stated, class List>
auto describe_inputs(const List& list, const char* call, const char* name) {
  std::vector<input_t<std::remove_cv_t<member_t<const List>>>> inputs;
  inputs.reserve(std::size(list));
  for (const auto& in : list) {
    inputs.push_back(describe_input<Stated>(in, call, {name, inputs.size()}));
  }
  return inputs;
}

}  // namespace gpuprim::detail
