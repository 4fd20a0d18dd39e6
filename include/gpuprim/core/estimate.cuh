// A reducer with a costly state may have a cheap estimate: another reducer, whose result says
// whether it is certain to be the same. Under `fuse`, only some parts of a result are estimated.
#pragma once

#include <gpuprim/core/hooks.cuh>
#include <gpuprim/core/tuple.cuh>

namespace gpuprim::detail {

template <class Value>
struct estimated {
  Value value;
  bool is_certain;
};

// A reducer that has no estimate stands for its own.
template <class R>
GPUPRIM_HOST_DEVICE auto estimate_of(const R& reducer) {
  if constexpr (compiles<estimate_call_t, R>) {
    return reducer.as_estimate();
  } else {
    return reducer;
  }
}
template <class R>
using estimate_t = decltype(estimate_of(std::declval<const R&>()));

// What becomes of an estimate's result.
template <class Result>
struct verdict {
  using result = Result;

  GPUPRIM_DEVICE static bool is_certain(const Result&) { return true; }
  GPUPRIM_DEVICE static Result accepted(const Result& first) { return first; }
  // Only the estimated parts are replaced, so it does not matter in what order the rest was redone.
  GPUPRIM_DEVICE static Result mended(const Result& first, const Result&) { return first; }
};

template <class Value>
struct verdict<estimated<Value>> {
  using result = Value;

  GPUPRIM_DEVICE static bool is_certain(const estimated<Value>& first) { return first.is_certain; }
  GPUPRIM_DEVICE static Value accepted(const estimated<Value>& first) { return first.value; }
  GPUPRIM_DEVICE static Value mended(const estimated<Value>&, const Value& redone) {
    return redone;
  }
};

template <class Indices, class... Parts>
struct verdict_by_parts;
template <std::size_t... Index, class... Parts>
struct verdict_by_parts<std::index_sequence<Index...>, Parts...> {
  using result = tuple<typename verdict<Parts>::result...>;

  GPUPRIM_DEVICE static bool is_certain(const tuple<Parts...>& first) {
    return (verdict<Parts>::is_certain(gpuprim::get<Index>(first)) && ...);
  }
  GPUPRIM_DEVICE static result accepted(const tuple<Parts...>& first) {
    return result(verdict<Parts>::accepted(gpuprim::get<Index>(first))...);
  }
  GPUPRIM_DEVICE static result mended(const tuple<Parts...>& first, const result& redone) {
    return result(
        verdict<Parts>::mended(gpuprim::get<Index>(first), gpuprim::get<Index>(redone))...);
  }
};
template <class... Parts>
struct verdict<tuple<Parts...>> : verdict_by_parts<std::index_sequence_for<Parts...>, Parts...> {};

}  // namespace gpuprim::detail
