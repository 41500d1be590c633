// The checks with which each entry point starts, and the way from a failed check to a CUresult.
#pragma once

#include <cuda.h>

#include <functional>
#include <string>

namespace stand_in {

/// Thrown in an entry point, it is the result. Thrown by a stream's work, it is a sticky error.
struct Failure {
    CUresult code;
};

inline void require(bool condition, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
    if (!condition)
        throw Failure{otherwise};
}

/// For what CUDA has and the stand-in lacks. It names `feature` on the standard error.
[[noreturn]] void failUnsupported(const std::string &feature);

/// Throws the sticky error, if there is one.
void requireNoFault();

using Body = std::function<void()>;

/// Runs an entry point that needs only cuInit.
CUresult call(const Body &body);
/// Runs one that also needs a current context, and returns the sticky error.
CUresult callInContext(const Body &body);
/// Runs one that is also "potentially unsafe" during stream capture. NVIDIA does not list those, so here they
/// are all that allocate, free, load or wait.
CUresult callUnsafe(const Body &body);

} // namespace stand_in
