// Undoes hide_macros.cuh.
#if !defined(__CUDACC_RTC__)
#pragma pop_macro("min")
#pragma pop_macro("max")
#pragma pop_macro("Complex")
#pragma pop_macro("emit")
#pragma pop_macro("slots")
#pragma pop_macro("columns")
#endif
