// Stream capture, as the application uses it, and the calls that invalidate it. A check that fails also
// invalidates the captures that the call conflicts with.
#pragma once

#include "stream.h"

namespace stand_in {

/// The rule of cuThreadExchangeStreamCaptureMode, for a "potentially unsafe" call.
void checkUnsafeCall();

/// In every mode, it is an error to wait for a capturing stream, or for a context that has one.
void checkStreamSynchronization(CUstream stream);
void checkContextSynchronization();

/// Returns false if the stream is not capturing.
bool recordIfCapturing(CUstream stream, const Work &work);

} // namespace stand_in
