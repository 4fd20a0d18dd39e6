// gpu::error, and the one way in which the library reports a failure.
#pragma once

#include <gpuprim/platform/config.cuh>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace gpuprim {

class error : public std::runtime_error {
 public:
  error(cudaError_t code, const char* message) : std::runtime_error(message), code_(code) {}

  // cudaErrorInvalidValue for most refusals; otherwise what CUDA reported.
  cudaError_t code() const noexcept { return code_; }

 private:
  cudaError_t code_;
};

using error_handler = void (*)(const error&);

namespace detail {

inline error_handler installed_error_handler = nullptr;

// An argument's name in an error: "in", or "spans[3]" for a member of a list.
class argument_name {
 public:
  argument_name(const char* name, std::size_t position = SIZE_MAX)
      : name_(name), position_(position) {}

  const char* text() {
    if (position_ == SIZE_MAX) return name_;
    std::snprintf(text_, sizeof text_, "%s[%zu]", name_, position_);
    return text_;
  }

 private:
  const char* name_;
  std::size_t position_;
  char text_[40];
};

// Reports "<call>: <printf-style text>".
[[noreturn]] GPUPRIM_PRINTF_LIKE(3) inline void fail(cudaError_t code, const char* call,
                                                     const char* format, ...) {
  char text[384];
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  char message[512];
  std::snprintf(message, sizeof message, "%s: %s", call, text);
#if defined(__cpp_exceptions)
  throw error(code, message);
#else
  if (installed_error_handler != nullptr) installed_error_handler(error(code, message));
  std::fprintf(stderr, "%s\n", message);
  std::abort();
#endif
}

[[noreturn]] GPUPRIM_RARE inline void fail_in_cuda(cudaError_t status, const char* call) {
  cudaGetLastError();  // It is reported here, so the program's next check must not find it again.
  fail(status, call, "CUDA failed with %s (%s)", cudaGetErrorName(status),
       cudaGetErrorString(status));
}

}  // namespace detail

// In a build without exceptions, `handler` gets each error; the program aborts if it returns.
// Set it before other threads use the library. Returns the previous handler.
inline error_handler set_error_handler(error_handler handler) noexcept {
  const error_handler previous = detail::installed_error_handler;
  detail::installed_error_handler = handler;
  return previous;
}

// Turns a failed CUDA call into a gpu::error whose text starts with `call`.
inline void throw_on_error(cudaError_t status, const char* call) {
  if (status != cudaSuccess) detail::fail_in_cuda(status, call);
}

}  // namespace gpuprim
