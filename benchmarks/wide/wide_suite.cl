// The wide suite: kernels in the shapes that applications use, written as for a GPU.
// Each file here has a C++ file of the same name, with the sizes and a reference for each kernel.

#include "groups.cl"
#include "irregular.cl"
#include "loops.cl"
#include "math.cl"
#include "neighbours.cl"
