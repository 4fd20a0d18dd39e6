// gpu::transform, add and for_each. They only enqueue work, and `out` may be exactly an input.
#pragma once

#include <gpuprim/platform/hide_macros.cuh>

#include <gpuprim/algorithm/transform/for_each.cuh>
#include <gpuprim/algorithm/transform/transform.cuh>

namespace gpuprim {
namespace detail {

template <class A, class B>
using sum_t = decltype(promoted(std::declval<A>()) + promoted(std::declval<B>()));

// Integers wrap, and short floats are added as floats.
template <class A, class B>
struct add_elements {
  // Anything else brings its own operator+.
  static constexpr bool coherent_loads = is_number<A> && is_number<B>;

  template <class Left = A, class Sum = evaluated_t<sum_t, Left, B>>
  GPUPRIM_DEVICE Sum operator()(const A& a, const B& b) const {
    if constexpr (is_integer<Sum> || is_integer128<Sum>) {
      using wrapping = register_t<Sum>;
      return static_cast<Sum>(static_cast<wrapping>(a) + static_cast<wrapping>(b));
    } else if constexpr (is_float<Sum>) {
      return plus{}(convert<Sum>(a), convert<Sum>(b));
    } else if constexpr (is_complex<A> && std::is_same_v<A, B>) {
      return Sum(plus{}(a.real(), b.real()), plus{}(a.imag(), b.imag()));
    } else {
      return a + b;
    }
  }
};

// PyTorch builds turn off the pairs' operator+.
template <class Pair>
struct add_pairs {
  static constexpr bool coherent_loads = true;
  GPUPRIM_DEVICE Pair operator()(const Pair& a, const Pair& b) const { return __hadd2(a, b); }
};

template <class A, class B>
using adder_t =
    std::conditional_t<is_float_pair<A> && std::is_same_v<A, B>, add_pairs<A>, add_elements<A, B>>;

template <class T, class Out, class F>
constexpr bool can_transform() {
  constexpr bool writable = is_flat_output<Out>;
  static_assert(writable,
                "gpuprim: out must be a writable gpu::span, a container with data() and size(), or "
                "a gpu::sink.");
  static_assert(takes_element<F, T>,
                "gpuprim: the function of a transform must take one element, or one argument for "
                "each member of a zip.");
  return writable && takes_element<F, T>;
}

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace entry {

template <class Input, class Output>
void admit_transform(const runtime::call& call, Input& in, detail::argument_name in_name,
                     Output& out, detail::argument_name out_name) {
  call.require_size(out.size, in.size, out_name, "one for each element of the input");
  call.admit(in, in_name);
  call.admit(out, out_name);
  call.require_apart(in, out, in_name, detail::in_place::allowed);
}

template <class Input, class Out, class F>
void checked_transform(const char* name, Input in, const char* in_name, Out& out, const F& f,
                       stream_ref stream) {
  if constexpr (detail::can_transform<typename Input::value_type, Out, F>()) {
    GPUPRIM_NVTX_RANGE(name);
    detail::require_contiguous(out, name, "out");
    auto output = detail::as_output(out);
    const runtime::call call(name, stream);
    admit_transform(call, in, in_name, output, "out");
    algorithm::transform(call, in, output, f);
  }
}

}  // namespace entry

// out[i] = f(in[i]), converted to the type of out. For a zip, f gets one argument per span.
template <class T = void, class In = span<const T>, class Out = span<T>, class F>
void transform(const In& in, Out&& out, const F& f, stream_ref stream = {}) {
  entry::checked_transform("gpu::transform", detail::describe_input<T>(in, "gpu::transform", "in"),
                           "in", out, f, stream);
}

// out[i] = a[i] + b[i], converted to the type of out.
template <class T = void, class A = span<const T>, class B = span<const T>, class Out = span<T>>
void add(const A& a, const B& b, Out&& out, stream_ref stream = {}) {
  const auto both = detail::zip_inputs("gpu::add", detail::describe_input<T>(a, "gpu::add", "a"),
                                       detail::describe_input<T>(b, "gpu::add", "b"));
  entry::checked_transform("gpu::add", both, "a or b", out,
                           detail::adder_t<detail::element_t<A>, detail::element_t<B>>{}, stream);
}

// Calls f(std::int64_t i) once for each i below n, in no particular order.
template <class Count, class F>
void for_each(Count n, const F& f, stream_ref stream = {}) {
  constexpr bool takes_index = detail::takes_element<F, std::int64_t>;
  static_assert(takes_index, "gpuprim: the function of gpu::for_each must take one std::int64_t.");
  if constexpr (takes_index) {
    GPUPRIM_NVTX_RANGE("gpu::for_each");
    const std::int64_t size = detail::checked_count("gpu::for_each", n);
    algorithm::for_each(runtime::call("gpu::for_each", stream), size, f);
  }
}

}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim

#include <gpuprim/platform/restore_macros.cuh>
