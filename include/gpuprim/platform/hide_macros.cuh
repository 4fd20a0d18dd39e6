// <windows.h> and older code define these names, which neither this library nor libcu++ survives.
// Every public header starts with this file and ends with restore_macros.cuh.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max
