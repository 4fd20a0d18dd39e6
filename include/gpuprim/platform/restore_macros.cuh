// Undoes hide_macros.cuh.
#pragma pop_macro("max")
#pragma pop_macro("min")
