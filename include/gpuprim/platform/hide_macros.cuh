// Every public header starts with this file and ends with restore_macros.cuh.
#include <gpuprim/platform/require_cuda.cuh>

// Names that this library uses, and that <windows.h>, X11, Qt and <term.h> define as macros.
#if !defined(__CUDACC_RTC__)  // which has no push_macro
#pragma push_macro("min")
#pragma push_macro("max")
#pragma push_macro("Complex")
#pragma push_macro("emit")
#pragma push_macro("slots")
#pragma push_macro("columns")
#undef min
#undef max
#undef Complex
#undef emit
#undef slots
#undef columns
#endif
